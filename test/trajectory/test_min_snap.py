"""The banded solves against SciPy's splines."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.interpolate import make_interp_spline

from mfrl_planner import Trajectory
from mfrl_planner.trajectory.min_snap import min_snap, min_snap_from, snap_cost

REST = [(order, np.zeros(3)) for order in (1, 2, 3)]
SEEDS, COUNTS = st.integers(0, 9999), st.integers(2, 30)


def problem(seed, count):
    rng = np.random.default_rng(seed)
    return rng.uniform(-50, 50, (count, 3)), rng.uniform(0.5, 8, count - 1)


def scipy_spline(points, durations_s, start=REST):
    times_s = np.append(0, durations_s.cumsum())
    return make_interp_spline(times_s, points, k=7, bc_type=(start, REST))


def assert_same_curve(trajectory, spline):
    times_s = np.linspace(0, trajectory.duration_s, 7 * len(trajectory.durations_s))
    for order in range(5):
        expected = spline(times_s, order)
        error = np.abs(trajectory.sample(times_s, order)[:, :3] - expected).max()
        assert error < 1e-8 * np.abs(expected).max()


@pytest.mark.parametrize("count", [2, 3, 4, 5, 8, 14, 100, 1000])
def test_from_rest_it_is_scipys_spline(count):
    points, durations_s = problem(count, count)
    ours = Trajectory(durations_s, min_snap(points, durations_s))
    assert_same_curve(ours, scipy_spline(points, durations_s))


@given(SEEDS, COUNTS)
def test_from_any_state_it_is_scipys_spline(seed, count):
    points, durations_s = problem(seed, count)
    start = np.vstack([points[0], np.random.default_rng(seed).normal(0, 5, (3, 3))])
    ours = Trajectory(durations_s, min_snap_from(points, durations_s, start, False))
    assert_same_curve(ours, scipy_spline(points, durations_s, list(enumerate(start))[1:]))


@given(SEEDS, st.integers(4, 30))
def test_a_given_snap_at_each_end_frees_one_point_there(seed, count):
    points, durations_s = problem(seed, count)
    start = np.vstack([points[0], np.random.default_rng(seed).normal(0, 5, (4, 3))])
    ours = Trajectory(durations_s, min_snap_from(points, durations_s, start, True))
    kept = np.delete(np.arange(count), [1, count - 2])
    ends = list(enumerate(start))[1:], [*REST, (4, np.zeros(3))]
    knots = np.pad(ours.breaks_s, 7, "edge")
    assert_same_curve(ours, make_interp_spline(ours.breaks_s[kept], points[kept], 7, knots, ends))


@given(SEEDS, COUNTS)
def test_snap_cost_is_the_integral_and_its_slopes_are_its_differences(seed, count):
    points, durations_s = problem(seed, count)
    nodes, weights = np.polynomial.legendre.leggauss(4)
    times_s = durations_s.cumsum()[:, None] + durations_s[:, None] * (nodes - 1) / 2
    squares = (scipy_spline(points, durations_s)(times_s, 4) ** 2).sum(axis=2)
    cost, slopes = snap_cost(points, durations_s)
    assert cost == pytest.approx(squares @ weights @ durations_s / 2, rel=1e-8)
    differences = [
        snap_cost(points, durations_s + nudge)[0] - snap_cost(points, durations_s - nudge)[0]
        for nudge in 1e-5 * np.eye(count - 1)
    ]
    assert_allclose(slopes, np.divide(differences, 2e-5), atol=1e-5 * np.abs(slopes).max())


def test_arrays_that_do_not_fit_are_refused():
    with pytest.raises(ValueError, match="one duration fewer"):
        min_snap(np.zeros((3, 3)), np.ones(3))
