"""Optimise, check, and repair what the checker finds."""

import numpy as np

from mfrl_planner.arrays import Floats, Ints
from mfrl_planner.compiled.jit import kernel
from mfrl_planner.constraints.checker import ALLOWED
from mfrl_planner.constraints.registry import YAW_RATE
from mfrl_planner.planning.methods.shaping.descent import Descent
from mfrl_planner.planning.methods.shaping.problem import DEGREE, Problem, Spline, Window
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
HOPELESS_USAGE = 2.0  # repairs that leave this much are not converging


def shape(stretch: RouteSegment, durations_s: Floats) -> Attempt:
    """`durations_s`, one for each leg, are where the optimiser starts."""
    descent = Descent(stretch, *set_up(stretch, durations_s))
    descent.solve(Window(0, len(stretch.legs)))
    repairs = restarts = 0
    while True:
        interrupted = stretch.out_of_time()
        path = Curve(descent.spline.durations_s.copy(), *_pieces(descent.problem, descent.spline))
        curve = stretch.with_yaw(path)
        usage = stretch.usage(curve)
        worst = usage.max()
        if worst <= ALLOWED or interrupted:
            break
        # Only more time lowers a yaw rate, and no aim of the optimiser's asks for that.
        stuck = usage[:, YAW_RATE].max() > ALLOWED or (repairs > 1 and not worst < HOPELESS_USAGE)
        if repairs < MAX_REPAIRS and not stuck:
            broken = tighten(stretch.envelope.agility, descent.problem, path, curve, usage, repairs)
            for window in descent.windows_around(broken, broken + 1):
                descent.polish(window, REPAIR_STEPS)
            repairs += 1
        elif restarts < MAX_RESTARTS:
            descent, repairs, restarts = restarted(descent, curve, usage), 0, restarts + 1
        else:
            break

    outcome = Outcome.INTERRUPTED if interrupted else Outcome.OPTIMISED
    if not worst <= ALLOWED and not stretch.moving:
        curve, usage = slowed_to_limits(stretch, path)
        outcome = max(outcome, Outcome.SLOWED)
    return stretch.conclude(curve, usage, outcome, descent.work)


@kernel
def _pieces(problem: Problem, spline: Spline) -> tuple[Floats, Ints]:
    coefficients = np.zeros((len(problem.spans), AXES, TERMS))
    write_pieces(clamped_knots(spline.durations_s, DEGREE), spline.control, DEGREE, coefficients)
    return coefficients, np.array([span.leg for span in problem.spans])
