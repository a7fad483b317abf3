"""Events that come while a goal waits or control changes hands, and what outlives a flight."""

import math
from concurrent.futures import Future
from dataclasses import replace

import numpy as np
import pytest

from mfrl_planner.autopilot.interface import CommandKind
from mfrl_planner.autopilot.link.modes import FlightMode
from mfrl_planner.executor.flight_record import AircraftSession, FlightRecord, record_of, restore
from mfrl_planner.executor.goals.goal import GoalResult, ResultCode
from mfrl_planner.executor.trajectories.async_plan import InlineWorker
from mfrl_planner.mission import CircleFence
from mfrl_planner.mission.geodesy import Home
from mfrl_planner.onboard.odometry import OdometryMonitor
from mfrl_planner.onboard.settings import FlightSettings
from support.flights import Rig


class NextStepWorker(InlineWorker):
    """As in a real thread, a plan is not ready in the step that asks for it."""

    def submit(self, job, *arguments):
        future, answers = super().submit(job, *arguments), iter([False])
        future.done = lambda: next(answers, Future.done(future))
        return future


@pytest.fixture
def x500(planners):
    return Rig(planners["x500"], 0.08, slow=NextStepWorker())


@pytest.fixture
def piloted(x500):
    """In a pilot's hover, 60 m from home."""
    x500.finish(x500.fly([(0, 0, 10), (60, 0, 10)]))
    x500.autopilot.modes.switch(FlightMode.HOLD)
    x500.run(3)
    return x500


def restart(rig, meanwhile=lambda: None):
    stored = record_of(rig.executor, AircraftSession(())).model_dump_json()
    meanwhile()
    rig.restart()
    rig.run(1)
    restore(rig.executor, FlightRecord.model_validate_json(stored))


def report(rig, **fields):
    """Each status has its own NaN, as each message has."""
    status = rig._status
    rig._status = lambda: replace(status(), **{name: made() for name, made in fields.items()})


def test_a_pilot_who_acts_while_a_goal_is_planned_keeps_the_vehicle(piloted):
    goal, sent = piloted.fly([(90, 0, 10)]), len(piloted.commands)
    piloted.run(0.08)
    piloted.autopilot.modes.switch(FlightMode.OTHER)
    assert piloted.finish(goal) == "PILOT_TAKEOVER" and len(piloted.commands) == sent


def test_a_pilot_who_acts_during_the_arming_prevents_the_take_off(planners):
    rig = Rig(planners["x500"], 0.08, self_arming=False)
    goal = rig.fly([(0, 0, 10)], arm=True)
    rig.run(1, lambda: rig.commands)
    rig.autopilot.modes.switch(FlightMode.OTHER)
    assert rig.finish(goal) == "PILOT_TAKEOVER"
    assert [command.request for command, _ in rig.commands] == [CommandKind.ARM]


@pytest.mark.parametrize("by", ["autopilot", "bridge"])
def test_a_take_off_that_is_aborted_on_the_ground_has_failed(planners, by):
    rig = Rig(planners["x500"], self_arming=False)
    goal = rig.fly([(0, 0, 10)], arm=True)
    rig.run(1, lambda: rig.autopilot.status().mode is FlightMode.TAKEOFF)
    rig.run(rig.step_s)
    rig.autopilot.modes.command(CommandKind.DISARM if by == "autopilot" else CommandKind.LAND)
    report(rig, message=lambda: "TAKE_OFF failed" if by == "bridge" else "")
    sent = len(rig.commands)
    assert rig.finish(goal, 1) == "TAKE_OFF_FAILED" and len(rig.commands) == sent


def test_land_ends_a_goal_that_has_not_taken_off_yet(x500):
    goal = x500.fly([(0, 0, 10)])
    x500.run(0.08)
    x500.executor.land()
    assert x500.finish(goal) == "LANDED_ON_REQUEST" and not x500.commands


def test_a_goal_that_was_sent_before_a_pause_does_not_undo_it(x500):
    x500.fly([(0, 0, 10), (300, 0, 10)])
    x500.run(12)
    waiting = x500.fly([(300, 80, 10)])
    x500.executor.pause()
    x500.run(10)
    assert (x500.phase, waiting.result.code.name) == ("PAUSED", "BUSY")


@pytest.mark.parametrize("action", ["land", "return_home"])
def test_odometry_that_stops_while_engaging_does_not_leave_the_vehicle_up(piloted, action):
    getattr(piloted.executor, action)()
    piloted.odometry, piloted._odometry_monitor = (
        False,
        OdometryMonitor(piloted.settings.odom_timeout_s),
    )
    piloted.run(90, lambda: piloted.is_down)
    assert piloted.is_down


def test_a_fence_that_is_set_while_engaging_stops_the_goal(piloted):
    goal = piloted.fly([(200, 0, 10)])
    piloted.run(1, lambda: piloted.phase == "ENGAGING")
    piloted.executor.area.set_fences((CircleFence((130, 0), 10, inclusion=False),), math.inf)
    assert piloted.finish(goal) == "FENCE_BREACH"
    assert np.array(piloted.positions_m)[:, 0].max() < 120


def test_a_cancel_does_not_undo_a_landing_that_was_asked_for_while_engaging(piloted):
    goal = piloted.fly([(200, 0, 10)])
    piloted.run(1, lambda: piloted.phase == "ENGAGING")
    piloted.executor.land()
    assert not piloted.executor.cancel(goal)
    assert piloted.finish(goal) == "LANDED_ON_REQUEST"


@pytest.mark.parametrize("action", ["land", "return_home"])
def test_an_unknown_charge_does_not_prevent_a_landing(piloted, action):
    piloted.battery = False
    piloted.run(10)
    getattr(piloted.executor, action)()
    piloted.run(90, lambda: piloted.is_down)
    assert piloted.is_down


def test_an_origin_with_no_altitude_is_not_a_new_origin_each_time(x500):
    report(x500, origin=lambda: Home(47.0, 8.0, float("nan")))
    assert x500.finish(x500.fly([(0, 0, 5)])) == "NONE"


def test_a_home_or_an_origin_that_is_not_a_number_is_ignored(planners):
    rig = Rig(planners["x500"], 0.08, start_up_m=10.0)
    report(rig, home_m=lambda: 3 * (math.nan,), origin=lambda: Home(float("nan"), 8.0, 0.0))
    rig.run(1)
    assert rig.finish(rig.fly([(20, 0, 10), (20, 0, 0)])) == "NONE"
    rig.run(2)
    assert rig.finish(rig.fly([(20, 0, 5)])) == "NONE"


@pytest.mark.parametrize("home_up_m", [0.0, 15.0])
@pytest.mark.parametrize("in_flight", [False, True])
def test_a_home_with_no_z_or_under_the_ground_is_on_the_ground(planners, in_flight, home_up_m):
    rig = Rig(planners["x500"], 0.08, error_m=(0, 0, 35))
    if not in_flight:
        rig.executor.area.set_home((-30.0, 0.0, home_up_m))
    rig.finish(rig.fly([(0, 0, 55)]))
    if in_flight:
        rig.executor.area.set_home((-30.0, 0.0, home_up_m))
    rig.executor.return_home()
    rig.run(90, lambda: rig.is_down)
    assert rig.is_down and np.array(rig.setpoints)[:, 0, 2].min() > 34.4
    heights_m, climbs_mps = np.array(rig.setpoints)[:, :2, 2].T
    assert climbs_mps[heights_m < 36].min() > -1.001


def returning_to_the_goals_landing(rig):
    rig.fly([(0, 0, 10), (200, 0, 10), (200, 0, 0)])
    rig.run(60, lambda: rig.aircraft.position_m[0] > 80)
    rig.executor.controller.return_home(
        GoalResult(ResultCode.RETURNED_ON_RESERVE), own_landing=True
    )
    rig.run(1)


def test_return_home_goes_home_after_an_interrupted_return_to_the_goals_landing(x500):
    returning_to_the_goals_landing(x500)
    x500.autopilot.modes.switch(FlightMode.HOLD)
    x500.run(12)
    x500.executor.return_home()
    x500.run(120, lambda: x500.is_down)
    assert math.hypot(*x500.aircraft.position_m) < 0.5


def test_a_restart_goes_on_to_the_goals_landing(x500):
    returning_to_the_goals_landing(x500)
    restart(x500)
    x500.run(120, lambda: x500.is_down)
    assert x500.aircraft.position_m == pytest.approx((200, 0, 0), abs=0.5)


@pytest.mark.parametrize(("set_m", "expected_m"), [(None, 30), (80.0, 80)])
def test_a_record_keeps_the_ceiling_of_set_fences_but_not_an_old_parameter(
    planners, set_m, expected_m
):
    rig = Rig(planners["x500"], 0.08, settings=FlightSettings(ceiling_m=120.0))
    if set_m:
        rig.executor.area.set_fences((), set_m)
    restart(rig, lambda: setattr(rig, "settings", FlightSettings(ceiling_m=30.0)))
    assert rig.executor.area.geofence.ceiling_m == expected_m


def test_a_vehicle_that_landed_while_the_executor_was_dead_stays_down(new_rig):
    rig = new_rig()
    rig.finish(rig.fly([(0, 0, 10), (80, 0, 10)]))
    rig.executor.return_home()
    rig.run(1)
    restart(rig, lambda: (rig.restart(), rig.carry((70.0, 0.0, -1.0), 1.0)))
    rig.obeying = True
    rig.run(20)
    assert rig.is_down and rig.aircraft.position_m[0] == pytest.approx(70, abs=1)
