"""From a time allocation to a curve within every limit, for `minsnap` and `policy`."""

import numpy as np

from mfrl_planner.arrays import Floats, Ints
from mfrl_planner.constraints.checker import ALLOWED
from mfrl_planner.constraints.registry import DESCENT, FIRST_PATH_LIMIT, SPEED
from mfrl_planner.planning.methods.time_scale import best_factor, slowed, slowed_to_limits
from mfrl_planner.planning.problem.segment import Attempt, RouteSegment
from mfrl_planner.trajectory.curve import Curve
from mfrl_planner.trajectory.min_snap import min_snap, min_snap_from
from mfrl_planner.trajectory.polynomial import STATE_ORDERS

MAX_REFINEMENTS = 12
MIN_SPLIT_S = 0.02
REBALANCINGS = 2
SETTLING_SHARE = 0.2  # of an end piece, in which snap goes to or from its given value
MOVING_START_FACTORS = (1.0, 1.4, 2.0)


def fly_allocation(segment: RouteSegment, durations_s: Floats) -> Attempt:
    """Return the min-snap curve for one duration in seconds for each leg.

    It solves equation (3) inside the corridor, and then scales time by equations (5) and (22).
    """
    min_s = segment.legs["min_duration_s"]
    durations_s = np.maximum(durations_s, min_s)
    if segment.moving:
        return _from_moving_start(segment, durations_s)

    path = _inside_corridor(segment, durations_s)
    for _ in range(REBALANCINGS if _has_speed_limits(segment) else 0):
        # One slow leg must not slow all the others, as a uniform scale would.
        overspeed = np.ones(len(durations_s))
        usage = segment.usage(path)[:, SPEED : DESCENT + 1].max(axis=1)
        np.maximum.at(overspeed, path.leg_of_piece, np.minimum(np.nan_to_num(usage), 3.0))
        if overspeed.max() < 1.15 * overspeed.min():
            break
        durations_s = durations_s * overspeed
        path = _inside_corridor(segment, durations_s)

    min_factor = float((min_s / durations_s).max())
    physics = segment.envelope.physics
    factor = best_factor(physics, *path[:2], segment.time_price_w, min_factor)
    return segment.conclude(*slowed_to_limits(segment, slowed(path, factor)))


def _has_speed_limits(segment: RouteSegment) -> bool:
    limits, caps_mps = segment.envelope.limits, segment.legs["speed_mps"]
    return min(limits.climb_mps, limits.descent_mps) < np.inf or caps_mps.min() < caps_mps.max()


def _from_moving_start(segment: RouteSegment, durations_s: Floats) -> Attempt:
    """Try ever longer durations. Each needs a new solve, because the start velocity is fixed."""
    durations_s = np.maximum(durations_s, 1.2 * segment.lengths_m / segment.cruise_mps)
    for factor in MOVING_START_FACTORS:
        curve = segment.with_yaw(_inside_corridor(segment, factor * durations_s))
        attempt = segment.conclude(curve, segment.usage(curve))
        if attempt.curve is not None or segment.out_of_time():
            break
    return attempt


def _inside_corridor(segment: RouteSegment, durations_s: Floats) -> Curve:
    """Halve each piece that leaves its corridor or floor, at most `MAX_REFINEMENTS` times."""
    leg_of_piece, progress = np.arange(len(durations_s)), np.zeros(len(durations_s))
    path, pieces = _spline(segment, segment.points, durations_s, leg_of_piece)
    if segment.legs["corridor_m"].min() == np.inf and segment.legs["floor_m"].max() == -np.inf:
        return path
    spans_s = durations_s
    for _ in range(MAX_REFINEMENTS):
        outside = ~(segment.usage(path)[:, FIRST_PATH_LIMIT:] <= ALLOWED).all(axis=1)
        split = np.zeros(len(spans_s), bool)
        split[pieces[outside]] = True
        split &= spans_s > MIN_SPLIT_S
        if not split.any() or segment.out_of_time():
            break
        # Imported here because osqp and scipy are slow to load.
        from mfrl_planner.planning.methods.corridor_qp import place_knots

        parent = np.arange(len(split)).repeat(1 + split)
        second_half = np.append(False, parent[1:] == parent[:-1])
        spans_s, leg_of_piece = (spans_s / (1 + split))[parent], leg_of_piece[parent]
        progress = progress[parent] + second_half * spans_s / durations_s[leg_of_piece]
        points = place_knots(segment, spans_s, leg_of_piece, progress)
        if points is None:
            break
        path, pieces = _spline(segment, points, spans_s, leg_of_piece)
    return path


def _spline(
    segment: RouteSegment, points: Floats, spans_s: Floats, leg_of_span: Ints
) -> tuple[Curve, Ints]:
    """The min-snap curve through the points, and the span that each of its pieces lies in."""
    spans = np.arange(len(spans_s))
    settled_start = len(segment.start) == STATE_ORDERS
    if not (settled_start or segment.settled_end):
        return Curve(spans_s, min_snap(points, spans_s), leg_of_span), spans
    lead, tail = [0] * settled_start, [len(spans_s) - 1] * segment.settled_end
    spans = np.concatenate([lead, spans, tail]).astype(np.int64)
    durations_s = spans_s[spans]
    for given, outer, inner in ((lead, 0, 1), (tail, -1, -2)):
        if given:
            durations_s[outer] *= SETTLING_SHARE
            durations_s[inner] -= durations_s[outer]
    through = np.concatenate([points[spans], points[-1:]])
    coefficients = min_snap_from(through, durations_s, segment.start, segment.settled_end)
    return Curve(durations_s, coefficients, leg_of_span[spans]), spans
