"""The top fidelity, in forecasts of logs and of plans."""

import math
import time
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mfrl_planner import Planner, load_vehicle
from mfrl_planner.energy.flights_gp import FEATURE_UNITS, FlightsGp
from mfrl_planner.errors import VehicleError
from mfrl_planner.identification.editing import changed
from mfrl_planner.logs.prediction import EnergyPredictor
from mfrl_planner.vehicle.description import FLIGHT_FEATURES
from mfrl_planner.vehicle.saving import save_vehicle
from support.logged_flights import level_log
from support.missions import ZIGZAG

M100 = load_vehicle("m100")
DAY_S = 86_400


@given(st.integers(0, 999))
def test_the_gp_is_gaussian_conditioning(seed):
    rng, flights = np.random.default_rng(seed), M100.flights
    known = np.array([getattr(flights, key) for key in FLIGHT_FEATURES]).T
    new, day = (
        known[rng.integers(148)] * rng.uniform(0.8, 1.2, 4),
        rng.choice(flights.unix_day) + 0.01,
    )
    points = (np.vstack([known, new]) - known.mean(axis=0)) / FEATURE_UNITS
    apart = np.abs(np.subtract.outer(*[np.append(flights.unix_day, day)] * 2))
    joint = (
        0.01
        + flights.outing_std**2 * np.exp(-apart / flights.outing_days)
        + flights.season_std**2 * np.exp(-apart / flights.season_days)
        + flights.trend_std**2 * (points[:, :2] @ points[:, :2].T)
        + flights.local_std**2
        * np.exp(-(np.linalg.norm(points[:, None] - points, axis=2) ** 2) / 8)
        + flights.flight_std**2 * np.eye(149)
    )
    outside = np.maximum(points[-1] - points[:-1].max(0), points[:-1].min(0) - points[-1]).clip(0)
    joint[-1, -1] += 0.005**2 * outside @ outside
    row = np.linalg.inv(joint)[-1]
    expected = (
        math.exp(-row[:-1] @ np.log(flights.energy_ratio) / row[-1]),
        flights.widening / row[-1] ** 0.5,
    )
    assert FlightsGp(flights).predict(day * DAY_S, new) == pytest.approx(expected)


def after_a_hungry_morning(unix_s):
    """Its last eight flights took 8 % more, in the hour before `unix_s`."""
    flights = M100.flights
    days = (*flights.unix_day[:-8], *(unix_s / DAY_S - np.linspace(0.04, 0.005, 8)))
    ratios = (*flights.energy_ratio[:-8], *[1.08] * 8)
    return changed(M100, {"flights.unix_day": days, "flights.energy_ratio": ratios})


def test_flights_close_in_time_move_and_narrow_the_forecast_of_a_log():
    predictor = EnergyPredictor(after_a_hungry_morning(2e9))
    soon, later, undated = (
        predictor.predict(replace(level_log(6.0), start_unix_s=unix_s))
        for unix_s in (2e9, 3e9, None)
    )
    assert later == undated
    assert 1.04 < soon.energy_wh / later.energy_wh < 1.1
    assert np.ptp(np.log(soon.energy_wh_interval)) < 0.85 * np.ptp(np.log(later.energy_wh_interval))


def test_they_move_a_plan_made_now_alike():
    usual, hungry = (
        Planner(vehicle).plan(ZIGZAG).forecast
        for vehicle in (M100, after_a_hungry_morning(time.time()))
    )
    assert usual.forecast_model == hungry.forecast_model == "flights"
    assert 1.04 < hungry.energy_wh / usual.energy_wh < 1.11
    assert hungry.soc_end < usual.soc_end
    assert hungry.lowest_voltage_v < usual.lowest_voltage_v


@pytest.mark.parametrize("payload_kg", [0.0, 0.5])
def test_a_plan_and_the_log_of_its_motion_get_the_same_forecast(planners, payload_kg):
    plan = planners["m100"].plan(ZIGZAG + np.array([0, 0, 10]), payload_kg=payload_kg)
    time_s = np.linspace(0, plan.trajectory.duration_s, 4000)
    motion = {
        "velocity_mps": plan.trajectory.sample(time_s, 1)[:, :3],
        "payload_kg": np.full(4000, payload_kg),
    }
    log = replace(level_log(0.0), time_s=time_s, landed=np.zeros(4000, bool), **motion)
    assert EnergyPredictor(M100).predict(log).energy_wh == pytest.approx(
        plan.forecast.energy_wh, 0.003
    )


def test_the_interval_widens_beyond_the_flights_and_with_a_users_doubt(planners):
    def width(planner):
        forecast = planner.plan(ZIGZAG).forecast
        return np.ptp(forecast.soc_end_interval) / forecast.soc_needed

    light, heavy = (planners["m100"].plan(ZIGZAG, payload_kg=kg).forecast for kg in (0.25, 2.0))
    assert heavy.model_relative_std > 1.15 * light.model_relative_std
    usual = width(planners["m100"])
    assert width(Planner(changed(M100, {"power.relative_std": 0.2}))) > 3 * usual


def test_a_long_leg_allows_for_a_wind_that_it_was_not_told(planners):
    leg = [[0, 0, 30], [2000, 0, 30]]
    planner = Planner(planners["m100"].vehicle.with_autopilot("ideal"))  # at its full speed
    untold, told = (planner.plan(leg, wind_mps=wind).forecast for wind in [(0, 0), (0, 3)])
    assert untold.model_relative_std > 1.5 * told.model_relative_std


def test_a_forecast_never_reads_the_battery_or_a_filler_attitude(logs, fit):
    predictor, log = EnergyPredictor(fit.vehicle), logs[1]
    assert predictor.predict(log) == predictor.predict(replace(log, voltage_v=None, current_a=None))
    level = np.tile([0.0, 0.0, 0.0, 1.0], (len(log), 1))
    without = predictor.predict(replace(log, attitude_xyzw=None))
    assert predictor.predict(replace(log, attitude_xyzw=level)) == without
    assert without.wind_mps is None


def test_a_gap_is_bridged_and_widens_the_interval():
    whole = level_log(8.0)
    kept = (whole.time_s < 30) | (whole.time_s > 60)
    holed = replace(whole, time_s=whole.time_s[kept], velocity_mps=whole.velocity_mps[kept])
    before, after = map(EnergyPredictor(M100).predict, (whole, holed))
    assert after.energy_wh == pytest.approx(before.energy_wh)
    assert np.ptp(after.energy_wh_interval) > 1.5 * np.ptp(before.energy_wh_interval)


def test_the_model_moves_with_its_file(tmp_path, fit):
    save_vehicle(fit.vehicle, tmp_path / "mine.yaml")
    assert load_vehicle(tmp_path / "mine.yaml") == fit.vehicle
    text = (tmp_path / "mine.yaml").read_text().replace("energy_ratio: [", "energy_ratio: [1, ")
    (tmp_path / "mine.yaml").write_text(text)
    with pytest.raises(VehicleError, match="unix_day needs one value for each of energy_ratio"):
        load_vehicle(tmp_path / "mine.yaml")
