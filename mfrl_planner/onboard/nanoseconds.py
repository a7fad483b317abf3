"""A plan's pieces on whole nanoseconds, which is all that a ROS duration can hold."""

from typing import NamedTuple

import numpy as np

from mfrl_planner.arrays import Floats, Ints
from mfrl_planner.errors import MissionError
from mfrl_planner.planning.plan import Plan
from mfrl_planner.trajectory.polynomial import TERMS

NS_PER_S = 10**9
MAX_S = 2**31 - 1
_POWERS = np.arange(1.0, TERMS)


class TimedPieces(NamedTuple):
    """A trajectory's polynomial pieces, with durations in whole nanoseconds."""

    durations_ns: Ints
    coefficients: Floats
    waypoint_times_s: Floats


def on_nanoseconds(plan: Plan) -> TimedPieces:
    """The same curve, cut at the nanoseconds nearest to its breaks.

    Rounding the breaks, and not each duration, keeps the error from adding up. Each polynomial is
    then moved to its new origin, so that it still begins where the one before it ends.
    """
    trajectory = plan.trajectory
    if trajectory.duration_s > MAX_S:
        raise MissionError(f"the flight lasts {trajectory.duration_s:.3g} s, too long for ROS time")
    breaks_ns = np.rint(trajectory.breaks_s * NS_PER_S)
    shifts_s = (breaks_ns / NS_PER_S - trajectory.breaks_s)[:-1, None, None]
    coefficients = trajectory.coefficients.copy()
    # First order is enough: the square of half a nanosecond is below a double's resolution.
    coefficients[..., :-1] += shifts_s * _POWERS * trajectory.coefficients[..., 1:]
    waypoint_times_s = np.rint(plan.waypoint_times_s * NS_PER_S) / NS_PER_S
    return TimedPieces(np.diff(breaks_ns).astype(np.int64), coefficients, waypoint_times_s)
