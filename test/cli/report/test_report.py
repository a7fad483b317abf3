"""What a report says and draws is what was planned."""

import re
from pathlib import Path

import numpy as np
import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st

from cli.command import finish, mfrl, plan_json, start, written
from cli.report.pages import FENCE_CORNERS_M, Report, fenced_mission, survey_m
from mfrl_planner import Planner, read_mission
from mfrl_planner.cli.report.style import BUCKETS, extremes
from mfrl_planner.planning.autopilot import fly_as_autopilot
from mfrl_planner.planning.options import Options
from mission.mission_files import RETURN, takeoff, waypoint, wpl
from support.missions import box


def reported(folder: Path, mission: str, *flags: str) -> tuple[dict, Report]:
    (record,) = plan_json(mission, "--report", str(folder / "r.html"), *flags).records
    return record, Report(Path(record["report"]))


def table_of(folder: Path, points_m: np.ndarray) -> str:
    np.savetxt(folder / "m.csv", points_m, delimiter=",")
    return str(folder / "m.csv")


def number(cell: str) -> float:
    return float(cell.split()[0].replace(",", ""))


@pytest.mark.parametrize(
    "flags",
    [
        (),
        ("--vehicle", "x500", "--wind", "3,-2", "--payload", "0.3", "--soc", "0.6"),
        ("--vehicle", "x500", "--battery-temperature", "0", "--soc", "0.27"),
    ],
)
def test_curves_and_legs_end_at_the_forecast(tmp_path: Path, flags: tuple[str, ...]) -> None:
    record, report = reported(
        tmp_path, table_of(tmp_path, box(np.random.default_rng(1), 9)), *flags
    )
    charge, band = report.plots["Charge"]["Expected"], report.plots["Charge"]["90 % interval"]
    ends = 100 * np.array([record["soc_start"], record["soc_end"], *record["soc_end_interval"]])
    drawn = [*charge["y"][[0, -1]], *band["y"][band["x"] == band["x"].max()]]
    np.testing.assert_allclose(drawn, ends, atol=1e-4)
    lowest_v = report.plots["Voltage"]["90 % interval"]["y"].min()
    assert lowest_v == pytest.approx(record["lowest_voltage_v"], abs=1e-4)
    power = report.plots["Power"]["Expected"]
    mean_w = np.interp(np.linspace(0, charge["x"][-1], 9999), power["x"], power["y"]).mean()
    assert mean_w * record["duration_s"] / 3600 == pytest.approx(record["energy_wh"], rel=0.01)

    legs = report.tables["Legs"]
    energy_wh = sum(number(leg["Energy (Wh)"]) for leg in legs)
    assert energy_wh == pytest.approx(record["energy_wh"], abs=0.005 * len(legs))
    assert number(legs[-1]["Charge (%)"]) == pytest.approx(ends[1], abs=0.05)
    red = [int(leg["Waypoint"]) - 1 for leg in legs if leg["tone"] == "bad"]
    assert red == list(range(record["shortfall_waypoint"] or 9, 9))


@pytest.mark.parametrize(
    ("flags", "headline", "splits"),
    [
        (("--soc", "1"), "Enough charge for PX4 to fly this file", 0),
        (("--soc", "0.36"), "Not enough charge for PX4 to fly this file", 1),
        (("--soc", "0.36", "--onboard"), "Enough charge for the planned trajectory", 0),
        (("--soc", "0.28", "--onboard"), "Not enough charge for the planned trajectory", 1),
        (
            ("--unconstrained", "--onboard"),
            "Enough charge for the planned trajectory, but the plan is unconstrained",
            0,
        ),
    ],
)
def test_the_verdict_comes_first(tmp_path: Path, flags: tuple, headline: str, splits: int) -> None:
    record, report = reported(tmp_path, fenced_mission(tmp_path), "--vehicle", "x500", *flags)
    assert report.texts[0] == headline
    assert report.text.count("with the way from home and back counted") == splits
    if record["split"]:
        ends = [flight["last_waypoint"] + 1 for flight in record["split"]["flights"]]
        assert [int(row["To"].split()[1]) for row in report.tables["Where to split"]][
            : len(ends)
        ] == ends
    assert all(note in report.texts for note in record["notes"])
    assert "no return or landing" not in report.text


def test_heights_read_against_their_frame_are_in_the_verdict(tmp_path: Path) -> None:
    text = wpl([takeoff(30, frame=0), waypoint(90, 0, 30, frame=0), RETURN])
    flags = "--vehicle", "x500", "--heights-above-home", "--export", str(tmp_path / "right.txt")
    texts = reported(tmp_path, written(tmp_path / "m.txt", text), *flags)[1].texts
    assert texts[0].endswith("to fly the export, but check the heights")
    assert texts[2].startswith("CHECK THE HEIGHTS")


def test_caps_that_are_not_in_the_file_leave_its_own_flight_alone(tmp_path: Path) -> None:
    mission = fenced_mission(tmp_path)
    free, capped = (
        reported(tmp_path, mission, "--vehicle", "x500", *caps)[1].tables["Comparison"][0]
        for caps in ((), ("--speed", "3", "--climb", "1", "--descent", "1"))
    )
    assert (capped["Energy"], capped["Duration"]) == (free["Energy"], free["Duration"])


def test_an_export_that_will_not_finish_is_never_under_a_green_verdict(tmp_path: Path) -> None:
    text = wpl([takeoff(30), waypoint(300, 0, 30), waypoint(0, 5, 30), RETURN])
    mission, flags = written(tmp_path / "m.txt", text), ("--vehicle", "x500", "--speed", "4")
    flags += ("--export", str(tmp_path / "out.txt"))
    (full,) = plan_json(mission, *flags).records
    lows = [each["soc_end_interval"][0] for each in (full, full["export"]["flight"])]
    _, report = reported(tmp_path, mission, *flags, "--soc", str(1.22 - np.mean(lows)))
    assert re.fullmatch(r"Not enough charge for \w+ to fly the export", report.texts[0])


def test_the_page_draws_the_flight_that_is_judged(tmp_path: Path) -> None:
    record, report = reported(
        tmp_path, fenced_mission(tmp_path), "--vehicle", "x500", "--soc", "0.36"
    )
    own, legs, above = record["own_flight"], report.tables["Legs"], report.plots["From above"]
    assert record["planned_flight"]["enough_charge"]
    assert report.plots["Charge"]["Expected"]["y"][-1] == pytest.approx(100 * own["soc_end"], 1e-4)
    assert "{:.2f} to {:.2f} Wh".format(*own["energy_wh_interval"]) in report.text
    red = [int(leg["Waypoint"]) - 1 for leg in legs if leg["tone"] == "bad"]
    assert red == list(range(own["shortfall_waypoint"], len(record["waypoints"])))
    leg = shapely.LineString(np.array(record["waypoints"])[red[0] - 1 : red[0] + 1, :2])
    turns_red = shapely.Point(*(above["Charge not assured"][axis][0] for axis in "xy"))
    assert leg.distance(turns_red) < 10
    flights = record["split"]["flights"]
    assert len(above["Split here"]["x"]) == len(flights) - 1
    assert legs[flights[0]["last_waypoint"]]["Flight if split"] == "2"


def test_what_is_not_counted_is_said_and_the_wind_is_named(tmp_path: Path, corner: str) -> None:
    text = reported(tmp_path, corner, "--wind", "3,0")[1].text
    assert "ends 15.0 m up and 50.0 m from the start: no return or landing is counted" in text
    assert "wind of 3 m/s from the west (270°)" in text


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("soc", ["0", "0.2"])
def test_a_pack_that_starts_spent_is_reported(tmp_path: Path, corner: str, soc: str) -> None:
    text = reported(tmp_path, corner, "--soc", soc)[1].text
    assert text.count("0.0 s into the flight") == 1


def test_legs_that_no_pack_can_fly_are_named(tmp_path: Path) -> None:
    mission = table_of(tmp_path, np.array([[0, 0, 0], [0, 0, 30], [50, 0, 30], [30_000, 0, 30]]))
    text = reported(tmp_path, mission, "--vehicle", "x500")[1].text
    assert "No pack can fly the legs from waypoint 3 to 4" in text


def test_a_wind_that_only_an_unconstrained_plan_beats_is_reported(tmp_path: Path, corner: str):
    _, report = reported(tmp_path, corner, "--unconstrained", "--wind", "10,0")
    assert "the autopilot alone cannot fly it in this wind" in report.text


def test_the_map_holds_the_path_its_corridor_and_the_fences(tmp_path: Path) -> None:
    mission = fenced_mission(tmp_path)
    plots = reported(tmp_path, mission, "--vehicle", "x500", "--onboard")[1].plots
    above = {name: np.column_stack([t["x"], t["y"]]) for name, t in plots["From above"].items()}
    plan = Planner("x500").plan(mission)
    flown_m = plan.trajectory.sample(np.linspace(0, plan.trajectory.duration_s, 3000))[:, :3]
    assert shapely.distance(
        shapely.LineString(above["Planned path"]), shapely.points(flown_m[:, :2])
    ).max() == pytest.approx(0, abs=0.03)
    np.testing.assert_allclose(above["Fence: stay inside"][:-1], FENCE_CORNERS_M, atol=0.01)
    np.testing.assert_allclose(np.hypot(*(above["Fence: keep out"] - (90, 75)).T), 30, atol=0.01)

    legs = shapely.LineString(plan.waypoints_m[:, :2])
    outlines = above["Corridor"].reshape(len(plan.mission) - 1, -1, 2)[:, :-1]
    corridor = shapely.union_all(shapely.polygons(outlines))
    assert corridor.area == pytest.approx(legs.buffer(2).area, rel=0.01)
    tubes = np.column_stack([plots["In 3D"]["Corridor"][axis] for axis in "xyz"])
    from_ends_m = np.linalg.norm(tubes[:, None] - plan.waypoints_m, axis=2)
    assert np.isclose(from_ends_m, 2, atol=0.01).any(axis=1).all()


def test_the_comparison_is_with_the_file_and_the_papers_baseline(tmp_path: Path) -> None:
    mission, planner = table_of(tmp_path, box(np.random.default_rng(2), 7)), Planner("x500")
    _, report = reported(tmp_path, mission, "--vehicle", "x500", "--wind", "2,1")
    filed = fly_as_autopilot(planner.vehicle, read_mission(mission), Options(wind_mps=(2, 1)))
    paper = planner.plan(mission, method="minsnap", unconstrained=True, wind_mps=(2, 1))
    for row, other in zip(report.tables["Comparison"][1:], (filed, paper), strict=True):
        assert number(row["Energy"]) == pytest.approx(other.forecast.energy_wh, abs=0.005)
    assert "than MinSnap" not in report.text


def test_a_simulated_flight_is_reported(tmp_path: Path, corner: str) -> None:
    page = tmp_path / "r.html"
    run = mfrl("simulate", corner, "--vehicle", "x500", "--json", "--report", str(page))
    assert "The simulated flight reached the last waypoint." in Report(page).texts
    assert f"{run.records[0]['tracking_rms_m']:.3f} m rms" in Report(page).text


def test_several_missions_get_a_page_each_and_a_list(tmp_path: Path, corner: str) -> None:
    missions = [corner, str(tmp_path / "missing.csv"), written(tmp_path / "a #1.csv")]
    run = plan_json(*missions, "--report", str(tmp_path / "out/r.html"))
    pages = sorted(page.name for page in (tmp_path / "out").iterdir())
    assert (run.status, pages) == (2, ["r-a #1.html", "r-corner.html", "r.html"])
    overview = Report(tmp_path / "out/r.html")
    assert overview.texts[0] == "Look again at 1 of 3 missions"
    assert [row["Mission"] for row in overview.tables["Missions"]] == missions
    assert overview.links == ["r-corner.html", "r-a%20%231.html"]


@pytest.mark.parametrize(
    ("missions", "report", "cause"),
    [
        (["m.csv"], "m.csv", "ends in .html"),
        (["m.html"], "m.html", "would overwrite the input"),
        (["m.csv", "m.txt"], "r.html", "one at a time"),
        (["m.csv"], "m.csv/r.html", "cannot write the report"),
    ],
)
def test_a_report_that_cannot_be_written_costs_no_file(
    tmp_path: Path, missions: list[str], report: str, cause: str
) -> None:
    paths = [written(tmp_path / name) for name in missions]
    before = {file: file.read_bytes() for file in tmp_path.iterdir()}
    run = plan_json(*paths, "--report", str(tmp_path / report))
    assert run.status == 2
    assert cause in run.records[0]["error"]
    assert {file: file.read_bytes() for file in tmp_path.iterdir()} == before


def test_a_long_mission_keeps_every_leg_in_a_bounded_page(tmp_path: Path) -> None:
    mission = table_of(tmp_path, survey_m(2000, 20, 0.2))
    _, report = reported(tmp_path, mission, "--vehicle", "x500")
    assert len(report.tables["Legs"]) == 1999
    assert len(report.plots["Power"]["Expected"]["x"]) <= 2 * BUCKETS + 2


@given(st.integers(0, 2**32), st.integers(2, 20_000))
def test_thinning_keeps_the_ends_and_every_spans_extremes(seed: int, count: int) -> None:
    rng = np.random.default_rng(seed)
    x, y = rng.exponential(size=count).cumsum(), rng.normal(size=count)
    kept = extremes(x, y)
    assert {0, count - 1} <= set(kept)
    for tenth in range(10):
        span = (x - x[0]) // ((x[-1] - x[0]) / 10) == tenth
        if span.any():
            assert {y[span].min(), y[span].max()} <= set(y[kept])


def test_a_plan_with_no_report_loads_none_of_it(corner: str) -> None:
    imports = finish(start("plan", corner, "--vehicle", "x500", PYTHONPROFILEIMPORTTIME="1")).err
    assert "mfrl_planner.cli.batch" in imports
    unneeded = "cli.report", "plotly", "vehicle.estimation", "identification"
    assert not any(name in imports for name in unneeded)
