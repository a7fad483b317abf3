"""Fits to real flights, on flights left out. It needs ../shared/data/flights."""

import numpy as np

from benchmarks.measure import SEED, table
from mfrl_planner.identification.vehicle.fit import fit_vehicle
from mfrl_planner.identification.vehicle.logged_flight import logged_flight_of, read_flights
from mfrl_planner.logs import read_log
from mfrl_planner.logs.prediction import EnergyPredictor
from mfrl_planner.vehicle.physics import physics_of
from mfrl_training.fitting.presets import m100_prior, racer_prior
from support.kernels import cruise_power
from support.logged_flights import level_log
from support.real_flights import (
    FAST_SEGMENTS,
    M100_LOGS,
    NEUROBEM_LOGS,
    force_errors_n,
    measured_level_w,
)

FOLDS, DRAWS = 10, 20


def regressors(log):
    """The peer: energy as a sum over the time in the air, linear in motion and payload."""
    samples = log.samples
    speed, climb = np.hypot(*samples.velocity_mps[:, :2].T), samples.velocity_mps[:, 2]
    rates = [
        1 + 0 * speed,
        samples.payload_kg,
        speed,
        speed**2,
        climb.clip(0),
        samples.acceleration_mps2[:, 2] ** 2,
    ]
    return np.array(rates) @ samples.step_s


def scores(logs, flights, splits):
    rows = []
    for kept, held in splits:
        vehicle = fit_vehicle(m100_prior(), [flights[i] for i in kept], validate=False).vehicle
        predictor, measured = EnergyPredictor(vehicle), [logs[i].energy_wh for i in kept]
        weights = np.linalg.lstsq([regressors(flights[i]) for i in kept], measured, rcond=None)[0]
        for index in held:
            prediction, true_wh = predictor.predict(logs[index]), logs[index].energy_wh
            low, high = prediction.energy_wh_interval
            errors = (
                prediction.energy_wh / true_wh - 1,
                regressors(flights[index]) @ weights / true_wh - 1,
            )
            rows.append(
                (*np.abs(errors), low <= true_wh <= high, (high - low) / prediction.energy_wh)
            )
    return [
        f"{100 * mean:.{digits}f}"
        for mean, digits in zip(np.mean(rows, axis=0), (2, 2, 1, 1), strict=True)
    ]


def energy(logs, flights):
    rng, count = np.random.default_rng(SEED), len(logs)
    order = rng.permutation(count)
    days = np.array([log.start_unix_s // 86_400 for log in logs])
    later = np.unique(days)[len(np.unique(days)) // 2 :]
    splits = {
        f"At random, {FOLDS} folds": [
            (np.setdiff1d(order, held), held) for held in np.array_split(order, FOLDS)
        ],
        f"From 10 flights, {DRAWS} draws": [
            np.split(rng.permutation(count), [10]) for _ in range(DRAWS)
        ],
        "Each later day from the days before it": [
            (np.flatnonzero(days < day), np.flatnonzero(days == day)) for day in later
        ],
        "The later half of the days from the earlier": [
            (np.flatnonzero(days < later[0]), np.flatnonzero(days >= later[0]))
        ],
    }
    header = ["M100 energy, %", "MAPE", "Linear regression", "Coverage", "Width"]
    table(header, [[name, *scores(logs, flights, split)] for name, split in splits.items()])


def level_power(flights):
    vehicle = fit_vehicle(m100_prior(), flights, validate=False).vehicle
    predictor, physics, rows = EnergyPredictor(vehicle), physics_of(vehicle), []
    for speed, measured_w in measured_level_w().items():
        forecast_w = predictor.predict(level_log(speed, 3600.0)).energy_wh
        both = forecast_w, cruise_power(physics, np.array([speed, 0.0, 0.0]))
        modelled = (f"{w:.0f} ({100 * (w / measured_w - 1):+.1f} %)" for w in both)
        rows.append([speed, f"{measured_w:.0f}", *modelled])
    table(["Level flight, m/s", "Measured, W", "Forecast", "Physics in still air"], rows)


def forces():
    rows = []
    for segment in FAST_SEGMENTS:
        kept = read_flights([str(path) for path in NEUROBEM_LOGS if path != segment])[0]
        quadratic_n, fitted_n = force_errors_n(fit_vehicle(racer_prior(), kept).vehicle, segment)
        rows.append(
            [segment.stem, *(f"{x:.2f}" for x in (quadratic_n, fitted_n, fitted_n / quadratic_n))]
        )
    table(["NeuroBEM force, N rms", "Quadratic", "Fitted", "Ratio"], rows)


def run():
    if not M100_LOGS:
        print("Skipped: the flights are not there.\n")
        return
    logs = [read_log(path) for path in M100_LOGS]
    flights = [logged_flight_of(log) for log in logs]
    energy(logs, flights)
    level_power(flights)
    forces()
