"""The energy paper's baseline: equations (3) to (5)."""

import math

import numpy as np

from mfrl_planner.arrays import Floats
from mfrl_planner.planning.methods.allocation import fly_allocation
from mfrl_planner.planning.problem.segment import Attempt, RouteSegment
from mfrl_planner.trajectory.min_snap import snap_cost

WIDEST_LOG_STEP = 4.0


def minsnap(stretch: RouteSegment) -> Attempt:
    rough_total_s = stretch.guess.durations_s.sum()
    return fly_allocation(stretch, rough_total_s * snap_optimal_ratios(stretch))


def snap_optimal_ratios(stretch: RouteSegment) -> Floats:
    """Equation (4): the shares of the total time that give the least snap from rest to rest."""
    from scipy.optimize import minimize  # slow to load, and only this method needs it

    points, count = stretch.points, len(stretch.legs)
    # Tolerances are for a slope of order one for each leg, whatever their number.
    weight = max(count / 10, 1.0)

    def log_cost(log_durations: Floats) -> tuple[float, Floats]:
        """Scale-free, because snap cost goes with time to the power -7."""
        durations = np.exp(log_durations)
        cost, slopes = snap_cost(points, durations)
        total = durations.sum()
        if not cost > 0:
            return math.inf, np.zeros(count)
        return (
            weight * (math.log(cost) + 7 * math.log(total)),
            weight * durations * (slopes / cost + 7 / total),
        )

    def watch_budget(_: Floats) -> None:
        if stretch.out_of_time():
            raise StopIteration

    start = 0.5 * np.log(stretch.lengths_m)
    bounds = np.column_stack([start - WIDEST_LOG_STEP, start + WIDEST_LOG_STEP])
    best = minimize(
        log_cost,
        start,
        jac=True,
        method="L-BFGS-B",
        bounds=bounds,
        callback=watch_budget,
        options={"maxiter": 500},
    )
    durations = np.exp(best.x)
    return durations / durations.sum()
