from itertools import pairwise

import numpy as np
import pytest

from mfrl_planner.errors import MissionError
from mfrl_planner.mission import CircleFence, PolygonFence, leg_clearances_m

SQUARE = [(-10, -10), (10, -10), (10, 10), (-10, 10)]


def outside_square_m(points):
    excess = np.abs(points) - 10
    return np.hypot(*np.maximum(excess, 0).T) + np.minimum(excess.max(axis=1), 0)


def outside_circle_m(points):
    return np.hypot(*(points - (2, -1)).T) - 9


@pytest.mark.parametrize("inclusion", [True, False])
@pytest.mark.parametrize("shape", ["polygon", "circle"])
def test_clearance_is_the_least_over_points_along_the_leg(shape, inclusion):
    fence, outside_m = {
        "polygon": (PolygonFence(SQUARE, inclusion), outside_square_m),
        "circle": (CircleFence((2, -1), 9, inclusion), outside_circle_m),
    }[shape]
    points = np.random.default_rng(1).uniform(-16, 16, (200, 3))
    points[1::4, :2] = points[::4, :2]  # vertical legs
    clearances, _ = leg_clearances_m(points, [fence])
    sign = -1 if inclusion else 1
    sampled = [
        (sign * outside_m(np.linspace(start[:2], end[:2], 4000))).min()
        for start, end in pairwise(points)
    ]
    assert 10 < (clearances > 0).sum() < 190
    np.testing.assert_allclose(np.maximum(clearances, 0), np.maximum(sampled, 0), atol=0.01)


def test_leg_across_a_notch_has_no_clearance_though_both_ends_are_inside():
    notched = PolygonFence([(0, 0), (30, 0), (30, 20), (15, 5), (0, 20)], True)
    clearances, _ = leg_clearances_m(np.array([[2, 10, 5], [28, 10, 5]]), [notched])
    assert clearances[0] <= 0


def test_several_inclusion_fences_allow_only_what_they_share():
    fences = [CircleFence((0, 0), 10, True), CircleFence((12, 0), 10, True)]
    points = np.array([[8, 0, 5], [9, 0, 5], [-5, 0, 5]])
    clearances, nearest = leg_clearances_m(points, fences)
    np.testing.assert_allclose(clearances, [1, -7])
    assert nearest.tolist() == [0, 1]


def test_no_fences_leave_infinite_clearance():
    clearances, nearest = leg_clearances_m(np.zeros((3, 3)), [])
    assert clearances.tolist() == [np.inf] * 2
    assert nearest.tolist() == [-1, -1]


@pytest.mark.parametrize(
    ("kind", "arguments", "cause"),
    [
        (PolygonFence, [SQUARE[:2]], "at least 3"),
        (PolygonFence, [[(0, 0), (9, 9), (9, 0), (0, 9)]], "cross itself"),
        (PolygonFence, [[(0, 0), (1, 1), (2, 2)]], "enclose an area"),
        (PolygonFence, [[(0, 0), (1, np.nan), (2, 0)]], "finite"),
        (PolygonFence, ["square"], "numbers"),
        (CircleFence, [(0, 0), 0], "above 0"),
        (CircleFence, [(0, 0), np.inf], "finite"),
        (CircleFence, [(0, 0, 0), 1], "one x, y"),
    ],
)
def test_malformed_fence_is_refused(kind, arguments, cause):
    with pytest.raises(MissionError, match=cause):
        kind(*arguments, True)
