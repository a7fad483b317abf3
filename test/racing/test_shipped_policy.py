"""The shipped policy's races, and `mfrl race`."""

import json
from importlib.util import find_spec

import numpy as np
import pytest

from cli.command import mfrl
from mfrl_planner import load_vehicle
from mfrl_planner.energy.surrogate import digest_of
from mfrl_planner.errors import ModelError
from mfrl_planner.racing.policy import RacePolicy
from mfrl_planner.racing.runs import RaceOptions, race, scores_of
from mfrl_planner.racing.track import load_track
from mfrl_planner.simulation import setting_of

POLICY = RacePolicy()


def scores(*asked):
    return scores_of(race(POLICY, RaceOptions(*asked, runs=20, seed=11)))


def test_it_was_trained_for_the_presets_as_they_are():
    POLICY.check_for(load_track("split_s"), load_vehicle("racer"))
    card = json.loads(POLICY.path.with_suffix(".json").read_text())
    assert card["data"]["vehicle_digest"] == digest_of(load_vehicle("racer"))


def test_laps_get_faster_with_the_limit_and_keep_it():
    results = {limit: scores(limit) for limit in (2.3, 3.3, 4.5)}
    for limit, result in results.items():
        assert result["completed"] == 20
        assert 0.9 * limit < result["peak_thrust_to_weight"] <= limit + 1e-9
    slow, middle, fast = (result["lap_time_s"] for result in results.values())
    assert fast < middle < 7.0 and middle < slow


@pytest.mark.parametrize("offset_deg", [-30, 30])
def test_the_camera_looks_where_it_is_asked_to(offset_deg):
    assert scores(3.3, offset_deg)["viewing_offset_deg"] == pytest.approx(offset_deg, abs=10)


def test_the_trace_goes_through_each_gate_in_turn():
    (run,) = race(POLICY, RaceOptions())
    assert len(run.gate_times_s) == 22 and len(run.lap_times_s) == 3
    for index, time_s in enumerate(run.gate_times_s):
        place_m = [np.interp(time_s, run.trace["time_s"], x) for x in run.trace["position_m"].T]
        assert (
            np.linalg.norm(np.subtract(place_m, POLICY.domain.track.gates[index % 7].position_m))
            < 0.8
        )


def test_an_overloaded_aircraft_does_not_finish():
    heavy = setting_of(load_vehicle("racer"), payload_kg=2.0)
    result = scores_of(race(POLICY, RaceOptions(runs=3), truth=heavy))
    assert (result["completed"], result["lap_time_s"]) == (0, None)
    assert sum(result["faults"].values()) == 3


@pytest.mark.skipif(not find_spec("gz"), reason="Gazebo is not installed")
def test_it_finishes_in_gazebo():
    (record,) = mfrl("race", "--simulator", "gazebo", "--seed", "11", "--json").records
    assert record["completed"] == 1
    assert record["lap_time_s"] == pytest.approx(scores()["lap_time_s"], rel=0.01)


def test_the_command_repeats_with_a_seed_and_writes_its_report(tmp_path):
    page, words = (
        tmp_path / "race.html",
        ("race", "--track", "split_s", "--runs", "2", "--seed", "5"),
    )
    first, again = mfrl(*words, "--json"), mfrl(*words, "--json")
    assert first == again and first.status == 0
    assert (first.records[0]["runs"], first.records[0]["completed"]) == (2, 2)
    worded = mfrl(*words, "--report", str(page))
    for text in (worded.out, page.read_text(encoding="utf-8")):
        assert f"{first.records[0]['lap_time_s']:.2f} s" in text


def test_another_vehicle_is_really_flown_and_said_to_be_unfamiliar():
    own, other = (mfrl("race", "--vehicle", name, "--json") for name in ("racer", "x500"))
    assert (own.records[0]["trained_for_it"], own.records[0]["completed"]) == (True, 1)
    assert (other.records[0]["trained_for_it"], other.records[0]["completed"]) == (False, 0)
    assert (other.status, other.records[0]["vehicle"]) == (1, "x500")
    assert "mfrl-train race --vehicle" in other.err


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("--thrust-to-weight 1.2", "trained for 2 to"),
        ("--thrust-to-weight nan", "trained for 2 to"),
        ("--camera-offset 90", "trained for -45 to 45"),
        ("--soc 0.3", "soc is 0.3"),
        ("--runs 0", "from 1 to"),
        ("--runs 2.5", "whole number"),
        ("--simulator real", "builtin, gazebo"),
        ("--policy nowhere", "no such model"),
        ("--report race.png", ".html"),
    ],
)
def test_what_it_was_not_trained_for_is_refused(words, cause):
    run = mfrl("race", "--json", *words.split())
    assert run.status == 2 and cause in run.records[0]["error"]


def test_another_track_is_noticed_though_it_has_the_same_name(tmp_path):
    path = tmp_path / "moved.yaml"
    path.write_text(load_track("split_s").model_dump_json().replace("6.6", "5.6"))
    run = mfrl("race", "--track", str(path), "--json")
    assert not run.records[0]["trained_for_it"] and "mfrl-train race --track" in run.err
    with pytest.raises(ModelError, match="mfrl-train race --track"):
        POLICY.check_for(load_track(path), load_vehicle("racer"))
