"""Logs simulated from a known vehicle give it back."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from fitting.cases import TRUE, WINDS, fitted
from mfrl_planner import Planner, load_vehicle
from mfrl_planner.identification.editing import NOT_IDENTIFIED, source_at, value_at
from mfrl_planner.identification.estimates import FitParameter, Misfits, estimate
from mfrl_planner.logs.prediction import EnergyPredictor
from support.aircraft import altered
from support.logged_flights import level_log, simulated_log

X500 = load_vehicle("x500")


def test_every_parameter_comes_back(fit):
    keys = [key for key in fit.estimates if "." in key]
    assert len(keys) == 8
    for key in keys:
        found, true = fit.estimates[key], value_at(TRUE, key)
        assert found.identified, key
        assert value_at(fit.vehicle, key) == found.value == pytest.approx(true, rel=0.15), key
        assert abs(found.value - true) < 4 * found.std + 0.01 * true, key
    assert fit.vehicle.power.eta_w_per_n1_5 == pytest.approx(6.6, rel=0.01)
    assert fit.vehicle.airframe.mass_kg == X500.airframe.mass_kg


def test_the_wind_of_each_log_comes_back(fit):
    assert_allclose([log.wind_mps.mean(axis=0)[:2] for log in fit.powered], WINDS, atol=0.2)


def test_held_out_and_new_flights_are_predicted(fit):
    assert len(fit.energies) == 6
    assert max(abs(held.error) for held in fit.energies) < 0.005
    log = simulated_log(TRUE, 99, 0.2, (2.0, 2.0))
    assert EnergyPredictor(fit.vehicle).predict(log).energy_wh == pytest.approx(
        log.energy_wh, 0.005
    )
    assert EnergyPredictor(X500).predict(log).energy_wh != pytest.approx(log.energy_wh, 0.1)


def hover_log():
    count = len(level_log(0.0))
    power = {"voltage_v": np.full(count, 15.0), "current_a": np.full(count, 20.0)}
    return replace(level_log(0.0), landed=np.zeros(count, bool), **power)


def test_a_hover_identifies_eta_alone_and_allows_no_speed():
    fit = fitted(X500, [hover_log()])
    assert [key for key, found in fit.estimates.items() if found.identified] == [
        "power.eta_w_per_n1_5"
    ]
    for key in ("power.induced_share", "power.climb_factor", "power.avionics_w"):
        assert value_at(fit.vehicle, key) == value_at(X500, key)
        assert source_at(fit.vehicle, key).endswith(NOT_IDENTIFIED)
    hover_w = 4 * fit.vehicle.power.eta_w_per_n1_5 * (2.064 * 9.81 / 4) ** 1.5 + 12
    assert hover_w == pytest.approx(300, rel=0.002)
    assert fit.vehicle.limits.speed_m_per_s == 0.5
    assert fit.vehicle.power.relative_std > 0.04


def test_plans_keep_to_the_logs_speeds_and_more_logs_widen_them(logs):
    slow = altered("x500", limits={"speed_m_per_s": 5, "climb_m_per_s": 1})
    narrow = fitted(X500, [simulated_log(slow, 1)]).vehicle
    trajectory = Planner(narrow).plan([[0, 0, 10], [500, 0, 10], [500, 0, 60]]).trajectory
    velocity = trajectory.sample(np.linspace(0, trajectory.duration_s, 500), 1)[:, :3]
    assert 4 < np.linalg.norm(velocity, axis=1).max() < 5.1
    assert velocity[:, 2].max() < 1.1
    wide = fitted(narrow, logs).vehicle.limits
    assert wide.speed_m_per_s > 9
    assert fitted(X500, logs).vehicle.limits.descent_m_per_s == 1.5  # the logs went faster


def test_the_payloads_expose_a_wrong_mass_unless_it_was_given(logs):
    light = altered("x500", airframe={"mass_kg": 1.2})
    assert fitted(light, logs).vehicle.airframe.mass_kg == pytest.approx(2.064, rel=0.05)
    assert fitted(light, logs[:3], mass_is_known=True).vehicle.airframe.mass_kg == 1.2


def test_spikes_and_a_failed_sensor_do_not_move_the_fit(logs, fit):
    spiky = logs[0].current_a.copy()
    spiky[200:215] *= 4
    halved = replace(logs[1], name="halved", current_a=logs[1].current_a / 2)
    again = fitted(X500, [replace(logs[0], current_a=spiky), *logs[1:], halved])
    assert [cause[:32] for cause in again.messages.left_out] == ["halved: it draws 0.5 times the p"]
    assert again.vehicle.power.climb_factor == pytest.approx(fit.vehicle.power.climb_factor, 0.03)


def test_a_base_too_weak_for_the_logs_can_fly_once_fitted(logs):
    weak = altered("x500", rotors={"max_speed_rad_per_s": 700})
    fit = fitted(weak, logs[:3], mass_is_known=True)
    assert Planner(fit.vehicle).plan([[0, 0, 10], [50, 0, 10]]).forecast.enough_charge
    assert fit.vehicle.assured_thrust_n < TRUE.assured_thrust_n


def test_a_base_with_another_pack_gets_the_logs_cells_and_no_trust_in_its_capacity(logs, fit):
    battery = fitted(altered("x500", battery={"cells": 6}), logs[:1]).vehicle.battery
    assert (battery.cells, battery.capacity_relative_std) == (4, 0.5)
    assert fit.vehicle.battery == X500.battery


@given(st.integers(0, 999))
def test_the_uncertainty_is_that_of_linear_regression(seed):
    rng = np.random.default_rng(seed)
    x = rng.normal(size=400)
    y = 3 * x + rng.normal(0, 0.5, 400)
    unknowns = [FitParameter("slope", 1.0, 10.0), FitParameter("idle", 7.0, 1.0)]
    found = estimate(lambda values: [Misfits(y - values["slope"] * x, 1e-6)], unknowns)
    assert found["slope"].std == pytest.approx(0.5 / np.linalg.norm(x), rel=0.45)
    assert found["slope"].value == pytest.approx(x @ y / (x @ x), abs=0.02)
    assert found["idle"] == (7.0, 7.0, 1.0, False)
