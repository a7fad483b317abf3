"""What the executor needs of an autopilot: MAVLink, MAVROS and the simulator all provide it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import NamedTuple, Protocol

from mfrl_planner.autopilot.link.modes import FlightMode
from mfrl_planner.mission.fence import Fence
from mfrl_planner.mission.geodesy import Home


class CommandKind(Enum):
    """The names are those of msg/AutopilotCommand.msg, which describes each."""

    ARM = auto()
    DISARM = auto()
    TAKE_OFF = auto()
    OFFBOARD = auto()
    HOLD = auto()
    LAND = auto()
    RETURN = auto()
    PAYLOAD = auto()


class AutopilotCommand(NamedTuple):
    """A request. `PAYLOAD` has a `MAV_CMD` number and its seven parameters."""

    request: CommandKind
    mav_command: int = 0
    parameters: tuple[float, ...] = ()


@dataclass(frozen=True)
class AutopilotStatus:
    """The autopilot's own state. msg/AutopilotStatus.msg describes each field."""

    connected: bool = False
    firmware: str = ""
    uptime_s: float = 0.0
    armed: bool = False
    self_arming: bool = False
    mode: FlightMode = FlightMode.OTHER
    failsafe: bool = False
    landed: bool = True
    home_m: tuple[float, float, float] | None = None
    origin: Home | None = None
    reset_count: int = 0
    configuration_id: int = 0
    ready: bool = False
    message: str = ""


@dataclass(frozen=True)
class AutopilotConfiguration:
    """The parameters and fences on the autopilot. See msg/AutopilotConfiguration.msg."""

    id: int
    firmware: str
    parameters: Mapping[str, float] = field(default_factory=dict)
    fences: tuple[Fence, ...] = ()
    ceiling_m: float | None = None


class AutopilotInterface(Protocol):
    """An autopilot's status, configuration and commands. No call blocks."""

    def status(self) -> AutopilotStatus:
        """The latest state."""

    def configuration(self) -> AutopilotConfiguration | None:
        """None until it has been read, and always for an autopilot that has none."""

    def command(self, command: AutopilotCommand) -> None:
        """Begin to carry out a command. The outcome shows in `status`."""
