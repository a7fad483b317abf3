"""What the autopilot last said about itself."""

import math
from collections import deque
from dataclasses import dataclass, field
from typing import Any

from pymavlink.dialects.v20 import common as mavlink

from mfrl_planner.autopilot.link.modes import FlightMode, mode_of
from mfrl_planner.autopilot.parameters import ARDUPILOT, PX4
from mfrl_planner.mission.geodesy import Home, yaw_from_heading

FIRMWARES = {mavlink.MAV_AUTOPILOT_PX4: PX4, mavlink.MAV_AUTOPILOT_ARDUPILOTMEGA: ARDUPILOT}
KEPT_TEXTS = 50
_GEOFENCE = mavlink.MAV_SYS_STATUS_GEOFENCE
_FAILSAFE_STATES = (
    mavlink.MAV_STATE_CRITICAL,
    mavlink.MAV_STATE_EMERGENCY,
    mavlink.MAV_STATE_FLIGHT_TERMINATION,
)
Message = Any  # pymavlink makes a class for each kind
Enu = tuple[float, float, float]


@dataclass
class AutopilotState:
    """The latest telemetry. Vectors are east-north-up from the origin, and times are the link's."""

    firmware: str | None = None  # until the first heartbeat
    heartbeat_time_s: float = -math.inf
    armed: bool = False
    mode: FlightMode = FlightMode.OTHER
    custom_mode: int = -1  # tells apart the modes that `mode` calls OTHER
    critical: bool = False  # a failsafe is active
    landed: bool = True
    landed_time_s: float = -math.inf
    fence_enabled: bool = False  # ArduPilot only, where a switch can enable it
    fence_breached: bool = False
    position_m: Enu = (math.nan, math.nan, math.nan)
    velocity_mps: Enu = (math.nan, math.nan, math.nan)
    position_time_s: float = -math.inf
    position_boot_time_s: float = math.nan  # the same instant on the autopilot's clock
    # Roll, pitch and yaw of the forward-left-up body, and its rates, if ATTITUDE is streamed.
    euler_rad: tuple[float, float, float] = (math.nan, math.nan, math.nan)
    rates_rad_per_s: tuple[float, float, float] = (math.nan, math.nan, math.nan)
    origin: Home | None = None
    home: Home | None = None
    home_m: Enu | None = None
    current_item: int = 0
    reached_item: int = -1
    mission_complete: bool = False
    warnings: deque[tuple[float, str]] = field(default_factory=lambda: deque(maxlen=KEPT_TEXTS))

    def update(self, message: Message, now_s: float) -> None:
        """Take in one of the autopilot's messages."""
        match message.get_type():
            case "LOCAL_POSITION_NED":
                self.position_m = message.y, message.x, -message.z
                self.velocity_mps = message.vy, message.vx, -message.vz
                self.position_time_s = now_s
                self.position_boot_time_s = message.time_boot_ms / 1000
            case "ATTITUDE":
                self.euler_rad = message.roll, -message.pitch, yaw_from_heading(message.yaw)
                self.rates_rad_per_s = message.rollspeed, -message.pitchspeed, -message.yawspeed
            case "HEARTBEAT" if message.autopilot in FIRMWARES:
                self.firmware, self.heartbeat_time_s = FIRMWARES[message.autopilot], now_s
                self.armed = bool(message.base_mode & mavlink.MAV_MODE_FLAG_SAFETY_ARMED)
                self.mode = mode_of(self.firmware, message.custom_mode)
                self.custom_mode = message.custom_mode
                self.critical = message.system_status in _FAILSAFE_STATES
            case "SYS_STATUS":
                self.fence_enabled = bool(message.onboard_control_sensors_enabled & _GEOFENCE)
                healthy = message.onboard_control_sensors_health & _GEOFENCE
                self.fence_breached = self.fence_enabled and not healthy
            case "EXTENDED_SYS_STATE":
                self.landed = message.landed_state == mavlink.MAV_LANDED_STATE_ON_GROUND
                self.landed_time_s = now_s
            case "GPS_GLOBAL_ORIGIN":
                self.origin = _place(message)
            case "HOME_POSITION":
                self.home, home_m = _place(message), (message.y, message.x, -message.z)
                self.home_m = home_m if math.isfinite(sum(home_m)) else None
            case "MISSION_CURRENT":
                self.current_item = message.seq
                self.mission_complete = message.mission_state == mavlink.MISSION_STATE_COMPLETE
            case "MISSION_ITEM_REACHED":
                self.reached_item = message.seq
            case "STATUSTEXT" if message.severity <= mavlink.MAV_SEVERITY_WARNING:
                start = self.warnings.pop()[1] if message.chunk_seq and self.warnings else ""
                self.warnings.append((now_s, start + message.text))

    def warnings_since(self, time_s: float) -> list[str]:
        """Return the autopilot's warning texts from that time on, without repeats."""
        return list(dict.fromkeys(text.strip() for at_s, text in self.warnings if at_s >= time_s))


def _place(message: Message) -> Home:
    return Home(message.latitude / 1e7, message.longitude / 1e7, message.altitude / 1e3)
