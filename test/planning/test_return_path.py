import math

import numpy as np
import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st

from mfrl_planner.errors import InfeasibleError
from mfrl_planner.mission import CircleFence, PolygonFence
from mfrl_planner.routing.return_path import ReturnPathPlanner


def length_m(path_m):
    return shapely.LineString(path_m).length


@given(st.integers(0, 2**32))
def test_from_anywhere_on_a_trail_the_path_is_clear_and_no_longer_than_going_back(seed):
    random = np.random.default_rng(seed)
    trail_m = np.insert(random.normal(0, 30, (random.integers(2, 60), 2)).cumsum(0), 2, 10, axis=1)
    flown, blocks = shapely.LineString(trail_m[:, :2]), []
    for east, north in trail_m[random.integers(len(trail_m), size=40), :2]:
        low = np.array([east, north]) + random.uniform(-60, 20, 2)
        block = shapely.box(*low, *(low + random.uniform(3, 60, 2)))
        blocks += [block] if block.distance(flown) > 2 else []
    fences = [PolygonFence(block.exterior.coords[:-1], inclusion=False) for block in blocks]
    leg = random.integers(len(trail_m) - 1)
    here_m = trail_m[leg] + random.random() * (trail_m[leg + 1] - trail_m[leg])
    path_m = ReturnPathPlanner(trail_m, fences).ground_path_m(here_m)
    assert np.array_equal(path_m[[0, -1]], [here_m[:2], trail_m[0, :2]])
    assert not any(block.intersects(shapely.LineString(path_m)) for block in blocks)
    assert length_m(path_m) <= length_m([*trail_m[: leg + 1], here_m]) + 1e-3


def test_the_way_round_a_circle_is_nearly_its_tangents_and_arc():
    trail_m = np.array([(0, 0, 0), (0, 900, 9), (400, 900, 9), (400, 0, 9)], float)
    path_m = ReturnPathPlanner(trail_m, [CircleFence((200, 0), 100, False)]).ground_path_m(
        trail_m[-1]
    )
    shortest_m = 2 * math.sqrt(200**2 - 100**2) + 100 * math.pi / 3
    assert shortest_m < length_m(path_m) < 1.03 * shortest_m


def test_a_winding_passage_too_narrow_for_any_corner_is_retraced():
    trail_m = np.array([(10 * (i // 2), 30 * ((i + 1) // 2 % 2), 5) for i in range(200)], float)
    passage = shapely.LineString(trail_m[:, :2]).buffer(0.5, join_style="mitre")
    fence = PolygonFence(passage.exterior.coords[:-1], inclusion=True)
    homeward = ReturnPathPlanner(trail_m, [fence])
    assert passage.contains(shapely.LineString(homeward.ground_path_m(trail_m[-1])))
    with pytest.raises(InfeasibleError, match="satisfies the fences"):
        homeward.ground_path_m(np.array([5.0, 15.0, 5.0]))


@pytest.mark.parametrize(("east_m", "level_m"), [(500, 80), (10, 30), (0, 20)])
def test_it_crosses_at_the_greatest_height_flown_unless_home_is_near(east_m, level_m):
    waypoints_m = ReturnPathPlanner(np.zeros((1, 3)), []).waypoints_m(
        np.array([east_m, 0, 20.0]), 80
    )
    assert waypoints_m.tolist() == [[east_m, 0, level_m], [0, 0, level_m], [0, 0, 0]]
