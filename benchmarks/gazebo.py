"""The energy paper's missions, flown in Gazebo"""

import time

import numpy as np

from benchmarks.measure import paper_missions, table
from mfrl_planner import Planner
from mfrl_planner.simulation.gazebo.flight import simulate_in_gazebo

MISSIONS = 20
METHODS = {
    "`minsnap`, unconstrained": {"method": "minsnap", "unconstrained": True},
    "`shaped`": {},
}
HEADER = [
    "Method",
    "Failed",
    "Worst rms, m",
    "Furthest, m",
    "Worst energy from forecast, %",
    "Flown charge saved, %",
    "Flown, min",
    "Times real time",
]


def run():
    planner, missions = Planner("reference"), paper_missions(MISSIONS)
    rows, baseline = [], None
    for name, options in METHODS.items():
        plans = [planner.plan(mission, **options) for mission in missions]
        began = time.perf_counter()
        flights = [simulate_in_gazebo(planner.vehicle, plan.trajectory) for plan in plans]
        wall_s, flown_s = time.perf_counter() - began, sum(f.duration_s for f in flights)
        charge = np.array([flight.soc_needed for flight in flights])
        baseline = charge if baseline is None else baseline
        saved = 100 * (1 - charge / baseline)
        energy = [f.energy_wh / p.forecast.energy_wh for f, p in zip(flights, plans, strict=True)]
        rows.append(
            [
                name,
                sum(not flight.completed for flight in flights),
                f"{max(flight.tracking_rms_m for flight in flights):.3f}",
                f"{max(flight.tracking_max_m for flight in flights):.3f}",
                f"{100 * np.abs(np.subtract(energy, 1)).max():.2f}",
                f"{saved.mean():.1f} ± {saved.std() / MISSIONS**0.5:.1f}",
                f"{flown_s / 60:.0f}",
                f"{flown_s / wall_s:.0f}",
            ]
        )
    table(HEADER, rows)
