"""Fits to few days, without a mass, and with a bad log. It needs ../shared/data/flights."""

import math
from dataclasses import replace

import numpy as np

from benchmarks.measure import SEED, table
from mfrl_planner import load_vehicle
from mfrl_planner.errors import LogError
from mfrl_planner.identification.vehicle.fit import fit_vehicle
from mfrl_planner.identification.vehicle.held_out import HeldOutEnergy
from mfrl_planner.identification.vehicle.logged_flight import logged_flight_of
from mfrl_planner.identification.vehicle.mass import mass_from_payloads
from mfrl_planner.logs import read_log
from mfrl_planner.logs.motion import motion_of
from mfrl_planner.logs.prediction import EnergyPredictor
from support.faulty_logs import FAULTS
from support.real_flights import AMOVFLY_LOGS, M100_LOGS

DRAWS, GOOD_LOGS = 6, 13


def fitted(flights):
    return fit_vehicle(load_vehicle("x500"), flights, validate=False)


def scores(held):
    """The MAPE, coverage and width, in per cent."""
    widths = [np.ptp(it.prediction.energy_wh_interval) / it.prediction.energy_wh for it in held]
    columns = [abs(it.error) for it in held], [it.is_covered for it in held], widths
    return [f"{100 * np.mean(column):.1f}" for column in columns]


def split_row(logs, flights, is_kept):
    fit = fitted([flights[index] for index in np.flatnonzero(is_kept)])
    predictor, known, unknown = EnergyPredictor(fit.vehicle), [], []
    for index in np.flatnonzero(~is_kept):
        undated = motion_of(logs[index])._replace(start_unix_s=None)
        known.append(HeldOutEnergy(flights[index], predictor.predict(logs[index])))
        unknown.append(HeldOutEnergy(flights[index], predictor.of_motion(undated, None)))
    mass_kg, relative_std = mass_from_payloads(fit.vehicle, fit.powered)
    mass = (
        "unknown" if math.isinf(relative_std) else f"{mass_kg:.2f} ± {mass_kg * relative_std:.2f}"
    )
    both = (" / ".join(scores(held)) for held in (known, unknown))
    return [len(known), *both, mass, len(fit.messages.left_out)]


def splits(logs, flights):
    days = np.unique([log.start_unix_s // 86_400 for log in logs], return_inverse=True)[1]
    is_even = np.arange(len(logs)) % 2 == 0
    kept = {"Flights 1, 3, 5...": is_even, "Flights 2, 4, 6...": ~is_even}
    kept |= {f"First {count} days": days < count for count in range(2, days.max() + 1)}
    header = ["AMOVFLY, fitted to", "Held out", "With date and wind", "With neither", "Mass, kg"]
    table(
        [*header, "Left out"], [[name, *split_row(logs, flights, it)] for name, it in kept.items()]
    )


def bad_logs(logs, flights):
    rng = np.random.default_rng(SEED)
    faults = {**FAULTS, "another aircraft": lambda _: read_log(M100_LOGS[rng.integers(100)])}
    laden = [index for index, log in enumerate(logs) if log.payload_kg.max() > 0]
    counts = {name: np.zeros(2, int) for name in faults}
    for _ in range(DRAWS):
        spoiled = rng.choice(laden)
        others = rng.choice(np.delete(np.arange(len(logs)), spoiled), GOOD_LOGS, replace=False)
        for name, fault in faults.items():
            try:
                bad = logged_flight_of(replace(fault(logs[spoiled]), name="bad"))
            except LogError:  # it is left out as soon as it is read
                counts[name] += 1, 0
                continue
            left_out = fitted([bad, *(flights[index] for index in others)]).messages.left_out
            found = sum(cause.startswith("bad:") for cause in left_out)
            counts[name] += found, len(left_out) - found
    header = [f"One bad log among {GOOD_LOGS} good", f"Found, of {DRAWS}", "Good logs left out"]
    table(header, [[name, *count] for name, count in counts.items()])


def run():
    if not AMOVFLY_LOGS:
        print("Skipped: the flights are not there.\n")
        return
    logs = sorted(map(read_log, AMOVFLY_LOGS), key=lambda log: log.start_unix_s)
    flights = [logged_flight_of(log) for log in logs]
    splits(logs, flights)
    bad_logs(logs, flights)
