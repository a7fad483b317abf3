"""Every kind of forecast gets the same correction from a vehicle's logged flights."""

from pathlib import Path

import numpy as np
import pytest

from mfrl_planner import Mission, Options, Planner, load_vehicle, read_mission
from mfrl_planner.export import export_mission
from mfrl_planner.planning.autopilot import fly_as_autopilot
from mfrl_planner.planning.performance import performance
from mfrl_planner.planning.split import split_autopilot_flight

STRAIGHT_KM = Path(__file__).with_name("straight_km.plan")
M100 = load_vehicle("m100")
UNFITTED = M100.model_copy(update={"flights": None})


def with_flights(**changes):
    return M100.model_copy(update={"flights": M100.flights.model_copy(update=changes)})


HUNGRY = with_flights(energy_ratio=tuple(1.2 * np.array(M100.flights.energy_ratio)))


@pytest.mark.parametrize("conditions", [{}, {"wind_mps": (-2, 1), "payload_kg": 0.4}])
@pytest.mark.parametrize(("vehicle", "ratio"), [(M100, 1.0), (HUNGRY, 1.2)], ids=["m100", "hungry"])
def test_a_plan_and_the_autopilots_flight_have_the_same_mean_power(vehicle, ratio, conditions):
    mission = read_mission(STRAIGHT_KM)
    plan = Planner(vehicle).plan(mission, **conditions)
    flight = fly_as_autopilot(vehicle, mission, Options(**conditions))
    planned_w = 3600 * plan.forecast.energy_wh / plan.trajectory.duration_s
    assert 3600 * flight.forecast.energy_wh / flight.duration_s == pytest.approx(planned_w, 0.01)
    assert flight.forecast.forecast_model == "flights"
    assert flight.forecast.energy_wh / flight.power.energy_wh == pytest.approx(ratio, 0.05)


def test_the_logged_flights_decide_an_exports_verdict(tmp_path):
    mission = read_mission(STRAIGHT_KM)
    needed_soc = fly_as_autopilot(UNFITTED, mission).forecast.soc_needed
    options = Options(soc=M100.battery.reserve_soc + 1.25 * needed_soc)
    usual, hungry = (
        export_mission(STRAIGHT_KM, tmp_path / "out.plan", vehicle, options).flight
        for vehicle in (UNFITTED.with_autopilot("px4"), HUNGRY.with_autopilot("px4"))
    )
    assert usual.forecast.enough_charge and not hungry.forecast.enough_charge


def test_the_logged_flights_correct_each_part_of_a_split():
    mission = Mission([[0, 0, 20], [200, 0, 20]] * 20)
    split = split_autopilot_flight(HUNGRY, mission, Options(), fly_as_autopilot(HUNGRY, mission))
    assert {part.forecast.forecast_model for part in split.flights} == {"flights"}


def test_a_hover_lasts_as_long_as_its_endurance_says():
    hover = performance(HUNGRY)["hover"]
    assert hover.power_w == pytest.approx(1.2 * performance(M100)["hover"].power_w, 0.01)
    for share, enough in ((0.98, True), (1.02, False)):
        mission = Mission([[0, 0, 9], [0, 0, 9.1]], hold_s=[0, share * hover.assured_s])
        assert fly_as_autopilot(HUNGRY, mission).forecast.enough_charge == enough


@pytest.mark.parametrize(("height_m", "spin_up_wh"), [(0, 5), (20, 0)])
def test_only_a_flight_from_the_ground_spins_up(height_m, spin_up_wh):
    mission = Mission([[0, 0, height_m], [0, 0, 30]])
    with_wh, without_wh = (
        fly_as_autopilot(with_flights(take_off_wh=wh), mission).forecast.energy_wh for wh in (5, 0)
    )
    assert with_wh - without_wh == pytest.approx(spin_up_wh, 0.05)


def test_a_flight_of_no_duration_takes_no_energy():
    assert fly_as_autopilot(M100, Mission([[0, 0, 9], [0, 0, 9]])).forecast.energy_wh == 0


def test_the_energys_interval_has_the_powers_uncertainty_and_not_the_capacitys():
    def forecast(power_std, capacity_std):
        changes = {
            "power": UNFITTED.power.model_copy(update={"relative_std": power_std}),
            "battery": UNFITTED.battery.model_copy(update={"capacity_relative_std": capacity_std}),
        }
        return Planner(UNFITTED.model_copy(update=changes)).plan(STRAIGHT_KM).forecast

    usual = forecast(0.1, 0.01)
    assert forecast(0.1, 0.2).energy_wh_interval == usual.energy_wh_interval
    ends = np.log(np.array(usual.energy_wh_interval) / usual.energy_wh)
    assert ends == pytest.approx([-0.1645, 0.1645], rel=0.02)
