"""Battery sensors that are miscalibrated, frozen, or on another pack than the declared one."""

import math
from dataclasses import replace

import numpy as np
import pytest

from mfrl_planner.battery.estimator import Estimator
from mfrl_planner.errors import OptionError
from mfrl_planner.onboard.soc_monitor import BatteryReading, Charge, SocMonitor, Unknown
from support.battery_sensors import frozen, miscalibrated
from support.packs import BATTERY, flight, replay, resting_v

TAKE_OFF_S = 10.0


def states(sensor, battery=BATTERY, **pack):
    """Each true sample of a flight, with what the gauge makes of it."""
    gauge = SocMonitor(battery, 5.0)
    for sample in flight(**pack):
        reading = BatteryReading(
            time_s=sample.time_s,
            present=True,
            voltage_v=sample.voltage_v,
            current_a=sample.current_a,
            percentage=sample.soc,
            expected_power_w=sample.power_w if sample.time_s >= TAKE_OFF_S else None,
        )
        gauge.update(sensor(reading))
        yield sample, gauge.charge(sample.time_s)


def first_unknown(sensor, **pack):
    return next(((at, state) for at, state in states(sensor, **pack) if isinstance(state, Unknown)))


@pytest.mark.parametrize("soc", [0.3, 0.55, 0.85])
@pytest.mark.parametrize(("voltage_gain", "gain"), [(1.01, 1.0), (1.03, 0.9), (0.97, 1.1)])
def test_the_interval_reaches_down_to_the_true_charge(soc, voltage_gain, gain):
    charges, errors = replay(soc=soc, gain=gain, voltage_gain=voltage_gain, flawed=True)
    assert (errors - [1.645 * charge.soc_std for charge in charges]).max() < 0.03


def test_a_calibrated_voltage_narrows_the_interval():
    default, calibrated = Estimator(BATTERY), Estimator(BATTERY, voltage_tolerance=0.005)
    for estimator in (default, calibrated):
        estimator.update(0.0, resting_v(0.5), 0.0)
    assert calibrated.soc()[1] < default.soc()[1] / 2
    with pytest.raises(OptionError, match="voltage tolerance is 3"):
        Estimator(BATTERY, voltage_tolerance=3)


@pytest.mark.parametrize(
    "fields", [("voltage_v", "current_a", "percentage"), ("voltage_v",), ("voltage_v", "current_a")]
)
@pytest.mark.parametrize("from_s", [0.0, 100.0])
def test_a_frozen_voltage_makes_the_charge_unknown(fields, from_s):
    freeze = frozen(*fields)
    at, state = first_unknown(lambda one: freeze(one) if one.time_s >= from_s else one)
    assert "frozen" in state.reason and from_s < at.time_s < from_s + 40


def test_a_frozen_percentage_with_no_voltage_makes_the_charge_unknown():
    freeze, blank = frozen("percentage"), miscalibrated(math.nan, math.nan)
    at, state = first_unknown(lambda one: blank(freeze(one)))
    assert "frozen" in state.reason and at.soc > 0.85


def test_a_current_that_is_frozen_at_its_idle_value_is_not_counted():
    for sample, charge in states(frozen("current_a"), soc=0.9, end_soc=0.5):
        assert abs(charge.soc - sample.soc) < 0.05
    assert charge.power_w is None


@pytest.mark.parametrize("step_v", [1e-9, 0.01, 0.1])
@pytest.mark.parametrize(("current_a", "power_w"), [(0.0, None), (0.3, None), (14.0, 220.0)])
def test_a_coarse_or_ideal_sensor_under_a_steady_load_is_not_frozen(step_v, current_a, power_w):
    gauge, soc = SocMonitor(BATTERY, 5.0), 1.0
    for time_s in range(1000):
        soc -= current_a / (3600 * BATTERY.capacity_ah)
        voltage_v = step_v * round((resting_v(soc) - 0.024 * current_a) / step_v)
        reading = BatteryReading(
            time_s=time_s, present=True, voltage_v=voltage_v, current_a=current_a
        )
        gauge.update(replace(reading, percentage=round(soc, 2), expected_power_w=power_w))
        assert isinstance(gauge.charge(time_s), Charge)


def test_a_nearly_empty_pack_with_a_cell_more_is_caught_under_load():
    six_cells = BATTERY.model_copy(update={"cells": 6})
    seven = miscalibrated(7 / BATTERY.cells, percentage=1.0)
    at, state = first_unknown(seven, battery=six_cells, soc=0.05, end_soc=0.0)
    assert "7 cells" in state.reason and at.time_s < TAKE_OFF_S + 25 and at.soc > 0.025


@pytest.mark.parametrize(("cell_v", "known"), [(4.2 * 1.03, True), (3.73 * 7 / 6, False)])
def test_a_voltage_beyond_the_sensors_tolerance_that_fits_a_cell_more_is_refused(cell_v, known):
    gauge = SocMonitor(BATTERY.model_copy(update={"cells": 6}), 5.0)
    gauge.update(BatteryReading(time_s=0, present=True, voltage_v=6 * cell_v))
    assert isinstance(gauge.charge(0.0), Charge) == known


@pytest.mark.parametrize(("capacity", "resistance"), [(1.0, 1.0), (0.6, 2.5), (0.75, 4.0)])
def test_a_full_pack_is_not_taken_for_an_empty_one_with_a_cell_more(capacity, resistance):
    six_cells = BATTERY.model_copy(update={"cells": 6})
    six = miscalibrated(6 / BATTERY.cells)
    pack = {"capacity": capacity, "resistance": resistance, "flawed": True, "end_soc": 0.5}
    assert all(isinstance(state, Charge) for _, state in states(six, six_cells, **pack))


@pytest.mark.parametrize(
    ("cell_voltages_v", "known"),
    [([3.61] * 7, False), ([25.27 / 6] * 6 + [0.0, np.nan], True), ([25.27], True)],
)
def test_listed_cells_are_counted_at_rest(cell_voltages_v, known):
    gauge = SocMonitor(BATTERY.model_copy(update={"cells": 6}), 5.0)
    gauge.update(
        BatteryReading(time_s=0, present=True, voltage_v=25.27, cell_voltages_v=cell_voltages_v)
    )
    assert isinstance(gauge.charge(0.0), Charge) == known
