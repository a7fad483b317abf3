"""Endurance and range, against whole plans and closed forms."""

import pytest

from mfrl_planner import Planner, load_vehicle
from mfrl_planner.planning.performance import performance
from support.aircraft import altered, ideal

UNLIMITED = ideal(altered("x500", limits={"speed_m_per_s": None}))


@pytest.mark.parametrize(
    ("name", "course"),
    [("range_into_wind", (0, 1)), ("range_across_wind", (1, 0)), ("range_with_wind", (0, -1))],
)
def test_a_plan_reaches_the_range_and_no_further(name: str, course: tuple[int, int]) -> None:
    conditions = {"payload_kg": 0.3, "wind_mps": (0.0, -4.0)}
    flight, planner = performance(UNLIMITED, **conditions)[name], Planner(UNLIMITED)

    def forecast(time_s: float):
        east_m, north_m = (part * time_s * flight.speed_mps for part in course)
        return planner.plan([[0, 0, 30], [east_m, north_m, 30]], **conditions).forecast

    assert forecast(0.96 * flight.assured_s).enough_charge
    assert not forecast(1.01 * flight.assured_s).enough_charge
    assert forecast(flight.to_reserve_s).soc_end == pytest.approx(0.2, abs=0.025)


def test_the_best_speed_beats_slower_and_faster_ones() -> None:
    best = performance(UNLIMITED)["range"]
    slower = performance(altered("x500", limits={"speed_m_per_s": 0.8 * best.speed_mps}))["range"]
    assert (best.at_speed_limit, slower.at_speed_limit) == (False, True)
    assert slower.speed_mps * slower.to_empty_s < best.speed_mps * best.to_empty_s
    hurried = Planner(UNLIMITED).plan([[0, 0, 30], [3000, 0, 30]], fastest=True)
    assert 3600 * hurried.forecast.energy_wh / 3000 > best.power_w / best.speed_mps


def test_power_that_only_rises_with_speed_lasts_longest_in_hover() -> None:
    vehicle = load_vehicle("reference")
    flights = performance(vehicle)
    hover_w = 4 * vehicle.power.eta_w_per_n1_5 * (9.81 * vehicle.airframe.mass_kg / 4) ** 1.5
    assert flights["endurance"] == flights["hover"]
    assert flights["hover"].power_w == pytest.approx(hover_w)
