"""The last step of every plan, which refuses any curve that violates a limit or a request."""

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
from mfrl_planner.trajectory.curve import FLAW_NAMES, NO_FLAW, find_flaw
from mfrl_planner.trajectory.polynomial import TERMS, YAW, YAW_ORDERS, State, Trajectory

SAME_PLACE_S = 1e-6  # between the arrivals at waypoints that share a point
YAW_TOLERANCE_RAD, HOLD_TOLERANCE_S = 1e-6, 1e-6
ALL_MET, TURNED_AT_START, WRONG_YAW, SHORT_HOLD = range(4)
UNMET_NAMES = (
    "",
    "the yaw does not start from the start state's",
    "a waypoint's yaw is missed",
    "the hold is too short",
)


def validate(route: Route, solution: Solution, start: State | None) -> Trajectory:
    """Return the solution as a trajectory in the mission's frame.

    Raises:
        InfeasibleError: It violates a limit, is not smooth, or misses a waypoint, a yaw or a hold.
    """
    curve, usage = solution.curve, solution.usage
    if not usage.max() <= ALLOWED:
        piece, kind = np.argwhere(~(usage <= ALLOWED))[0]
        leg = route.describe(curve.leg_of_piece[piece])
        name = CONSTRAINTS[kind].name
        raise InfeasibleError(f"no trajectory was found that satisfies the {name} on {leg}")
    rows = np.zeros((4, 4)) if start is None else start.derivatives()
    begins = rows[:, :YAW].copy()
    begins[0] = route.points[0]
    flaw, flawed_leg = find_flaw(route.points, route.legs["radius_m"].copy(), begins, *curve)
    fault = FLAW_NAMES[flaw]
    if flaw == NO_FLAW:
        start_yaw = rows[: 0 if start is None else YAW_ORDERS, YAW].copy()
        unmet, flawed_leg = _find_unmet_request(route.legs, route.yaw_rad, start_yaw, *curve)
        fault = UNMET_NAMES[unmet]
    if fault:
        raise InfeasibleError(
            f"no valid trajectory was found: on {route.describe(flawed_leg)}, {fault}"
        )
    curve.coefficients[:, :YAW, 0] += route.origin_m
    return Trajectory(curve.durations_s, curve.coefficients)


@kernel
def _find_unmet_request(
    legs: Table,
    yaw_rad: Floats,
    start_yaw: Floats,
    durations_s: Floats,
    coefficients: Floats,
    leg_of_piece: Ints,
) -> tuple[int, int]:
    """Return the first yaw or hold that the curve does not meet, and its leg. NaN meets none."""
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
        for asked_rad, planned_rad in (
            (yaw_rad[leg], leaving_rad),
            (yaw_rad[leg + 1], arriving_rad),
        ):
            apart_rad = 2 * abs(math.sin((planned_rad - asked_rad) / 2))
            if not (math.isnan(asked_rad) or apart_rad < YAW_TOLERANCE_RAD):
                return WRONG_YAW, leg
        if legs[leg].length_m == 0 and not spent_s > legs[leg].min_duration_s - HOLD_TOLERANCE_S:
            return SHORT_HOLD, leg
    return ALL_MET, 0


def arrival_times_s(route: Route, trajectory: Trajectory, leg_of_piece: Ints) -> Floats:
    """Return the arrival time at each waypoint ahead, rising strictly even at a shared point."""
    points = route.point_of_waypoint
    if points[0] < 0:
        points = points[points >= 0]
    times_s = trajectory.breaks_s[leg_of_piece.searchsorted(points)]
    if (points[1:] == points[:-1]).any():
        rank = np.arange(len(points))
        at_end = times_s == trajectory.duration_s
        first, last = points.searchsorted(points), points.searchsorted(points, "right") - 1
        steps = rank - np.where(at_end, last, first)
        times_s = times_s + SAME_PLACE_S * steps / (last - first + 1)
    return times_s
