"""One verdict, about the flight that the user will get; and savings that are like for like."""

import json
import re
from pathlib import Path

import numpy as np
import pytest

from cli.command import mfrl, written
from cli.report.pages import Report
from mfrl_planner import Planner
from mfrl_planner.cli.savings import minsnap_saving, plan_saving
from mission.mission_files import RETURN, at, command, plan, takeoff, waypoint, wpl

ITEMS = [takeoff(20, at(0, 0)), waypoint(600, 0, 20), waypoint(0, 10, 20), RETURN]
X500 = "--vehicle", "x500"


@pytest.fixture(autouse=True)
def _in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    written(Path("a.plan"), json.dumps(plan(ITEMS)))


def record(*words, command="plan"):
    run = mfrl(command, *words, *X500, "--json")
    return run.status, run.records[0]


def soc_between(first, second):
    """A starting charge that is enough for only the cheaper of two flights from a full pack."""
    return str(1.21 - np.mean([flight["soc_end_interval"][0] for flight in (first, second)]))


@pytest.mark.parametrize(
    ("flags", "judged", "status"),
    [
        ((), "own_flight", 1),
        (("--onboard",), "plan", 0),
        (("--export", "o.plan"), "export", 0),
        (("--export", "o.json"), "own_flight", 1),
        (("--export", "o.plan", "--onboard"), "plan", 0),
    ],
)
def test_every_output_gives_the_verdict_of_the_judged_flight(flags, judged, status):
    full = record("a.plan", "--export", "o.plan")[1]
    flags += ("--soc", soc_between(full["own_flight"], full["export"]["flight"]))
    given, found = record("a.plan", *flags)
    verdict = found["verdict"]
    assert (given, verdict["status"], verdict["flight"]) == (status, status, judged)
    flights = {"plan": found["planned_flight"], "own_flight": found["own_flight"]}
    flight = flights.get(judged) or found["export"]["flight"]
    assert flight.items() <= verdict.items()
    assert found["enough_charge"] == flight["enough_charge"] == (status == 0)
    assert (found["shortfall"] is None) == (found["split"] is None) == (status == 0)
    assert found["energy_wh"] == found["planned_flight"]["energy_wh"]
    assert found["duration_s"] == pytest.approx(sum(each["duration"] for each in found["pieces"]))

    run = mfrl("plan", "a.plan", *X500, *flags, "--report", "r.html")
    assert run.status == status
    assert run.out.lower().startswith(verdict["headline"].lower())
    assert run.out.lower().count("enough charge") == 1
    page = Report(Path("r.html"))
    assert page.texts[0] == verdict["headline"]
    for text in (run.out.split("\n\n")[0], page.text):
        assert f"{flight['energy_wh']:.2f} Wh" in text


@pytest.mark.parametrize(
    ("command", "flags", "judged"),
    [
        ("plan", (), "own_flight"),
        ("plan", ("--export", "o.setpoints.csv", "--export-rate", "1"), "plan"),
        ("simulate", (), "plan"),
    ],
)
def test_a_plan_that_runs_short_is_judged_only_if_it_is_used(command, flags, judged):
    written(Path("a.plan"), json.dumps(plan([takeoff(5, at(0, 0)), waypoint(150, 0, 5)])))
    full = record("a.plan", "--speed", "1.5")[1]
    flags += ("--speed", "1.5", "--soc", soc_between(full["own_flight"], full))
    status, found = record("a.plan", *flags, command=command)
    assert (found["verdict"]["flight"], status) == (judged, int(judged == "plan"))
    assert not found["planned_flight"]["enough_charge"]


def test_flags_that_the_autopilot_never_sees_are_named():
    out = mfrl("plan", "a.plan", *X500, "--speed", "3", "--fastest").out
    assert "knows nothing of --speed, --fastest" in out.splitlines()[1]


def test_a_table_and_a_stored_plan_are_judged_as_planned():
    record("a.plan", "--export", "stored.json")
    for mission in (written(Path("b.csv")), "stored.json"):
        assert record(mission)[1]["verdict"]["flight"] == "plan"
    assert (
        record(written(Path("c.json"), json.dumps(plan(ITEMS))))[1]["verdict"]["flight"] != "plan"
    )


def test_a_file_that_the_firmware_rejects_is_refused_unless_it_is_not_what_flies():
    content = plan(ITEMS)
    content["mission"]["items"][-1]["frame"] = 0
    written(Path("a.plan"), json.dumps(content))
    for flags in ((), ("--export", "o.json")):
        status, found = record("a.plan", *flags)
        assert (status, Path("o.json").exists()) == (2, False)
        assert re.search("PX4 will reject this file: item 4.*--onboard plans it", found["error"])
    run = mfrl("plan", "a.plan", *X500, "--onboard")
    assert (run.status, "PX4 will reject this file" in run.out) == (0, True)
    assert record("a.plan", "--export", "o.plan")[0] == record("o.plan")[0] == 0


def test_a_file_for_another_firmware_that_an_export_repairs_is_forecast_with_a_caution():
    lines = wpl([takeoff(20, at(0, 0)), command(178, 1, 6), waypoint(200, 0, 20)]).splitlines()
    cells = lines[3].split()
    lines[3] = "\t".join([*cells[:2], "3", *cells[3:]])  # PX4 needs frame 2 for a speed
    path = written(Path("a.waypoints"), "\n".join(lines))
    status, found = record(path, "--autopilot", "px4")
    assert (status, found["verdict"]["headline"].endswith("upload an export of it")) == (0, True)
    assert "PX4 will reject this file" in mfrl("plan", path, *X500, "--autopilot", "px4").out
    assert record(path, "--autopilot", "px4", "--export", "o.plan")[0] == 0
    assert "upload" not in record("o.plan", "--autopilot", "px4")[1]["verdict"]["headline"]


def test_a_refusal_by_the_planner_still_gives_the_autopilots_forecast():
    own_wh = record("a.plan")[1]["own_flight"]["energy_wh"]
    content = plan(ITEMS)
    keep_out = {"inclusion": False, "circle": {"center": at(300, 0), "radius": 30}}
    content["geoFence"] = {"version": 2, "circles": [keep_out], "polygons": []}
    status, found = record(written(Path("a.plan"), json.dumps(content)))
    assert status == 2
    assert re.search(f"fence.*the file takes {own_wh:.2f} Wh", found["error"])


def test_a_wind_that_only_the_plan_beats_is_refused_for_the_file():
    flags = "plan", "a.plan", "--vehicle", "reference", "--unconstrained", "--wind", "10,0"
    assert "the autopilot alone cannot fly it" in mfrl(*flags).err
    assert mfrl(*flags, "--onboard", "--json").records[0]["own_flight"] is None


def test_an_export_states_a_saving_only_under_the_same_cap():
    export = record("a.plan", "--export", "o.plan")[1]["export"]
    saving = 100 * (1 - export["flight"]["energy_wh"] / export["own_flight"]["energy_wh"])
    command = "plan", "a.plan", *X500, "--export", "o.plan"
    assert f"{saving:.1f} % less energy" in mfrl(*command).out
    assert not re.search("% (less|more)", mfrl(*command, "--speed", "3").out)


@pytest.mark.parametrize("caps", [{}, {"speed_mps": 3.0}])
def test_a_straight_line_saves_next_to_nothing_over_mission_mode(caps):
    """Speed, take-off and landing must not count, and a straight line has nothing else."""
    planner = Planner("x500")
    line = planner.plan([[0, 0, 0], [0, 0, 30], [3000, 0, 30], [3000, 0, 0]], **caps)
    assert float(re.findall(r"([\d.]+) %", plan_saving(planner.vehicle, line))[0]) < 3


def test_no_saving_is_stated_between_ideal_and_real_flights():
    planner, corner = Planner("x500"), [[0, 0, 9], [40, 0, 9], [40, 30, 9]]
    baseline = planner.plan(corner, method="minsnap", unconstrained=True)
    free = planner.plan(corner, unconstrained=True)
    assert plan_saving(planner.vehicle, free) is None
    assert minsnap_saving(planner.plan(corner), baseline) is None
    saving = 100 * (1 - free.forecast.energy_wh / baseline.forecast.energy_wh)
    assert f"{saving:.1f} % less" in minsnap_saving(free, baseline)
