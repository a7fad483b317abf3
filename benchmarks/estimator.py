"""The battery estimator on simulated packs that differ from the vehicle file, read at 1 Hz."""

import numpy as np

from benchmarks.measure import SEED, table
from support.packs import BATTERY, replay

FLIGHTS = 100


def run() -> None:
    rows = []
    for load, rest_s in (("measured", 10), ("measured", 0), ("hinted", 10), ("unknown", 10)):
        random, errors, stds, capacity_errors = np.random.default_rng(SEED), [], [], []
        for seed in range(SEED, SEED + FLIGHTS):
            soc, capacity, ohms, gain = random.uniform((0.5, 0.75, 0.8, 0.95), (1, 1, 2.5, 1.05))
            pack = {"soc": soc, "capacity": capacity, "resistance": ohms, "rest_s": rest_s}
            charges, flight_errors = replay(load, gain, seed=seed, flawed=True, **pack)
            errors.extend(flight_errors)
            stds.extend(charge.soc_std for charge in charges)
            found_ah = charges[len(charges) // 2].pack.capacity_as / 3600
            capacity_errors.append(found_ah / (gain * capacity * BATTERY.capacity_ah) - 1)
        figures = (
            np.sqrt(np.mean(np.square(errors))),
            np.mean(errors),
            np.mean(np.array(errors) > 1.645 * np.array(stds)),
            np.sqrt(np.mean(np.square(capacity_errors))),
        )
        start = "at rest" if rest_s else "in flight"
        rows.append([load, start, *(f"{100 * figure:.1f}" for figure in figures)])
    header = (
        "Load",
        "First reading",
        "Charge, points rms",
        "Mean",
        "Overstated, %",
        "Capacity, % rms",
    )
    table(header, rows)
