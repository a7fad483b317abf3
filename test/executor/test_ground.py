"""Take-offs and landings, wherever the ground is. The oracle is the simulator's true state."""

import math

import numpy as np
import pytest

from mfrl_planner import Mission
from mfrl_planner.autopilot.interface import CommandKind
from mfrl_planner.autopilot.link.modes import FlightMode
from support.flights import CALIBRATED, Rig

RESERVE_SOC = 0.2
HOP_M = [(0, 0, 10), (40, 0, 10), (40, 0, 0)]


def requests(rig):
    return [command.request for command, _ in rig.commands]


@pytest.mark.parametrize("plain", [False, True])
def test_a_home_in_the_air_is_landed_under_by_the_reserve(planners, plain):
    rig = Rig(planners["x500"], 0.08, plain=plain, start_up_m=10.0, soc=0.35, fuel_gauge=True)
    assert rig.finish(rig.fly([(20, 0, 10), (0, 0, 10)])) == "NONE"
    rig.run(900, lambda: rig.is_down)
    assert rig.is_down and rig.aircraft.soc > RESERVE_SOC
    assert math.hypot(*rig.aircraft.position_m) < 0.5


@pytest.mark.parametrize("lower_m", [1.5, -1.5])
def test_a_landing_finds_ground_that_is_lower_or_higher(new_rig, lower_m):
    rig = new_rig()
    goal = rig.fly(HOP_M)
    for _ in range(100):  # slowly, as ground that slopes looks to a vehicle that keeps its height
        rig.run(0.08)
        rig.error_m[2] -= lower_m / 100 * (rig.aircraft.position_m[2] > 1)
    assert abs(rig.error_m[2]) > 1
    assert rig.finish(goal, 120) == "NONE"
    rig.run(1)
    assert rig.is_down and rig.aircraft.position_m[0] == pytest.approx(40, abs=0.5)


@pytest.mark.parametrize("ground_m", [-20.0, -1.5, 0.6, 35.0])
def test_the_take_off_is_vertical_from_ground_at_any_height(new_rig, ground_m):
    rig = new_rig(error_m=(0, 0, ground_m))
    assert rig.finish(rig.fly([(40, 0, ground_m + 12)])) == "NONE"
    path_m = np.array(rig.positions_m)
    assert np.hypot(*path_m[path_m[:, 2] < 2.5, :2].T).max() < 0.2
    rig.executor.return_home()
    rig.run(200, lambda: rig.is_down)
    assert rig.is_down and math.hypot(*rig.aircraft.position_m) < 0.5


@pytest.mark.parametrize("silent", [True, False])
def test_a_vehicle_that_landed_away_from_home_stays_down(new_rig, silent):
    rig = new_rig(error_m=(0, 0, 0.3))
    assert rig.finish(rig.fly([(0, 0, 10), (80, 0, 10), (80, 0, 0.3)])) == "NONE"
    rig.battery, rig.step_s, highest_m = not silent, 0.4, 0.0
    rig.aircraft.soc = 0.15  # as half an hour of avionics would leave it
    for _ in range(150):
        rig.run(0.4)
        highest_m = max(highest_m, rig.aircraft.position_m[2])
    assert rig.is_down and highest_m < 0.05


@pytest.mark.parametrize("start_up_m", [0.0, 10.0])
@pytest.mark.parametrize(
    ("points_m", "cause"),
    [
        ([(80, 0, 0)], "on the ground"),
        ([(80, 0, -10)], "below_home"),
        ([(0, 0, -10)], "below_home"),
        ([(0, 0, 0), (80, 0, 0)], "on the ground"),
        ([(80, 0, 0), (80, 0, 10)], "on the ground"),
        ([(0, 0, 10), (40, 0, 0), (80, 0, 10)], "waypoint 2"),
    ],
)
def test_a_goal_along_or_under_the_ground_is_refused(planners, start_up_m, points_m, cause):
    rig = Rig(planners["x500"], start_up_m=start_up_m)
    goal = rig.fly(points_m)
    assert rig.finish(goal) == "INVALID_MISSION" and cause in goal.result.reason
    assert not rig.setpoints and not rig.commands


def test_below_home_allows_a_valley(planners):
    rig = Rig(planners["x500"], start_up_m=40.0, plain=True, error_m=(0, 0, -30))
    assert rig.finish(rig.fly([(80, 0, -10)], below_home=True)) == "NONE"
    assert rig.aircraft.position_m == pytest.approx([80, 0, 20], abs=0.5)


def test_it_arms_only_when_asked_and_ends_disarmed(planners):
    rig = Rig(planners["x500"], self_arming=False)
    assert rig.finish(rig.fly(HOP_M)) == "NOT_ARMED" and not rig.commands
    for east_m in (0, 40):
        goal = rig.fly(
            [(east_m, 0, 0), (east_m, 0, 10), (east_m + 40, 0, 10), (east_m + 40, 0, 0)], arm=True
        )
        assert rig.finish(goal) == "NONE" and goal.waypoints_passed == 4
        assert not rig.autopilot.status().armed
    assert requests(rig) == 2 * [CommandKind.ARM, CommandKind.TAKE_OFF, CommandKind.LAND]


def test_an_autopilot_that_will_not_arm_fails_the_take_off(planners):
    rig = Rig(planners["x500"], 0.08, self_arming=False)
    rig.autopilot.command = lambda _: None
    goal = rig.fly(HOP_M, arm=True)
    assert rig.finish(goal, 40) == "TAKE_OFF_FAILED" and "did not arm" in goal.result.reason
    assert requests(rig).count(CommandKind.ARM) == 1 and CommandKind.TAKE_OFF not in requests(rig)


def test_take_off_hold_and_land_on_request(new_rig):
    rig = new_rig(error_m=(0, 0, -3.0))
    assert rig.finish(rig.executor.take_off(3.0, arm=True)) == "NONE"
    rig.run(3)
    assert rig.phase == "HOLDING" and rig.aircraft.position_m[2] == pytest.approx(3, abs=0.3)
    assert rig.finish(rig.executor.take_off(3.0, arm=True)) == "BUSY"
    goal = rig.fly([(300, 0, 7)])
    rig.run(10)
    rig.executor.land()
    assert rig.finish(goal) == "LANDED_ON_REQUEST"
    rig.run(1)
    assert rig.is_down and 30 < rig.aircraft.position_m[0] < 150


def test_land_comes_down_from_a_last_waypoint_in_the_air(new_rig):
    rig = new_rig()
    assert rig.finish(rig.fly([(0, 0, 8), (30, 0, 8)], land=True)) == "NONE"
    rig.run(1)
    assert rig.is_down and rig.aircraft.position_m[0] == pytest.approx(30, abs=0.5)


def test_ground_that_is_met_in_mid_flight_ends_it(planners):
    rig = Rig(planners["x500"])
    rig.finish(rig.fly([(0, 0, 5)]))
    goal = rig.fly(Mission([(0, 0, 2), (0, 0, 9)], hold_s=[20, 0]))
    for _ in range(100):
        rig.error_m[2] += 0.03
        rig.run(0.04)
    assert rig.finish(goal, 20) == "GROUND_CONTACT"
    rig.run(30)
    assert rig.is_down


def test_a_vehicle_that_nobody_flies_is_landed_by_the_reserve(planners):
    rig = Rig(planners["x500"], 0.08, start_up_m=20.0, soc=0.3, settings=CALIBRATED)
    rig.run(300, lambda: rig.is_down)
    assert rig.is_down and rig.aircraft.soc > RESERVE_SOC - 0.02


def test_a_pilot_keeps_the_vehicle_below_the_reserve_and_is_warned(planners):
    rig = Rig(planners["x500"], 0.08, start_up_m=20.0, soc=0.24)
    rig.autopilot.modes.switch(FlightMode.OTHER)
    rig.run(90)
    assert not rig.commands and len(rig.warnings) == 1 and "not in control" in rig.warnings[0]


def test_with_home_out_of_reach_the_last_resort_is_a_landing(planners):
    rig = Rig(planners["x500"], 0.08)
    goal = rig.fly([(0, 0, 15), (2000, 0, 15)])
    rig.run(300, lambda: rig.aircraft.position_m[0] > 1800)
    rig.aircraft.soc = 0.22
    assert rig.finish(goal) == "LANDED_ON_RESERVE"
    assert rig.aircraft.position_m[0] > 300 and rig.aircraft.soc > RESERVE_SOC / 2
