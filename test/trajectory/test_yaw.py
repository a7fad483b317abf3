"""The yaw curve: the cubic spline where that is tame, and never a swing past its targets."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.interpolate import CubicSpline, PPoly

from mfrl_planner import Trajectory
from mfrl_planner.trajectory.min_snap import min_snap
from mfrl_planner.trajectory.yaw import with_yaw, yaw_curve

SEEDS, COUNTS = st.integers(0, 9999), st.integers(2, 20)


def curve_through(times_s, angles_rad, rate=0.0, acceleration=np.nan, settled_end=False):
    terms = yaw_curve(times_s, angles_rad, np.array([rate, acceleration]), settled_end)
    return PPoly(terms.T[::-1], times_s)


@given(SEEDS, COUNTS, st.floats(0, 0.5))
def test_it_is_the_cubic_spline_where_that_does_not_overshoot(seed, count, rate):
    times_s, angles_rad = np.random.default_rng(seed).uniform(1, 1.3, (2, count)).cumsum(axis=1)
    times_s -= times_s[0]
    cubic = CubicSpline(times_s, angles_rad, bc_type=((1, rate), (1, 0.0)))
    dense_s = np.linspace(0, times_s[-1], 200)
    assert np.diff(cubic(dense_s)).min() > 0
    assert_allclose(curve_through(times_s, angles_rad, rate)(dense_s), cubic(dense_s), atol=1e-9)


@given(SEEDS, COUNTS, st.booleans())
def test_beside_short_intervals_it_stays_between_its_targets(seed, count, settled_end):
    rng = np.random.default_rng(seed)
    steps_s, angles_rad = 10 ** rng.uniform(-1, 2.5, count - 1), rng.uniform(-3, 3, count).cumsum()
    times_s = np.append(0, steps_s.cumsum())
    curve = curve_through(times_s, angles_rad, settled_end=settled_end)
    dense = curve(times_s[:-1] + np.linspace(0, 1, 101)[:, None] * steps_s)
    assert_allclose(curve(times_s), angles_rad, atol=1e-8)
    assert (dense < np.maximum(angles_rad[:-1], angles_rad[1:]) + 0.02).all()
    assert (dense > np.minimum(angles_rad[:-1], angles_rad[1:]) - 0.02).all()
    for order in (1, 2):
        before = curve(np.nextafter(times_s[1:-1], 0), order)
        assert_allclose(before, curve(times_s[1:-1], order), atol=1e-7)


def test_it_leaves_a_given_state_and_can_end_settled():
    curve = curve_through(np.array([0, 2.0, 5.0]), np.array([0.3, 1.0, 2.0]), 0.2, -0.1, True)
    assert_allclose([curve(0, order) for order in range(3)], [0.3, 0.2, -0.1])
    assert_allclose([curve(5, order) for order in range(3)], [2, 0, 0], atol=1e-12)


def test_laying_yaw_on_a_path_changes_neither():
    rng, durations_s = np.random.default_rng(0), np.array([1.0, 2.0, 1.0])
    path = Trajectory(durations_s, min_snap(rng.normal(size=(4, 3)), durations_s))
    times_s, angles_rad = np.array([0, 0.4, 1, 1.5, 2.5, 4]), rng.normal(size=6)
    yaw = curve_through(times_s, angles_rad)
    terms = np.ascontiguousarray(yaw.c[::-1].T)
    *pieces, parents = with_yaw(durations_s, path.breaks_s, path.coefficients, times_s, terms)
    dense_s = np.linspace(0, 4, 81)
    expected = np.column_stack([path.sample(dense_s)[:, :3], yaw(dense_s)])
    assert_allclose(Trajectory(*pieces).sample(dense_s), expected, atol=1e-10)
    assert parents.tolist() == [0, 0, 1, 1, 1, 2]
