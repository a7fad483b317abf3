"""A mission that someone has asked to be flown, and the ways in which it can end."""

import math
import traceback
from dataclasses import dataclass
from enum import Enum, auto

from mfrl_planner.errors import MfrlError
from mfrl_planner.onboard.keeper import Order


class Phase(Enum):
    """The names are those of action/FlyMission.action, as are `Code`'s."""

    IDLE = auto()  # commanding nothing
    FLYING = auto()
    STOPPING = auto()
    RETURNING = auto()
    HOLDING = auto()


class Code(Enum):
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

    CANCELLED = auto()
    PREEMPTED = auto()
    RETURNED_ON_RESERVE = auto()
    RETURNED_CHARGE_UNKNOWN = auto()
    ODOMETRY_LOST = auto()
    TRACKING_LOST = auto()
    INTERNAL_ERROR = auto()


@dataclass(frozen=True)
class Ending:
    code: Code
    reason: str = ""


class Refusal(MfrlError):
    def __init__(self, code: Code, reason: str) -> None:
        super().__init__(reason)
        self.ending = Ending(code, reason)


def ending_of(error: Exception, code: Code) -> Ending:
    """`code` stands for a refusal that has none of its own."""
    if isinstance(error, Refusal):
        return error.ending
    if isinstance(error, MfrlError):
        return Ending(code, str(error))
    return Ending(Code.INTERNAL_ERROR, "".join(traceback.format_exception(error)))


@dataclass(eq=False)
class Goal:
    """The pilot fills in all but `order`. `ending` is set once, when the goal is over."""

    order: Order
    predicted_soc_end: float = math.nan
    waypoints_passed: int = 0
    ending: Ending | None = None
