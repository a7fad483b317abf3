"""Trading energy against time: each solve minimises energy + price x duration."""

import math
from collections.abc import Iterator

from mfrl_planner.errors import DeadlineError
from mfrl_planner.planning.problem.route import Route
from mfrl_planner.planning.problem.setup import PlanningProblem
from mfrl_planner.planning.solver import Solution

# Prices of time are multiples of the hover power.
FASTEST_PRICE = 300.0  # so high that energy hardly counts
HALFWAY_PRICE = 2.0
CLOSE_SHARE = 0.995  # the search ends once a solution uses this much of the deadline
MAX_SOLVES = 8


class DeadlineSearch:
    """The search for the lowest price of time at which a plan meets its deadline.

    Solve at each of `prices()`, and pass the result to `record` before taking the next price.
    `route` and `solution` are then the best result.
    """

    route: Route
    solution: Solution

    def __init__(self, problem: PlanningProblem) -> None:
        self._problem = problem

    def record(self, route: Route, solution: Solution) -> None:
        """Take the result of the solve at the latest price."""
        self._trial_route, self._trial = route, solution

    def prices(self) -> Iterator[float]:
        """Yield each price to try. Without a deadline or `fastest`, the only one is 0.

        Raises:
            DeadlineError: Even the fastest solution ends after the deadline.
        """
        options = self._problem.options
        deadline_s = math.inf if options.deadline_s is None else options.deadline_s
        yield 0.0
        late_s = self._trial.duration_s
        self._accept_trial()
        if late_s <= deadline_s and not options.fastest:
            return
        yield FASTEST_PRICE
        if self._trial.duration_s < late_s:
            self._accept_trial()
        early_s = self.solution.duration_s
        if early_s > deadline_s:
            earliest_s = math.ceil(100 * early_s) / 100
            within = " within the compute budget" if self._problem.out_of_time() else ""
            raise DeadlineError(
                f"no plan meets the deadline of {deadline_s:g} s: "
                f"the earliest finish{within} is {earliest_s:.2f} s",
                earliest_s,
            )

        # Regula falsi on x = price / (price + HALFWAY_PRICE); the duration is nearly linear in x.
        target_s, late_x, early_x = deadline_s * (1 + CLOSE_SHARE) / 2, 0.0, 1.0
        for _ in range(0 if options.fastest else MAX_SOLVES):
            if self.solution.duration_s >= CLOSE_SHARE * deadline_s or self._problem.out_of_time():
                return
            share = min(max((late_s - target_s) / (late_s - early_s), 0.1), 0.8)
            x = late_x + (early_x - late_x) * share
            yield HALFWAY_PRICE * x / (1 - x)
            if self._trial.duration_s > deadline_s:
                late_x, late_s = x, self._trial.duration_s
            else:
                early_x, early_s = x, self._trial.duration_s
                if self._trial.outcome <= self.solution.outcome:
                    self._accept_trial()

    def _accept_trial(self) -> None:
        self.route, self.solution = self._trial_route, self._trial
