"""`--export` and the advice on splitting, as a user meets them."""

import json
from pathlib import Path

import pytest

from cli.command import mfrl, plan_json, written
from mission.mission_files import RETURN, at, plan, takeoff, waypoint

SHORT = json.dumps(plan([takeoff(20, at(0, 0)), waypoint(200, 0, 20), RETURN]))


@pytest.fixture(autouse=True)
def _in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    written(Path("a.plan"), SHORT)


def files():
    return sorted(str(path) for path in Path().rglob("*") if path.is_file())


@pytest.mark.parametrize(
    ("flags", "opening"),
    [
        (["o.JSON"], '{"format_version": 1'),
        (["o.csv"], "duration,x^0"),
        (["o.setpoints.csv"], "time,x"),
        (["o.csv", "--export-format", "setpoints", "--export-rate", "2"], "time,x"),
        (["new/o.plan"], '{\n    "fileType"'),
        (["o.waypoints"], "QGC WPL 110"),
    ],
)
def test_the_ending_or_the_flag_chooses_the_format(flags, opening):
    for replaced in (False, True):
        run = plan_json("a.plan", "--export", *flags)
        export = run.records[0]["export"]
        assert (run.status, export["path"], export["replaced"]) == (0, flags[0], replaced)
        assert Path(flags[0]).read_text().startswith(opening)


def test_each_of_several_missions_gets_its_own_file():
    run = plan_json("a.plan", written(Path("b.csv")), "missing.csv", "--export", "o.setpoints.csv")
    assert run.status == 2
    assert files() == ["a.plan", "b.csv", "o-a.setpoints.csv", "o-b.setpoints.csv"]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--export", "./a.plan"], "would overwrite the input"),
        (["a.txt", "--export", "o.json"], "to o-a.json; give them one at a time"),
        (["--export", "o.kml"], "must end in one of"),
        (["--export", "."], "not a folder"),
        (["--export", "a.plan/o.json"], "cannot write a.plan/o.json"),
        (["--export-format", "json"], "need --export"),
        (["--export", "o.csv", "--export-rate", "9"], "is for setpoints"),
        (["--export", "o.setpoints.csv", "--export-rate", "nan"], "must be from 1 to 1000"),
        (["--export", "o.plan", "--fastest"], "cannot keep the fastest flight"),
    ],
)
def test_a_refusal_leaves_every_file_as_it_was(arguments, cause):
    run = plan_json("a.plan", *arguments)
    assert run.status == 2
    assert cause in run.records[0]["error"]
    assert (files(), Path("a.plan").read_text()) == (["a.plan"], SHORT)


def test_a_file_that_its_autopilot_cannot_finish_fails_though_the_plan_can():
    written(
        Path("a.plan"), json.dumps(plan([takeoff(30, at(0, 0)), waypoint(2500, 0, 30), RETURN]))
    )
    arguments = "plan", "a.plan", "--vehicle", "x500"
    assert mfrl(*arguments, "--onboard").status == 0
    run = mfrl(*arguments, "--export", "o.plan")
    assert run.status == 1
    assert run.out.startswith("NOT ENOUGH CHARGE for PX4 to fly the export")
    assert "Enough charge" not in run.out
    assert "NO PACK CAN FLY from waypoint 2 (item 1) to waypoint 4 (item 3)" in run.out


def test_a_long_mission_is_split_in_the_summary_and_the_json():
    points = "".join(f"{600 * (n % 2)},{5 * n},30\n" for n in range(20))
    arguments = "plan", written(Path("b.csv"), f"x,y,z\n{points}"), "--vehicle", "x500"
    text, record = mfrl(*arguments).out, mfrl(*arguments, "--json").records[0]
    flights = record["split"]["flights"]
    assert f"fits in {len(flights)} flights" in text
    assert f"to waypoint {flights[0]['last_waypoint'] + 1} " in text
    assert all(flight["enough_charge"] for flight in flights)
    assert sum(flight["energy_wh"] for flight in flights) > record["energy_wh"]
    assert plan_json("a.plan").records[0]["split"] is None
