"""Thrust and the residual, from logs with rotor speeds."""

from dataclasses import replace

import numpy as np
import pytest

from fitting.cases import fitted
from mfrl_planner import load_vehicle
from mfrl_planner.errors import LogError
from mfrl_planner.identification.editing import changed
from mfrl_planner.identification.vehicle.aerodynamics import pooled_rms
from mfrl_planner.identification.vehicle.loads import LoggedLoads
from mfrl_planner.identification.vehicle.logged_flight import logged_flight_of
from mfrl_planner.identification.vehicle.symmetry import ASYMMETRIC_STD, prior_root
from mfrl_planner.vehicle.residual import residual_terms
from support.aircraft import hexarotor
from support.logged_flights import simulated_log
from support.recheck import residual_loads

TRUE = load_vehicle("racer")
PLAIN = TRUE.model_copy(update={"residual": None})
BASE = changed(PLAIN, {"rotors.thrust_n_s2_per_rad2": 1.3e-6, "rotors.drag_n_s2_per_rad_m": 1e-5})


def rotor_logs(vehicle, seeds):
    logs = [simulated_log(vehicle, seed, stride=1, rotors=True, reach_m=60) for seed in seeds]
    return [replace(log, current_a=None) for log in logs]


@pytest.fixture(scope="module")
def logs():
    return rotor_logs(TRUE, range(3))


def test_the_loads_of_a_new_flight_come_back_in_any_order_of_the_rotors(logs):
    shuffled = [
        replace(log, rotor_speeds_rad_per_s=log.rotor_speeds_rad_per_s[:, [2, 0, 3, 1]])
        for log in logs
    ]
    fit = fitted(BASE, shuffled)
    assert "The layout's rotors are numbers [1, 3, 0, 2] in the logs." in fit.messages.notes
    loads = LoggedLoads([logged_flight_of(log) for log in rotor_logs(TRUE, [9])], TRUE)
    true, found, plain = (loads.missed_by(vehicle) for vehicle in (TRUE, fit.vehicle, PLAIN))
    for load in ("force_n", "torque_n_m"):
        errors = [np.std(getattr(missed, load) - getattr(true, load)) for missed in (found, plain)]
        assert errors[0] < 0.25 * errors[1], load
    assert fit.vehicle.power == BASE.power
    assert fit.vehicle.rotors.top_thrust_n <= BASE.rotors.top_thrust_n
    assert pooled_rms(fit.loads, "with_residual", "force_n") < 0.15
    far = residual_loads(fit.vehicle.residual, np.full((1, 3), 1e3), np.array([1e5]))[0]
    assert np.abs(far).max() < TRUE.airframe.mass_kg * 9.81


def test_an_aircraft_without_a_residual_gets_none_and_its_own_coefficients():
    vehicle = fitted(BASE, rotor_logs(PLAIN, [0])).vehicle
    assert vehicle.residual is None
    rotors, true = vehicle.rotors, PLAIN.rotors
    assert rotors.thrust_n_s2_per_rad2 == pytest.approx(true.thrust_n_s2_per_rad2, rel=0.002)
    assert rotors.drag_n_s2_per_rad_m == pytest.approx(true.drag_n_s2_per_rad_m, rel=0.02)


def test_logs_of_another_layout_are_refused(logs):
    with pytest.raises(LogError, match="flight_0: it has 4 rotors, but the base has 6"):
        fitted(hexarotor(), logs[:1])


@pytest.mark.parametrize("is_torque", [False, True])
def test_the_prior_is_mostly_an_aircraft_that_equals_its_mirror_image(is_torque):
    root, mirror = prior_root(1000.0, is_torque), np.array([1.0, -1, 1])
    flow, speed = np.array([[9.0, 7, 5]]), np.array([1200.0])
    here, there = (
        np.einsum("t,tar->ar", residual_terms(flow * side, speed)[0], root.reshape(26, 3, -1))
        for side in (1, mirror)
    )
    mirrored = (-mirror if is_torque else mirror)[:, None] * there
    assert (
        np.linalg.norm(here - mirrored) < 12 * ASYMMETRIC_STD < np.linalg.norm(here + mirrored) / 2
    )
