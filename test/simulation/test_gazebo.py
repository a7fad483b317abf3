"""Gazebo and the built-in simulator share no integrator, so each is the other's oracle."""

import os
import signal
import sys

import numpy as np
import pytest

from cli.command import finish, mfrl, start, written
from mfrl_planner import Planner
from mfrl_planner.errors import OptionError, VehicleError
from mfrl_planner.simulation import Fleet, controller_of, setting_of, simulate
from mfrl_planner.simulation.gazebo.fleet import GazeboFleet
from mfrl_planner.simulation.gazebo.flight import simulate_in_gazebo
from simulation.cases import AIRCRAFT, HOVER, with_residual
from support.aircraft import altered
from support.streams import needs_gazebo

pytestmark = needs_gazebo
CRUISE = [[0, 0, 50, 0.7], [4, -2, 0.5, 0]]
VEHICLES = AIRCRAFT | {"with_residual": with_residual(AIRCRAFT["racer"])}


@pytest.mark.parametrize("name", VEHICLES)
def test_the_same_rotor_commands_give_the_same_motion_with_no_feedback(name):
    vehicle = VEHICLES[name]
    setting = setting_of(vehicle, (-2, 1), 0.1 * vehicle.airframe.mass_kg)
    # Gazebo's step is of first order, and the racer's fitted torques make it tumble.
    step_s = 5e-5 if name == "racer" else 5e-4
    ours, count = Fleet(setting, CRUISE, step_s=step_s), len(vehicle.rotors.layout)
    trim = ours.aircraft[0].rotor_speeds_rad_per_s[:count].copy()
    uneven = np.random.default_rng(count).uniform(-0.01, 0.01, count)
    with GazeboFleet(setting, CRUISE, step_s=step_s) as gazebo:
        for fleet in (ours, gazebo):
            fleet.drive(trim * (1.1 + uneven), 0.25)
            fleet.drive(trim * (0.95 - uneven), 0.25)
    wanted, got = ours.aircraft[0], gazebo.aircraft[0]
    assert np.linalg.norm(wanted.velocity_mps - CRUISE[1][:3]) > 0.1  # the commands had an effect
    assert got.position_m == pytest.approx(wanted.position_m, abs=0.003)
    assert got.velocity_mps == pytest.approx(wanted.velocity_mps, abs=0.01)
    assert got.rates_rad_per_s == pytest.approx(wanted.rates_rad_per_s, abs=0.01)
    assert abs(got.attitude_xyzw @ wanted.attitude_xyzw) > np.cos(0.005 / 2)
    assert got.energy_j == pytest.approx(wanted.energy_j, rel=0.002)


def test_thrust_and_rates_fly_rotor_drag_that_the_controller_does_not_know():
    nominal = AIRCRAFT["racer"]
    draggy = altered("racer", rotors={"drag_n_s2_per_rad_m": 2e-4})

    def flown(kind, vehicle):
        fleet = kind(setting_of(vehicle, controller=controller_of(nominal)), HOVER, step_s=0.002)
        fleet.hold_rates(14.0, [0, 3, 0.5], 0.2)
        fleet.hold_rates(14.0, [0, 0, 0], 1.0)
        return fleet.aircraft[0].position_m

    in_gazebo = flown(GazeboFleet, draggy)
    assert in_gazebo == pytest.approx(flown(Fleet, draggy), abs=0.05)
    assert np.linalg.norm(in_gazebo - flown(Fleet, nominal)) > 0.5


def test_a_new_wind_reaches_the_rotors_as_well_as_the_body():
    vehicle = AIRCRAFT["x500"]
    calm = setting_of(vehicle)
    with GazeboFleet(calm, HOVER) as gazebo:
        for fleet in (ours := Fleet(calm, HOVER), gazebo):
            fleet.setting = setting_of(vehicle, (-3, 4), controller=calm.controller)
            fleet.follow(HOVER, 3.0)
        tilts = [fleet.aircraft[0].attitude_xyzw for fleet in (ours, gazebo)]
        assert tilts[1] == pytest.approx(tilts[0], abs=1e-3)
        gazebo.setting = setting_of(vehicle, payload_kg=0.5)
        with pytest.raises(OptionError, match="mass"):
            gazebo.follow(HOVER, 0.02)


def test_two_runs_do_not_hear_each_other_and_leave_the_process_as_it_was():
    setting, before = setting_of(AIRCRAFT["reference"]), os.environ.copy()
    with GazeboFleet(setting, HOVER) as first, GazeboFleet(setting, HOVER) as second:
        second.drive(0.0, 0.1)
        first.server.run(40, lambda _: None)  # on the last command that its motors heard
        first.follow(HOVER, 0.005)
        assert first.aircraft[0].position_m == pytest.approx(HOVER[:3], abs=1e-3)
        assert second.aircraft[0].velocity_mps[2] < -0.5
        with pytest.raises(KeyboardInterrupt):
            signal.raise_signal(signal.SIGINT)
        with pytest.raises(OptionError, match="whole number"):
            first.follow(HOVER, 0.007)
    assert os.environ == before


def test_an_inertia_that_no_body_has_is_refused_by_name():
    vehicle = altered("reference", airframe={"inertia_kg_m2": (0.004, 0.004, 0.02)})
    with pytest.raises(VehicleError, match="inertia_kg_m2"):
        GazeboFleet(setting_of(vehicle), HOVER)


def test_a_plan_that_the_aircraft_cannot_fly_fails_as_in_the_built_in_simulator():
    planner = Planner("reference")
    flight = planner.vehicle, planner.plan([[0, 0, 2], [30, 0, 2]]).trajectory
    conditions = {"payload_kg": 6.0, "controller": controller_of(planner.vehicle), "record": True}
    ours, gazebo = simulate(*flight, **conditions), simulate_in_gazebo(*flight, **conditions)
    assert gazebo.cause == ours.cause == "crash"
    assert gazebo.failure_time_s == pytest.approx(ours.failure_time_s, abs=0.05)
    assert gazebo.history["time_s"][-1] == pytest.approx(gazebo.duration_s)


def test_the_command_flies_in_gazebo_and_prints_only_json(tmp_path):
    flags = (
        "--vehicle",
        "x500",
        "--wind",
        "4,-2",
        "--payload",
        "0.3",
        "--soc",
        "0.7",
        "--json",
        "--autopilot",
        "ideal",
    )
    run = finish(start("simulate", written(tmp_path / "a.csv"), *flags, "--simulator", "gazebo"))
    [flown] = run.records
    assert (run.status, flown["completed"]) == (0, True)
    assert flown["flown_energy_wh"] == pytest.approx(flown["energy_wh"], rel=0.01)
    assert 0.7 - flown["flown_soc_end"] == pytest.approx(flown["soc_needed"], rel=0.01)
    assert 0 < flown["tracking_rms_m"] < flown["tracking_max_m"] < 0.1
    assert flown["steps"] == pytest.approx(200 * flown["duration_s"], abs=1)


def test_the_command_says_when_gazebo_is_not_installed(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "gz.sim", None)
    run = mfrl(
        "simulate", written(tmp_path / "a.csv"), "--vehicle", "x500", "--simulator", "gazebo"
    )
    assert run.status == 2
    assert "Gazebo 10's Python bindings are not installed" in run.err
