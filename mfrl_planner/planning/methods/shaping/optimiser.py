"""The `shaped` method's outer loop: optimise, check, and repair any violation."""

import numpy as np

from mfrl_planner.arrays import Floats, Ints
from mfrl_planner.compiled.jit import kernel
from mfrl_planner.constraints.checker import ALLOWED
from mfrl_planner.constraints.registry import YAW_RATE
from mfrl_planner.planning.methods.shaping.gauss_newton import GaussNewton
from mfrl_planner.planning.methods.shaping.problem import DEGREE, ShapingProblem, Spline, Window
from mfrl_planner.planning.methods.shaping.repair import tighten
from mfrl_planner.planning.methods.shaping.restart import restarted
from mfrl_planner.planning.methods.shaping.setup import set_up
from mfrl_planner.planning.methods.time_scale import slowed_to_limits
from mfrl_planner.planning.problem.segment import Attempt, Outcome, RouteSegment
from mfrl_planner.trajectory.bspline import clamped_knots, write_pieces
from mfrl_planner.trajectory.curve import Curve
from mfrl_planner.trajectory.polynomial import AXES, TERMS

REPAIR_STEPS = 3
MAX_REPAIRS = 8  # before each restart
MAX_RESTARTS = 3
DIVERGED_USAGE = 2.0  # repairs that leave a usage this high are not converging


def shape(segment: RouteSegment, durations_s: Floats) -> Attempt:
    """Optimise a segment's shape and timing, starting from one duration in seconds for each leg."""
    optimiser = GaussNewton(segment, *set_up(segment, durations_s))
    optimiser.solve(Window(0, len(segment.legs)))
    repairs = restarts = 0
    while True:
        interrupted = segment.out_of_time()
        path = Curve(
            optimiser.spline.durations_s.copy(), *_pieces(optimiser.problem, optimiser.spline)
        )
        curve = segment.with_yaw(path)
        usage = segment.usage(curve)
        worst = usage.max()
        if worst <= ALLOWED or interrupted:
            break
        # Only more time lowers a yaw rate, and the optimiser has no barrier for it.
        stuck = usage[:, YAW_RATE].max() > ALLOWED or (repairs > 1 and not worst < DIVERGED_USAGE)
        if repairs < MAX_REPAIRS and not stuck:
            broken = tighten(
                segment.envelope.agility, optimiser.problem, path, curve, usage, repairs
            )
            for window in optimiser.windows_around(broken, broken + 1):
                optimiser.refine(window, REPAIR_STEPS)
            repairs += 1
        elif restarts < MAX_RESTARTS:
            optimiser, repairs, restarts = restarted(optimiser, curve, usage), 0, restarts + 1
        else:
            break

    outcome = Outcome.INTERRUPTED if interrupted else Outcome.OPTIMISED
    if not worst <= ALLOWED and not segment.moving:
        curve, usage = slowed_to_limits(segment, path)
        outcome = max(outcome, Outcome.SLOWED)
    return segment.conclude(curve, usage, outcome, optimiser.iterations)


@kernel
def _pieces(problem: ShapingProblem, spline: Spline) -> tuple[Floats, Ints]:
    coefficients = np.zeros((len(problem.spans), AXES, TERMS))
    write_pieces(clamped_knots(spline.durations_s, DEGREE), spline.control, DEGREE, coefficients)
    return coefficients, np.array([span.leg for span in problem.spans])
