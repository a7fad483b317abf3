"""What the executor has to send, apart from its setpoints."""

from collections import deque
from enum import Enum, auto
from typing import NamedTuple

from mfrl_planner.autopilot.interface import AutopilotCommand, CommandKind
from mfrl_planner.executor.states import Phase

MAX_KEPT = 1000


class EventKind(Enum):
    """The names are those of msg/FlightEvent.msg."""

    WAYPOINT_REACHED = auto()
    PHASE_CHANGED = auto()
    PAYLOAD_COMMAND_SENT = auto()
    ESTIMATOR_RESET = auto()
    WARNING = auto()


class FlightEvent(NamedTuple):
    """An event for clients. `waypoint` is how many of the goal's waypoints had been reached."""

    kind: EventKind
    text: str
    phase: Phase
    waypoint: int


class Outbox:
    """Queues of commands and events, which the caller of `MissionExecutor.step` must empty."""

    def __init__(self) -> None:
        self.commands: deque[AutopilotCommand] = deque(maxlen=MAX_KEPT)
        self.events: deque[FlightEvent] = deque(maxlen=MAX_KEPT)
        self.phase, self.waypoint = Phase.IDLE, 0

    def request(self, request: CommandKind) -> None:
        """Queue a command for the autopilot."""
        self.commands.append(AutopilotCommand(request))

    def report(self, kind: EventKind, text: str) -> None:
        """Queue an event for clients."""
        self.events.append(FlightEvent(kind, text, self.phase, self.waypoint))

    def warn(self, text: str) -> None:
        """Queue a warning for the operator."""
        self.report(EventKind.WARNING, text)
