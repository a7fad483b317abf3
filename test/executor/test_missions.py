"""Whole flights in the built-in simulator. The oracles are its true state and plain geometry."""

import math
from concurrent.futures import Future

import numpy as np
import pytest

from mfrl_planner import Mission, Planner
from mfrl_planner.executor.goals.goal import ResultCode
from mfrl_planner.executor.goals.queue import MAX_WAITING
from mfrl_planner.executor.health import flight_health
from mfrl_planner.executor.states import Phase
from mfrl_planner.executor.trajectories.async_plan import InlineWorker
from mfrl_planner.mission import CircleFence, PolygonFence
from mfrl_planner.onboard.settings import FlightSettings
from support.flights import CALIBRATED, Rig

TOUR_M = [(0, 0, 10), (60, 0, 10), (60, 40, 14), (0, 0, 10), (0, 0, 0)]
FAR_M = [(0, 0, 10), (500, 0, 10)]


class LateWorker(InlineWorker):
    """Its answers take `delay_s` of the rig's time."""

    def __init__(self, delay_s):
        self.delay_s, self.rig = delay_s, None

    def submit(self, job, /, *arguments):
        answer, due_s = super().submit(job, *arguments), self.rig.clock_s + self.delay_s
        late = Future()
        late.done, late.result = lambda: self.rig.clock_s >= due_s, answer.result
        return late


def cruising(rig, mission=FAR_M):
    goal = rig.fly(mission)
    rig.run(15)
    assert rig.executor.phase is Phase.FLYING and math.hypot(*rig.aircraft.velocity_mps) > 5
    return goal


def assert_smooth(rig, roughness=1):
    """Each step of position, velocity and acceleration is the integral of the next two orders."""
    rows, step_s = np.array(rig.planned)[..., :3], rig.step_s
    for order, tolerance in enumerate((1e-4, 2e-3, 0.1)):
        first, second = rows[:, order + 1], rows[:, order + 2]
        expected = step_s * (first[1:] + first[:-1]) / 2 - step_s**2 * np.diff(second, axis=0) / 12
        assert np.abs(np.diff(rows[:, order], axis=0) - expected).max() < roughness * tolerance


def assert_holds(rig):
    rig.run(3)
    assert rig.executor.phase is Phase.HOLDING and not rig.planned[-1][1:].any()
    assert math.dist(rig.aircraft.position_m, rig.setpoint.position_m) < 0.1


def assert_at_home(rig):
    assert math.hypot(*rig.aircraft.position_m) < 0.3


@pytest.mark.parametrize("preset", ["reference", "x500", "racer"])
def test_a_mission_is_flown_from_the_vehicle_and_ends_as_forecast(planners, preset):
    rig = Rig(planners[preset], start_east_m=-7.0, start_up_m=3.0)
    assert rig.setpoints == []
    goal = rig.fly(TOUR_M[:-1])
    assert rig.finish(goal) == "NONE" and goal.waypoints_passed == 4
    assert rig.setpoints[0][0, :3] == pytest.approx([-7, 0, 3], abs=0.01)
    for point_m in TOUR_M[:-1]:
        assert np.linalg.norm(np.subtract(rig.positions_m, point_m), axis=1).min() < 0.6
    assert rig.aircraft.soc == pytest.approx(goal.predicted_soc_end, abs=0.015)
    assert_holds(rig)
    assert_smooth(rig)


@pytest.mark.parametrize("before", [TOUR_M[:-1], []])
def test_a_missions_own_landing_is_slow_and_counts_only_the_given_waypoints(planners, before):
    rig = Rig(planners["reference"], start_up_m=20.0)
    goal = rig.fly([*before, (0, 0, 0)])
    assert rig.finish(goal) == "NONE" and goal.waypoints_passed == len(before) + 1
    heights_m, climbs_mps = np.array(rig.setpoints)[:, :2, 2].T
    assert climbs_mps.min() < -2
    assert climbs_mps[heights_m < 3].min() > -1.001


@pytest.mark.parametrize(
    ("sensor", "code"), [("odometry", "NO_ODOMETRY"), ("battery", "CHARGE_UNKNOWN")]
)
def test_no_flight_starts_without(rig, sensor, code):
    setattr(rig, sensor, False)
    rig.run(6)
    assert rig.finish(rig.fly(TOUR_M)) == code and rig.setpoints == []


def test_no_flight_starts_under_a_moving_vehicle(planners):
    rig = Rig(planners["reference"], start_up_m=10.0)
    rig.aircraft.velocity_mps[0] = 4.0
    assert rig.finish(rig.fly(TOUR_M)) == "NOT_AT_START" and rig.setpoints == []


def test_a_vehicle_moved_during_planning_is_planned_for_again(planners):
    worker = LateWorker(1.0)
    rig = worker.rig = Rig(planners["reference"], slow=worker)
    rig.fly(TOUR_M)
    rig.run(0.5)
    rig.aircraft.position_m[1] = 20.0
    rig.run(3)
    assert rig.setpoints[0][0, :3] == pytest.approx([0, 20, 0], abs=0.01)


def test_the_way_home_counts_unless_the_mission_lands(planners):
    rig, out_m = (
        Rig(planners["reference"], soc=0.7, settings=CALIBRATED),
        [(0, 0, 10), (1000, 0, 10)],
    )
    refused = rig.fly(out_m)
    assert rig.finish(refused) == "NOT_ENOUGH_CHARGE" and "way home" in refused.result.reason
    assert rig.finish(rig.fly([*out_m, (1000, 0, 0)])) == "NONE"
    rig.battery = False
    rig.run(20)
    assert rig.aircraft.position_m == pytest.approx([1000, 0, 0], abs=0.3)


@pytest.mark.parametrize("after_s", [0.5, 3.0, 9.0, 12.5, 14.0, 19.0])
def test_a_cancel_is_a_smooth_stop(rig, after_s):
    goal = rig.fly(TOUR_M)
    rig.run(after_s)
    at_m = rig.aircraft.position_m.copy()
    assert rig.executor.cancel(goal)
    assert rig.finish(goal, 8) == "CANCELLED" and math.dist(at_m, rig.aircraft.position_m) < 20
    assert_holds(rig)
    assert_smooth(rig)


def test_a_cancel_just_short_of_a_fence_does_not_stop_in_it(planners):
    fence = PolygonFence([(63, -50), (99, -50), (99, 90), (63, 90)], inclusion=False)
    for after_s in np.arange(9, 13, 0.5):
        rig = Rig(planners["reference"])
        goal = rig.fly(Mission(TOUR_M, fences=[fence]))
        rig.run(after_s)
        rig.executor.cancel(goal)
        assert rig.finish(goal, 10) == "CANCELLED" and np.max(rig.positions_m, axis=0)[0] < 63


@pytest.mark.parametrize("delay_s", [0.0, 0.1, 2.5])
def test_a_new_goal_takes_over_without_a_jump_however_late_its_plan(planners, delay_s):
    worker = LateWorker(delay_s)
    rig = worker.rig = Rig(planners["reference"], slow=worker)
    first, second = cruising(rig), rig.fly([(20, 60, 15)])
    assert (rig.finish(second), first.result.code) == ("NONE", ResultCode.PREEMPTED)
    assert rig.aircraft.position_m == pytest.approx([20, 60, 15], abs=0.3)
    assert_smooth(rig)


def test_refused_goals_leave_the_flight_as_it_was(planners):
    calm, pestered = Rig(planners["reference"]), Rig(planners["reference"])
    goals = cruising(calm), cruising(pestered)
    barred = Mission([(0, 90, 9)], fences=[CircleFence((0, 90), 5, inclusion=False)])
    homeless = Mission([(300, 0, 9)], fences=[CircleFence((300, 0), 290, inclusion=True)])
    refused = [pestered.fly(barred), pestered.fly(homeless), pestered.fly(FAR_M, corridor_m=-1.0)]
    refused += [pestered.fly([(9000, 0, 9)]) for _ in range(MAX_WAITING - 2)]
    assert pestered.executor.cancel(refused[-2])
    assert (calm.finish(goals[0]), pestered.finish(goals[1])) == ("NONE", "NONE")
    codes = [goal.result.code.name for goal in refused]
    assert codes[:4] == ["INFEASIBLE", "NO_WAY_HOME", "INVALID_MISSION", "NOT_ENOUGH_CHARGE"]
    assert codes[-2:] == ["CANCELLED", "BUSY"]
    assert np.array_equal(calm.setpoints, pestered.setpoints)


def test_a_sudden_headwind_is_planned_for_though_the_cruise_is_past_its_limit(rig):
    goal = cruising(rig)
    rig.blow(-4, 0, reported=False)
    rig.executor.set_wind((-4.0, 0.0))
    rig.run(12)
    assert rig.reference.plan.options.wind_mps == pytest.approx((-4, 0), abs=1.0)
    x, y, _, _ = rig.aircraft.attitude_xyzw
    assert math.degrees(2 * math.asin(math.hypot(x, y))) < 52
    assert goal.result is None
    assert_smooth(rig)


def test_lost_odometry_stops_the_flight_and_the_next_can_start_once_it_is_back(rig):
    goal = cruising(rig)
    rig.odometry = False
    assert rig.finish(goal, 8) == "ODOMETRY_LOST"
    assert_holds(rig)
    rig.odometry = True
    rig.run(0.1)
    assert rig.finish(rig.fly(TOUR_M)) == "NONE"
    assert_smooth(rig)


@pytest.mark.parametrize("plain", [False, True])
def test_with_no_odometry_a_return_that_falls_due_is_a_landing_in_place(planners, plain):
    rig = Rig(planners["reference"], plain=plain)
    cruising(rig)
    rig.odometry = rig.battery = False
    rig.run(80)
    assert rig.is_down and rig.aircraft.position_m[0] > 50


def test_a_battery_topic_that_stops_turns_home_for_good(rig):
    goal = cruising(rig)
    rig.battery = False
    rig.run(12)
    assert rig.executor.phase is Phase.RETURNING and rig.executor.outlook is None
    rig.battery = True
    assert not rig.executor.cancel(goal) and rig.finish(rig.fly(TOUR_M)) == "RETURNING_HOME"
    assert rig.finish(goal) == "RETURNED_CHARGE_UNKNOWN" and len(rig.warnings) == 1
    assert_at_home(rig)
    assert_smooth(rig)


def test_with_no_battery_topic_a_landing_that_is_nearer_than_home_is_made(rig):
    goal = rig.fly([*FAR_M, (500, 0, 0)])
    rig.run(50)
    rig.battery = False
    assert rig.finish(goal) == "NONE"


@pytest.mark.parametrize("jump_s", [-600.0, -0.3, 3600.0])
def test_a_clock_that_jumps_moves_no_setpoint(rig, jump_s):
    goal = cruising(rig, [*TOUR_M[:2], (200, 0, 10)])
    rig.clock_s += jump_s
    assert rig.finish(goal) == "NONE"
    east_m = np.array(rig.setpoints)[300:, 0, 0]
    assert np.diff(east_m).min() > -1e-3 and np.diff(east_m).max() < 9 * rig.step_s


def test_a_vehicle_that_falls_behind_is_held_where_it_is(rig):
    goal = cruising(rig)
    rig.obeying = False
    rig.run(10, lambda: rig.phase == "STOPPING")
    assert math.dist(rig.setpoint.position_m, rig.aircraft.position_m) < 1
    rig.obeying = True
    assert rig.finish(goal, 10) == "TRACKING_LOST"
    assert_holds(rig)


def test_a_vehicle_that_never_obeys_does_not_succeed(planners):
    rig = Rig(planners["reference"], plain=True)
    rig.obeying = False
    assert rig.finish(rig.fly([(0, 0, 3)])) == "TRACKING_LOST"
    assert rig.finish(rig.fly(FAR_M)) == "TRACKING_LOST"
    assert math.hypot(*rig.setpoint.position_m) < 0.1


def test_with_plain_topics_a_vehicle_that_is_taken_from_its_hold_is_handed_over(planners):
    rig = Rig(planners["reference"], plain=True)
    rig.finish(rig.fly([(0, 0, 10)]))
    rig.carry((30.0, 0.0, 10.0))
    assert (rig.phase, rig.setpoint) == ("IDLE", None)
    assert rig.executor.area.home_m == pytest.approx((0, 0, 0), abs=0.01)


def test_a_vehicle_that_cannot_keep_its_hold_in_offboard_mode_is_landed(rig):
    rig.finish(rig.fly([(0, 0, 10)]))
    rig.carry((28.0, 0.0, 10.0), 2.0)
    rig.run(40)
    assert rig.is_down


def test_a_return_that_falls_behind_goes_on_more_slowly(rig):
    goal = cruising(rig)
    rig.battery = False
    rig.run(22)
    before_mps, rig.obeying = -rig.aircraft.velocity_mps[0], False
    rig.run(10, lambda: len(rig.warnings) == 2)
    rig.obeying, count = True, len(rig.setpoints)
    assert rig.finish(goal) == "RETURNED_CHARGE_UNKNOWN"
    assert np.abs(np.array(rig.setpoints)[count + 100 :, 1, 0]).max() < 0.85 * before_mps
    assert_at_home(rig)


def test_standby_setpoints_stay_with_an_idle_vehicle(planners):
    rig = Rig(planners["reference"], settings=FlightSettings(standby_setpoints=True), plain=True)
    rig.obeying, rig.aircraft.position_m[0] = False, 30.0
    rig.run(0.1)
    assert rig.setpoint.position_m == pytest.approx([30, 0, 0]) and rig.executor.phase is Phase.IDLE


def test_a_fault_in_the_watch_turns_home(rig, monkeypatch):
    goal = cruising(rig)
    monkeypatch.setattr(
        "mfrl_planner.executor.monitors.disturbance.DisturbanceEstimator.power_ahead",
        lambda *_, **__: 1 / 0,
    )
    assert rig.finish(goal) == "INTERNAL_ERROR" and "ZeroDivisionError" in goal.result.reason
    assert_at_home(rig)


@pytest.mark.parametrize("seed", range(8))
def test_any_run_of_goals_cancels_and_winds_is_flown_smoothly_and_ends_at_home(planners, seed):
    random, preset = np.random.default_rng(seed), ("reference", "x500", "racer")[seed % 3]
    rig, goals = Rig(planners[preset]), []
    for _ in range(12):
        count, event = random.integers(1, 5), random.random()
        if event < 0.5 or not goals:
            mission = Mission(
                random.uniform((-40, -40, 3), (40, 40, 20), (count, 3)),
                yaw_rad=np.where(random.random(count) < 0.3, random.uniform(-3, 3, count), np.nan),
                hold_s=np.where(random.random(count) < 0.3, 2.0, 0.0),
            )
            goals.append(rig.fly(mission, yaw=str(random.choice(["free", "path"]))))
        elif event < 0.75:
            rig.executor.cancel(goals[-1])
        else:
            rig.blow(*random.uniform(-2.5, 2.5, 2), reported=True)
        rig.run(random.choice([0.04, 0.2, 1.0, 4.0, 8.0]))
    rig.battery = False
    rig.run(70)
    assert {goal.result.code.name for goal in goals} <= {
        *("NONE", "PREEMPTED", "CANCELLED", "RETURNED_CHARGE_UNKNOWN")
    }
    assert_at_home(rig)
    assert_smooth(rig, roughness=5)


@pytest.mark.parametrize("plain", [False, True])
def test_a_fault_in_the_planner_ends_in_a_landing(planners, monkeypatch, plain):
    rig = Rig(planners["reference"], plain=plain)
    goal = cruising(rig)
    monkeypatch.setattr(Planner, "stop", lambda *_, **__: 1 / 0)
    rig.executor.cancel(goal)
    assert rig.finish(goal, 40) == "INTERNAL_ERROR" and rig.is_down


def test_a_hand_over_stops_standby_setpoints_for_a_while(planners):
    rig = Rig(planners["reference"], settings=FlightSettings(standby_setpoints=True), plain=True)
    rig.finish(rig.fly([(0, 0, 10)]))
    rig.carry((10.0, 0.0, 10.0))
    count = len(rig.setpoints)
    rig.run(5)  # longer than either autopilot waits for a setpoint
    assert len(rig.setpoints) == count
    rig.run(10)
    assert not np.array(rig.setpoints)[count:, 1:].any()
    assert math.dist(rig.setpoint.position_m, rig.aircraft.position_m) < 0.5


@pytest.mark.parametrize(("end_up_m", "home_north_m"), [(0.0, 3.0), (10.0, 0.0)])
def test_a_vehicle_that_was_moved_starts_where_it_is(rig, end_up_m, home_north_m):
    rig.finish(rig.fly([(0, 0, 10), (20, 0, 10), (20, 0, end_up_m)]))
    rig.carry((20.0, 3.0, 10.0))
    rig.carry((20.0, 3.0, end_up_m))
    goal = rig.fly([(20, 3, 15)])
    rig.run(1, lambda: goal.accepted)
    assert rig.setpoint.position_m == pytest.approx([20, 3, end_up_m], abs=0.1)
    assert rig.executor.area.home_m[1] == pytest.approx(home_north_m, abs=0.1)


def test_the_ground_is_left_straight_up_and_met_slowly(rig):
    goal = rig.fly([(300, 0, 10)])
    rig.run(12)
    rig.battery = False
    assert rig.finish(goal) == "RETURNED_CHARGE_UNKNOWN"
    rows = np.array(rig.setpoints)
    low = rows[rows[:, 0, 2] < 1.4]
    assert np.abs(low[:, 0, :2]).max() < 0.26 and low[:, 1, 2].min() > -1.001
    assert_at_home(rig)
    assert_smooth(rig)


def test_a_wind_that_no_plan_stands_is_reported_and_the_old_plan_flown(rig):
    goal = cruising(rig)
    plan = rig.reference.plan
    rig.executor.controller.battery.return_decision = lambda *_: None  # which would turn home
    rig.executor.set_wind((-900.0, 0.0))
    rig.run(0.2)
    assert "another wind" in flight_health(rig.executor).summary
    assert rig.reference.plan is plan and goal.result is None
