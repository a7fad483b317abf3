"""Logs with little in them, or with something wrong, give the right vehicle or a named refusal."""

from dataclasses import replace

import numpy as np
import pytest

from fitting.cases import fitted
from mfrl_planner import load_vehicle
from mfrl_planner.errors import LogError
from mfrl_planner.logs import FlightLog
from mfrl_planner.logs.prediction import EnergyPredictor
from support.logged_flights import level_log

REFERENCE = load_vehicle("reference")  # whose drag is ten times this aircraft's
MASS_KG, DRAG, ETA = REFERENCE.airframe.mass_kg, 0.01, 17.5


def by_the_paper(speed_mps, swing, payload_kg):
    """Along a line, with no attitude, and with the power of the paper's equation (13)."""
    time_s = np.arange(300) / 5
    along_mps = speed_mps * (1 + swing * np.sin(time_s / 4))
    push_mps2, mass_kg = speed_mps * swing * np.cos(time_s / 4) / 4, MASS_KG + payload_kg
    thrust_n = np.hypot(mass_kg * 9.81, mass_kg * push_mps2 + DRAG * along_mps**2)
    return FlightLog(
        f"at {speed_mps}",
        time_s,
        velocity_mps=np.outer(along_mps, [1, 0, 0]),
        payload_kg=np.full(300, payload_kg),
        voltage_v=np.full(300, 16.0),
        current_a=4 * ETA * (thrust_n / 4) ** 1.5 / 16,
    )


@pytest.mark.parametrize(("swing", "within"), [(0.0, 0.015), (0.6, 0.002)])
def test_without_an_attitude_the_power_shows_that_the_base_has_too_much_drag(swing, within):
    logs = [by_the_paper(speed, swing, speed % 3 / 10) for speed in (2, 3, 4, 6, 7, 8)]
    vehicle = fitted(REFERENCE, logs).vehicle
    assert vehicle.airframe.mass_kg == MASS_KG
    assert vehicle.power.eta_w_per_n1_5 == pytest.approx(ETA, rel=0.01)
    assert vehicle.airframe.body_drag_n_s2_per_m2 == pytest.approx(DRAG, abs=within)


def test_two_logs_that_no_one_aircraft_flew_are_refused():
    log = by_the_paper(4, 0.6, 0.0)
    with pytest.raises(LogError, match="no one aircraft fits these logs"):
        fitted(REFERENCE, [log, replace(log, name="in cA", current_a=100 * log.current_a)])


def test_a_payload_in_grams_is_named():
    grams = replace(by_the_paper(4, 0.6, 0.0), payload_kg=np.full(300, 200.0))
    (cause,) = fitted(REFERENCE, [grams, by_the_paper(5, 0.6, 0.0)]).messages.left_out
    assert cause.startswith("at 4: no aircraft of 0.771 kg lifts its payload of 200 kg")
    with pytest.raises(LogError, match="as in payload_g"):
        EnergyPredictor(REFERENCE).predict(grams)


def test_a_flight_far_beyond_the_fitted_ones_gets_no_forecast():
    with pytest.raises(LogError, match="too unlike the flights"):
        EnergyPredictor(load_vehicle("m100")).predict(level_log(150.0))


def test_an_attitude_that_no_wind_explains_is_not_used(fit, logs):
    predictor = EnergyPredictor(fit.vehicle)
    on_its_side = np.tile([0.6, 0.0, 0.0, 0.8], (len(logs[0]), 1)) + logs[0].attitude_xyzw / 100
    prediction = predictor.predict(replace(logs[0], attitude_xyzw=on_its_side))
    assert prediction.wind_mps is None
    assert prediction.energy_wh == pytest.approx(logs[0].energy_wh, rel=0.05)
