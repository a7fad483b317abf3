"""Vehicles estimated from a specification, against real aircraft and their own inputs."""

from dataclasses import replace

import numpy as np
import pytest

from mfrl_planner import Mission, Outcome, Planner
from mfrl_planner.battery.circuit import pack_of
from mfrl_planner.energy.forecast import EXPECTED, discharge
from mfrl_planner.errors import VehicleError
from mfrl_planner.planning.performance import performance
from mfrl_planner.schema import VehicleSection
from mfrl_planner.simulation import simulate
from mfrl_planner.vehicle.estimation import estimate_vehicle
from mfrl_planner.vehicle.specification import Specification
from support.missions import ZIGZAG, box

MAVIC_3 = Specification(name="mavic", mass_kg=0.9, propeller_m=0.238, cells=4, capacity_ah=5)
# Mass, the diameter of each of four propellers, cells and capacity.
SIZES = [(0.03, 0.045, 1, 0.25), (0.25, 0.12, 2, 2.2), (2, 0.254, 4, 5), (25, 0.86, 14, 40)]


def test_the_mavic_3_is_within_a_fifth_of_its_makers_figures() -> None:
    flights = performance(estimate_vehicle(MAVIC_3))
    assert flights["endurance"].to_empty_s == pytest.approx(46 * 60, rel=0.2)
    range_m = flights["range"].speed_mps * flights["range"].to_empty_s
    assert range_m == pytest.approx(30_000, rel=0.2)


def test_every_number_is_the_owners_or_says_that_it_is_an_estimate() -> None:
    owners = set()
    for section in (
        part for _, part in estimate_vehicle(MAVIC_3) if isinstance(part, VehicleSection)
    ):
        for key, value in section:
            if key != "sources" and value is not None:
                owners |= set() if section.sources[key].startswith("estimate, ") else {key}
    assert owners == {"mass_kg", "radius_m", "cells", "capacity_ah"}


@pytest.mark.parametrize(("chemistry", "left"), [("lipo", 0.3), ("li-ion", 0.1)])
def test_a_given_hover_time_comes_back_from_a_plan(chemistry: str, left: float) -> None:
    vehicle = estimate_vehicle(
        replace(MAVIC_3, chemistry=chemistry, hover_s=1500, hover_end_soc=left)
    )
    hover = Mission([[0, 0, 5], [0, 0, 5.01]], hold_s=[0, 1500])
    assert Planner(vehicle).plan(hover).forecast.soc_end == pytest.approx(left, abs=0.005)
    assert vehicle.power.relative_std < estimate_vehicle(MAVIC_3).power.relative_std


def test_a_hover_time_with_nothing_left_ends_at_the_cut_off() -> None:
    vehicle = estimate_vehicle(replace(MAVIC_3, hover_s=1500))
    power_w = np.full(1500, performance(vehicle)["hover"].power_w)
    drawn = discharge(pack_of(vehicle.battery), np.ones(1500), power_w, 1.0, 1.0)
    assert drawn.voltage_v[-1, EXPECTED] / 4 == pytest.approx(3.3, abs=0.02)


def test_a_given_hover_current_is_drawn_at_half_charge() -> None:
    vehicle = estimate_vehicle(replace(MAVIC_3, hover_a=9))
    power_w = performance(vehicle)["hover"].power_w
    drawn = discharge(pack_of(vehicle.battery), np.ones(30), np.full(30, power_w), 0.515, 1.0)
    assert power_w / drawn.voltage_v[-1, EXPECTED] == pytest.approx(9, rel=0.005)


@pytest.mark.parametrize("rotors", [4, 6, 8])
@pytest.mark.parametrize("size", SIZES, ids=lambda size: f"{size[0]} kg")
def test_every_size_plans_and_flies_well(size: tuple, rotors: int) -> None:
    mass_kg, propeller_m, cells, capacity_ah = size
    vehicle = estimate_vehicle(
        Specification(
            name="any",
            mass_kg=mass_kg,
            propeller_m=propeller_m * (4 / rotors) ** 0.5,
            cells=cells,
            capacity_ah=capacity_ah,
            rotors=rotors,
        )
    )
    planner = Planner(vehicle)
    for points in (box(np.random.default_rng(rotors), 8), ZIGZAG):
        plan = planner.plan(points, wind_mps=(1.5, -1))
        assert (plan.outcome, plan.forecast.enough_charge) == (Outcome.OPTIMISED, True)
    flight = simulate(vehicle, plan.trajectory, wind_mps=(1.5, -1))
    assert flight.completed
    assert flight.off_route_max_m(ZIGZAG) < vehicle.limits.corridor_m
    assert flight.waypoint_miss_max_m(ZIGZAG) < 1
    assert flight.energy_wh == pytest.approx(plan.forecast.energy_wh, rel=0.02)


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"mass_kg": 900}, "the mass is 900 kg"),
        ({"mass_kg": float("nan")}, "the mass is nan"),
        ({"capacity_ah": 50}, "includes the pack"),
        ({"rotors": 5}, "4, 6 or 8"),
        ({"chemistry": "lead"}, "lipo, li-ion or graphene"),
        ({"hover_s": 3 * 3600}, "check the units"),
        ({"hover_a": 1}, "check the units"),
        ({"hover_a": 400}, "can keep up"),
        ({"hover_a": 7, "hover_s": 1500}, "whichever is surer"),
        ({"hover_end_soc": 0.2}, "needs a hover time"),
    ],
)
def test_an_impossible_specification_is_refused(changes: dict, cause: str) -> None:
    with pytest.raises(VehicleError, match=cause):
        estimate_vehicle(replace(MAVIC_3, **changes))
