"""`mfrl plan --json`: its records, its flags and its refusals."""

import re
from dataclasses import fields
from pathlib import Path

import numpy as np
import pytest
from numpy.polynomial.polynomial import polyval

from cli.command import ROOT, mfrl, plan_json, written
from mfrl_planner import Options, Plan, Planner, __version__
from mfrl_planner.cli.flags import PlanningFlags

SAMPLE = ROOT.parent / "shared/data/missions/mavlink_MAVSDK/qgroundcontrol_sample.plan"
MANUAL = (ROOT / "docs/command_line.md").read_text(encoding="utf-8")


def test_the_pieces_pass_through_the_waypoints_at_their_times(corner: str) -> None:
    run = plan_json(corner)
    (plan,) = run.records
    assert (run.status, plan["method"], plan["enough_charge"]) == (0, Options.method, True)
    assert plan["waypoints"] == [[0, 0, 10], [40, 0, 10], [40, 30, 15]]
    starts_s = np.cumsum([0] + [piece["duration"] for piece in plan["pieces"][:-1]])
    for waypoint, time_s in zip(plan["waypoints"], plan["waypoint_times"], strict=True):
        index = starts_s.searchsorted(time_s, "right") - 1
        at = [polyval(time_s - starts_s[index], plan["pieces"][index][axis]) for axis in "xyz"]
        assert at == pytest.approx(waypoint, abs=1e-3)
    low, high = plan["soc_end_interval"]
    assert low < plan["soc_end"] < high < plan["soc_start"] == 1


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("--method minsnap", {"method": "minsnap"}),
        ("--soc 0.7", {"soc": 0.7}),
        ("--wind -3,2", {"wind_mps": (-3, 2)}),
        ("--payload 0.2", {"payload_kg": 0.2}),
        ("--battery-temperature -5", {"battery_temperature_c": -5}),
        ("--corridor 0.5", {"corridor_m": 0.5}),
        ("--speed 3", {"speed_mps": 3}),
        ("--climb 0.3 --descent 2", {"climb_mps": 0.3, "descent_mps": 2}),
        ("--unconstrained", {"unconstrained": True}),
        ("--yaw path", {"yaw": "path"}),
        ("--deadline 600", {"deadline_s": 600}),
        ("--fastest", {"fastest": True}),
        ("--budget-ms 0", {"budget_ms": 0}),
    ],
)
def test_a_flag_gives_the_plan_of_its_option(
    corner: str, typed: str, meant: dict[str, object]
) -> None:
    (plan,) = plan_json(corner, *typed.split()).records
    expected = Planner("reference").plan(corner, **meant).to_dict()
    for key in ("method", "outcome", "pieces", "energy_wh", "soc_end"):
        assert plan[key] == expected[key]


def test_every_option_but_the_start_state_has_a_flag() -> None:
    flags = [field.name for field in fields(PlanningFlags)]
    unreachable = {
        option.name
        for option in fields(Options)
        if not any(option.name.startswith(flag) for flag in flags)
    }
    assert unreachable == {"start", "environment"}  # several flags together make the environment


def test_the_manual_holds_every_flag_and_key(corner: str) -> None:
    flags = set(re.findall(r"--[a-z-]+", mfrl("plan", "--help").out))
    keys = plan_json(corner).records[0].keys()
    assert [name for name in [*flags, *keys] if not re.search(f"`{name}[` ]", MANUAL)] == []


def test_each_input_gets_a_line_in_order_and_a_refusal_stops_nothing(
    corner: str, tmp_path: Path
) -> None:
    bad = written(tmp_path / "bad.csv", "x,y,z\n0,0,5\n1,oops,5\n")
    still = written(tmp_path / "still.csv", "0,0,5\n0,0,5\n")
    paths = [bad, f"{tmp_path}/.//corner.csv", "missing.csv", str(tmp_path), still, "", corner]
    run = plan_json(*paths)
    assert [record["mission"] for record in run.records] == paths
    assert ["error" not in record for record in run.records] == [0, 1, 0, 0, 0, 0, 1]
    assert re.match(f"{re.escape(bad)}: line 3", run.records[0]["error"])
    assert run.records[4]["error"].startswith(f"{still}: a mission needs at least two")
    assert run.status == 2


def test_a_shortfall_gives_status_1_and_a_refusal_wins_over_it(corner: str) -> None:
    run = plan_json(corner, "--soc", "0.21")
    assert (run.status, run.records[0]["shortfall"]) == (1, "reserve")
    assert plan_json("missing.csv", corner, "--soc", "0.21").status == 2
    assert plan_json(corner, "missing.csv", "--soc", "0.21").status == 2


@pytest.mark.parametrize(
    ("typed", "cause"),
    [
        ("--vehicle zeppelin", "neither a file nor a preset.*x500"),
        ("--models nowhere", "policy.onnx: no such model file"),
        ("--method quick", "--method is 'quick', but must be one of"),
        ("--yaw north", "--yaw is 'north'"),
        ("--soc 80", "--soc is 80.*from 0 to 1"),
        ("--soc nan", "--soc is nan"),
        ("--soc 0,8", "--soc is '0,8', but must be a plain number"),
        ("--payload -1", "--payload is -1"),
        ("--payload 50", "cannot lift"),
        ("--wind 3", "--wind is '3', but must be EAST,NORTH"),
        ("--wind 1,5,2,5", "--wind is '1,5,2,5'"),
        ("--wind inf,0", "--wind is .*finite"),
        ("--wind 60,0", "cannot beat a wind"),
        ("--budget-ms -1", "--budget-ms is -1"),
        ("--deadline 1", "the earliest finish is"),
        ("--unconstrained --corridor 3", "--corridor sets a limit that unconstrained lifts"),
    ],
)
def test_a_bad_flag_is_answered_for_each_mission(corner: str, typed: str, cause: str) -> None:
    run = plan_json(corner, corner, *typed.split())
    assert run.status == 2
    assert [list(record) for record in run.records] == [["mission", "error"]] * 2
    assert re.search(cause, run.records[1]["error"])


def test_the_vehicle_has_no_default(corner: str) -> None:
    run = mfrl("plan", corner, "--json")
    assert (run.status, run.records[0]["error"][:21]) == (2, "--vehicle is required")


@pytest.mark.parametrize("typed", ["plan --json", "plan a.csv --json --sock 1", "fly a.csv"])
def test_a_line_that_cannot_be_parsed_leaves_standard_output_empty(typed: str) -> None:
    run = mfrl(*typed.split())
    assert (run.status, run.out) == (2, "")
    assert "Usage:" in run.err


def test_a_number_that_json_lacks_is_a_refusal(
    corner: str, monkeypatch: pytest.MonkeyPatch
) -> None:
    monkeypatch.setattr(Plan, "to_dict", lambda _: {"soc_end": float("nan")})
    run = plan_json(corner)
    assert run.status == 2
    assert "a fault in mfrl" in run.records[0]["error"]


def test_the_version_is_the_package_s() -> None:
    assert mfrl("--version")[:2] == (0, f"mfrl {__version__}\n")


@pytest.mark.skipif(not SAMPLE.exists(), reason="needs ../shared/data/missions")
def test_qgroundcontrol_s_sample_is_flown_home_and_landed() -> None:
    run = plan_json(str(SAMPLE), "--vehicle", "x500")
    assert run.status == 0
    assert run.records[0]["waypoints"][-1] == pytest.approx([0, 0, 0], abs=0.05)
