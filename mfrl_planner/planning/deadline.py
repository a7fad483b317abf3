"""Trading time against energy, by putting a price in watts on every second."""

import math
from collections.abc import Callable

from mfrl_planner.errors import DeadlineError
from mfrl_planner.planning.problem.route import Route
from mfrl_planner.planning.problem.setup import PlanningProblem
from mfrl_planner.planning.solver import Solution

FASTEST_PRICE = 300.0  # times the power of hovering; energy then hardly counts
HALFWAY_PRICE = 2.0
CLOSE_SHARE = 0.995  # of the deadline: arriving later than this is not worth another solve
MAX_SOLVES = 8


def meet_deadline(
    fly_at: Callable[[float], tuple[Route, Solution]], request: PlanningProblem
) -> tuple[Route, Solution]:
    """The cheapest flight found that is in time. `fly_at` takes a multiple of the hover power."""
    options = request.options
    deadline_s = math.inf if options.deadline_s is None else options.deadline_s
    best = fly_at(0.0)
    late_s = best[1].duration_s
    if late_s <= deadline_s and not options.fastest:
        return best
    best = min(best, fly_at(FASTEST_PRICE), key=lambda found: found[1].duration_s)
    early_s = best[1].duration_s
    if early_s > deadline_s:
        earliest_s = math.ceil(100 * early_s) / 100
        within = " within the compute budget" if request.out_of_time() else ""
        raise DeadlineError(
            f"no plan meets the deadline of {deadline_s:g} s: "
            f"the earliest finish{within} is {earliest_s:.2f} s",
            earliest_s,
        )

    # False position on haste = price / (price + HALFWAY_PRICE), along which time falls evenly.
    aim_s, late, early = deadline_s * (1 + CLOSE_SHARE) / 2, 0.0, 1.0
    for _ in range(0 if options.fastest else MAX_SOLVES):
        if best[1].duration_s >= CLOSE_SHARE * deadline_s or request.out_of_time():
            break
        haste = late + (early - late) * min(max((late_s - aim_s) / (late_s - early_s), 0.1), 0.8)
        route, trial = fly_at(HALFWAY_PRICE * haste / (1 - haste))
        if trial.duration_s > deadline_s:
            late, late_s = haste, trial.duration_s
        else:
            early, early_s = haste, trial.duration_s
            best = (route, trial) if trial.outcome <= best[1].outcome else best
    return best
