"""The executor with a map, judged by the true path and the true obstacles."""

import math

import numpy as np
import pytest

from mfrl_planner import Mission
from mfrl_planner.onboard.settings import FlightSettings
from mfrl_planner.onboard.soc_monitor import Charge
from support.ridge import ridge_m, write_ridge
from support.sensing import SensingRig, Trunks, forest, wall

CLEARANCE_M = 1.0
LIMITS = {"clearance_m": CLEARANCE_M, "ceiling_m": 8.0, "reroute": True, "sensor_range_m": 20.0}
NOTHING, AHEAD_M = Trunks(np.zeros((0, 3))), [(0, 0, 4), (50, 0, 4)]
FENCE, ORIGIN = wall((30, -5), (30, 5)), "47.397742,8.545594"


@pytest.fixture
def sensing(planners):
    def made(trunks, cost=lambda _: 0.06, range_m=None, **changes):
        settings = FlightSettings(**LIMITS | changes)
        return SensingRig(planners["x500"], settings, trunks, cost, range_m, step_s=0.1, rays=120)

    return made


def until_x(rig, x_m):
    rig.run(60, lambda: rig.aircraft.position_m[0] > x_m)
    assert rig.aircraft.position_m[0] > x_m


def test_a_forest_is_crossed_and_left_again_with_the_clearance_kept(sensing):
    rig = sensing(trunks := forest(1, length_m=30.0, width_m=40.0))
    assert trunks.distances_m(np.linspace(*AHEAD_M, 500)).min() < CLEARANCE_M
    goal = rig.fly(Mission([(0, 0, 4), (5, 0, 4), (50, 0, 4)]))
    assert rig.finish(goal, 60) == "NONE" and goal.waypoints_passed == 3
    rig.executor.return_home()
    rig.run(90, lambda: rig.is_down)
    assert rig.is_down and math.hypot(*rig.aircraft.position_m) < 0.5
    assert rig.least_distance_m >= CLEARANCE_M


def test_a_trunk_is_passed_without_a_stop_though_the_estimator_resets(sensing):
    rig = sensing(trunk := Trunks(np.array([(30.0, 0.2, 0.6)])), lambda _: 0.0)
    goal = rig.fly(AHEAD_M)
    until_x(rig, 20)
    assert rig.reference.plan.route.guides.detoured.any()
    rig.error_m[:2] += 7.0, -5.0
    rig.reset_count += 1
    assert rig.finish(goal, 40) == "NONE" and not rig.stops
    assert rig.least_distance_m >= CLEARANCE_M
    assert rig.aircraft.position_m == pytest.approx(AHEAD_M[-1], abs=1.0)
    sensed_m = rig.executor.controller.mapping.world.environment.obstacles.points_m
    assert trunk.distances_m(sensed_m[sensed_m[:, 2] > 1]).max() < 0.5


def test_a_slow_planner_makes_it_stop_short_and_then_go_round(sensing):
    rig = sensing(FENCE)
    rig.workers.missions.cost = lambda _: 3.0
    assert rig.finish(rig.fly(AHEAD_M), 70) == "NONE"
    assert "an obstacle blocks" in rig.stops[0] and rig.least_distance_m >= CLEARANCE_M


def test_a_goal_that_stays_blocked_ends_by_name_and_the_last_resort_still_lands(sensing):
    rig = sensing(FENCE, reroute=False)
    goal = rig.fly(AHEAD_M)
    assert rig.finish(goal, 60) == "INFEASIBLE" and rig.phase == "HOLDING"
    assert "number 2 of the goal" in goal.result.reason
    assert "obstacle" in goal.result.reason and rig.least_distance_m >= CLEARANCE_M
    rig.false_charge = Charge(0.1)
    rig.run(1)
    assert rig.phase == "LANDING"


def test_it_waits_for_an_obstacle_to_move_away(sensing):
    behind = wall((36, -9), (36, 9))
    rig = sensing(Trunks(np.vstack([[(24.0, 0.0, 0.3)], behind.rows_m])), reroute=False)
    goal = rig.fly([(0, 0, 4), (30, 0, 4)])
    rig.run(30, lambda: rig.phase == "PAUSED")
    rig.run(4)
    assert rig.phase == "PAUSED" and rig.least_distance_m >= CLEARANCE_M
    rig.trunks = behind
    assert rig.finish(goal, 30) == "NONE"


def test_a_stale_cloud_stops_it_within_what_it_had_seen(sensing):
    rig = sensing(NOTHING)
    goal = rig.fly([(0, 0, 4), (70, 0, 4)])
    until_x(rig, 25)
    rig.lidar, last_m = False, rig.aircraft.position_m[0]
    rig.run(8)
    assert rig.phase == "PAUSED" and " s old" in rig.executor.avoidance.reason
    assert max(at_m[0] for at_m in rig.path_m) < last_m + 20 - CLEARANCE_M
    assert " s old" in rig.fly(AHEAD_M).result.reason
    rig.lidar = True
    assert rig.finish(goal, 30) == "NONE"


def test_a_return_lands_beside_a_home_that_is_taken(sensing):
    rig = sensing(NOTHING)
    assert rig.finish(rig.fly([(0, 0, 4), (28, 0, 4)]), 30) == "NONE"
    rig.trunks, rig.path_m = Trunks(np.array([(0.0, 0.3, 0.3)])), []
    rig.executor.return_home()
    rig.run(60, lambda: rig.is_down)
    assert rig.is_down and math.hypot(*rig.aircraft.position_m) < 6
    assert rig.least_distance_m >= CLEARANCE_M


def test_the_return_and_its_forecast_climb_over_a_ridge(planners, tmp_path):
    pytest.importorskip("rasterio")
    write_ridge(path := tmp_path / "ridge.tif")
    needed_wh, limits = {}, {"terrain_range_m": 300.0, "clearance_m": 8.0, "map_origin": ORIGIN}
    for terrain in ("flat", str(path)):
        settings = FlightSettings(terrain=terrain, **limits)
        rig = SensingRig(planners["x500"], settings, NOTHING, step_s=0.1, start_east_m=200.0)
        rig.executor.area.set_home((0.0, 0.0, 0.0))
        assert rig.finish(rig.fly([(200, 0, 15)])) == "NONE"
        rig.run(3)
        needed_wh[terrain] = rig.executor.outlook.home.energy_wh
    assert needed_wh[str(path)] > 1.05 * needed_wh["flat"]
    rig.executor.return_home()
    rig.workers.forecasts.cost, rig.path_m = lambda _: 20.0, []  # to save the test's time
    rig.run(200, lambda: rig.is_down)
    path_m = np.array(rig.path_m)
    path_m = path_m[np.hypot(*path_m[:, :2].T) > 2]
    assert rig.is_down and math.hypot(*rig.aircraft.position_m) < 0.5
    assert (path_m[:, 2] - ridge_m(*path_m[:, :2].T)).min() >= 8.0
