"""Fences, the ceiling and home, from one goal to the next."""

import math

import numpy as np
import pytest

from mfrl_planner import Mission, Planner
from mfrl_planner.autopilot.interface import AutopilotConfiguration
from mfrl_planner.errors import InfeasibleError
from mfrl_planner.executor.warm_up import configured_planner
from mfrl_planner.mission import CircleFence, PolygonFence
from mfrl_planner.onboard.settings import FlightSettings
from support.flights import Rig

KEEP_OUT = CircleFence((100, 0), 20, inclusion=False)


@pytest.fixture
def x500(planners):
    return Rig(planners["x500"])


@pytest.mark.parametrize("autopilot", ["px4", "ardupilot", "ideal"])
def test_an_aircraft_that_lags_stays_inside_a_fence_near_its_waypoints(planners, autopilot):
    rig = Rig(Planner(planners["x500"].vehicle.with_autopilot(autopilot)))
    rig.delay_s = 0.3
    fence = PolygonFence([(-1.5, -1.5), (81.5, -1.5), (81.5, 61.5), (-1.5, 61.5)], inclusion=True)
    points_m = [(0, 0, 10), (80, 0, 10), (80, 60, 10), (0, 60, 10), (80, 30, 10), (0, 0, 10)]
    assert rig.finish(rig.fly(Mission(points_m, fences=[fence]))) == "NONE"
    ground_m = np.array(rig.positions_m)[:, :2]
    assert (ground_m.min(axis=0) > -1.5).all() and (ground_m.max(axis=0) < (81.5, 61.5)).all()


def test_a_vehicle_that_is_blown_over_a_fence_does_not_succeed(x500):
    wall = PolygonFence([(-9, 1.5), (400, 1.5), (400, 50), (-9, 50)], inclusion=False)
    goal = x500.fly(Mission([(0, 0, 10), (300, 0, 10)], fences=[wall]))
    x500.run(15)
    x500.aircraft.velocity_mps[1] = 7.0
    assert x500.finish(goal) == "FENCE_BREACH"
    x500.run(5)
    assert x500.aircraft.position_m[1] < 1.5


@pytest.mark.parametrize("end_up_m", [10, 0])
def test_a_later_goal_keeps_an_earlier_goals_fences(x500, end_up_m):
    x500.finish(x500.fly(Mission([(0, 0, 10), (20, 0, 10), (20, 0, end_up_m)], fences=[KEEP_OUT])))
    through = x500.fly([(20, 0, 12), (200, 0, 12)])
    assert x500.finish(through) == "INFEASIBLE" and "earlier goals" in through.result.reason
    x500.executor.area.set_fences((), math.inf)
    assert x500.finish(x500.fly([(20, 0, 12), (200, 0, 12)])) == "NONE"


def test_a_new_flight_may_have_another_flying_area(x500):
    def hop(east_m):
        area = CircleFence((east_m + 20, 0), 30, inclusion=True)
        points_m = [(east_m, 0, 5), (east_m + 40, 0, 5), (east_m + 40, 0, 0)]
        return x500.finish(x500.fly(Mission(points_m, fences=[area])))

    assert (hop(0), hop(40)) == ("NONE", "NONE")


def test_the_ceiling_holds_for_goals_and_returns(planners):
    rig = Rig(planners["x500"], settings=FlightSettings(ceiling_m=20.0), error_m=(0, 0, 100))
    high = rig.fly([(0, 0, 121)])
    assert rig.finish(high) == "INFEASIBLE" and "ceiling of 20 m" in high.result.reason
    assert rig.finish(rig.fly([(0, 0, 105), (30, 0, 119), (60, 0, 105), (90, 0, 119)])) == "NONE"
    rig.executor.return_home()
    rig.run(200, lambda: rig.is_down)
    assert rig.is_down and 18.5 < np.max(rig.positions_m, axis=0)[2] < 20


def test_a_fence_that_is_set_across_the_plan_stops_it(x500):
    goal = x500.fly([(0, 0, 10), (200, 0, 10)])
    x500.run(9)
    with pytest.raises(InfeasibleError, match="the vehicle is outside inclusion fence 1"):
        x500.executor.area.set_fences((CircleFence((500, 0), 20, inclusion=True),), math.inf)
    x500.executor.area.set_fences((KEEP_OUT,), math.inf)
    assert x500.finish(goal) == "FENCE_BREACH" and np.max(x500.positions_m, axis=0)[0] < 80


def test_a_home_that_is_set_is_returned_to_round_the_fences(x500):
    x500.finish(x500.fly(Mission([(0, 0, 10), (40, 0, 10)], fences=[KEEP_OUT])))
    with pytest.raises(InfeasibleError, match="inside exclusion"):
        x500.executor.area.set_home((100.0, 0.0, 0.0))
    x500.executor.area.set_home((160.0, 0.0, 0.0))
    x500.executor.return_home()
    x500.run(200, lambda: x500.is_down)
    assert x500.aircraft.position_m == pytest.approx([160, 0, 0], abs=0.5)
    assert np.hypot(*(np.array(x500.positions_m)[:, :2] - KEEP_OUT.centre_m).T).min() > 20


def test_the_autopilots_parameters_and_fences_bind(x500):
    configuration = AutopilotConfiguration(0, "px4", {"MPC_XY_VEL_MAX": 4.0}, (KEEP_OUT,), 15.0)
    x500.executor.configure(
        configuration, configured_planner(x500.planner, x500.settings, configuration)
    )
    assert x500.finish(x500.fly([(200, 0, 10)])) == "INFEASIBLE"
    assert x500.finish(x500.fly([(0, 0, 16)])) == "INFEASIBLE"
    assert x500.finish(x500.fly([(0, 100, 10)])) == "NONE"
    assert 3 < np.array(x500.setpoints)[:, 1, 1].max() < 4
