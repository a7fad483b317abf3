"""A split covers the mission with flights that each get home, and none could go further."""

from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest

from mfrl_planner import CircleFence, Mission, Options, Planner, PolygonFence
from mfrl_planner.errors import InfeasibleError
from mfrl_planner.executor.goals.goal import FlightRequest
from mfrl_planner.executor.mission_executor import MissionExecutor
from mfrl_planner.executor.trajectories.async_plan import INLINE
from mfrl_planner.onboard.settings import FlightSettings
from mfrl_planner.planning.autopilot import fly_as_autopilot
from mfrl_planner.planning.split import split_autopilot_flight, split_plan
from mission.mission_files import RETURN, command, plan, read, takeoff, waypoint


@pytest.fixture(scope="module")
def planner():
    return Planner("x500")


def rows(count, west_m=300, east_m=900):
    ends = [(west_m, east_m), (east_m, west_m)]
    return [(x_m, 10.0 * row, 40) for row in range(count) for x_m in ends[row % 2]]


def spans(split):
    return [(flight.first_waypoint, flight.last_waypoint) for flight in split.flights]


@pytest.mark.parametrize("options", [{}, {"soc": 0.6, "wind_mps": (5, 0), "payload_kg": 0.3}])
def test_each_flight_gets_home_and_could_go_no_further(planner, options):
    points = [(0, 0, 0), (0, 0, 40), *rows(30), (0, 0, 40), (0, 0, 0)]
    split = split_plan(planner, planner.plan(points, **options))
    assert split.unreachable == []
    firsts, lasts = zip(*spans(split), strict=True)
    assert (*firsts, len(points) - 1) == (0, *lasts)
    assert len(firsts) >= 3
    for number, (first, last) in enumerate(spans(split)):
        asked = options | ({"soc": 1.0} if number else {})

        def by_hand(stop, first=first, asked=asked):
            way = [(0, 0, 0), (0, 0, 40), *points[max(first, 2) : min(stop + 1, len(points) - 2)]]
            return planner.plan([*way, (0, 0, 40), (0, 0, 0)], **asked).forecast

        forecast = split.flights[number].forecast
        assert forecast.enough_charge
        assert forecast.energy_wh == pytest.approx(by_hand(last).energy_wh, rel=1e-3)
        assert last == len(points) - 1 or not by_hand(last + 1).enough_charge


def test_the_work_is_linear_and_none_with_enough_charge(monkeypatch):
    planner = Planner("x500")
    plans = [planner.plan([(0, 0, 40), *rows(count, 20, 200)]) for count in (3, 150)]
    planned, solve = [], planner.plan
    monkeypatch.setattr(planner, "plan", lambda part, **o: planned.append(part) or solve(part, **o))
    assert split_plan(planner, plans[0]) is None
    assert planned == []
    assert len(split_plan(planner, plans[1]).flights) > 5
    assert sum(map(len, planned)) < 4 * len(plans[1].mission)


def test_legs_that_no_pack_reaches_are_named_and_the_rest_is_flown(planner):
    points = [(0, 0, 30), (400, 0, 30), (9000, 0, 30), (9000, 50, 30), (400, 50, 30), (0, 50, 30)]
    split = split_plan(planner, planner.plan(points))
    assert split.unreachable == [(1, 4)]
    assert spans(split) == [(0, 1), (4, 5)]


def test_a_pack_too_low_for_any_leg_is_swapped_first(planner):
    points = [(0, 0, 0), (0, 0, 30), (900, 0, 30), (0, 0, 30), (0, 0, 0)]
    (flight,) = split_plan(planner, planner.plan(points, soc=0.3)).flights
    assert (flight.first_waypoint, flight.last_waypoint, flight.forecast.soc_start) == (0, 4, 1)


def test_the_way_home_goes_round_a_fence_and_each_hold_is_kept_once(planner):
    points = [(0, 0, 40), (150, -260, 40), *rows(24, 400, 800)]
    fence = CircleFence((170, 40), 150, False)
    mission = Mission(points, fences=[fence], hold_s=2)
    split = split_plan(planner, planner.plan(mission))
    assert split.unreachable == []
    assert sum(flight.mission.hold_s.sum() for flight in split.flights) == 2 * len(points)
    assert all(flight.bends_home_m for flight in split.flights)
    for flight in split.flights:
        trajectory = planner.plan(flight.mission).trajectory
        flown_m = trajectory.sample(np.linspace(0, trajectory.duration_s, 4000))
        assert np.linalg.norm(flown_m[:, :2] - (170, 40), axis=1).min() > 150
        np.testing.assert_allclose(flown_m[[0, -1], :3], 0, atol=1e-3)


def test_the_advised_way_home_is_the_one_that_the_executor_takes(planner):
    points = [(0, 0, 0), (0, 0, 40), (150, -260, 40), *rows(24, 400, 800)]
    mission = Mission(points, fences=[CircleFence((170, 40), 150, False)])
    advice = split_plan(planner, planner.plan(mission)).flights[0]
    outward = Mission(points[1 : advice.last_waypoint + 1], fences=mission.fences)
    flight = MissionExecutor(planner, FlightSettings(), INLINE).controller
    now = replace(flight.snapshot(), highest_m=40)
    out = flight.flight_planner.mission(now, 0.0, FlightRequest(outward))
    now = replace(now, reference=now.reference_after(out), mission=out.mission)
    back = flight.flight_planner.return_flight(now, now.reference.end_s).plans[-1].mission
    assert len(back) > 4
    for column in ("positions_m", "speed_mps", "corridor_m"):
        advised = getattr(advice.mission, column)[-len(back) :]
        np.testing.assert_allclose(advised, getattr(back, column), atol=1e-6)


def test_a_home_outside_the_fence_is_named(tmp_path, planner):
    mission = read(tmp_path, plan([waypoint(*point) for point in rows(14)]))
    mission.fences = (PolygonFence([(250, -50), (950, -50), (950, 900), (250, 900)], True),)
    with pytest.raises(InfeasibleError, match=r"to home at \(0.0, 0.0\) satisfies the fences"):
        split_plan(planner, planner.plan(mission))


def test_an_autopilots_flights_keep_the_files_speed(tmp_path, planner):
    items = [takeoff(40), command(178, 1, 4), *(waypoint(*point) for point in rows(9)), RETURN]
    mission, vehicle = read(tmp_path, plan(items)), planner.vehicle
    split = split_autopilot_flight(vehicle, mission, Options(), fly_as_autopilot(vehicle, mission))
    assert split.unreachable == []
    assert len(split.flights) > 2
    assert all(one[1] == other[0] for one, other in pairwise(spans(split)))
    second = split.flights[1]
    legs = second.last_waypoint - second.first_waypoint
    assert (second.mission.orders.level_mps == 4).sum() == legs
    assert all(flight.forecast.enough_charge for flight in split.flights)
