"""The merit function's gradient and Gauss-Newton Hessian, by control points and log-durations.

Every unknown is a block of three numbers; a duration uses only the first. Each duration is numbered
after the last control point that it affects, which keeps the Hessian's band narrow.
"""

from typing import NamedTuple

import numpy as np

from mfrl_planner.arrays import Ints
from mfrl_planner.compiled.algebra import diagonal, isotropic, zero
from mfrl_planner.compiled.jit import inlined, inner
from mfrl_planner.compiled.vectors import Vec3, load, scratch, vec
from mfrl_planner.constraints.barrier import Softness
from mfrl_planner.planning.methods.shaping.cost import ORDERS, local_merit
from mfrl_planner.planning.methods.shaping.merit import (
    NO_LEG,
    duration_barrier,
    radius_merit,
    snap_at,
    span_basis,
    span_terms,
)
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
    has_free_duration,
    owned_spans,
)
from mfrl_planner.planning.methods.shaping.skyline import SkylineSystem, accumulate, empty_system
from mfrl_planner.planning.methods.shaping.snap import snap_merit
from mfrl_planner.planning.methods.shaping.sums import (
    MAX_LEGS,
    SpanSums,
    add_sample,
    add_vector,
    move_into,
)
from mfrl_planner.trajectory.bspline import TABLE, Stack, to_power_form
from mfrl_planner.trajectory.polynomial import derivatives_at
from mfrl_planner.vehicle.physics import Physics

FINITE_STEP = 1e-7  # of a log-duration, for forward differences of the basis
WAYPOINT_STIFFNESS = 1e4  # times the trace of the merit's Hessian block
PAIRS = POINTS * POINTS
LEG_TERMS, LEG_PAIRS = MAX_LEGS * POINTS, MAX_LEGS * MAX_LEGS
LEG_ORDERS, BASIS_ROWS = MAX_LEGS * ORDERS, ORDERS * POINTS


class Numbering(NamedTuple):
    """The row of each unknown, indexed from the window's first control point and first leg."""

    of_control: Ints
    of_duration: Ints  # FIXED where it is not an unknown


@inner
def number_unknowns(
    problem: ShapingProblem, window: Window, retime: bool
) -> tuple[Numbering, SkylineSystem]:
    """Return the window's numbering and an empty system. `retime` makes durations unknowns."""
    first, stop = problem.first_span[window.first_leg], problem.first_span[window.stop_leg]
    count = stop + DEGREE - first
    of_control = np.empty(count, np.int64)
    of_duration = np.empty(window.stop_leg - window.first_leg, np.int64)
    first_columns = np.empty(count + len(of_duration), np.int64)
    row, leg = 0, window.first_leg
    for point in range(count):
        of_control[point] = row
        first_columns[row] = of_control[max(point - DEGREE, 0)]
        row += 1
        while leg < window.stop_leg:
            low, high = owned_spans(problem, leg)
            if point < min(high - 1 + REACH + DEGREE - first, count - 1):
                break
            of_duration[leg - window.first_leg] = FIXED
            if retime and has_free_duration(problem, window, leg):
                of_duration[leg - window.first_leg] = row
                first_columns[row] = of_control[max(low - REACH - first, 0)]
                row += 1
            leg += 1
    return Numbering(of_control, of_duration), empty_system(first_columns[:row])


@inlined
def _spread(rows: Stack, at: int, low: Vec3, high: Vec3) -> None:
    rows[at], rows[at + 1], rows[at + 2] = low.x, low.y, low.z
    rows[at + 3], rows[at + 4], rows[at + 5] = high.x, high.y, high.z


@inner
def assemble(
    physics: Physics,
    problem: ShapingProblem,
    spline: Spline,
    window: Window,
    softness: Softness,
    numbering: Numbering,
    system: SkylineSystem,
) -> float:
    """Fill the gradient and Hessian, and return the merit. Waypoints are quadratic penalties."""
    spans, legs, first_span = problem.spans, problem.legs, problem.first_span
    durations_s, control = spline
    sums = SpanSums(
        scratch(POINTS, zero()),
        scratch(PAIRS, isotropic(0.0)),
        scratch(MAX_LEGS, 0.0),
        scratch(LEG_TERMS, zero()),
        scratch(LEG_PAIRS, 0.0),
    )
    for i in range(PAIRS):
        sums.c[i % POINTS], sums.cc[i] = zero(), isotropic(0.0)
    basis, reach = scratch(TABLE, 0.0), scratch(TABLE, 0.0)
    terms, low, high = scratch(POINTS, zero()), scratch(POINTS, zero()), scratch(POINTS, zero())
    motion = scratch(POINTS, zero())
    of_low, of_high = scratch(POINTS, zero()), scratch(POINTS, zero())
    perturbed, perturbed_terms = scratch(POINTS, zero()), scratch(LEG_TERMS, zero())
    rows, changes = scratch(BASIS_ROWS, 0.0), scratch(LEG_ORDERS, zero())
    duration_rows, growths = scratch(MAX_LEGS, 0), scratch(MAX_LEGS, 0.0)

    first, stop = first_span[window.first_leg], first_span[window.stop_leg]
    total = 0.0
    for index in range(first, stop):
        span, span_s = spans[index], durations_s[index]
        # Forward differences: lengthen, in turn, each duration that affects this span.
        count, own, last = 0, FIXED, FIXED
        for near in range(max(index - REACH, first), min(index + REACH + 1, stop)):
            leg = spans[near].owner
            if leg in (FIXED, last) or numbering.of_duration[leg - window.first_leg] == FIXED:
                continue
            span_basis(spans, durations_s, index, leg, 1 + FINITE_STEP, basis, reach)
            span_terms(control, index, basis, reach, perturbed)
            for i in range(POINTS):
                perturbed_terms[count * POINTS + i], sums.dc[count * POINTS + i] = (
                    perturbed[i],
                    zero(),
                )
            for n in range(MAX_LEGS):
                sums.dd[count * MAX_LEGS + n] = 0.0
            duration_rows[count] = numbering.of_duration[leg - window.first_leg]
            sums.d[count], growths[count] = 0.0, 1 + FINITE_STEP * (leg == span.owner)
            own = count if leg == span.owner else own
            count, last = count + 1, leg

        # The basis functions, three at a time, are the curves of unit control points.
        span_basis(spans, durations_s, index, NO_LEG, 1.0, basis, reach)
        span_terms(control, index, basis, reach, terms)
        for i in range(POINTS):
            low[i], high[i] = vec(i == 0, i == 1, i == 2), vec(i == 3, i == 4, i == 5)
        to_power_form(DEGREE, basis, reach, low)
        to_power_form(DEGREE, basis, reach, high)

        scaling_merit = span_s * problem.price_w / problem.unit_w  # the part proportional to span_s
        total += scaling_merit
        for node in range(RULE_SIZES[span.rule]):
            share, time_s = RULE_WEIGHTS[span.rule, node], RULE_NODES[span.rule, node] * span_s
            derivatives_at(terms, POINTS, time_s, ORDERS, motion)
            derivatives_at(low, POINTS, time_s, ORDERS, of_low)
            derivatives_at(high, POINTS, time_s, ORDERS, of_high)
            for order in range(ORDERS):
                _spread(rows, order * POINTS, of_low[order], of_high[order])
            for m in range(count):
                for i in range(POINTS):
                    perturbed[i] = perturbed_terms[m * POINTS + i]
                derivatives_at(perturbed, POINTS, time_s * growths[m], ORDERS, perturbed)
                for order in range(ORDERS):
                    changes[m * ORDERS + order] = (perturbed[order] - motion[order]) * (
                        1 / FINITE_STEP
                    )
            weights = share * span_s / problem.unit_w, share * span.limit_weight_s
            local = local_merit(
                physics, span, legs[span.leg], motion, softness, weights[0], weights[1]
            )
            add_sample(sums, local, rows, changes, count)
            total += local.value
            scaling_merit += local.power_value
        if own != FIXED:
            sums.d[own] += scaling_merit

        for end in range(1 + (index == len(spans) - 1)):
            time_s = end * span_s
            snap = snap_at(terms, time_s)
            _spread(rows, 0, snap_at(low, time_s), snap_at(high, time_s))
            for m in range(count):
                for i in range(POINTS):
                    perturbed[i] = perturbed_terms[m * POINTS + i]
                changes[m] = (snap_at(perturbed, time_s * growths[m]) - snap) * (1 / FINITE_STEP)
            value, gradient, hessian = snap_merit(span, snap, softness)
            add_vector(sums, gradient, hessian, rows, changes, count)
            total += value

        if index == first_span[span.leg] and index > first:
            _spread(rows, 0, low[0], high[0])
            for m in range(count):
                changes[m] = (perturbed_terms[m * POINTS] - terms[0]) * (1 / FINITE_STEP)
            offset, radius_m = terms[0] - load(problem.points, span.leg), legs[span.leg].radius_m
            if radius_m > 0:
                value, gradient, hessian = radius_merit(radius_m, offset, softness)
                total += value
            else:
                centre = numbering.of_control[index - first + 2]
                block = load(system.blocks, system.base[centre] + centre) + sums.cc[2 * POINTS + 2]
                stiffness = WAYPOINT_STIFFNESS * (block.x.x + block.y.y + block.z.z)
                gradient, hessian = offset * stiffness, isotropic(stiffness)
            add_vector(sums, gradient, hessian, rows, changes, count)
        move_into(system, sums, numbering.of_control, index - first, duration_rows, count)

    for leg in range(window.first_leg, window.stop_leg):
        value, barrier, excess_gradient = duration_barrier(problem, durations_s, leg, softness)
        total += value
        row = numbering.of_duration[leg - window.first_leg]
        if row != FIXED:
            system.gradient[row, 0] += barrier.derivative * excess_gradient
            hessian = diagonal(barrier.second_derivative * excess_gradient**2, 1.0, 1.0)
            accumulate(system.blocks, system.base[row] + row, hessian)
    return total
