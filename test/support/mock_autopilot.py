"""A scripted mock of an autopilot's MAVLink interface. It has no flight code and no physics."""

from pymavlink.dialects.v20 import ardupilotmega as mavlink

from mfrl_planner.autopilot.parameters import PARAMETERS

# From each firmware's own tables, and not from the product's.
MODES = {
    "px4": {"pilot": 3 << 16, "offboard": 6 << 16}
    | {name: sub << 24 | 4 << 16 for name, sub in (("hold", 3), ("return", 5), ("land", 6))},
    "ardupilot": {"pilot": 5, "offboard": 4, "hold": 17, "return": 6, "land": 9},
}
FENCES_OFF = {
    "px4": {"GF_ACTION": 0, "GF_MAX_HOR_DIST": 0, "GF_MAX_VER_DIST": 0},
    "ardupilot": {"FENCE_ENABLE": 0, "FENCE_AUTOENABLE": 0, "FENCE_TYPE": 7}
    | {"FENCE_ALT_MAX": 100, "FENCE_RADIUS": 300, "FENCE_OPTIONS": 0},
}
ORIGIN = 470_000_000, 80_000_000, 400_000


class MockAutopilot:
    """Set its attributes to script it. Vectors are north, east, down. `send` takes its bytes."""

    def __init__(self, firmware, send):
        self.firmware, self.write = firmware, send
        self.codec = mavlink.MAVLink(self, 1, 1)
        self.codec.robust_parsing = True
        self.parameters = {name: spec.stock for name, spec in PARAMETERS[firmware].items()}
        self.parameters |= FENCES_OFF[firmware]
        self.fence, self.refused, self.received, self.streams = [], set(), [], set()
        self.mode, self.armed, self.landed, self.critical = "pilot", False, True, False
        self.position_m, self.velocity_mps, self.reset_counter = [0.0] * 3, [0.0] * 3, 0
        self.boot_s, self.remaining = 100.0, 80

    def got(self, kind, command=None):
        """The messages of a kind that it has received."""
        found = (message for message in self.received if message.get_type() == kind)
        return [message for message in found if command is None or message.command == command]

    def take(self, data):
        for message in self.codec.parse_buffer(data) or ():
            self.received.append(message)
            kind = message.get_type()
            if kind in ("COMMAND_LONG", "COMMAND_INT"):
                result = 0 if self.obeys(message) else mavlink.MAV_RESULT_DENIED
                self.codec.command_ack_send(message.command, result)
            elif kind == "PARAM_REQUEST_READ" and message.param_id in self.parameters:
                self.announce(message.param_id)
            elif kind == "MISSION_REQUEST_LIST":
                self.codec.mission_count_send(0, 0, len(self.fence), 1)
            elif kind == "MISSION_REQUEST_INT":
                command, size, north, east = self.fence[message.seq]
                place = ORIGIN[0] + north, ORIGIN[1] + east, 0
                header = 0, 0, message.seq, 0, command, 0, 0
                self.codec.mission_item_int_send(*header, size, 0, 0, 0, *place, 1)

    def announce(self, name):
        self.codec.param_value_send(name.encode(), self.parameters[name], 9, 999, 0)

    def obeys(self, message):
        if message.command in self.refused:
            return False
        if message.command == mavlink.MAV_CMD_SET_MESSAGE_INTERVAL:
            self.streams.add(mavlink.mavlink_map[int(message.param1)].msgname)
        elif message.command == mavlink.MAV_CMD_COMPONENT_ARM_DISARM:
            self.armed = bool(message.param1)
        elif message.command == mavlink.MAV_CMD_DO_SET_MODE:
            number = int(message.param2)
            if self.firmware == "px4":
                number = number << 16 | int(message.param3) << 24
            mode = next(name for name, own in MODES[self.firmware].items() if own == number)
            if mode in self.refused:
                return False
            self.mode = mode
        return True

    def stream(self, elapsed_s):
        """One heartbeat, and one message of each kind that it has been asked for."""
        self.boot_s += elapsed_s
        boot_ms, motion = round(1000 * self.boot_s), (*self.position_m, *self.velocity_mps)
        kind, mode = 12 if self.firmware == "px4" else 3, MODES[self.firmware][self.mode]
        self.codec.heartbeat_send(2, kind, 1 + 128 * self.armed, mode, 5 if self.critical else 4)
        level, cells = [1, 0, 0, 0], [4000] * 4 + [65535] * 6
        fields = {
            "EXTENDED_SYS_STATE": (0, 1 if self.landed else 2),
            "ATTITUDE": (boot_ms, *[0] * 6),
            "LOCAL_POSITION_NED": (boot_ms, *motion),
            "ODOMETRY": (
                *(1000 * boot_ms, 1, 1, *motion[:3], level, *motion[3:], 0, 0, 0),
                *([0] * 21, [0] * 21, self.reset_counter),
            ),
            "GPS_GLOBAL_ORIGIN": ORIGIN,
            "HOME_POSITION": (*ORIGIN, 1, 2, -3, level, 0, 0, 0),
            "BATTERY_STATUS": (0, 0, 0, 32767, cells, 1250, -1, -1, self.remaining),
            "WIND": (270, 4, 0),
            "WIND_COV": (0, 0, 4, 0, 0.5, 0, 0, 0, 0),
        }
        for name in fields:
            if name in self.streams:
                getattr(self.codec, f"{name.lower()}_send")(*fields[name])
