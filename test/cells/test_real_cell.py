"""The shipped cell, on drive cycles that it was not fitted to."""

import numpy as np
import pytest

from mfrl_planner.battery.replay import replay
from mfrl_planner.identification.battery.fit import identify_battery, predicted_v
from mfrl_planner.identification.battery.readings import readings_of
from mfrl_planner.logs import read_log
from mfrl_planner.vehicle.estimation import estimate_vehicle
from mfrl_planner.vehicle.measured_cell import graphene_cell
from mfrl_planner.vehicle.specification import Specification
from support.cell_logs import BASE, CELL_TESTS

needs_data = pytest.mark.skipif(not CELL_TESTS.exists(), reason="needs ../shared/data/cells")


def rms(errors):
    return np.sqrt(np.mean(errors**2))


def log_named(part):
    return read_log(next(CELL_TESTS.glob(f"*{part}degC*")))


@needs_data
@pytest.mark.parametrize(("celsius", "most"), [(25, 0.02), (0, 0.03)])
def test_it_finds_the_charge_from_an_unknown_start_with_a_wrong_sensor(celsius, most):
    log = log_named(f"HWFET_{celsius}")
    true_soc = 1 - log.discharged_ah / 4.7
    for start, gain in ((0.8, 0.95), (0.65, 1.05), (0.5, 0.95)):
        rows = slice(np.argmax(true_soc < start), None, 10)
        columns = log.time_s, log.voltage_v, gain * log.current_a, log.temperature_c
        found = replay(graphene_cell(), *(column[rows] for column in columns))
        assert rms(found.soc - true_soc[rows]) < most


@needs_data
def test_one_pulse_test_predicts_the_voltage_of_a_drive_cycle():
    cell = identify_battery(BASE, [log_named("HPPC_25")], 1).vehicle.battery
    readings = readings_of([log_named("HWFET_25")], 1, cell.capacity_ah)
    assert cell.capacity_ah == pytest.approx(4.7, abs=0.05)
    assert rms(predicted_v(cell, readings) - readings.cell_v) < 0.02


def test_a_pack_of_twice_the_capacity_has_half_the_resistance():
    cell = graphene_cell()
    sizes = {"mass_kg": 3, "propeller_m": 0.38, "cells": 6, "capacity_ah": 2 * cell.capacity_ah}
    pack = estimate_vehicle(Specification(name="big", chemistry="graphene", **sizes)).battery
    assert (pack.cells, pack.cell_open_circuit_v) == (6, cell.cell_open_circuit_v)
    assert pack.cell_slow_resistance_ohm == pytest.approx(cell.cell_slow_resistance_ohm / 2, 1e-3)
    assert "Kollmeyer" in pack.sources["cell_resistance_ohm"]
