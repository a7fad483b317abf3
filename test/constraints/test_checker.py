"""The checker finds each kind of breach, wherever it hides, and passes what is just inside."""

import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.polynomial import Polynomial

from mfrl_planner import load_vehicle
from mfrl_planner.constraints.bounds import Leg
from mfrl_planner.constraints.checker import ALLOWED, usage_of
from mfrl_planner.constraints.registry import CONSTRAINTS, limits_of
from mfrl_planner.trajectory import curve as joints
from mfrl_planner.trajectory.curve import find_flaw
from mfrl_planner.trajectory.min_snap import min_snap
from mfrl_planner.vehicle.physics import physics_of
from support.curves import lively_piece, piece
from support.recheck import evaluate, length, sample_densely

VEHICLE = load_vehicle("x500")
BOUND_OF = {
    "top_rotor_thrust_n": "highest rotor thrust",
    "min_rotor_thrust_n": "lowest rotor thrust",
    "speed_mps": "speed limit",
    "climb_mps": "climb limit",
    "descent_mps": "descent limit",
    "tilt_rad": "tilt limit",
    "body_rate_rad_per_s": "body-rate limit",
    "yaw_rate_rad_per_s": "yaw-rate limit",
    "corridor_m": "corridor",
    "floor_m": "floor",
    "acceleration_mps2": "acceleration limit",
    "upward_mps2": "acceleration limit",
    "downward_mps2": "acceleration limit",
    "jerk_mps3": "jerk limit",
    "vertical_jerk_mps3": "jerk limit",
    "demand_mps2": "tilt reserve for drag",
    "load": "thrust reserve",
}
LOWER_BOUNDS = ("min_rotor_thrust_n", "floor_m")
HOVER_N = VEHICLE.airframe.mass_kg * 9.81 / 4


def breaches(trajectory, **bounds):
    """The kinds broken, on a leg 2 m along x, with no limits but those given."""
    values = dict.fromkeys(BOUND_OF, math.inf) | {"floor_m": -math.inf}
    values |= {"top_rotor_thrust_n": 1e9, "min_rotor_thrust_n": -1e9} | bounds
    physics = physics_of(VEHICLE)
    physics.top_rotor_thrust_n = values["top_rotor_thrust_n"]
    unset = dict.fromkeys(("min_duration_s", "radius_m", "ceiling", "plane_count", "planes"), 0)
    leg = Leg.of(start_m=(0, 0, 0), direction=(1, 0, 0), length_m=2, **unset | values)
    curve = trajectory.durations_s, trajectory.coefficients, np.zeros(1, np.int64)
    usage = usage_of(physics, limits_of(**values), np.array([leg], Leg.dtype), *curve)
    return [CONSTRAINTS[kind].name for kind in np.flatnonzero(~(usage[0] <= ALLOWED))]


def extremes(trajectory):
    dense = sample_densely(trajectory, VEHICLE, per_piece=2001)
    nearest = dense.position.clip(0, [2, 0, 0])
    rates = np.maximum(np.hypot(*dense.rates[:, :2].T), np.abs(dense.rates[:, 2]))
    times_s = trajectory.durations_s[:, None] * np.linspace(0, 1, 2001)
    acceleration, jerk = (evaluate(trajectory, times_s, order)[0] for order in (2, 3))
    drag = (0.02 * length(dense.airflow) + 8.06e-5 * 4 * math.sqrt(HOVER_N / 8.54858e-6)) / 2.064
    return {
        "acceleration_mps2": length(acceleration[:, :2]).max(),
        "upward_mps2": acceleration[:, 2].max(),
        "downward_mps2": -acceleration[:, 2].min(),
        "jerk_mps3": length(jerk[:, :2]).max(),
        "vertical_jerk_mps3": np.abs(jerk[:, 2]).max(),
        "demand_mps2": (
            length(acceleration[:, :2] + 1.5 * drag * dense.airflow[:, :2])
            / (1 + acceleration[:, 2:3] / 9.81)
        ).max(),
        "load": dense.rotor_thrusts.sum(axis=1).max() / (4 * HOVER_N),
        "top_rotor_thrust_n": dense.rotor_thrusts.max(),
        "min_rotor_thrust_n": dense.rotor_thrusts.min(),
        "speed_mps": length(dense.velocity).max(),
        "climb_mps": dense.velocity[:, 2].max(),
        "descent_mps": -dense.velocity[:, 2].min(),
        "tilt_rad": np.arccos(dense.up[:, 2].min()),
        "body_rate_rad_per_s": rates.max(),
        "yaw_rate_rad_per_s": np.abs(dense.yaw_rate).max(),
        "corridor_m": length(dense.position - nearest).max(),
        "floor_m": dense.position[:, 2].min(),
    }


@settings(max_examples=60)
@given(st.integers(0, 9999), st.sampled_from([0.8, 3.0]), st.sampled_from([6, 8]))
def test_each_limit_is_broken_just_inside_the_true_peak_and_kept_just_outside(seed, span_s, terms):
    """Each axis weaves, so that its peaks lie within the piece and between the samples."""
    rng = np.random.default_rng(seed)
    weaves = [Polynomial.fromroots(rng.uniform(0, span_s, terms - 1)) for _ in range(4)]
    times_s = np.linspace(0, span_s, 50)
    axes = [2 * weave.coef / np.abs(weave.deriv(2)(times_s)).max() for weave in weaves]
    trajectory = piece(span_s, *axes)
    for name, peak in extremes(trajectory).items():
        from_rest = peak - HOVER_N if name.endswith("thrust_n") else peak - (name == "load")
        if (from_rest < 0) != (name in LOWER_BOUNDS) or abs(from_rest) < 1e-3:
            continue  # a limit on the far side of hovering means nothing
        assert breaches(trajectory, **{name: peak - 1e-3 * from_rest}) == [BOUND_OF[name]]
        assert breaches(trajectory, **{name: peak + 1e-2 * from_rest}) == []


@given(st.floats(0.01, 0.99))
def test_a_peak_of_one_part_in_a_million_is_found_between_any_samples(share):
    bump = 1 - (Polynomial([0, 1]) - share) ** 2
    assert breaches(piece(y=bump.coef, z=[0]), corridor_m=1 - 1e-6) == ["corridor"]
    assert breaches(piece(z=(-bump).coef), floor_m=-1 + 1e-6) == ["floor"]
    assert breaches(piece(z=bump.integ().coef), climb_mps=1 - 1e-6) == ["climb limit"]
    assert breaches(piece(y=bump.coef, z=[0]), corridor_m=1 + 1e-4) == []


@given(st.floats(0.05, 0.95))
def test_a_flip_between_two_samples_is_found(share):
    """Thrust passes within a hair of zero, so the body turns over in a millisecond."""
    fall = (-9.81 + 40 * (Polynomial([0, 1]) - share)).integ(2, lbnd=share)
    trajectory = piece(x=Polynomial([0.01]).integ(2, lbnd=share).coef, z=fall.coef)
    assert "body-rate limit" in breaches(trajectory, body_rate_rad_per_s=100.0)


@pytest.mark.parametrize("value", [math.nan, math.inf, 1e300])
@pytest.mark.parametrize("axis", range(4))
@pytest.mark.parametrize("power", [1, 4, 7])
def test_a_coefficient_that_is_not_a_usable_number_is_a_breach(value, axis, power):
    trajectory = lively_piece(np.random.default_rng(0))
    assert breaches(trajectory) == []
    trajectory.coefficients[0, axis, power] = value
    assert breaches(trajectory) != []


POINTS = np.array([[0.0, 0, 0], [5, 1, 0], [9, 4, 1], [9, 9, 2]])


@pytest.mark.parametrize(
    ("part", "index", "change", "flaw"),
    [
        ("durations", 0, 0.0, (joints.NO_FLAW, 2)),
        ("durations", 1, -1.9999, (joints.SHORT_PIECE, 1)),
        ("durations", 1, math.nan, (joints.SHORT_PIECE, 1)),
        ("durations", 1, math.inf, (joints.SHORT_PIECE, 1)),
        ("durations", 2, -0.01, (joints.UNFINISHED, 2)),
        ("points", (2, 1), 1e-4, (joints.MISSED_WAYPOINT, 1)),
        ("points", (3, 2), 1e-4, (joints.UNFINISHED, 2)),
        ("legs", 2, -1, (joints.UNFINISHED, 1)),
        ("legs", 1, 1, (joints.MISSED_WAYPOINT, 0)),
        ("start", (1, 0), 1e-4, (joints.BROKEN_JOINT, 0)),
        ("start", (3, 2), 1e-2, (joints.BROKEN_JOINT, 0)),
        ("coefficients", (1, 0, 0), math.nan, (joints.MISSED_WAYPOINT, 0)),
        ("coefficients", (1, 0, 1), 1e-4, (joints.BROKEN_JOINT, 1)),
        ("coefficients", (1, 2, 4), 1e-3, (joints.BROKEN_JOINT, 1)),
        ("coefficients", (1, 3, 0), 1e-5, (joints.BROKEN_JOINT, 1)),
        ("coefficients", (1, 3, 2), 1e-3, (joints.BROKEN_JOINT, 1)),
        ("coefficients", (2, 1, 7), math.nan, (joints.BROKEN_JOINT, 2)),
        ("coefficients", (2, 3, 3), 1e-3, (joints.UNFINISHED, 2)),
    ],
)
def test_each_flaw_of_construction_is_found_on_its_leg(part, index, change, flaw):
    durations_s = np.full(3, 2.0)
    parts = {
        "points": POINTS.copy(),
        "radii": np.zeros(3),
        "start": np.zeros((4, 3)),
        "durations": durations_s,
        "coefficients": min_snap(POINTS, durations_s),
        "legs": np.arange(3),
    }
    parts[part][index] += change
    assert find_flaw(*parts.values()) == flaw
