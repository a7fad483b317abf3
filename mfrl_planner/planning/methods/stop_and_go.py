"""The fallback method, straight legs with a stop at each end; and pauses."""

import math

import numpy as np

from mfrl_planner.arrays import Floats
from mfrl_planner.compiled.algebra import norm
from mfrl_planner.compiled.jit import kernel
from mfrl_planner.compiled.vectors import load, store
from mfrl_planner.planning.problem.segment import Attempt, Outcome, RouteSegment
from mfrl_planner.trajectory.bspline import clamped_knots, write_pieces
from mfrl_planner.trajectory.curve import Curve
from mfrl_planner.trajectory.polynomial import AXES, TERMS, taylor_pieces

DEGREE = 5
RAMP_SPANS = 4
SPANS = 2 * RAMP_SPANS + 1
MIN_RAMP_SPAN_S = 0.3
SLOWING = 1.25
MAX_SLOWINGS = 40


def stop_and_go(segment: RouteSegment) -> Attempt:
    """Solve each leg from rest to rest, slowing it until it satisfies the limits.

    The attempt fails if the segment starts in motion.
    """
    agility = segment.envelope.agility
    legs = np.arange(len(segment.legs))
    if segment.moving:
        return Attempt(None, legs[:1], Outcome.STOP_AND_GO)
    min_s = segment.legs["min_duration_s"].copy()
    speeds_mps = 0.995 * segment.cruise_mps
    shortest_span_s = MIN_RAMP_SPAN_S * agility.sluggishness
    for _ in range(MAX_SLOWINGS):
        durations_s, coefficients = _straight_legs(
            segment.points, speeds_mps, min_s, agility.acceleration_mps2, shortest_span_s
        )
        curve = segment.with_yaw(Curve(durations_s, coefficients, legs.repeat(SPANS)))
        attempt = segment.conclude(curve, segment.usage(curve), Outcome.STOP_AND_GO)
        if attempt.curve is not None:
            break
        failed = attempt.failed_legs
        min_s[failed] = SLOWING * durations_s.reshape(-1, SPANS)[failed].sum(axis=1)
    return attempt


def pause(segment: RouteSegment) -> Attempt:
    """Hold still, or turn on the spot, for a segment of one leg with zero length."""
    coefficients = taylor_pieces([segment.points[:1]])
    for slowings in range(MAX_SLOWINGS):
        durations_s = segment.legs["min_duration_s"] * SLOWING**slowings
        curve = segment.with_yaw(Curve(durations_s, coefficients, np.zeros(1, np.int64)))
        attempt = segment.conclude(curve, segment.usage(curve))
        if attempt.curve is not None or segment.moving:
            break
    return attempt


@kernel
def _straight_legs(
    points: Floats,
    speeds_mps: Floats,
    min_s: Floats,
    acceleration_mps2: float,
    shortest_span_s: float,
) -> tuple[Floats, Floats]:
    """Each leg's velocity is a spline with control points 0 or cruise, so it never exceeds that."""
    count = len(speeds_mps)
    durations_s, coefficients = np.empty(count * SPANS), np.zeros((count * SPANS, AXES, TERMS))
    control = np.empty((SPANS + DEGREE, 3))
    for leg in range(count):
        start, end = load(points, leg), load(points, leg + 1)
        length_m = norm(end - start)
        # A ramp peaks near 2/3 of speed / span, and the leg is speed x (4 spans + cruise) long.
        speed_mps = min(speeds_mps[leg], math.sqrt(0.45 * acceleration_mps2 * length_m))
        span_s = max(0.5 * speed_mps / acceleration_mps2, shortest_span_s)
        cruise_s = max(length_m / speed_mps - RAMP_SPANS * span_s, 0.5 * span_s)
        slowing = max(1.0, min_s[leg] / (2 * RAMP_SPANS * span_s + cruise_s))
        spans = slice(leg * SPANS, (leg + 1) * SPANS)
        durations_s[spans] = slowing * span_s
        durations_s[leg * SPANS + RAMP_SPANS] = slowing * cruise_s
        knots = clamped_knots(durations_s[spans], DEGREE)
        moving_s, covered_s = slowing * (RAMP_SPANS * span_s + cruise_s), 0.0
        for point in range(SPANS + DEGREE):
            if DEGREE <= point <= SPANS:
                covered_s += (knots[point + DEGREE] - knots[point]) / DEGREE
            position = start + (end - start) * (covered_s / moving_s) if point < SPANS else end
            store(control, point, position)
        write_pieces(knots, control, DEGREE, coefficients[spans])
    return durations_s, coefficients
