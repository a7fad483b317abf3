"""Long missions"""

import tracemalloc

import numpy as np

from benchmarks.measure import SEED, duration, table
from mfrl_planner import Mission, Planner
from support.missions import points_of

SIZES = {14: 100, 1000: 5, 5000: 3}  # waypoints, and how many such missions


def run():
    planner = Planner("reference")
    planner.warm_up()
    rows = []
    for family in ("box", "any_length", "any_slope", "curve"):
        rng = np.random.default_rng(SEED)
        leg_s = [
            np.median([planner.plan(points_of(family, rng, size)).solve_ms for _ in range(count)])
            / 1000
            / (size - 1)
            for size, count in SIZES.items()
        ]
        rows.append(
            [f"Time a leg, `{family}`", *(f"{duration(s)} ({s / leg_s[0]:.1f}x)" for s in leg_s)]
        )

    peaks = []
    for size in SIZES:
        mission = Mission(points_of("box", rng, size))
        tracemalloc.start()  # numba allocates through Python, so this sees its arrays too
        planner.plan(mission)
        peaks.append(f"{tracemalloc.get_traced_memory()[1] / 1024 / (size - 1):.1f} KiB")
        tracemalloc.stop()
    table(["Waypoints", *SIZES], [*rows, ["Peak memory a leg", *peaks]])
