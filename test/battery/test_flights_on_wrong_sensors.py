"""The executor flying the built-in simulator, on battery readings that mislead."""

import pytest

from mfrl_planner import Planner
from support.battery_sensors import frozen, miscalibrated
from support.flights import Rig
from support.hardships import STEP_S

PLANNER = Planner("x500")
RESERVE_SOC = PLANNER.vehicle.battery.reserve_soc


def out_and_back(distance_m):
    return [(0, 0, 0), (0, 0, 10), (distance_m, 0, 10), (0, 0, 10), (0, 0, 0)]


@pytest.mark.parametrize(
    ("soc", "voltage_gain", "current_gain"), [(0.3, 1.01, 1.0), (0.3, 1.03, 1.0), (0.4, 1.03, 0.9)]
)
def test_a_voltage_that_reads_high_does_not_cost_the_reserve(soc, voltage_gain, current_gain):
    sensor = miscalibrated(voltage_gain, current_gain, percentage=1.0)
    rig, distance_m = Rig(PLANNER, STEP_S, sensor=sensor, soc=soc), 2000.0
    while distance_m > 20 and rig.finish(rig.fly(out_and_back(distance_m))) == "NOT_ENOUGH_CHARGE":
        distance_m *= 0.85
    assert rig.aircraft.soc > RESERVE_SOC and rig.aircraft.position_m[2] < 0.1
    assert rig.positions_m or soc < 0.4  # a fuller pack is still flown


def test_frozen_readings_bring_it_home():
    rig = Rig(PLANNER, STEP_S, sensor=frozen("voltage_v", "current_a"))
    assert rig.finish(rig.fly(out_and_back(1500))) == "RETURNED_CHARGE_UNKNOWN"
    assert rig.aircraft.soc > 0.85


def test_a_full_pack_in_the_cold_flies_a_short_mission():
    rig = Rig(PLANNER, STEP_S, battery_temperature_c=-10.0)
    assert rig.finish(rig.fly(out_and_back(100))) == "NONE"
