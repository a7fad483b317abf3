"""A cold Li-ion cell, whose sag is not linear, and fits that must not pass as a success."""

from dataclasses import replace

import numpy as np
import pytest

from cli.command import mfrl
from mfrl_planner.battery.circuit import pack_of
from mfrl_planner.battery.replay import replay
from mfrl_planner.energy.forecast import HEAVY, PHYSICS_ALONE, PowerProfile, corrected_discharge
from mfrl_planner.identification.battery.fit import identify_battery
from mfrl_planner.logs import write_log
from mfrl_planner.vehicle.saving import save_vehicle
from support.cell_logs import BASE, KNOWN, flight, logged, pulse_test

SOCS = np.array(KNOWN.soc_points)
LI_ION = KNOWN.model_copy(
    update={
        "cells": 1,
        "cell_open_circuit_v": tuple(3.35 + 0.83 * SOCS**1.2 - 0.4 * np.exp(-SOCS / 0.04)),
        "cell_resistance_ohm": (0.02,) * len(SOCS),
        "cell_slow_resistance_ohm": 0.015,
        "cell_cutoff_v": 2.5,
    }
)


def cold_cycle():
    """From full at -10 deg C, with a Butler-Volmer drop of about 0.13 V that the file lacks."""
    c_rates = np.random.default_rng(0).uniform(0.1, 0.9, 250).repeat(20)
    current_a = LI_ION.capacity_ah * np.append(np.zeros(10), c_rates)
    log, socs = logged(LI_ION, current_a, temperature_c=-10)
    return replace(log, voltage_v=log.voltage_v - 0.05 * np.arcsinh(current_a / 0.25)), socs


@pytest.mark.parametrize("start_soc", [1.0, None])
def test_a_nonlinear_sag_is_not_taken_for_lost_charge(start_soc):
    log, socs = cold_cycle()
    found = replay(LI_ION, log.time_s, log.voltage_v, log.current_a, log.temperature_c, start_soc)
    assert np.mean(np.abs(found.soc - socs) < 1.645 * found.soc_std) > 0.9
    assert np.abs(found.soc - socs).max() < 0.05


def test_the_forecast_allows_for_that_sag():
    log, socs = cold_cycle()
    power = PowerProfile(np.ones(len(socs)), log.voltage_v * log.current_a)
    vehicle = BASE.model_copy(update={"battery": LI_ION})
    drawn = corrected_discharge(vehicle, pack_of(LI_ION, -10), power, 1.0, PHYSICS_ALONE)
    assert drawn.soc[-1, HEAVY] < socs[-1]
    assert drawn.voltage_v[:1000, HEAVY].min() < log.voltage_v[:1000].min()


def test_the_resistance_keeps_rising_below_its_table():
    ohms = [pack_of(BASE.battery, celsius).resistance_ohm[0] for celsius in (0, -10, -20)]
    assert ohms[2] / ohms[1] == pytest.approx(ohms[1] / ohms[0], rel=0.05)


@pytest.mark.parametrize(("last_soc", "is_same_pack"), [(0.7, True), (0.66, False)])
def test_a_given_start_outlasts_a_slowly_logged_rest_but_not_a_swap(last_soc, is_same_pack):
    volts = np.interp([0.7, 0.7, last_soc], SOCS, 4 * np.array(KNOWN.cell_open_circuit_v))
    found = replay(KNOWN, 60.0 * np.arange(3), volts, np.zeros(3), start_soc=0.7)
    assert found.soc[-1] == pytest.approx(last_soc, abs=0.01)
    assert (found.soc_std[-1] < 0.03) == is_same_pack


def test_a_li_ion_cell_is_fitted_from_a_lipo_base_and_a_cold_test_does_not_shrink_it():
    cell = LI_ION.model_copy(update={"cell_resistance_ohm": (0.008,) * len(SOCS)})
    current_a = cell.capacity_ah * np.repeat([0, 0.5, 1, 0], [60, 5200, 30, 600])
    cold = logged(cell, current_a, temperature_c=-10)[0]
    cold.voltage_v[5260:5290] = 2.5  # it reaches the cut-off with 27 % left
    found = identify_battery(BASE, [pulse_test(cell, 23), cold], 1).vehicle.battery
    assert found.capacity_ah == pytest.approx(cell.capacity_ah, rel=0.02)
    volts = np.interp(SOCS[3:], found.soc_points, found.cell_open_circuit_v)
    assert volts == pytest.approx(cell.cell_open_circuit_v[3:], abs=0.015)


def fit_files(tmp_path, battery, logs):
    file = tmp_path / "mine.yaml"
    battery = type(battery).model_validate(battery.model_dump())
    save_vehicle(BASE.model_copy(update={"battery": battery}), file)
    paths = [str(tmp_path / f"{index}.csv") for index in range(len(logs))]
    for log, path in zip(logs, paths, strict=True):
        write_log(log, path)
    before = file.read_bytes()
    run = mfrl("fit-battery", *paths, "--base", str(file), "--out", str(file))
    return run, file.read_bytes() == before


def test_a_fit_that_is_worse_than_its_base_is_not_written(tmp_path):
    # The base lies between two packs, so a fit to either predicts the other one worse.
    ohms = np.array(KNOWN.cell_resistance_ohm)
    packs = [KNOWN.model_copy(update={"cell_resistance_ohm": tuple(k * ohms)}) for k in (0.5, 1.5)]
    run, is_untouched = fit_files(tmp_path, KNOWN, [pulse_test(pack, 23) for pack in packs])
    assert run.status == 2 and "worse than its base" in run.err
    assert is_untouched and not list(tmp_path.glob("*.html"))


def test_a_loose_capacity_is_cautioned(tmp_path):
    logs = [flight(KNOWN, 0.55, 0.45, seed)[0] for seed in (0, 1)]
    run, _ = fit_files(tmp_path, BASE.battery, logs)
    assert run.status == 0 and "Caution: The" in run.out
    assert "capacity is not settled" in (tmp_path / "mine.battery.html").read_text(encoding="utf-8")
