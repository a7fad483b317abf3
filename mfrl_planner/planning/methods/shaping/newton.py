"""One damped Gauss-Newton step with a backtracking line search. Waypoints are met exactly."""

import math

from mfrl_planner.arrays import Floats
from mfrl_planner.compiled.algebra import TINY, diagonal, isotropic, norm, zero
from mfrl_planner.compiled.jit import inner, kernel
from mfrl_planner.compiled.vectors import load, scratch, store, vec
from mfrl_planner.constraints.barrier import Softness
from mfrl_planner.planning.methods.shaping.assembly import Numbering, assemble, number_unknowns
from mfrl_planner.planning.methods.shaping.merit import NO_LEG, merit_of, span_basis
from mfrl_planner.planning.methods.shaping.problem import (
    DEGREE,
    FIXED,
    SearchState,
    ShapingProblem,
    Spline,
    Window,
    free_control,
    leg_times_s,
    owned_spans,
)
from mfrl_planner.planning.methods.shaping.skyline import (
    SkylineSystem,
    accumulate,
    newton_direction,
)
from mfrl_planner.planning.methods.shaping.smoothing import assemble_smoothing
from mfrl_planner.trajectory.bspline import ROW, TABLE
from mfrl_planner.vehicle.physics import Physics

FIXING_STIFFNESS = 1e40  # a diagonal entry so large that its unknown does not move
MIN_DAMPING = 0.5
MAX_LOG_STEP = 0.5
MIN_SPAN_S = 0.002
SUFFICIENT_DECREASE = 0.05
MAX_BACKTRACKS = 8
MAX_RADIUS_SHARE = 0.999


@kernel
def newton_step(
    physics: Physics,
    problem: ShapingProblem,
    spline: Spline,
    search: SearchState,
    window: Window,
    softness: Softness,
) -> float:
    """Improve the spline in place, and return the predicted decrease per second of flight."""
    damping = search.damping
    numbering, system = number_unknowns(problem, window, True)
    merit = assemble(physics, problem, spline, window, softness, numbering, system)
    _fix_and_damp(problem, damping, window, numbering, system)
    step, decreases = newton_direction(system)
    derivative = -decreases.sum()
    if not derivative <= 0:
        return 0.0

    span = problem.first_span[window.first_leg]
    before = _copy_of(problem, spline, window)
    step_length = 1.0
    for _ in range(MAX_BACKTRACKS):
        _move(problem, spline, before, window, numbering, step, step_length)
        decrease = merit - merit_of(physics, problem, spline, window, softness)
        if decrease >= -SUFFICIENT_DECREASE * step_length * derivative:
            break
        # Backtrack to the minimum of a quadratic fit, unless the Armijo condition held above.
        best = 0.5 * step_length * derivative / (step_length * derivative + decrease)
        step_length *= min(max(best, 0.25), 0.6) if best == best else 0.25
    else:
        step_length = 0.0
        _move(problem, spline, before, window, numbering, step, step_length)

    for leg in range(window.first_leg, window.stop_leg):
        low = numbering.of_control[problem.first_span[leg] - span + 2]
        high = numbering.of_control[problem.first_span[leg + 1] - span + 2]
        time_s = leg_times_s(problem, spline.durations_s, leg)[0]
        search.predicted_decrease[leg] = decreases[low:high].sum() / time_s
        row = numbering.of_duration[leg - window.first_leg]
        if row == FIXED:
            continue
        wanted = abs(step[row, 0])
        if step_length == 0:
            damping[leg] = 30 * damping[leg] - derivative
        elif step_length < 1 or wanted > MAX_LOG_STEP:
            # The shorter a leg, the sooner its snap stops being linear in its duration.
            damping[leg] *= min(1 + (wanted / (0.1 * min(time_s, 2.0))) ** 2, 100.0)
        else:
            damping[leg] = max(0.6 * damping[leg], 1.0)
    return -derivative / before.durations_s.sum()


@kernel
def smooth(
    problem: ShapingProblem, spline: Spline, search: SearchState, window: Window, smoothing_s: float
) -> None:
    """Turn the initial guess, in place, into a smooth curve through the waypoints."""
    numbering, system = number_unknowns(problem, window, False)
    assemble_smoothing(problem, spline, window, smoothing_s, system)
    _fix_and_damp(problem, search.damping, window, numbering, system)
    step, decreases = newton_direction(system)
    if not math.isfinite(decreases.sum()):
        step[:] = 0.0
    _move(problem, spline, _copy_of(problem, spline, window), window, numbering, step, 1.0)


@inner
def _copy_of(problem: ShapingProblem, spline: Spline, window: Window) -> Spline:
    first, stop = problem.first_span[window.first_leg], problem.first_span[window.stop_leg]
    return Spline(
        spline.durations_s[first:stop].copy(), spline.control[first : stop + DEGREE].copy()
    )


@inner
def _fix_and_damp(
    problem: ShapingProblem,
    damping: Floats,
    window: Window,
    numbering: Numbering,
    system: SkylineSystem,
) -> None:
    """Add to the Hessian's diagonal, to hold fixed control points and to damp durations."""
    first = problem.first_span[window.first_leg]
    low, high = free_control(problem, window)
    for point, row in enumerate(numbering.of_control):
        if not low <= first + point < high:
            accumulate(system.blocks, system.base[row] + row, isotropic(FIXING_STIFFNESS))
        elif problem.level[first + point]:
            accumulate(system.blocks, system.base[row] + row, diagonal(0.0, 0.0, FIXING_STIFFNESS))
    for leg, row in enumerate(numbering.of_duration):
        if row != FIXED:
            added = MIN_DAMPING * damping[window.first_leg + leg]
            system.blocks[system.base[row] + row, 0, 0] += added


@inner
def _move(
    problem: ShapingProblem,
    spline: Spline,
    before: Spline,
    window: Window,
    numbering: Numbering,
    step: Floats,
    step_length: float,
) -> None:
    """Set the window of the spline to `before + step_length * step`, then meet the waypoints."""
    durations_s, control = spline
    first = problem.first_span[window.first_leg]
    for span, span_s in enumerate(before.durations_s):
        durations_s[first + span] = span_s
    for leg in range(window.first_leg, window.stop_leg):
        row = numbering.of_duration[leg - window.first_leg]
        if row == FIXED:
            continue
        total_s, owned_s = leg_times_s(problem, durations_s, leg)
        low, high = owned_spans(problem, leg)
        factor = math.exp(step_length * min(max(step[row, 0], -MAX_LOG_STEP), MAX_LOG_STEP))
        factor = max(factor, 1 + (problem.legs[leg].min_duration_s - total_s) / owned_s)
        for span in range(low, high):
            factor = max(factor, min(MIN_SPAN_S / durations_s[span], 1.0))
        for span in range(low, high):
            durations_s[span] *= factor

    low, high = free_control(problem, window)
    for point in range(low, high):
        move = load(step, numbering.of_control[point - first]) * step_length
        move = vec(move.x, move.y, 0.0) if problem.level[point] else move
        store(control, point, load(before.control, point - first) + move)

    # The middle control point of a waypoint shapes no other waypoint.
    basis, reach = scratch(TABLE, 0.0), scratch(TABLE, 0.0)
    for leg in range(window.first_leg + 1, window.stop_leg):
        span = problem.first_span[leg]
        span_basis(problem.spans, durations_s, span, NO_LEG, 1.0, basis, reach)
        error = zero()
        for i in range(DEGREE):
            offset = load(problem.points, leg) - load(control, span + i)
            error += offset * basis[DEGREE * ROW + i]
        radius_m = MAX_RADIUS_SHARE * problem.legs[leg].radius_m
        if radius_m > 0:
            error = error * max(1 - radius_m / (norm(error) + TINY), 0.0)
        accumulate(control, span + 2, error * (1 / basis[DEGREE * ROW + 2]))
