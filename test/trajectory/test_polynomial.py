"""Sampling a trajectory."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.interpolate import PPoly

from mfrl_planner import Trajectory

CURVE = Trajectory(np.array([0.5, 2.0, 1.0]), np.random.default_rng(0).normal(size=(3, 4, 8)))
ORACLE = PPoly(CURVE.coefficients.transpose(2, 0, 1)[::-1], [0, 0.5, 2.5, 3.5])


@pytest.mark.parametrize("order", range(5))
def test_samples_are_scipys_in_the_shape_of_the_times(order):
    times_s = np.linspace(0, 3.5, 15).reshape(3, 5)
    assert_allclose(CURVE.sample(times_s, order), ORACLE(times_s, order))


def test_a_state_holds_every_derivative():
    expected = np.array([ORACLE(1.2, order) for order in range(5)])
    expected[3:, 3] = 0
    assert_allclose(CURVE.state_at(1.2).derivatives(), expected)


def test_past_its_end_it_holds_still():
    assert_allclose(CURVE.sample(99.0), ORACLE(3.5))
    assert_array_equal(CURVE.state_at(99.0).derivatives()[1:], 0)


@pytest.mark.parametrize("order", [-1, 5])
def test_a_derivative_that_it_does_not_have_is_refused(order):
    with pytest.raises(ValueError, match="from 0 to 4"):
        CURVE.sample(1.0, order)
