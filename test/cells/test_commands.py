"""`mfrl-train fit-battery` and `mfrl soc`, from files to files."""

import io
from dataclasses import replace

import numpy as np
import pytest
from typer.testing import CliRunner

from cli.command import mfrl
from mfrl_planner.logs import write_log
from mfrl_planner.vehicle import load_vehicle
from mfrl_planner.vehicle.saving import save_vehicle
from mfrl_training.cli import app
from support.cell_logs import BASE, KNOWN, flight, pulse_test

CELL = KNOWN.model_copy(update={"cells": 1})


def fit_battery(*words):
    return CliRunner().invoke(app, ["fit-battery", *map(str, words)], catch_exceptions=False)


def saved(log, path):
    write_log(log, path)
    return str(path)


def soc_table(*words):
    run = mfrl("soc", *map(str, words))
    assert run.status == 0, run.err
    assert run.out.startswith("time,soc,soc_std\n")
    return np.loadtxt(io.StringIO(run.out), delimiter=",", skiprows=1).T


@pytest.fixture
def known(tmp_path):
    path = tmp_path / "known.yaml"
    battery = type(KNOWN).model_validate(KNOWN.model_dump())
    save_vehicle(BASE.model_copy(update={"battery": battery}), path)
    return path


def test_cell_tests_replace_the_battery_alone_and_then_serve_a_cell_or_a_pack(tmp_path):
    base, file = load_vehicle("m100"), tmp_path / "mine.yaml"
    save_vehicle(base, file)
    tests = [saved(pulse_test(CELL, 23, seed), tmp_path / f"{seed}.csv") for seed in (0, 1)]
    result = fit_battery(*tests, tests[0], "--base", file, "--out", file)
    assert result.exit_code == 2 and "the same readings" in result.stderr
    assert "2 held-out logs" in result.stdout
    assert "Held-out voltage" in (tmp_path / "mine.battery.html").read_text(encoding="utf-8")
    assert load_vehicle(file).model_copy(update={"battery": base.battery}) == base
    for cells in (1, 6):
        log, socs = flight(KNOWN.model_copy(update={"cells": cells}), 0.7, 0.2, 1, 23)
        found = soc_table(saved(log, tmp_path / "flight.csv"), "--vehicle", file)[1]
        assert np.abs(found - socs)[-100:].max() < 0.02


def test_a_refused_fit_leaves_the_file_as_it_was(tmp_path, known):
    before, test = known.read_bytes(), saved(pulse_test(CELL, None), tmp_path / "cell.csv")
    run = mfrl("fit-battery", test, "--base", str(known), "--cells", "3", "--out", str(known))
    assert run.status == 2 and "with 3 in series" in run.err
    assert "fault in mfrl" not in run.err
    assert known.read_bytes() == before


def test_each_row_keeps_its_own_time_and_the_count_is_not_read(tmp_path, known):
    log = pulse_test(KNOWN, 10).part(900, 1300)
    times_s = 1_700_000_000.25 + np.delete(np.append(log.time_s[:8], log.time_s[7:]), 8 + 1)
    log = replace(log, time_s=times_s)
    table = soc_table(saved(log, tmp_path / "a.csv"), "--vehicle", known)
    assert table[0].tolist() == times_s.tolist()
    false = replace(log, discharged_ah=-3 * log.discharged_ah)
    assert (soc_table(saved(false, tmp_path / "b.csv"), "--vehicle", known) == table).all()


def test_a_given_start_is_used_unless_the_voltage_rules_it_out(tmp_path, known):
    log, socs = flight(KNOWN, 0.5, 0.3, 2)
    path = saved(log, tmp_path / "flight.csv")
    _, found, std = soc_table(path, "--vehicle", known, "--soc", socs[0])
    assert np.abs(found - socs).max() < 0.01 and std[0] < 0.02
    rest = saved(pulse_test(KNOWN, None).part(4000, 4200), tmp_path / "rest.csv")
    assert soc_table(rest, "--vehicle", known, "--soc", 1)[1, 0] == pytest.approx(0.5, abs=0.02)
    assert "rules out --soc 1" in mfrl("soc", rest, "--vehicle", str(known), "--soc", "1").err


@pytest.mark.parametrize(
    ("changes", "flags", "cause"),
    [
        ({"voltage_v": np.linspace(4.1, 4.0, 50)}, [], "with 4 in series; it fits 1"),
        ({"current_a": None}, [], "needs current"),
        ({}, ["--soc", "80"], "from 0 to 1"),
    ],
)
def test_soc_refuses_with_the_cause(tmp_path, changes, flags, cause):
    log = replace(pulse_test(KNOWN, None).part(0, 49), **changes)
    run = mfrl("soc", saved(log, tmp_path / "log.csv"), "--vehicle", "x500", *flags)
    assert (run.status, run.out) == (2, "") and cause in run.err
