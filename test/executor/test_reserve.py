"""Coming home in time, judged by the simulator's true charge."""

import math

import numpy as np
import pytest

from mfrl_planner import Mission
from mfrl_planner.battery.charge import Charge
from mfrl_planner.executor.goals.goal import FlightRequest
from mfrl_planner.executor.landing import AUTOPILOT_GROUND_S
from mfrl_planner.executor.states import Phase
from mfrl_planner.mission import CircleFence
from support.flights import CALIBRATED, Rig
from support.hardships import ALL_AT_ONCE, land

RESERVE_SOC = 0.2


def round_trip(reach_m):
    return [(0, 0, 10), (reach_m, 0, 10), (0, 0, 10), (0, 0, 0)]


@pytest.mark.parametrize("index", range(4))
def test_a_slice_of_the_benchmark(index):
    landing = land(seed=7, index=index)
    assert landing.spare_soc > -0.02 and landing.from_home_m < 1.5
    assert landing.code == "NONE" or landing.unguarded_spare_soc < 0.1


@pytest.mark.parametrize("index", [25, 34])
def test_ardupilot_comes_home_with_an_undeclared_payload_and_in_a_rising_wind(index):
    landing = land(seed=2718, index=index, wrong_sensors=True)
    assert landing.spare_soc > -0.02 and landing.from_home_m < 1.5


def test_a_flight_that_would_have_ended_far_under_the_reserve():
    landing = land(seed=1, index=1001, hardship=ALL_AT_ONCE)
    assert landing.unguarded_spare_soc < -0.05 and landing.spare_soc > -0.02


@pytest.mark.parametrize("current_sensor", [True, False])
def test_an_overloaded_vehicle_turns_once_and_keeps_the_reserve(planners, current_sensor):
    rig = Rig(planners["reference"], 0.08, payload_kg=0.45, capacity_factor=0.8)
    rig.current_sensor = current_sensor
    assert rig.finish(rig.fly(round_trip(1000))) == "RETURNED_ON_RESERVE"
    assert rig.aircraft.soc > RESERVE_SOC and np.max(rig.positions_m) > 200
    assert math.hypot(*rig.aircraft.position_m) < 0.3 and len(rig.warnings) == 1


def test_measured_power_corrects_the_forecast(planners):
    rig = Rig(planners["x500"], 0.08, payload_kg=0.6)
    goal = rig.fly(round_trip(1000))
    rig.run(40)
    corrected = rig.executor.outlook.ahead
    assert rig.finish(goal) == "NONE"
    assert goal.predicted_soc_end - rig.aircraft.soc > 0.05
    assert corrected.soc_end == pytest.approx(rig.aircraft.soc, abs=0.025)


def test_a_tailwind_that_nobody_reports_increases_the_charge_needed_to_return(planners):
    needed_soc = []
    for tailwind_mps in (0, 3):
        rig = Rig(planners["reference"], 0.08)
        rig.blow(tailwind_mps, 0, reported=False)
        rig.fly(round_trip(1000))
        rig.run(50)
        needed_soc.append(rig.executor.outlook.home.soc_needed)
    assert needed_soc[1] > 1.15 * needed_soc[0]


def test_a_hold_ends_at_home_round_the_fence_of_an_earlier_mission(planners):
    rig = Rig(planners["reference"], 0.08, soc=0.65, settings=CALIBRATED)
    fence = CircleFence((100, 0), 40, inclusion=False)
    rig.finish(rig.fly(Mission([(0, 0, 25), (100, 70, 25), (200, 0, 8)], fences=[fence])))
    assert rig.finish(rig.fly([(210, 0, 8)])) == "NONE"
    rig.run(600, lambda: rig.executor.phase is Phase.RETURNING)
    turned = len(rig.positions_m)
    rig.run(200, lambda: rig.is_down)
    back_m = np.array(rig.positions_m[turned:])
    assert np.hypot(back_m[:, 0] - 100, back_m[:, 1]).min() > 40
    assert back_m[(back_m[:, 0] > 20) & (back_m[:, 0] < 190), 2].min() > 22
    assert math.hypot(*rig.aircraft.position_m) < 0.3
    assert RESERVE_SOC < rig.aircraft.soc < RESERVE_SOC + 0.15


@pytest.mark.parametrize("battery", [True, False])
def test_a_hold_beyond_the_reach_of_home_ends_at_the_missions_landing(planners, battery):
    rig = Rig(planners["reference"], 0.08)
    goal = rig.fly([(0, 0, 10), (1900, 0, 10), (1900, 0, 0)])
    rig.run(400, lambda: rig.aircraft.position_m[0] > 1800)
    rig.executor.cancel(goal)
    assert rig.finish(goal) == "CANCELLED"
    rig.battery = battery
    rig.run(600, lambda: rig.aircraft.position_m[2] < 0.02)
    assert rig.aircraft.position_m == pytest.approx([1900, 0, 0], abs=0.3)
    assert rig.aircraft.soc > RESERVE_SOC


def test_a_mission_is_admitted_on_the_vehicles_logged_flights_as_the_planner_judges_it(planners):
    planner, points_m = planners["m100"], round_trip(1500)
    planned = planner.plan(Mission([(0, 0, 0), *points_m]), soc=0.9)
    rig = Rig(planner)
    rig.false_charge = Charge(0.9)
    rig.run(0.1)
    rig.executor.area.prepare_flight()
    request = FlightRequest(Mission(points_m), land=True)
    admitted = rig.executor.controller.policy.admit(
        rig.executor.controller.snapshot(), 0.0, request
    ).forecast
    ground_wh = AUTOPILOT_GROUND_S * rig.executor.inputs.hover_power_w / 3600
    assert admitted.forecast_model == "flights"
    assert admitted.energy_wh - ground_wh == pytest.approx(planned.forecast.energy_wh, rel=0.01)
    assert admitted.soc_end_interval == pytest.approx(planned.forecast.soc_end_interval, abs=0.007)
