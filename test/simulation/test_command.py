"""`mfrl simulate`."""

from dataclasses import replace

import pytest

import mfrl_planner.cli.commands.simulate
from cli.command import mfrl, written
from mfrl_planner.simulation import simulate

FLAGS = (
    "--vehicle",
    "x500",
    "--wind",
    "4,-2",
    "--payload",
    "0.3",
    "--soc",
    "0.7",
    "--autopilot",
    "ideal",
)


@pytest.fixture
def corner(tmp_path):
    return written(tmp_path / "corner.csv")


def test_it_gives_the_plan_and_its_flight_in_the_same_conditions(corner):
    flags = (*FLAGS, "--battery-temperature", "15", "--json")
    run = mfrl("simulate", corner, *flags, "--simulator", "builtin")
    [flown], [plan] = run.records, mfrl("plan", corner, *flags).records
    assert run.status == 0
    assert all(flown[key] == plan[key] for key in plan.keys() - {"solve_ms"})
    assert flown["flown_energy_wh"] == pytest.approx(plan["energy_wh"], rel=0.01)
    assert 0.7 - flown["flown_soc_end"] == pytest.approx(plan["soc_needed"], rel=0.01)
    assert 0 < flown["tracking_rms_m"] < flown["tracking_max_m"] < 0.1
    assert flown["steps"] == pytest.approx(500 * plan["duration_s"], abs=1)
    assert flown["simulate_ms"] > 0
    assert (flown["completed"], flown["failure"]) == (True, None)


def test_the_summary_opens_with_the_flight_s_verdict(corner):
    run = mfrl("simulate", corner, *FLAGS)
    assert run.out.startswith("Enough charge")
    assert "The simulated flight reached the last waypoint." in run.out
    assert "% from the forecast" in run.out
    empty = mfrl("simulate", corner, "--vehicle", "x500", "--soc", "0.002")
    assert empty.status == 1
    assert empty.out.startswith("THE SIMULATED FLIGHT FAILED: the pack ran empty")


def test_a_failed_flight_is_not_done_even_with_enough_charge(corner, monkeypatch):
    def crashing(*arguments, **conditions):
        return replace(simulate(*arguments, **conditions), cause="crash", failure_time_s=1.0)

    monkeypatch.setattr(mfrl_planner.cli.commands.simulate, "simulate", crashing)
    run = mfrl("simulate", corner, *FLAGS, "--json")
    [record] = run.records
    assert (run.status, record["enough_charge"], record["failure"]) == (1, True, "crash")


def test_refusals_are_json_and_stop_no_other_mission(corner, tmp_path):
    run = mfrl("simulate", str(tmp_path / "none.csv"), corner, *FLAGS, "--json")
    assert (run.status, ["error" in record for record in run.records]) == (2, [True, False])
    run = mfrl("simulate", corner, *FLAGS, "--json", "--simulator", "other")
    assert run.status == 2
    assert run.records[0]["error"].startswith("--simulator is 'other'")
