"""Timing and tables that the benchmarks share."""

import time

import numpy as np
from scipy.interpolate import make_interp_spline

from support.missions import box

SEED = 2718  # nothing was tuned on it
_REST = [(order, np.zeros(3)) for order in (1, 2, 3)]


def seconds(call):
    began = time.perf_counter()
    call()
    return time.perf_counter() - began


def median_seconds(call, budget_s=0.5):
    """The median of as many calls as fit the budget, after one that warms up."""
    count = int(np.clip(budget_s / seconds(call), 3, 5000))
    return float(np.median([seconds(call) for _ in range(count)]))


def paper_missions(count):
    rng = np.random.default_rng(SEED)
    return [box(rng, rng.integers(5, 15)) for _ in range(count)]


def fixed_time_problem(count):
    rng = np.random.default_rng([SEED, count])
    return box(rng, count), rng.uniform(4, 12, count - 1)


def scipy_solve(points, durations_s):
    times_s = np.append(0, durations_s.cumsum())
    return lambda: make_interp_spline(times_s, points, k=7, bc_type=(_REST, _REST))


def yardstick_s():
    """SciPy's fixed-time solve of 14 waypoints."""
    return median_seconds(scipy_solve(*fixed_time_problem(14)), 0.2)


def duration(value_s):
    scale, unit = (1, "s") if value_s >= 1 else (1e3, "ms") if value_s >= 1e-3 else (1e6, "us")
    return f"{value_s * scale:.3g} {unit}"


def table(header, rows):
    for row in [header, ["---"] * len(header), *rows]:
        print("| " + " | ".join(map(str, row)) + " |")
    print(flush=True)
