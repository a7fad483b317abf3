"""Fits to real flights, scored on others."""

import numpy as np
import pytest

from mfrl_planner import load_vehicle
from mfrl_planner.identification.vehicle.fit import fit_vehicle
from mfrl_planner.identification.vehicle.logged_flight import read_flights
from mfrl_planner.logs import read_log
from mfrl_planner.logs.prediction import EnergyPredictor
from mfrl_training.fitting.presets import m100_prior, racer_prior
from support.logged_flights import level_log
from support.real_flights import (
    FAST_SEGMENTS,
    FLIGHTS,
    M100_LOGS,
    M100_SPEEDS_MPS,
    NEUROBEM_LOGS,
    force_errors_n,
    measured_level_w,
)

needs_flights = pytest.mark.skipif(not M100_LOGS, reason="../shared/data/flights is not present")


@needs_flights
def test_m100_flights_left_out_of_the_fit_are_forecast():
    kept = read_flights([str(path) for index, path in enumerate(M100_LOGS) if index % 4])[0]
    predictor = EnergyPredictor(fit_vehicle(m100_prior(), kept, validate=False).vehicle)
    logs = [read_log(path) for path in M100_LOGS[::4]]
    prediction = np.array(
        [(it.energy_wh, *it.energy_wh_interval) for it in map(predictor.predict, logs)]
    )
    energy, low, high = prediction.T / [log.energy_wh for log in logs]
    assert np.abs(energy - 1).mean() < 0.021  # a linear regression's, on every flight
    assert np.mean((low < 1) & (high > 1)) > 0.8
    assert np.mean(high - low) < 0.1


@needs_flights
@pytest.mark.parametrize("segment", [0, 1])
def test_the_residual_halves_the_force_error_of_a_fast_segment_left_out(segment):
    kept = read_flights([str(path) for path in NEUROBEM_LOGS if path != FAST_SEGMENTS[segment]])[0]
    quadratic_n, fitted_n = force_errors_n(
        fit_vehicle(racer_prior(), kept).vehicle, FAST_SEGMENTS[segment]
    )
    assert fitted_n < quadratic_n / 2


@needs_flights
@pytest.mark.parametrize("speed_mps", M100_SPEEDS_MPS)
def test_the_m100_preset_draws_the_measured_power_in_level_flight(speed_mps):
    prediction = EnergyPredictor(load_vehicle("m100")).predict(level_log(speed_mps, 3600.0))
    assert prediction.energy_wh == pytest.approx(measured_level_w()[speed_mps], rel=0.05)


@needs_flights
@pytest.mark.parametrize(
    ("name", "cause"),
    [("px4_events", "-1"), ("log_small", "never flown"), ("appended_multiple", "no battery topic")],
)
def test_a_px4_log_with_no_usable_flight_is_refused_with_its_cause(name, cause):
    path = FLIGHTS.parent / f"autopilot_logs/PX4_pyulog/sample_{name}.ulg"
    logs, (refusal,) = read_flights([str(path)])
    assert not logs
    assert cause in refusal.removeprefix(str(path))
