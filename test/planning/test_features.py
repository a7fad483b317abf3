"""The policy sees the same thing wherever a mission lies."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from mfrl_planner import load_vehicle
from mfrl_planner.planning.methods.policy_features import encode
from support.curves import segment_of
from support.missions import PRESETS, ZIGZAG, box, points_of

SEEDS, WIND_MPS = st.integers(0, 9999), np.array([2.0, -1.5])


def encoded(preset, points, wind_mps=WIND_MPS):
    return encode(segment_of(load_vehicle(preset), points, wind_mps=wind_mps))


@given(SEEDS, st.sampled_from(PRESETS), st.floats(-4, 4), st.sampled_from([1, -1]))
def test_moving_turning_or_mirroring_a_mission_changes_nothing(seed, preset, angle, mirror):
    rng = np.random.default_rng(seed)
    points = box(rng, rng.integers(2, 12))
    cosine, sine = np.cos(angle), np.sin(angle)
    turn = np.array([[cosine, sine, 0], [-sine * mirror, cosine * mirror, 0], [0, 0, 1]])
    moved = encoded(preset, points @ turn + rng.uniform(0, 1e5, 3), WIND_MPS @ turn[:2, :2])
    for ours, original in zip(moved, encoded(preset, points), strict=True):
        assert_allclose(ours, original, atol=1e-5)


@pytest.mark.parametrize(
    "other",
    [
        ("x500", ZIGZAG),
        ("reference", ZIGZAG[::-1]),
        ("reference", 2 * ZIGZAG),
        ("reference", ZIGZAG, -WIND_MPS),
    ],
)
def test_another_problem_looks_different(other):
    assert np.abs(encoded(*other).features - encoded("reference", ZIGZAG).features).max() > 0.1


@given(SEEDS, st.sampled_from(PRESETS), st.sampled_from(["any_length", "axes"]))
def test_features_stay_of_order_one_for_legs_of_any_length(seed, preset, family):
    points = points_of(family, np.random.default_rng(seed), 12)
    assert np.abs(encoded(preset, points).features).max() <= 2
