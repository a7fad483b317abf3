"""The merit's gradient and Gauss-Newton matrix, by control points and log-durations.

Every unknown is a block of three; a duration uses the first of its three. Each duration comes
after the last control point that it touches, which keeps the matrix narrow.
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
    Problem,
    Spline,
    Window,
    has_free_duration,
    owned_spans,
)
from mfrl_planner.planning.methods.shaping.skyline import System, accumulate, empty_system
from mfrl_planner.planning.methods.shaping.snap import snap_merit
from mfrl_planner.planning.methods.shaping.sums import (
    MAX_LEGS,
    Sums,
    add_instant,
    add_vector,
    move_into,
)
from mfrl_planner.trajectory.bspline import TABLE, Stack, to_power_form
from mfrl_planner.trajectory.polynomial import derivatives_at
from mfrl_planner.vehicle.physics import Physics

NUDGE = 1e-7  # of a log-duration, for forward differences of the basis
WAYPOINT_STIFFNESS = 1e4  # times the merit's own
PAIRS = POINTS * POINTS
LEG_TERMS, LEG_PAIRS = MAX_LEGS * POINTS, MAX_LEGS * MAX_LEGS
LEG_ORDERS, BASIS_ROWS = MAX_LEGS * ORDERS, ORDERS * POINTS


class Numbering(NamedTuple):
    """Rows of the system, from the window's first control point and first leg."""

    of_control: Ints
    of_duration: Ints  # FIXED where it is not an unknown


@inner
def number_unknowns(problem: Problem, window: Window, retime: bool) -> tuple[Numbering, System]:
    first, stop = problem.first_span[window.first_leg], problem.first_span[window.stop_leg]
    count = stop + DEGREE - first
    of_control, of_duration = (
        np.empty(count, np.int64),
        np.empty(window.stop_leg - window.first_leg, np.int64),
    )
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
    problem: Problem,
    spline: Spline,
    window: Window,
    softness: Softness,
    numbering: Numbering,
    system: System,
) -> float:
    """Fill the system, and return the merit. Waypoints enter it as stiff springs."""
    spans, legs, first_span = problem.spans, problem.legs, problem.first_span
    durations_s, control = spline
    sums = Sums(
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
    motion, of_low, of_high = (
        scratch(POINTS, zero()),
        scratch(POINTS, zero()),
        scratch(POINTS, zero()),
    )
    nudged, nudged_terms = scratch(POINTS, zero()), scratch(LEG_TERMS, zero())
    rows, changes = scratch(BASIS_ROWS, 0.0), scratch(LEG_ORDERS, zero())
    duration_rows, growths = scratch(MAX_LEGS, 0), scratch(MAX_LEGS, 0.0)

    first, stop = first_span[window.first_leg], first_span[window.stop_leg]
    total = 0.0
    for index in range(first, stop):
        span, span_s = spans[index], durations_s[index]
        # The same curve with each duration that reaches this span a little longer.
        count, own, last = 0, FIXED, FIXED
        for near in range(max(index - REACH, first), min(index + REACH + 1, stop)):
            leg = spans[near].owner
            if leg in (FIXED, last) or numbering.of_duration[leg - window.first_leg] == FIXED:
                continue
            span_basis(spans, durations_s, index, leg, 1 + NUDGE, basis, reach)
            span_terms(control, index, basis, reach, nudged)
            for i in range(POINTS):
                nudged_terms[count * POINTS + i], sums.dc[count * POINTS + i] = nudged[i], zero()
            for n in range(MAX_LEGS):
                sums.dd[count * MAX_LEGS + n] = 0.0
            duration_rows[count] = numbering.of_duration[leg - window.first_leg]
            sums.d[count], growths[count] = 0.0, 1 + NUDGE * (leg == span.owner)
            own = count if leg == span.owner else own
            count, last = count + 1, leg

        # The basis functions, three at a time, are the curves of unit control points.
        span_basis(spans, durations_s, index, NO_LEG, 1.0, basis, reach)
        span_terms(control, index, basis, reach, terms)
        for i in range(POINTS):
            low[i], high[i] = vec(i == 0, i == 1, i == 2), vec(i == 3, i == 4, i == 5)
        to_power_form(DEGREE, basis, reach, low)
        to_power_form(DEGREE, basis, reach, high)

        grows = span_s * problem.price_w / problem.unit_w  # what scales with this span's duration
        total += grows
        for node in range(RULE_SIZES[span.rule]):
            share, time_s = RULE_WEIGHTS[span.rule, node], RULE_NODES[span.rule, node] * span_s
            derivatives_at(terms, POINTS, time_s, ORDERS, motion)
            derivatives_at(low, POINTS, time_s, ORDERS, of_low)
            derivatives_at(high, POINTS, time_s, ORDERS, of_high)
            for order in range(ORDERS):
                _spread(rows, order * POINTS, of_low[order], of_high[order])
            for m in range(count):
                for i in range(POINTS):
                    nudged[i] = nudged_terms[m * POINTS + i]
                derivatives_at(nudged, POINTS, time_s * growths[m], ORDERS, nudged)
                for order in range(ORDERS):
                    changes[m * ORDERS + order] = (nudged[order] - motion[order]) * (1 / NUDGE)
            weights = share * span_s / problem.unit_w, share * span.limit_weight_s
            local = local_merit(
                physics, span, legs[span.leg], motion, softness, weights[0], weights[1]
            )
            add_instant(sums, local, rows, changes, count)
            total += local.value
            grows += local.power_value
        if own != FIXED:
            sums.d[own] += grows

        for end in range(1 + (index == len(spans) - 1)):
            time_s = end * span_s
            snap = snap_at(terms, time_s)
            _spread(rows, 0, snap_at(low, time_s), snap_at(high, time_s))
            for m in range(count):
                for i in range(POINTS):
                    nudged[i] = nudged_terms[m * POINTS + i]
                changes[m] = (snap_at(nudged, time_s * growths[m]) - snap) * (1 / NUDGE)
            value, slope, bend = snap_merit(span, snap, softness)
            add_vector(sums, slope, bend, rows, changes, count)
            total += value

        if index == first_span[span.leg] and index > first:
            _spread(rows, 0, low[0], high[0])
            for m in range(count):
                changes[m] = (nudged_terms[m * POINTS] - terms[0]) * (1 / NUDGE)
            centre = numbering.of_control[index - first + 2]
            own_bend = load(system.blocks, system.base[centre] + centre) + sums.cc[2 * POINTS + 2]
            stiffness = WAYPOINT_STIFFNESS * (own_bend.x.x + own_bend.y.y + own_bend.z.z)
            pull = (terms[0] - load(problem.points, span.leg)) * stiffness
            add_vector(sums, pull, isotropic(stiffness), rows, changes, count)
        move_into(system, sums, numbering.of_control, index - first, duration_rows, count)

    for leg in range(window.first_leg, window.stop_leg):
        value, wall, inner_slope = duration_barrier(problem, durations_s, leg, softness)
        total += value
        row = numbering.of_duration[leg - window.first_leg]
        if row != FIXED:
            system.gradient[row, 0] += wall.derivative * inner_slope
            accumulate(
                system.blocks,
                system.base[row] + row,
                diagonal(wall.second_derivative * inner_slope**2, 1.0, 1.0),
            )
    return total
