"""The merit function of a spline: energy, a small snap cost and the barriers."""

import math

from mfrl_planner.arrays import Floats
from mfrl_planner.compiled.algebra import isotropic, outer, zero
from mfrl_planner.compiled.jit import inlined, inner
from mfrl_planner.compiled.records import Table
from mfrl_planner.compiled.vectors import Mat3, Vec3, load, scratch
from mfrl_planner.constraints.barrier import Barrier, Softness, ellipsoid_excess, soft_barrier
from mfrl_planner.planning.methods.shaping.cost import ORDERS, local_merit
from mfrl_planner.planning.methods.shaping.problem import (
    DEGREE,
    FIXED,
    POINTS,
    REACH,
    RULE_NODES,
    RULE_SIZES,
    RULE_WEIGHTS,
    ShapingProblem,
    Spline,
    Window,
    leg_times_s,
)
from mfrl_planner.planning.methods.shaping.snap import snap_merit
from mfrl_planner.trajectory.bspline import TABLE, Stack, fill_basis, to_power_form
from mfrl_planner.trajectory.polynomial import derivatives_at
from mfrl_planner.vehicle.physics import Physics

NO_LEG = FIXED - 1
KNOTS = 2 * POINTS
DURATION_MARGIN = 1.02
RADIUS_SHARE, RADIUS_WEIGHT_S = 0.995, 1.0


@inlined
def span_basis(
    spans: Table,
    durations_s: Floats,
    span: int,
    leg: int,
    factor: float,
    basis: Stack,
    reach: Stack,
) -> None:
    """`fill_basis` for a span, with the spans that `leg` owns made `factor` times as long."""
    knots = scratch(KNOTS, 0.0)
    knots[DEGREE] = 0.0
    for step in range(REACH + 1):
        after, before = span + step, span - 1 - step
        ahead_s = behind_s = 0.0
        if after < len(spans):
            ahead_s = durations_s[after] * (factor if spans[after].owner == leg else 1.0)
        if before >= 0:
            behind_s = durations_s[before] * (factor if spans[before].owner == leg else 1.0)
        knots[DEGREE + 1 + step] = knots[DEGREE + step] + ahead_s
        knots[DEGREE - 1 - step] = knots[DEGREE - step] - behind_s
    fill_basis(knots, 0, DEGREE, basis, reach)


@inlined
def span_terms(control: Floats, span: int, basis: Stack, reach: Stack, terms: Stack) -> None:
    """Write a span's polynomial coefficients, in ascending powers, into `terms`."""
    for i in range(POINTS):
        terms[i] = load(control, span + i)
    to_power_form(DEGREE, basis, reach, terms)


@inlined
def snap_at(terms: Stack, time_s: float) -> Vec3:
    """Return the snap in m/s^4 at `time_s` into a span with these coefficients."""
    return terms[4] * 24.0 + terms[5] * (120 * time_s)


@inlined
def duration_barrier(
    problem: ShapingProblem, durations_s: Floats, leg: int, softness: Softness
) -> tuple[float, Barrier, float]:
    """Return the barrier on a leg's minimum duration.

    The results are its value, the `Barrier`, and the gradient of its excess by the log-duration.
    """
    total_s, owned_s = leg_times_s(problem, durations_s, leg)
    min_s = DURATION_MARGIN * problem.legs[leg].min_duration_s
    weight = 4 * min_s
    barrier = soft_barrier(min_s / total_s - 1, softness, weight)
    value = barrier.penalty - weight * softness.mu * math.log(barrier.slack)
    return value, barrier, -min_s * owned_s / total_s**2


@inlined
def radius_merit(radius_m: float, offset: Vec3, softness: Softness) -> tuple[float, Vec3, Mat3]:
    """Return the barrier on the offset from a waypoint, with its gradient and Hessian."""
    metric = isotropic(1 / (RADIUS_SHARE * radius_m) ** 2)
    excess, gradient, hessian = ellipsoid_excess(offset, metric)
    barrier = soft_barrier(excess, softness, RADIUS_WEIGHT_S)
    return (
        barrier.penalty - RADIUS_WEIGHT_S * softness.mu * math.log(barrier.slack),
        gradient * barrier.derivative,
        outer(gradient * barrier.second_derivative, gradient) + hessian * barrier.derivative,
    )


@inner
def merit_of(
    physics: Physics, problem: ShapingProblem, spline: Spline, window: Window, softness: Softness
) -> float:
    """Return the merit of a window of the spline, without derivatives."""
    spans, legs = problem.spans, problem.legs
    durations_s, control = spline
    basis, reach = scratch(TABLE, 0.0), scratch(TABLE, 0.0)
    terms, motion = scratch(POINTS, zero()), scratch(POINTS, zero())
    total = 0.0
    for index in range(problem.first_span[window.first_leg], problem.first_span[window.stop_leg]):
        span, span_s = spans[index], durations_s[index]
        span_basis(spans, durations_s, index, NO_LEG, 1.0, basis, reach)
        span_terms(control, index, basis, reach, terms)
        for end in range(1 + (index == len(spans) - 1)):
            total += snap_merit(span, snap_at(terms, end * span_s), softness)[0]
        radius_m = legs[span.leg].radius_m
        if index == problem.first_span[span.leg] and span.leg > window.first_leg and radius_m > 0:
            total += radius_merit(radius_m, terms[0] - load(problem.points, span.leg), softness)[0]
        total += span_s * problem.price_w / problem.unit_w
        for node in range(RULE_SIZES[span.rule]):
            share = RULE_WEIGHTS[span.rule, node]
            derivatives_at(terms, POINTS, RULE_NODES[span.rule, node] * span_s, ORDERS, motion)
            weights = share * span_s / problem.unit_w, share * span.limit_weight_s
            total += local_merit(
                physics, span, legs[span.leg], motion, softness, weights[0], weights[1]
            ).value
    for leg in range(window.first_leg, window.stop_leg):
        total += duration_barrier(problem, durations_s, leg, softness)[0]
    return total
