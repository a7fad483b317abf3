"""Distances to the cloud and heights over the terrain, against brute force and SciPy."""

import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mfrl_planner import Environment
from mfrl_planner.environment import FLAT, index_cloud
from mfrl_planner.environment.environment import CEILING, OBSTACLE, TERRAIN
from mfrl_planner.errors import OptionError
from support.worlds import ground_of, hills

SEEDS = st.integers(0, 2**32)


@given(seed=SEEDS, count=st.sampled_from([1, 16, 17, 700]), outlier_m=st.sampled_from([0, 1e6]))
def test_the_distance_from_a_line_is_that_of_the_nearest_point(seed, count, outlier_m):
    rng = np.random.default_rng(seed)
    points = rng.uniform(-20, 20, (count, 3)) * rng.integers(0, 2, 3)
    points[-1, 0] += outlier_m * (count > 1)
    starts = rng.uniform(-25, 25, (20, 3))
    chords = rng.uniform(-25, 25, (20, 3)) * rng.integers(0, 2, (20, 3))
    cloud = index_cloud(np.vstack([points, [(math.nan, 0, 0), (0, math.inf, 0)]]))
    found = Environment(obstacles=cloud, clearance_m=1).margins_m(starts, starts + chords)
    for start, chord, margin_m in zip(starts, chords, found[:, OBSTACLE], strict=True):
        shares = ((points - start) @ chord / max(chord @ chord, 1e-30)).clip(0, 1)
        nearest_m = np.linalg.norm(points - start - shares[:, None] * chord, axis=1).min()
        assert margin_m == pytest.approx(nearest_m - 1, abs=1e-9)


@given(seed=SEEDS)
def test_the_heights_of_a_line_are_those_of_dense_samples(seed):
    rng = np.random.default_rng(seed)
    terrain = hills(rng, 200, 30, 20)
    terrain = terrain._replace(heights_m=terrain.heights_m + rng.normal(0, 5, (11, 11)))
    start = np.append(rng.uniform(-90, 90, 2).round(rng.choice([-1, 3])), 50)
    end = np.where(rng.random(3) < 0.3, start, rng.uniform(-90, 90, 3))
    samples = np.linspace(start, end, 20_000)
    heights_m = samples[:, 2] - ground_of(terrain)(samples[:, 1::-1])
    found = Environment(terrain=terrain, clearance_m=3, ceiling_m=80).margins_m(start, end)[0]
    for column, sampled_m in ((TERRAIN, heights_m.min() - 3), (CEILING, 80 - heights_m.max())):
        assert sampled_m - 0.02 < found[column] < sampled_m + 1e-9


def test_a_void_and_the_outside_have_no_height():
    terrain = hills(np.random.default_rng(0), 200, 30, 20)
    terrain.heights_m[5, 5] = math.nan
    environment = Environment(terrain=terrain)
    heights_m = environment.ground_m([(5, 5, 0), (101, 0, 0), (30, 0, 0)])
    assert np.isnan(heights_m).tolist() == [True, True, False]
    assert "no data" in environment.fault(environment.margins_m((-50, 1, 99), (50, 1, 99))[0])


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ({"clearance_m": 0}, "clearance_m is 0"),
        ({"ceiling_m": math.nan}, "ceiling_m is nan"),
        ({"terrain": "flat"}, "of the class Terrain"),
        ({"obstacles": np.zeros((1, 3))}, "of the class PointCloud"),
        ({"terrain": FLAT, "clearance_m": 30, "ceiling_m": 20}, "not above the clearance"),
    ],
)
def test_limits_that_make_no_sense_are_refused(given, cause):
    with pytest.raises(OptionError, match=cause):
        Environment(**given)


@pytest.mark.parametrize("points", [[1, 2, 3], [[1, 2]], [["a"] * 3], [[0, 0, 1e9]]])
def test_what_is_no_cloud_is_refused(points):
    with pytest.raises(OptionError, match="obstacle"):
        index_cloud(points)
