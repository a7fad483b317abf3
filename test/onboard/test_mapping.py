"""The map on board: its voxels, the cap on speed, and the planner node's use of it."""

import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial import cKDTree

from mfrl_planner import Mission
from mfrl_planner.autopilot.link.local_frame import projected_m
from mfrl_planner.errors import InfeasibleError, OptionError
from mfrl_planner.mission.geodesy import Home, east_north_m
from mfrl_planner.onboard.mapping.files import MapOrigin
from mfrl_planner.onboard.mapping.planner_map import PlannerMap
from mfrl_planner.onboard.mapping.voxel_map import Scan, VoxelMap, thinning_m
from mfrl_planner.onboard.mapping.warm_up import warm_up_map
from mfrl_planner.onboard.mapping.world_map import sensing_speed_mps
from mfrl_planner.onboard.odometry import OdometrySample
from mfrl_planner.onboard.plan_manager import PlanManager, PlanRequest
from mfrl_planner.onboard.settings import PlannerSettings
from mfrl_planner.onboard.soc_monitor import Charge
from mfrl_planner.planning.problem.envelope import envelope_of
from mfrl_planner.trajectory.polynomial import State
from support.worlds import path_of, wall

ORIGIN_M, CALM, FULL = np.zeros(3), (0.0, 0.0), Charge(1.0)


@settings(max_examples=20, deadline=None)
@given(st.integers(0, 2**32), st.floats(0.02, 3.0))
def test_every_point_is_within_the_thinning_of_a_voxel_and_each_voxel_of_a_point(seed, voxel_m):
    clouds_m, voxels = np.random.default_rng(seed).normal(0, 9, (3, 200, 3)), VoxelMap(voxel_m)
    for time_s, cloud_m in enumerate(clouds_m):
        voxels.add(Scan(time_s, np.vstack([cloud_m, [(np.nan, 0, 0), (1e30, 0, 0)]]), ORIGIN_M))
    points_m = clouds_m.reshape(-1, 3)
    for one_m, other_m in ((points_m, voxels.centres_m), (voxels.centres_m, points_m)):
        assert cKDTree(one_m).query(other_m)[0].max() <= thinning_m(voxel_m)


def test_a_full_map_keeps_the_nearest_points_and_says_how_far_it_is_whole():
    points_m, voxels = np.random.default_rng(0).normal(0, 9, (900, 3)), VoxelMap(0.2, 300)
    voxels.add(Scan(0.0, points_m, ORIGIN_M))
    near_m = points_m[np.linalg.norm(points_m, axis=1) < voxels.complete_m]
    assert len(voxels.centres_m) <= 300 and len(near_m) > 250
    assert cKDTree(voxels.centres_m).query(near_m)[0].max() <= thinning_m(0.2)


@pytest.mark.parametrize(("later_x_m", "stays"), [(12.0, False), (4.0, True), (-12.0, True)])
def test_a_voxel_goes_only_if_the_sensor_sees_through_it(later_x_m, stays):
    voxels, later_m = VoxelMap(0.2), wall((later_x_m, -3), (later_x_m, 3), 4, 0.1)
    voxels.add(Scan(0.0, np.array([(8.1, 0.1, 1.1)]), ORIGIN_M), 20.0)
    for time_s in np.arange(1.0, 5.0):
        assert time_s > 3 or (np.abs(voxels.centres_m[:, 0] - 8.1) < 0.01).any()
        voxels.add(Scan(time_s, later_m, ORIGIN_M), 20.0)
    assert (np.abs(voxels.centres_m[:, 0] - 8.1) < 0.01).any() == stays


@pytest.mark.parametrize("name", ["x500", "reference"])
@pytest.mark.parametrize("range_m", [6.0, 20.0])
def test_a_stop_from_the_capped_speed_fits_in_the_sensors_range(planners, name, range_m):
    planner, given = planners[name], PlannerSettings(sensor_range_m=range_m, clearance_m=1.0)
    speed_mps = sensing_speed_mps(given, envelope_of(planner.vehicle))
    stop = planner.stop(State((0.0, 0.0, 5.0), (speed_mps, 0.0, 0.0)))
    used_m = path_of(stop.trajectory)[:, 0].max() + speed_mps * (given.obstacles_timeout_s + 0.3)
    assert 0.6 * range_m < used_m + given.clearance_m < range_m


@pytest.mark.parametrize(
    ("values", "text"),
    [
        ({"sensor_range_m": 2.0}, "sensor_range_m is 2"),
        ({"terrain": "nowhere.tif"}, "nowhere.tif is not a file"),
        ({"map_origin": "47"}, "map_origin"),
        ({"terrain": "flat", "clearance_m": 5.0, "ceiling_m": 4.0}, "ceiling"),
    ],
)
def test_settings_that_allow_no_flight_are_named(planners, values, text):
    with pytest.raises(OptionError, match=text):
        warm_up_map(planners["x500"], PlannerSettings(**values))


@pytest.mark.parametrize("home", [Home(47.4, 8.5), Home(-2.0, -179.9999), Home(70.0, 0.0)])
def test_a_file_is_scaled_to_the_autopilots_own_metres(home):
    place_deg = np.add(home[:2], (0.004, 0.006))
    placed_m = east_north_m(home, place_deg, [""])[0] * MapOrigin(home, "px4").scales()
    assert placed_m == pytest.approx(projected_m("px4", home, *place_deg), abs=0.05)


@pytest.mark.parametrize("reroute", [True, False])
def test_the_planner_node_plans_again_or_says_that_its_trajectory_is_blocked(planners, reroute):
    now_s, here = [0.0], OdometrySample(0.0, (0.0, 0.0, 4.0), (0.0, 0.0, 0.0), 0.0)
    given = PlannerSettings(clearance_m=1.0, reroute=reroute, sensor_range_m=20.0)
    world, wall_m = PlannerMap(given, lambda: now_s[0]), wall((15, -4), (15, 4), 12, 0.1)
    manager, request = PlanManager(planners["x500"], world), PlanRequest(Mission([(30, 0, 4)]), {})
    with pytest.raises(InfeasibleError, match="no cloud has come"):
        manager.plan(request, CALM, FULL, here)
    world.add_cloud(np.add(wall_m, (0, 9, 0)), 0.0, here)
    first = manager.plan(request, CALM, FULL, here)
    assert manager.follow_map(CALM, FULL, here) is None
    world.add_cloud(wall_m, 0.0, here)
    if reroute:
        path_m = path_of(manager.follow_map(CALM, FULL, here).plan.trajectory)
        assert cKDTree(wall_m).query(path_m)[0].min() >= 1.0
    else:
        with pytest.raises(InfeasibleError, match="obstacle"):
            manager.follow_map(CALM, FULL, here)
        assert "is blocked" in manager.forecast(first.plan, FULL).reason
    now_s[0] = math.pi
    with pytest.raises(InfeasibleError, match=r"3\.1 s old"):
        manager.plan(request, CALM, FULL, here)
