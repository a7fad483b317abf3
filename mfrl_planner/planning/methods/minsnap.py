"""The energy paper's baseline: equations (3) to (5)."""

import math

import numpy as np

from mfrl_planner.arrays import Floats
from mfrl_planner.planning.methods.allocation import fly_allocation
from mfrl_planner.planning.problem.segment import Attempt, RouteSegment
from mfrl_planner.trajectory.min_snap import snap_cost

MAX_LOG_CHANGE = 4.0


def minsnap(segment: RouteSegment) -> Attempt:
    """Solve a segment with the ratios of durations that minimise snap."""
    rough_total_s = segment.guess.durations_s.sum()
    return fly_allocation(segment, rough_total_s * snap_optimal_ratios(segment))


def snap_optimal_ratios(segment: RouteSegment) -> Floats:
    """Return the shares of the duration with the least snap from rest to rest: equation (4)."""
    from scipy.optimize import minimize  # slow to load, and only this method needs it

    points, count = segment.points, len(segment.legs)
    # Tolerances are for a gradient of order one for each leg, whatever their number.
    weight = max(count / 10, 1.0)

    def log_cost(log_durations: Floats) -> tuple[float, Floats]:
        """Scale-free, because snap cost goes with time to the power -7."""
        durations = np.exp(log_durations)
        cost, gradient = snap_cost(points, durations)
        total = durations.sum()
        if not cost > 0:
            return math.inf, np.zeros(count)
        return (
            weight * (math.log(cost) + 7 * math.log(total)),
            weight * durations * (gradient / cost + 7 / total),
        )

    def stop_at_budget(_: Floats) -> None:
        if segment.out_of_time():
            raise StopIteration

    start = 0.5 * np.log(segment.lengths_m)
    bounds = np.column_stack([start - MAX_LOG_CHANGE, start + MAX_LOG_CHANGE])
    best = minimize(
        log_cost,
        start,
        jac=True,
        method="L-BFGS-B",
        bounds=bounds,
        callback=stop_at_budget,
        options={"maxiter": 500},
    )
    durations = np.exp(best.x)
    return durations / durations.sum()
