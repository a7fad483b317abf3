"""What a person reads."""

from dataclasses import replace
from pathlib import Path

import pytest

from cli.command import mfrl, plan_json, written
from mfrl_planner import Mission, Outcome, Plan, Planner, load_vehicle
from mfrl_planner.cli.flights import planned_flight
from mfrl_planner.cli.summary import summary_text
from mfrl_planner.cli.verdict import Assessment

LINE = [[30.0 * index, 0, 10] for index in range(30)]


def text_of(plan: Plan) -> str:
    return summary_text(Assessment(plan, planned_flight(plan)))


def test_the_verdict_comes_first_and_the_figures_are_the_plan_s(corner: str) -> None:
    (plan,) = plan_json(corner, "--wind", "-3,2").records
    run = mfrl("plan", corner, "--vehicle", "reference", "--wind", "-3,2")
    assert run.out.startswith("Enough charge")
    assert f"{100 * plan['soc_end']:.1f} % at the end" in run.out
    assert f"{plan['duration_s']:.1f} s" in run.out
    assert "{:.3g} to {:.3g} Wh".format(*plan["energy_wh_interval"]) in run.out
    assert "70.4 m" in run.out
    assert "air moving -3 m/s east and 2 m/s north" in run.out


def test_a_shortfall_names_the_waypoint_even_in_the_middle_of_a_long_table() -> None:
    planner = Planner("reference")
    plan = planner.plan(LINE, soc=0.2 + 0.75 * planner.plan(LINE).forecast.soc_needed)
    number = plan.forecast.shortfall_waypoint + 1
    assert 7 < number < 24
    verdict, *lines = text_of(plan).splitlines()
    assert verdict.startswith("NOT ENOUGH CHARGE")
    assert f"reserve by waypoint {number}, {plan.forecast.shortfall_time_s:.1f} s" in verdict
    assert [line.split()[0] for line in lines if "not safely reached" in line] == [str(number)]
    assert len(lines) < len(LINE)


def test_a_sagging_pack_is_told_from_an_empty_one() -> None:
    vehicle = load_vehicle("reference")
    battery = vehicle.battery.model_copy(update={"cell_cutoff_v": 4.19})
    plan = Planner(vehicle.model_copy(update={"battery": battery})).plan(LINE[:3])
    assert "voltage under load may fall to the cut-off" in text_of(plan).splitlines()[0]


def test_every_outcome_has_its_own_words() -> None:
    plan = Planner("reference").plan(LINE[:3])
    assert len({text_of(replace(plan, outcome=each)) for each in Outcome}) == len(Outcome)


def test_an_unconstrained_plan_does_not_claim_to_keep_the_limits() -> None:
    text = text_of(Planner("reference").plan(LINE[:3], unconstrained=True))
    assert "UNCONSTRAINED" in text
    assert "within every limit" not in text


def test_the_mission_s_notes_are_shown() -> None:
    plan = Planner("reference").plan(Mission(LINE[:4], notes=["The camera is not triggered."]))
    assert "The camera is not triggered." in text_of(plan)


@pytest.mark.parametrize(
    ("name", "shown"),
    [("[bold red]a :smile: {0}.csv",) * 2, ("höhe.csv",) * 2, ("a\x1b[2J.csv", r"a\x1b[2J.csv")],
)
def test_a_file_name_stays_text(tmp_path: Path, name: str, shown: str) -> None:
    run = mfrl("plan", written(tmp_path / name), f"no{name}", "--vehicle", "reference")
    assert run.out.startswith(f"{tmp_path / shown}\nEnough charge")
    assert f"mfrl: no{shown}: cannot read it" in run.err


def test_a_route_that_ends_far_from_home_says_that_the_return_is_not_counted(tmp_path: Path):
    mission = written(tmp_path / "m.csv", "lat,lon,alt\n47,8,0\n47,8,30\n47.018,8,30\n")
    out = mfrl("plan", mission, "--vehicle", "x500").out
    assert "30.0 m up and 2.00 km from the start: no return or landing is counted" in out
