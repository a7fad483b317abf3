"""Smoothing of the initial guess, which has a kink at each waypoint.

It minimises snap plus the change in velocity, through the waypoints, in one linear solve.
"""

from mfrl_planner.compiled.algebra import isotropic, zero
from mfrl_planner.compiled.jit import inlined, inner
from mfrl_planner.compiled.vectors import Vec3, load, scratch
from mfrl_planner.planning.methods.shaping.merit import NO_LEG, span_basis
from mfrl_planner.planning.methods.shaping.problem import (
    DEGREE,
    POINTS,
    ShapingProblem,
    Spline,
    Window,
)
from mfrl_planner.planning.methods.shaping.skyline import SkylineSystem, accumulate
from mfrl_planner.trajectory.bspline import ROW, TABLE, Stack

WAYPOINT_STIFFNESS = 1e4  # times the diagonal entry of the smoothing cost


@inlined
def _add_spring(
    system: SkylineSystem, row: int, weights: Stack, count: int, stiffness: float, residual: Vec3
) -> None:
    """Add the penalty stiffness x |residual|^2 / 2 on a weighted sum of `count` control points."""
    for i in range(count):
        accumulate(system.gradient, row + i, residual * (stiffness * weights[i]))
        for j in range(i + 1):
            block = isotropic(stiffness * weights[i] * weights[j])
            accumulate(system.blocks, system.base[row + i] + row + j, block)


@inner
def assemble_smoothing(
    problem: ShapingProblem,
    spline: Spline,
    window: Window,
    smoothing_s: float,
    system: SkylineSystem,
) -> None:
    """Fill a system that has one row for each control point of the window."""
    spans, (durations_s, control) = problem.spans, spline
    basis, reach, weights = scratch(TABLE, 0.0), scratch(TABLE, 0.0), scratch(POINTS, 0.0)
    first, stop = problem.first_span[window.first_leg], problem.first_span[window.stop_leg]
    for point in range(first, stop + DEGREE - 1):
        # Where the start ends, the guess's own velocity is a jump and not worth keeping.
        weights[0], weights[1] = -1.0, 1.0
        interval_s = durations_s[max(point - DEGREE + 1, 0) : point + 1].sum() / DEGREE
        kept = 1e-6 if point == problem.head - 1 else 1.0
        _add_spring(system, point - first, weights, 2, kept / interval_s, zero())

    for index in range(first, stop):
        span_basis(spans, durations_s, index, NO_LEG, 1.0, basis, reach)
        weights[0] = 1.0
        for r in range(1, DEGREE):  # the fourth difference of the control points
            weights[r] = 0.0
            for i in range(r - 1, -1, -1):
                weights[i] *= (r + 1) * reach[(r + 1) * ROW + i]
                weights[i + 1] += weights[i]
                weights[i] = -weights[i]
        snap = zero()
        for i in range(DEGREE):
            snap += (load(control, index + i) - load(control, index)) * weights[i]
        around_s = min(durations_s[max(index - 1, 0)], durations_s[index])
        _add_spring(system, index - first, weights, DEGREE, smoothing_s**6 * around_s, snap)

    for leg in range(window.first_leg + 1, window.stop_leg):
        index, error = problem.first_span[leg], zero()
        span_basis(spans, durations_s, index, NO_LEG, 1.0, basis, reach)
        for i in range(DEGREE):
            weights[i] = basis[DEGREE * ROW + i]
            error += (load(control, index + i) - load(problem.points, leg)) * weights[i]
        centre = index - first + 2
        stiffness = WAYPOINT_STIFFNESS * system.blocks[system.base[centre] + centre, 0, 0]
        _add_spring(system, index - first, weights, DEGREE, stiffness, error)
