"""A mission that a client has asked for, and the ways in which it can end."""

import math
import traceback
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import Any, NamedTuple

from mfrl_planner.errors import MfrlError
from mfrl_planner.mission import Mission
from mfrl_planner.mission.payload import PayloadCommand


class ResultCode(Enum):
    """The names are those of action/FlyMission.action."""

    NONE = auto()

    INVALID_MISSION = auto()
    INFEASIBLE = auto()
    NO_ODOMETRY = auto()
    CHARGE_UNKNOWN = auto()
    NOT_ENOUGH_CHARGE = auto()
    NO_WAY_HOME = auto()
    NOT_AT_START = auto()
    RETURNING_HOME = auto()
    BUSY = auto()
    NOT_ARMED = auto()
    AUTOPILOT_NOT_READY = auto()

    CANCELLED = auto()
    PREEMPTED = auto()
    RETURNED_ON_RESERVE = auto()
    RETURNED_CHARGE_UNKNOWN = auto()
    ODOMETRY_LOST = auto()
    TRACKING_LOST = auto()
    INTERNAL_ERROR = auto()
    PILOT_TAKEOVER = auto()
    AUTOPILOT_FAILSAFE = auto()
    LINK_LOST = auto()
    TAKE_OFF_FAILED = auto()
    RETURNED_ON_REQUEST = auto()
    LANDED_ON_REQUEST = auto()
    LANDED_ON_RESERVE = auto()
    GROUND_CONTACT = auto()
    FENCE_BREACH = auto()


class GoalResult(NamedTuple):
    """How a goal ended, and why."""

    code: ResultCode
    reason: str = ""


SUCCESS = GoalResult(ResultCode.NONE)


class GoalError(MfrlError):
    """A refusal or failure that has its own result code."""

    def __init__(self, code: ResultCode, reason: str) -> None:
        super().__init__(reason)
        self.result = GoalResult(code, reason)


def result_of(error: Exception, default: ResultCode) -> GoalResult:
    """The result for an exception. `default` is for a refusal that has no code of its own."""
    if isinstance(error, GoalError):
        return error.result
    if isinstance(error, MfrlError):
        return GoalResult(default, str(error))
    return GoalResult(ResultCode.INTERNAL_ERROR, "".join(traceback.format_exception(error)))


@dataclass(frozen=True, eq=False)
class FlightRequest:
    """A goal's contents. `options` are keywords for `Planner.plan`.

    With `lands_at_zero`, a last waypoint at the odometry's z = 0 is a landing, wherever the ground
    is. `mission` omits the goal's first `skipped` waypoints, which are already behind.
    """

    mission: Mission
    options: dict[str, Any] = field(default_factory=dict)
    commands: tuple[PayloadCommand, ...] = ()
    arm: bool = False
    land: bool = False
    below_home: bool = False
    lands_at_zero: bool = True
    skipped: int = 0


@dataclass(eq=False)
class Goal:
    """A request and its progress, which the executor fills in. `result` is set once, at the end."""

    request: FlightRequest
    accepted: bool = False
    predicted_soc_end: float = math.nan
    waypoints_passed: int = 0
    result: GoalResult | None = None
