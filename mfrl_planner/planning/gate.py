"""The last step of every plan: whatever made it, the checker must have passed all of it."""

import numpy as np

from mfrl_planner.arrays import Floats, Ints
from mfrl_planner.errors import InfeasibleError
from mfrl_planner.planning.flight import Flown
from mfrl_planner.planning.route import Route
from mfrl_planner.trajectory.checker import ALLOWED, FLAW_NAMES, SOUND, find_flaw
from mfrl_planner.trajectory.limits import KIND_NAMES
from mfrl_planner.trajectory.polynomial import YAW, State, Trajectory

SAME_PLACE_S = 1e-6  # between the arrivals at waypoints that share a point


def release(route: Route, flown: Flown, start: State | None) -> Trajectory:
    """The curve in the mission's own frame, or an error if it breaks anything."""
    curve, usage = flown.curve, flown.usage
    if not usage.max() <= ALLOWED:
        piece, kind = np.argwhere(~(usage <= ALLOWED))[0]
        leg = route.describe(curve.leg_of_piece[piece])
        raise InfeasibleError(f"no plan was found that keeps the {KIND_NAMES[kind]} on {leg}")
    begins = np.zeros((4, 3)) if start is None else start.derivatives()[:, :YAW].copy()
    begins[0] = route.points[0]
    flaw, flawed_leg = find_flaw(route.points, begins, *curve)
    if flaw != SOUND:
        leg = route.describe(flawed_leg)
        raise InfeasibleError(f"no sound plan was found: on {leg}, {FLAW_NAMES[flaw]}")
    curve.coefficients[:, :YAW, 0] += route.origin_m
    return Trajectory(curve.durations_s, curve.coefficients)


def arrival_times_s(route: Route, trajectory: Trajectory, leg_of_piece: Ints) -> Floats:
    """For each waypoint still ahead. They rise strictly, even where waypoints share a point."""
    points = route.point_of_waypoint
    if points[0] < 0:
        points = points[points >= 0]
    times_s = trajectory.breaks_s[leg_of_piece.searchsorted(points)]
    if (points[1:] == points[:-1]).any():
        rank = np.arange(len(points))
        at_end = times_s == trajectory.duration_s
        first, last = points.searchsorted(points), points.searchsorted(points, "right") - 1
        times_s = times_s + SAME_PLACE_S * (rank - np.where(at_end, last, first)) / (
            last - first + 1
        )
    return times_s
