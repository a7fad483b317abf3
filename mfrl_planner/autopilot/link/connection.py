"""Commands and setpoints to one autopilot, over any byte stream."""

import math
from collections.abc import Callable, Sequence
from typing import Protocol, TypeVar

from pymavlink.dialects.v20 import ardupilotmega as mavlink

from mfrl_planner.arrays import Floats
from mfrl_planner.autopilot.link.modes import MODE_NUMBERS, FlightMode
from mfrl_planner.autopilot.link.telemetry import FIRMWARES, AutopilotState, Message
from mfrl_planner.autopilot.link.transactions import (
    Address,
    CommandTransaction,
    MissionUpload,
    ParameterTransaction,
    Transaction,
)
from mfrl_planner.autopilot.parameters import PX4
from mfrl_planner.mission.geodesy import yaw_from_heading
from mfrl_planner.mission.mavlink.items import Item

HEARTBEAT_PERIOD_S = 1.0
ONBOARD_COMPUTER = 1, mavlink.MAV_COMP_ID_ONBOARD_COMPUTER
IGNORE_POSITION = 0b111  # in a setpoint's type mask
Kind = TypeVar("Kind", bound=Transaction)


class Transport(Protocol):
    """A serial port or a socket. Neither call may wait."""

    def read(self) -> bytes:
        """What has arrived, or nothing."""

    def write(self, data: bytes, /) -> object:
        """Send one whole message."""


class AutopilotLink:
    """Call `poll` often. Requests need a first heartbeat, which sets `state.firmware`.

    A request returns a `Transaction`, which later polls complete. PX4 sends its warnings only to a
    `ground_station`, but then counts the link as one in its data-link failsafe. The link keeps to
    the first autopilot that it hears, which must be `target_system` unless that is 0.
    """

    def __init__(
        self,
        transport: Transport,
        address: Address = ONBOARD_COMPUTER,
        ground_station: bool = False,
        target_system: int = 0,
    ) -> None:
        self._kind = mavlink.MAV_TYPE_GCS if ground_station else mavlink.MAV_TYPE_ONBOARD_CONTROLLER
        self.state = AutopilotState()
        self.answered_ping = -1
        self.listeners: list[Callable[[Message, float], None]] = []  # given each message and time
        self._transport = transport
        self._codec = mavlink.MAVLink(transport, *address)
        self._codec.robust_parsing = True
        self.target: Address = (target_system, 0)
        self._pending: list[Transaction] = []
        self._now_s, self._heartbeat_s, self._pings = 0.0, -math.inf, 0

    def poll(self, now_s: float) -> None:
        """Read what has arrived, and send the heartbeat and the requests that are due."""
        self._now_s = now_s
        while data := self._transport.read():
            for message in self._codec.parse_buffer(data) or ():
                self._receive(message)
        if now_s >= self._heartbeat_s + HEARTBEAT_PERIOD_S:
            self._heartbeat_s = now_s
            kind = self._kind, mavlink.MAV_AUTOPILOT_INVALID
            self._codec.heartbeat_send(*kind, 0, 0, mavlink.MAV_STATE_ACTIVE)
        for transaction in self._pending:
            if due := transaction.due(now_s):
                self.send(due)
        self._pending = [transaction for transaction in self._pending if not transaction.done]

    def send(self, message: Message) -> None:
        """Send any pymavlink message once."""
        self._codec.send(message)

    def send_setpoint(self, setpoint: Floats) -> None:
        """Rows of position, velocity and acceleration, each x, y, z, yaw in the estimator's ENU.

        With a position of NaN, the autopilot follows the velocity alone.
        """
        (x, y, z, yaw), (vx, vy, vz, yaw_rate), (ax, ay, az, _) = setpoint.tolist()
        mask = 0
        if math.isnan(x):
            mask, x, y, z = IGNORE_POSITION, 0.0, 0.0, 0.0
        header = int(1000 * self._now_s) % 2**32, *self.target, mavlink.MAV_FRAME_LOCAL_NED, mask
        heading = yaw_from_heading(yaw)  # the conversion is its own inverse
        self._codec.set_position_target_local_ned_send(
            *header, y, x, -z, vy, vx, -vz, ay, ax, -az, heading, -yaw_rate
        )

    def ping(self) -> int:
        """PX4 has handled all earlier messages once `answered_ping` is the number returned."""
        self._pings += 1
        self._codec.ping_send(0, self._pings, 0, 0)
        return self._pings

    def command(self, command: int, *parameters: float) -> Transaction:
        """Send any `MAV_CMD`. Answers name only the command, so send one of a kind at a time."""
        return self.begin(CommandTransaction(self.target, command, parameters))

    def set_mode(self, mode: FlightMode) -> Transaction:
        """Ask for a flight mode. PX4 enters `OFFBOARD` only while setpoints arrive."""
        numbers = MODE_NUMBERS[str(self.state.firmware)][mode]
        custom = mavlink.MAV_MODE_FLAG_CUSTOM_MODE_ENABLED
        return self.command(mavlink.MAV_CMD_DO_SET_MODE, custom, *numbers)

    def arm(self, armed: bool = True) -> Transaction:
        """Arm or disarm, subject to the autopilot's own checks."""
        return self.command(mavlink.MAV_CMD_COMPONENT_ARM_DISARM, float(armed))

    def take_off(self, height_m: float) -> Transaction:
        """Have ArduPilot, armed in `OFFBOARD`, climb to a height over home. PX4 uses setpoints."""
        return self.command(mavlink.MAV_CMD_NAV_TAKEOFF, 0, 0, 0, 0, 0, 0, height_m)

    def start_mission(self) -> Transaction:
        """Fly the uploaded mission. Unlike a change of mode, this needs no throttle stick."""
        return self.command(mavlink.MAV_CMD_MISSION_START)

    def upload_mission(self, items: Sequence[Item]) -> MissionUpload:
        """Begin an upload. ArduPilot takes the first item as home, and does not fly it."""
        return self.begin(MissionUpload(self.target, items))

    def parameter(self, name: str) -> ParameterTransaction:
        """Read a parameter."""
        return self.begin(ParameterTransaction(self.target, name, self.state.firmware == PX4))

    def stream_message(self, message_id: int, rate_hz: float) -> Transaction:
        """Ask for a message at a steady rate."""
        return self.command(mavlink.MAV_CMD_SET_MESSAGE_INTERVAL, message_id, 1e6 / rate_hz)

    def request_message(self, message_id: int) -> Transaction:
        """Ask for a message once."""
        return self.command(mavlink.MAV_CMD_REQUEST_MESSAGE, message_id)

    def begin(self, transaction: Kind) -> Kind:
        """Send a request now, and again until it is answered."""
        self._pending.append(transaction)
        self.send(transaction.due(self._now_s))
        return transaction

    def _receive(self, message: Message) -> None:
        kind, source = message.get_type(), (message.get_srcSystem(), message.get_srcComponent())
        if self.state.firmware is None and kind == "HEARTBEAT" and message.autopilot in FIRMWARES:
            self.target = source if self.target[0] in (0, source[0]) else self.target
        from_payload = kind == "COMMAND_ACK" and source[0] == self.target[0]
        if (source != self.target and not from_payload) or kind == "BAD_DATA":
            return
        if getattr(message, "target_component", 0) not in (0, self._codec.srcComponent):
            return  # an answer to another program on the same link
        if kind == "PING":
            if message.target_component == self._codec.srcComponent:
                self.answered_ping = message.seq
            return
        self.state.update(message, self._now_s)
        for listener in self.listeners:
            listener(message, self._now_s)
        for transaction in self._pending:
            if not transaction.done:
                transaction.receive(message)
