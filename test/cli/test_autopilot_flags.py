"""`--autopilot`, the flags of `mfrl simulate`, and `mfrl advise`."""

import numpy as np
import pytest

from cli.command import mfrl, written
from mfrl_planner import load_vehicle
from mfrl_planner.autopilot.reader import read_autopilot
from mfrl_planner.logs import read_log

X500 = "--vehicle", "x500"
SQUARE = "x,y,z\n0,0,15\n90,0,15\n90,60,25\n20,70,15\n"


@pytest.fixture
def square(tmp_path):
    return written(tmp_path / "square.csv", SQUARE)


def record(*words):
    [only] = mfrl(*map(str, words), "--json").records
    return only


def test_the_flag_replaces_the_vehicles_autopilot(square, tmp_path):
    slow = written(tmp_path / "slow.params", "1\t1\tMPC_XY_VEL_MAX\t6.0\t9\n")
    plans = [
        record("plan", square, *X500, "--autopilot", name)
        for name in ("IDEAL", "px4", "ardupilot", slow)
    ]
    assert [plan["autopilot"] for plan in plans] == [
        "an ideal controller",
        "stock PX4",
        "stock ArduPilot",
        "PX4 with 1 changed parameter",
    ]
    assert np.diff([plan["duration_s"] for plan in plans]).min() > 0
    assert plans[1]["pieces"] == record("plan", square, *X500)["pieces"]
    assert (
        "neither a file nor a preset"
        in record("plan", square, *X500, "--autopilot", "px5")["error"]
    )


def test_a_parameter_file_goes_into_a_vehicle_file(tmp_path):
    source = written(tmp_path / "mine.param", "ATC_ANGLE_MAX,25\nWP_SPD,8\nSERIAL1_BAUD,57\n")
    text = mfrl("vehicle", "show", "x500", "--autopilot", source, "--yaml").out
    section = load_vehicle(written(tmp_path / "mine.yaml", text)).autopilot
    assert (section.firmware, section.parameters) == (
        "ardupilot",
        {"ATC_ANGLE_MAX": 25, "WP_SPD": 8},
    )


def test_simulate_flies_the_model_and_keeps_the_true_track(square, tmp_path):
    flown = record("simulate", square, *X500, "--keep", tmp_path / "kept", "--drag-factor", 1.5)
    assert (flown["flown_by"], flown["completed"], flown["disarmed"]) == (
        "the model of PX4",
        True,
        False,
    )
    assert 0.1 < flown["waypoint_miss_max_m"] < 1 < flown["off_route_max_m"] < 2
    log = read_log(tmp_path / "kept" / "square.truth.csv")
    assert log.time_s[-1] == pytest.approx(flown["flown_duration_s"])
    energy_wh = np.diff(log.time_s) @ (log.voltage_v * log.current_a)[1:] / 3600
    assert energy_wh == pytest.approx(flown["flown_energy_wh"], rel=0.005)
    assert flown["flown_energy_wh"] > 1.03 * flown["energy_wh"]


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["--as-file"], "--as-file needs --firmware"),
        (["--firmware", "px4", "--autopilot", "ideal"], "add --autopilot px4 or ardupilot"),
        (["--firmware", "/no/such/px4"], "/no/such/px4"),
        (["--gusts", "-1"], "--gusts is -1"),
        (["--delay", "100ms"], "--delay is '100ms'"),
        (["--keep", __file__], "must name a folder"),
    ],
)
def test_a_bad_flag_is_named(square, words, cause):
    assert cause in record("simulate", square, *X500, *words)["error"]


def test_exported_setpoints_carry_the_feed_forward(tmp_path):
    line, path = written(tmp_path / "line.csv", "0,0,20\n400,0,20\n"), tmp_path / "a.setpoints.csv"
    record("plan", line, *X500, "--export", path)
    rows = np.genfromtxt(path, delimiter=",", names=True)
    speed_mps, sent_mps2 = rows[len(rows) // 2][["vx", "ax"]]
    assert sent_mps2 == pytest.approx((0.02 * speed_mps + 0.2481) * speed_mps / 2.064, rel=0.02)


@pytest.mark.parametrize(
    ("firmware", "name"), [("px4", "advice.params"), ("ardupilot", "advice.param")]
)
def test_the_advised_file_gives_the_advised_saving(square, tmp_path, firmware, name):
    out = tmp_path / name
    advice = record("advise", square, *X500, "--autopilot", firmware, "--out", out)
    assert 0 < len(advice["changes"]) <= 5
    assert read_autopilot(out).parameters == {row["name"]: row["new"] for row in advice["changes"]}
    before, after = (
        record("simulate", square, *X500, "--autopilot", source) for source in (firmware, out)
    )
    assert (before["energy_wh"], after["energy_wh"]) == (
        advice["energy_wh"],
        advice["advised_energy_wh"],
    )
    assert after["flown_energy_wh"] < 0.997 * before["flown_energy_wh"]
    assert after["completed"] and after["off_route_max_m"] < 2
    assert record("advise", square, *X500, "--autopilot", out)["changes"] == []


def test_advice_for_mission_mode_uses_the_firmwares_own_names(square, tmp_path):
    source = written(tmp_path / "new.param", "WP_SPD,6\n")
    advice = record("advise", square, *X500, "--autopilot", source, "--as-file")
    changes = {row["name"]: (row["old"], row["new"]) for row in advice["changes"]}
    assert changes["WP_SPD"] == (6, 12) and changes["WP_JERK"] == (1, 4)
    assert advice["advised_energy_wh"] < 0.85 * advice["energy_wh"]


def test_advice_needs_a_firmware_and_overwrites_no_input(square, tmp_path):
    assert "name px4 or ardupilot" in record("advise", square, "--vehicle", "m100")["error"]
    source = written(tmp_path / "all.param", "WPNAV_SPEED,500\n")
    refusal = record("advise", square, *X500, "--autopilot", source, "--out", source)
    assert "would overwrite the input" in refusal["error"]
