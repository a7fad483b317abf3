"""The last step of every plan: whatever made it, the checker must have passed all of it."""

import math

import numpy as np

from mfrl_planner.arrays import Floats, Ints
from mfrl_planner.compiled.jit import kernel
from mfrl_planner.compiled.records import Table
from mfrl_planner.constraints.checker import ALLOWED
from mfrl_planner.constraints.registry import CONSTRAINTS
from mfrl_planner.errors import InfeasibleError
from mfrl_planner.planning.problem.route import Route
from mfrl_planner.planning.solver import Solution
from mfrl_planner.trajectory.curve import FLAW_NAMES, SOUND, find_flaw
from mfrl_planner.trajectory.polynomial import TERMS, YAW, YAW_ORDERS, State, Trajectory

SAME_PLACE_S = 1e-6  # between the arrivals at waypoints that share a point
YAW_TOLERANCE_RAD, HOLD_TOLERANCE_S = 1e-6, 1e-6
KEPT, TURNED_AT_START, WRONG_YAW, SHORT_HOLD = range(4)
OMISSION_NAMES = (
    "",
    "the yaw does not start from the start state's",
    "a waypoint's yaw is missed",
    "the hold is too short",
)


def validate(route: Route, flown: Solution, start: State | None) -> Trajectory:
    """The curve in the mission's own frame, or an error if it breaks anything."""
    curve, usage = flown.curve, flown.usage
    if not usage.max() <= ALLOWED:
        piece, kind = np.argwhere(~(usage <= ALLOWED))[0]
        leg = route.describe(curve.leg_of_piece[piece])
        raise InfeasibleError(f"no plan was found that keeps the {CONSTRAINTS[kind].name} on {leg}")
    rows = np.zeros((4, 4)) if start is None else start.derivatives()
    begins = rows[:, :YAW].copy()
    begins[0] = route.points[0]
    flaw, flawed_leg = find_flaw(route.points, begins, *curve)
    fault = FLAW_NAMES[flaw]
    if flaw == SOUND:
        start_yaw = rows[: 0 if start is None else YAW_ORDERS, YAW].copy()
        omission, flawed_leg = _find_omission(route.legs, route.yaw_rad, start_yaw, *curve)
        fault = OMISSION_NAMES[omission]
    if fault:
        raise InfeasibleError(f"no sound plan was found: on {route.describe(flawed_leg)}, {fault}")
    curve.coefficients[:, :YAW, 0] += route.origin_m
    return Trajectory(curve.durations_s, curve.coefficients)


@kernel
def _find_omission(
    legs: Table,
    yaw_rad: Floats,
    start_yaw: Floats,
    durations_s: Floats,
    coefficients: Floats,
    leg_of_piece: Ints,
) -> tuple[int, int]:
    """The first yaw or hold that a sound curve does not keep, and its leg. NaN keeps none."""
    for order in range(len(start_yaw)):
        begun = max(order, 1) * coefficients[0, YAW, order]
        if not abs(begun - start_yaw[order]) < YAW_TOLERANCE_RAD * 10.0**order:
            return TURNED_AT_START, 0
    piece = 0
    for leg in range(len(legs)):
        leaving_rad, spent_s = coefficients[piece, YAW, 0], 0.0
        while piece < len(durations_s) and leg_of_piece[piece] == leg:
            spent_s += durations_s[piece]
            piece += 1
        arriving_rad, last = 0.0, piece - 1
        for power in range(TERMS - 1, -1, -1):
            arriving_rad = arriving_rad * durations_s[last] + coefficients[last, YAW, power]
        for asked_rad, flown_rad in ((yaw_rad[leg], leaving_rad), (yaw_rad[leg + 1], arriving_rad)):
            apart_rad = 2 * abs(math.sin((flown_rad - asked_rad) / 2))
            if not (math.isnan(asked_rad) or apart_rad < YAW_TOLERANCE_RAD):
                return WRONG_YAW, leg
        if legs[leg].length_m == 0 and not spent_s > legs[leg].min_duration_s - HOLD_TOLERANCE_S:
            return SHORT_HOLD, leg
    return KEPT, 0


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
