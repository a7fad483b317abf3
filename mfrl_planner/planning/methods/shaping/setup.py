"""The optimisation problem for a segment, and its initial guess."""

import numpy as np

from mfrl_planner.arrays import Bools, Floats, Ints
from mfrl_planner.compiled.jit import inlined, kernel
from mfrl_planner.compiled.records import Table
from mfrl_planner.compiled.vectors import load, store
from mfrl_planner.constraints.bounds import Agility, Limits
from mfrl_planner.constraints.constraint import LONG_SPAN_S, VERY_LONG_SPAN_S, SpanContext
from mfrl_planner.constraints.registry import set_all_targets
from mfrl_planner.energy.speed_profile import peak_speed
from mfrl_planner.planning.methods.shaping.layout import lay_spans, on_floor
from mfrl_planner.planning.methods.shaping.problem import (
    CLOSED_RULE,
    DEGREE,
    EDGE_RULE,
    LONG_RULE,
    SHORT_RULE,
    ShapingProblem,
    Span,
    Spline,
)
from mfrl_planner.planning.problem.segment import RouteSegment
from mfrl_planner.planning.problem.timing import InitialTiming, chord
from mfrl_planner.trajectory.bspline import clamped_knots, fix_start

# Snap needs torque, so a cost and a limit on snap approximate the rotors' limits.
SNAP_WEIGHT = 5e-7  # s^8 / m^2
SNAP_MPS4 = 700.0
# An autopilot's limits bind for most of a flight. Shorter spans and lighter barriers let a plan
# come nearer to them, which saves about 0.6 % of the energy.
AUTOPILOT_SPAN_SCALE, AUTOPILOT_BARRIER_SCALE = 0.55, 0.3


def set_up(segment: RouteSegment, durations_s: Floats) -> tuple[ShapingProblem, Spline]:
    """Return the problem and the initial spline, given a duration in seconds for each leg."""
    _, limits, agility, *_ = segment.envelope
    points, legs, cruise_mps = segment.points, segment.legs, segment.cruise_mps
    timing = InitialTiming(
        np.maximum(durations_s, 1.03 * legs["min_duration_s"]), segment.guess.corner_mps
    )
    touching = on_floor(points, legs, segment.moving)
    under_autopilot = segment.envelope.tracking is not None
    scale = AUTOPILOT_SPAN_SCALE if under_autopilot else 1.0
    spans_s, owners, first_span = lay_spans(
        agility, cruise_mps, timing, touching, segment.moving, scale
    )
    spans = np.zeros(len(spans_s), Span.dtype)
    _set_span_targets(limits, agility, legs, cruise_mps, spans_s, owners, first_span, spans)
    if under_autopilot:
        spans["limit_weight_s"] *= AUTOPILOT_BARRIER_SCALE
    tail = DEGREE - 1 + segment.settled_end
    control, level = _first_control(
        agility, points, cruise_mps, timing, spans_s, first_span, touching, segment.start, tail
    )
    price_w = segment.time_price_w
    unit_w = float(agility.hover_w) + price_w
    head = len(segment.start)
    problem = ShapingProblem(points, legs, spans, first_span, level, head, tail, price_w, unit_w)
    return problem, Spline(spans_s, control)


@kernel
def _set_span_targets(
    limits: Limits,
    agility: Agility,
    legs: Table,
    cruise_mps: Floats,
    spans_s: Floats,
    owners: Ints,
    first_span: Ints,
    spans: Table,
) -> None:
    time_scale = agility.sluggishness
    for number, leg in enumerate(legs):
        first, stop = first_span[number], first_span[number + 1]
        for index in range(first, stop):
            span, span_s = spans[index], spans_s[index] / time_scale
            span.leg, span.owner = number, owners[index]
            # A limit that changes at a waypoint is closest to being broken right there.
            neighbour = number + (index == stop - 1) - (index == first)
            beside = legs[min(max(neighbour, 0), len(legs) - 1)]
            if span_s > VERY_LONG_SPAN_S:
                span.rule = LONG_RULE
            elif span_s > LONG_SPAN_S or beside.speed_mps > leg.speed_mps or leg.plane_count > 0:
                span.rule = CLOSED_RULE
            else:
                span.rule = EDGE_RULE if min(index, len(spans) - 1 - index) < 3 else SHORT_RULE
            before_s = spans_s[max(index - 1, 0)] / time_scale
            around_s = min((before_s + span_s) / 2, 2 * min(before_s, span_s))
            span.snap_weight = SNAP_WEIGHT * time_scale**5 * max(around_s, 0.1)
            span.snap_mps4 = SNAP_MPS4 / time_scale**2
            span.limit_weight_s = time_scale * min(max(span_s, 0.15), 10.0) * max(1.0, span_s / 40)
            set_all_targets((span,), SpanContext(limits, agility, leg, cruise_mps[number], span_s))


@inlined
def _progress(
    share: float, entry: float, peak: float, leave: float, speed_change_mps: float
) -> float:
    """Return the fraction of a leg's length covered at the fraction `share` of its duration.

    The speed is a trapezoid, and `speed_change_mps` is its acceleration times the duration.
    """
    rise, fall = abs(peak - entry) / speed_change_mps, abs(peak - leave) / speed_change_mps
    squeeze = 1 / max(rise + fall, 1.0)
    rise, fall = max(rise * squeeze, 1e-9), max(fall * squeeze, 1e-9)
    rising, falling = min(share, rise), max(share - (1 - fall), 0.0)
    behind = peak * share - (peak - entry) * rising * (1 - rising / (2 * rise))
    behind -= (peak - leave) * falling**2 / (2 * fall)
    return behind / (peak - (peak - entry) * rise / 2 - (peak - leave) * fall / 2)


@kernel
def _first_control(
    agility: Agility,
    points: Floats,
    cruise_mps: Floats,
    timing: InitialTiming,
    spans_s: Floats,
    first_span: Ints,
    touching: Bools,
    start: Floats,
    tail: int,
) -> tuple[Floats, Bools]:
    """Return control points that sample a trapezoidal speed profile at their Greville times.

    The second result marks those whose height is fixed.
    """
    count, legs = len(spans_s) + DEGREE, len(cruise_mps)
    knots = clamped_knots(spans_s, DEGREE)
    control, level = np.empty((count, 3)), np.zeros(count, np.bool_)
    leg, acceleration = 0, agility.acceleration_mps2
    for point in range(count):
        time_s = 0.0
        for knot in range(point + 1, point + 1 + DEGREE):
            time_s += knots[knot] / DEGREE
        while leg < legs - 1 and time_s > knots[first_span[leg + 1] + DEGREE]:
            leg += 1
        length_m, direction = chord(points, leg)
        entry, leave = timing.corner_mps[leg], timing.corner_mps[leg + 1]
        peak = peak_speed(length_m, entry, leave, cruise_mps[leg], acceleration)
        share = (time_s - knots[first_span[leg] + DEGREE]) / timing.durations_s[leg]
        progress = _progress(
            share, entry, peak, leave, 1.3 * acceleration * timing.durations_s[leg]
        )
        on_leg = load(points, leg) + direction * (length_m * progress)
        store(control, point, on_leg if point < count - tail else load(points, legs))

    for point in range(legs + 1):
        if touching[point]:
            stop = first_span[point] + DEGREE
            if point < legs and touching[point + 1] and points[point + 1, 2] == points[point, 2]:
                stop = first_span[point + 1]
            inner_point = 0 < point < legs or stop > first_span[point] + DEGREE
            for held in range(first_span[point], stop if inner_point else 0):
                control[held, 2], level[held] = points[point, 2], True
            if point == legs and level[first_span[point] - 1]:
                level[first_span[point]] = True
                control[first_span[point], 2] = points[point, 2]
    fix_start(knots, DEGREE, start, control)
    return control, level
