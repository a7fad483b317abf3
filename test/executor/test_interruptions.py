"""A pilot, a lost link, an estimator reset, a restart, and a pause."""

import math

import numpy as np
import pytest

from mfrl_planner import Mission
from mfrl_planner.autopilot.interface import CommandKind
from mfrl_planner.autopilot.link.modes import FlightMode
from mfrl_planner.executor.flight_record import AircraftSession, FlightRecord, record_of, restore
from mfrl_planner.executor.goals.goal import GoalError
from mfrl_planner.executor.outbox import EventKind
from mfrl_planner.mission import CircleFence, PolygonFence
from mfrl_planner.mission.payload import PayloadCommand
from support.flights import CALIBRATED, Rig

ROUND_TRIP_M = [(0, 0, 10), (200, 0, 10), (0, 0, 10), (0, 0, 0)]
SERVO, TRIGGER_DISTANCE = 183, 206


@pytest.fixture
def x500(planners):
    return Rig(planners["x500"])


def events(rig, kind):
    return [(event, place_m) for event, place_m in rig.events if event.kind is kind]


@pytest.mark.parametrize(
    ("mode", "after_s"),
    [
        *((mode, 0.12) for mode in (FlightMode.OTHER, FlightMode.LAND, FlightMode.RETURN)),
        (FlightMode.RETURN, 3.0),
        (FlightMode.OTHER, 15.0),
        (FlightMode.LAND, 45.0),
    ],
)
def test_a_pilots_change_of_mode_stops_the_stream_at_once(x500, mode, after_s):
    goal = x500.fly(ROUND_TRIP_M)
    x500.run(after_s)
    assert not goal.result and x500.phase != "LANDING"
    x500.autopilot.modes.switch(mode)
    sent = len(x500.setpoints), len(x500.commands)
    x500.run(0.04)
    assert goal.result.code.name == "PILOT_TAKEOVER"
    x500.run(20)
    x500.autopilot.modes.switch(FlightMode.OFFBOARD)
    x500.run(5)
    assert (len(x500.setpoints), len(x500.commands)) == sent


def test_a_new_goal_takes_control_back_and_home_is_still_home(x500):
    x500.fly(ROUND_TRIP_M)
    x500.run(15)
    x500.autopilot.modes.switch(FlightMode.HOLD)
    x500.run(15)
    assert x500.finish(x500.fly([(100, 30, 12)])) == "NONE"
    assert x500.commands[-1][0].request is CommandKind.OFFBOARD
    x500.autopilot.modes.switch(FlightMode.HOLD)
    x500.run(3)
    x500.executor.return_home()
    x500.run(120, lambda: x500.is_down)
    assert x500.is_down and math.hypot(*x500.aircraft.position_m) < 0.5


def test_a_landing_by_hand_stops_the_stream(new_rig):
    rig = new_rig()
    rig.finish(rig.fly([(0, 0, 4)]))
    rig.carry((0.0, 0.0, -1.0), 1.0)
    rig.run(20)
    assert rig.is_down and rig.warnings


@pytest.mark.parametrize("returning", [False, True])
def test_after_a_lost_link_it_goes_on_from_where_the_vehicle_is(x500, returning):
    goal = x500.fly([(0, 0, 10), (400, 0, 10)])
    x500.run(25)
    if returning:
        x500.executor.return_home()
        x500.run(12)
    x500.link = False
    x500.run(5)
    assert (goal.result.code.name, x500.phase, x500.setpoint) == ("LINK_LOST", "DISCONNECTED", None)
    assert x500.finish(x500.fly(ROUND_TRIP_M)) == "AUTOPILOT_NOT_READY"
    x500.link = True
    x500.run(0.2)
    assert math.dist(x500.setpoint.position_m, x500.aircraft.position_m) < 1.5
    x500.run(80)
    assert x500.phase == ("IDLE" if returning else "HOLDING")
    assert (math.hypot(*x500.aircraft.position_m) < 0.5) == returning


def test_a_failsafe_that_fired_while_the_link_was_lost_stands(x500):
    x500.fly(ROUND_TRIP_M)
    x500.run(15)
    x500.link = False
    x500.run(1)
    x500.autopilot.modes.switch(FlightMode.RETURN)
    x500.run(4)
    x500.link, sent = True, len(x500.setpoints)
    x500.run(5)
    assert x500.phase == "IDLE" and len(x500.setpoints) == sent


@pytest.mark.parametrize("jump_m", [(3, 0, 0), (0, 7, 0), (0, 0, -3), (-40, 25, 2)])
def test_an_estimator_reset_is_followed(new_rig, jump_m):
    rig = new_rig()
    fence = PolygonFence([(-9, 5), (300, 5), (300, 50), (-9, 50)], inclusion=False)
    goal = rig.fly(Mission([(0, 0, 10), (120, 0, 10), *ROUND_TRIP_M[2:]], fences=[fence]))
    rig.run(14)
    rig.error_m += jump_m
    assert rig.finish(goal) == "NONE" and len(events(rig, EventKind.ESTIMATOR_RESET)) == 1
    assert math.hypot(*rig.aircraft.position_m) < 0.4
    assert np.abs(rig.positions_m)[:, 1].max() < 2


def test_a_small_reset_is_followed_if_the_autopilot_reports_it(x500):
    goal = x500.fly(ROUND_TRIP_M)
    x500.run(18)
    x500.error_m[1], x500.reset_count = 0.9, 1
    assert x500.finish(goal) == "NONE" and abs(x500.aircraft.position_m[1]) < 0.2


def test_one_wild_position_is_no_reset(x500):
    goal = x500.fly(ROUND_TRIP_M)
    x500.run(18)
    x500.obeying, x500.error_m[1] = False, 30.0
    x500.run(0.04)
    x500.obeying, x500.error_m[1] = True, 0.0
    assert x500.finish(goal) == "NONE" and not events(x500, EventKind.ESTIMATOR_RESET)
    assert np.abs(np.array(x500.setpoints)[:, 0, 1]).max() < 0.1


@pytest.mark.parametrize("returning", [False, True])
def test_a_restart_in_flight_keeps_home_and_the_fences(new_rig, returning):
    rig, fence = new_rig(error_m=(5, -3, 0.4)), CircleFence((155, -3), 40, inclusion=False)
    rig.finish(rig.fly(Mission([(5, -3, 20), (155, 70, 20), (305, -3, 20)], fences=[fence])))
    if returning:
        rig.executor.return_home()
        rig.run(8)
    stored = record_of(rig.executor, AircraftSession(())).model_dump_json()
    rig.restart()
    rig.run(4)
    restore(rig.executor, FlightRecord.model_validate_json(stored))
    rig.run(10)
    assert rig.phase == ("RETURNING" if returning else "HOLDING")
    rig.battery = returning
    rig.run(150, lambda: rig.is_down)
    assert rig.is_down and math.hypot(*rig.aircraft.position_m) < 0.5 and rig.aircraft.soc > 0.2
    assert np.hypot(*(np.array(rig.positions_m)[:, :2] - (150, 0)).T).min() > 40


def test_with_no_record_home_is_the_autopilots(planners):
    rig = Rig(planners["x500"], 0.08)
    rig.finish(rig.fly([(0, 0, 20), (150, 0, 20)]))
    rig.restart()
    rig.run(4)
    assert rig.executor.area.home_m == pytest.approx((0, 0, 0), abs=0.01)
    rig.executor.return_home()
    rig.run(300, lambda: rig.is_down)
    assert math.hypot(*rig.aircraft.position_m) < 0.5


def test_a_record_is_of_one_power_on():
    before = AircraftSession(("a",), 100.0, 5000.0)
    assert before.continues_in(AircraftSession(("a",), 130.0, 4900.0))  # a fast simulation
    assert before.continues_in(AircraftSession(("b",), 130.0, 5000.5))  # the bridge restarted too
    assert not before.continues_in(AircraftSession(("a",), 20.0, 5300.0))
    assert not before.continues_in(AircraftSession(("b",), 130.0, 5300.0))
    assert not AircraftSession(("a",)).continues_in(AircraftSession(("b",)))


@pytest.mark.parametrize("after_s", [2.0, 14.0, 21.0, 30.0])
def test_a_paused_goal_resumes_and_misses_no_waypoint(x500, after_s):
    points_m = [(0, 0, 0), (0, 0, 10), (100, 0, 10), (100, 20, 10), (0, 20, 10), (0, 20, 0)]
    goal = x500.fly(points_m)
    x500.run(after_s)
    x500.executor.pause()
    x500.run(15)
    assert x500.phase == "PAUSED" and math.hypot(*x500.aircraft.velocity_mps) < 0.1
    x500.executor.resume()
    assert x500.finish(goal) == "NONE"
    reached = events(x500, EventKind.WAYPOINT_REACHED)
    assert [event.waypoint for event, _ in reached] == [1, 2, 3, 4, 5, 6]
    assert max(map(math.dist, points_m, [place_m for _, place_m in reached])) < 1
    with pytest.raises(GoalError, match="cannot resume while idle"):
        x500.executor.resume()


def test_a_pause_ends_in_a_return_by_the_reserve(planners):
    rig = Rig(planners["x500"], 0.08, soc=0.42, settings=CALIBRATED)
    goal = rig.fly(ROUND_TRIP_M)
    rig.run(20)
    rig.executor.pause()
    assert rig.finish(goal) == "RETURNED_ON_RESERVE" and rig.aircraft.soc > 0.2


def test_payload_commands_are_sent_at_their_places_and_a_pause_stops_the_camera(x500):
    commands = (
        PayloadCommand(1, TRIGGER_DISTANCE, (10.0,)),
        PayloadCommand(2, SERVO, (9.0, 1900.0)),
        PayloadCommand(2, SERVO, (9.0, 1100.0), delay_s=2.0),
        PayloadCommand(3, TRIGGER_DISTANCE, (0.0,)),
        PayloadCommand(4, SERVO, (9.0, 1500.0)),
    )
    goal = x500.fly(Mission(ROUND_TRIP_M, hold_s=[0, 3, 0, 0]), commands=commands)
    x500.run(14)
    x500.executor.pause()
    x500.run(10)
    x500.executor.resume()
    assert x500.finish(goal) == "NONE"
    sent = [
        (one.parameters[-1], at_m)
        for one, at_m in x500.commands
        if one.request is CommandKind.PAYLOAD
    ]
    assert [value for value, _ in sent] == [10, 0, 10, 1900, 1100, 0, 1500]
    for index, point in ((0, 0), (3, 1), (5, 2), (6, 3)):
        assert math.dist(sent[index][1], ROUND_TRIP_M[point]) < 0.7
    assert 0.5 < 200 - sent[4][1][0] < 15  # two seconds after the hold has ended
