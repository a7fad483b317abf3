"""The power model against the energy paper and momentum theory."""

import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.optimize import brentq

from mfrl_planner import load_vehicle
from mfrl_planner.trajectory.flatness import sample_flight
from mfrl_planner.vehicle.physics import physics_of
from support.aircraft import altered
from support.curves import lively_piece
from support.kernels import cruise_power, rotor_power

RADIUS_M, DENSITY = 0.127, 1.225
DISC_M2 = math.pi * RADIUS_M**2
IDEAL_ROTORS = {
    "eta_w_per_n1_5": 1 / math.sqrt(2 * DENSITY * DISC_M2),
    "induced_share": 1,
    "profile_w_s2_per_m2_n0_5": 0,
    "avionics_w": 0,
}
IDEAL = physics_of(altered("x500", power=IDEAL_ROTORS))
X500 = physics_of(load_vehicle("x500"))
THRUSTS, SPEEDS = st.floats(1, 60), st.floats(0, 30)


def glauert_power(thrust_n, climb_mps, edgewise_mps):
    def excess_n(induced_mps):
        through_mps = math.hypot(edgewise_mps, climb_mps + induced_mps)
        return 2 * DENSITY * 4 * DISC_M2 * induced_mps * through_mps - thrust_n

    return thrust_n * (climb_mps + brentq(excess_n, 0, 100))


@given(THRUSTS, SPEEDS)
def test_pure_climb_is_momentum_theory(thrust_n, speed):
    expected_w = glauert_power(thrust_n, speed, 0)
    assert rotor_power(IDEAL, thrust_n, speed, 0.0).watts == pytest.approx(expected_w)


@given(THRUSTS, SPEEDS)
def test_edgewise_flight_is_momentum_theory(thrust_n, speed):
    expected_w = glauert_power(thrust_n, 0, speed)
    assert rotor_power(IDEAL, thrust_n, 0.0, speed).watts == pytest.approx(expected_w)


@given(st.integers(0, 999))
def test_the_reference_draws_equations_12_and_13(seed):
    physics = physics_of(load_vehicle("reference"))
    flight = sample_flight(physics, lively_piece(np.random.default_rng(seed)), np.linspace(0, 2, 9))
    thrusts_n = 1.6201e-6 * flight.rotor_speeds_rad_per_s**2
    assert_allclose(flight.power_w, 14.6 * (thrusts_n**1.5).sum(axis=1))


def test_level_cruise_carries_weight_payload_and_drag_through_the_air():
    physics = physics_of(load_vehicle("reference"), 0.2, (1.0, -4.0))
    thrust_n = math.hypot(0.971 * 9.81, 0.1 * 5**2)
    power_w = cruise_power(physics, np.array([4.0, 0, 0]))
    assert power_w == pytest.approx(4 * 14.6 * (thrust_n / 4) ** 1.5)


def test_profile_and_avionics_power_add_to_the_rest():
    bare = physics_of(altered("x500", power={"profile_w_s2_per_m2_n0_5": 0, "avionics_w": 0}))
    extra_w = rotor_power(X500, 25.0, 1.0, 10.0).watts - rotor_power(bare, 25.0, 1.0, 10.0).watts
    assert extra_w == pytest.approx(12 + 0.0084 * 5 * 100)


@given(st.floats(-5, 60), st.floats(-60, 0), SPEEDS)
def test_no_descent_charges_the_pack(thrust_n, axial_mps, edgewise_mps):
    assert rotor_power(X500, thrust_n, axial_mps, edgewise_mps).watts >= X500.avionics_w


@given(THRUSTS, st.floats(-10, 10), st.floats(0.5, 30))
def test_slopes_match_finite_differences(thrust_n, axial_mps, edgewise_mps):
    def draw(at):
        return rotor_power(X500, at[0], at[1], math.sqrt(at[2]))

    here, nudges = np.array([thrust_n, axial_mps, edgewise_mps**2]), 1e-4 * np.eye(3)
    slopes = [(draw(here + nudge).watts - draw(here - nudge).watts) / 2e-4 for nudge in nudges]
    assert_allclose(draw(here)[1:], slopes, rtol=1e-5, atol=1e-6)
