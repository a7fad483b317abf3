"""Logs of a known pack give it back, and what they do not show stays the base's."""

from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose

from mfrl_planner import load_vehicle
from mfrl_planner.cli.fit.battery_summary import summary_text
from mfrl_planner.errors import LogError
from mfrl_planner.identification.editing import NOT_IDENTIFIED
from mfrl_planner.logs.log import QUANTITIES
from mfrl_training.cells.fit import fit_battery
from support.cell_logs import BASE, BENT, KNOWN, flight, logged, pulse_test

BRANCHES = ("cell_rc_resistance_ohm", "rc_time_constant_s", "cell_slow_resistance_ohm")
SOCS = np.linspace(0.2, 0.9, 8)


def at(battery, key, socs=SOCS):
    return np.interp(socs, battery.soc_points, getattr(battery, key))


def fitted(logs, cells=None):
    return fit_battery(BASE, logs, cells, validate=False)


def with_gap_and_reset(log):
    kept = (log.time_s < 1700) | (log.time_s > 2000)
    log = replace(
        log, discharged_ah=log.discharged_ah - log.discharged_ah[4000] * (log.time_s > 4000)
    )
    columns = {key: getattr(log, key) for key in ("time_s", *QUANTITIES)}
    return replace(log, **{key: rows[kept] for key, rows in columns.items() if rows is not None})


def test_pulse_tests_with_a_gap_and_a_reset_give_back_the_cell():
    cell = BENT.model_copy(update={"cells": 1})
    logs = [pulse_test(cell, celsius, seed) for seed, celsius in enumerate((0, 10, 23))]
    found = fitted([logs[0], with_gap_and_reset(logs[1]), logs[2]]).vehicle.battery
    assert (found.cells, found.tested_cells) == (4, 1)
    assert found.capacity_ah == pytest.approx(cell.capacity_ah, rel=0.005)
    assert_allclose(at(found, "cell_open_circuit_v"), at(cell, "cell_open_circuit_v"), atol=0.003)
    assert_allclose(at(found, "cell_resistance_ohm"), at(cell, "cell_resistance_ohm"), rtol=0.04)
    for key in (*BRANCHES, "slow_time_constant_s"):
        assert getattr(found, key) == pytest.approx(getattr(cell, key), rel=0.05)
    cold = np.interp([0, 10], found.temperature_points_c, found.resistance_factor)
    assert_allclose(cold, cell.resistance_factor[1:3], rtol=0.03)


def test_flights_with_unknown_starts_no_rests_and_glitches_give_back_the_pack():
    spans = (0.95, 0.3), (0.9, 0.15), (0.7, 0.2), (0.95, 0.5), (0.6, 0.25), (0.85, 0.2)
    logs = [flight(KNOWN, *span, seed)[0] for seed, span in enumerate(spans)]
    for log in logs:
        log.voltage_v[17::50] -= 3.0
    fit = fitted(logs)
    found = fit.vehicle.battery
    assert found.capacity_ah == pytest.approx(KNOWN.capacity_ah, rel=0.03)
    assert_allclose(at(found, "cell_resistance_ohm"), at(KNOWN, "cell_resistance_ohm"), rtol=0.1)
    for key in BRANCHES:
        assert getattr(found, key) == pytest.approx(getattr(KNOWN, key), rel=0.2)
    assert found.resistance_factor == BASE.battery.resistance_factor
    assert found.sources["resistance_factor"].endswith(NOT_IDENTIFIED)
    assert at(found, "cell_open_circuit_v", 0.05) == pytest.approx(3.61, abs=0.005)


def test_a_short_steady_load_changes_nothing_and_says_so():
    fit = fitted([logged(KNOWN, np.full(400, 0.5), 0.6)[0].part(300, 400)])
    found = fit.vehicle.battery
    assert found.model_dump(exclude={"sources"}) == BASE.battery.model_dump(exclude={"sources"})
    for key in ("capacity_ah", "cell_open_circuit_v", "cell_resistance_ohm", *BRANCHES):
        assert found.sources[key].endswith(NOT_IDENTIFIED)
        assert any(key in row and NOT_IDENTIFIED in row for row in summary_text(fit).splitlines())


def test_a_high_voltage_pack_raises_what_full_means():
    volts = np.array(KNOWN.cell_open_circuit_v) + 0.15 * np.array(KNOWN.soc_points) ** 3
    pack = KNOWN.model_copy(update={"cell_open_circuit_v": tuple(volts)})
    found = fitted([pulse_test(pack, None)]).vehicle.battery
    assert found.cell_open_circuit_v[-1] == pytest.approx(4.35, abs=0.003)
    assert found.capacity_ah == pytest.approx(pack.capacity_ah, rel=0.01)


@pytest.mark.parametrize(
    ("logged_cells", "given", "cause"),
    [
        (1, 4, "1.04 V a cell with 4 in series; it fits 1$"),
        (6, None, "fits 6 or 7; give the number of cells in series with --cells"),
        (6, 5, "with 5 in series"),
        (6, 7, "nearly empty pack.*it fits 6$"),
    ],
)
def test_a_count_of_cells_that_the_voltage_contradicts_is_refused(logged_cells, given, cause):
    pack = KNOWN.model_copy(update={"cells": logged_cells})
    with pytest.raises(LogError, match=cause):
        fitted([pulse_test(pack, None)], given)


@pytest.mark.parametrize(
    ("column", "factor", "cause"),
    [
        ("current_a", -1, "positive in discharge"),
        ("discharged_ah", -1, "count of charge is -1 times"),
        ("discharged_ah", 1000, "count of charge"),
    ],
)
def test_a_wrong_sign_or_unit_is_refused(column, factor, cause):
    log = pulse_test(KNOWN, None)
    with pytest.raises(LogError, match=cause):
        fitted([replace(log, **{column: factor * getattr(log, column)})])


def test_an_ordinary_cell_is_full_at_its_own_voltage_whatever_the_bases():
    cell = KNOWN.model_copy(update={"cells": 1})
    fit = fit_battery(load_vehicle("m100"), [pulse_test(cell, None)], validate=False)
    assert fit.base.cell_open_circuit_v[-1] > 4.28
    assert fit.vehicle.battery.cell_open_circuit_v[-1] == pytest.approx(4.2, abs=0.003)
    assert fit.vehicle.battery.capacity_ah == pytest.approx(cell.capacity_ah, rel=0.01)


def test_the_capacity_of_another_pack_is_as_well_known_as_the_logs_make_it():
    pack = KNOWN.model_copy(update={"cells": 6, "capacity_ah": 4.6})  # near the base's 5
    idle = fitted([logged(pack, np.full(400, 0.5), 0.6)[0].part(300, 400)], 6).vehicle
    assert idle.battery.capacity_relative_std == 0.5
    flown = fit_battery(idle, [flight(pack, 0.9, 0.6, 0)[0]], validate=False).vehicle.battery
    assert 0.05 < flown.capacity_relative_std < 0.3
    assert flown.capacity_ah == pytest.approx(4.6, rel=flown.capacity_relative_std)
