"""Circles, a last loiter, and heights that a file marks with the wrong frame."""

import math

import numpy as np
import pytest

from mfrl_planner.errors import MissionError
from mission.mission_files import (
    ARDUPILOT,
    RETURN,
    assert_route,
    at,
    command,
    plan,
    read,
    takeoff,
    waypoint,
    wpl,
)


def circle(turns, radius_m):
    return command(18, turns, 0, radius_m, 0, *at(100, 0), 20, frame=3)


@pytest.mark.parametrize(("radius_m", "turn_sign"), [(12, -1), (-12, 1)])
def test_a_circle_is_entered_at_its_nearest_point_and_faces_inward(tmp_path, radius_m, turn_sign):
    mission = read(tmp_path, wpl([takeoff(20), circle(0.5, radius_m), waypoint(200, 0, 20)]))
    offsets = mission.positions_m[2:-1, :2] @ (1, 1j) - 100
    np.testing.assert_allclose(offsets[[0, -1]], [-12, 12], atol=1e-3)
    np.testing.assert_allclose(np.exp(1j * mission.yaw_rad[2:-1]), -offsets / 12, atol=1e-4)
    assert np.angle(offsets[1:] / offsets[:-1]).sum() == pytest.approx(turn_sign * math.pi)
    np.testing.assert_allclose(mission.speed_mps[3:-1], 12 * math.radians(20))
    assert np.isnan(mission.speed_mps[[2, -1]]).all()


@pytest.mark.parametrize(
    ("given", "flown"), [((1.5, 12.9), (1, 12)), ((0.3, 20), (76 / 256, 20)), ((2, 309), (2, 300))]
)
def test_ardupilot_rounds_turns_and_radii_down(tmp_path, given, flown):
    mission = read(tmp_path, wpl([takeoff(20), circle(*given)]))
    offsets = mission.positions_m[2:, :2] @ (1, 1j) - 100
    turns = -np.angle(offsets[1:] / offsets[:-1]).sum() / math.tau
    assert (turns, abs(offsets[-1])) == pytest.approx(flown, abs=1e-3)
    assert any("rounds" in note for note in mission.notes) == (given[0] != 0.3)


@pytest.mark.parametrize(("firmware", "hold_s"), [(None, 2), ("ArduPilot", 2), ("PX4", 2.9)])
def test_ardupilot_holds_for_whole_seconds(tmp_path, firmware, hold_s):
    mission = read(tmp_path, wpl([takeoff(20), waypoint(9, 0, 20, hold=2.9)]), firmware=firmware)
    assert mission.hold_s[-1] == hold_s


def test_a_last_endless_loiter_ends_the_route(tmp_path):
    loiter = command(17, 9, 0, 10, 0, *at(30, 0), 8, frame=3)
    mission = read(tmp_path, wpl([takeoff(20), loiter, command(206)]))
    assert_route(mission, [(0, 0, 0), (0, 0, 20), (30, 0, 8)])
    assert not mission.hold_s.any()
    assert "never ends" in mission.notes[0]


@pytest.mark.parametrize("home", [(47.4, 8.5, 500), (47.4, 8.5, 0)])
def test_heights_marked_as_above_the_sea_are_read_as_heights_only_when_asked(tmp_path, home):
    text = wpl([takeoff(30, frame=0), waypoint(0, 0, 120, frame=5)], home)
    with pytest.raises(MissionError, match=r"item 1.*30 m is marked.*--heights-above-home"):
        read(tmp_path, text)
    mission = read(tmp_path, text, heights_above_home=True)
    assert mission.positions_m[:, 2].tolist() == [0, 30, 120]
    assert mission.notes[0].startswith("CHECK THE HEIGHTS")


def test_sound_sea_level_altitudes_stay_so_whatever_is_asked(tmp_path):
    text = wpl([takeoff(110, frame=0)], (47.4, 8.5, 80))
    assert read(tmp_path, text, heights_above_home=True).positions_m[-1, 2] == 30


def test_a_dip_under_home_after_a_sound_take_off_is_kept(tmp_path):
    mission = read(tmp_path, wpl([takeoff(30), waypoint(90, 0, 60, frame=0)], (47.4, 8.5, 100)))
    assert mission.positions_m[-1, 2] == -40


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (wpl([takeoff(20), command(17, frame=3), RETURN]), "item 2.*never ends, so item 3"),
        (wpl([takeoff(20), circle(2, 0)]), "item 2.*no radius"),
        (wpl([takeoff(20), circle(math.nan, 9)]), "item 2.*nan turns"),
        (plan([takeoff(20), circle(2, 9)]), "item 2: PX4 does not fly"),
        (wpl([takeoff(520, frame=0), RETURN], (47.4, 8.5, 0)), "home's altitude is missing"),
        (wpl([takeoff(30), waypoint(9, 0, 110, frame=0)], (47.4, 8.5, 0)), "item 2.*is missing"),
        (wpl([takeoff(30, frame=0), command(21, *[0] * 6, 500, frame=0)]), "not above"),
        (
            wpl([takeoff(30, frame=0), command(177, 4, 1), waypoint(9, 0, 560, frame=0), RETURN]),
            "not above",
        ),
        (wpl([takeoff(30, frame=0), waypoint(9, 0, 90, frame=0)], (47.4, 8.5, 50)), "not above"),
    ],
)
def test_what_has_no_safe_reading_is_refused(tmp_path, content, cause):
    with pytest.raises(MissionError, match=cause):
        read(tmp_path, content, heights_above_home=True)


def test_px4_faces_the_last_loiters_heading(tmp_path):
    rows = [takeoff(20), command(17, 0, 0, 0, 180, *at(30, 0), 20, frame=3)]
    assert read(tmp_path, plan(rows)).yaw_rad[-1] == pytest.approx(-math.pi / 2)
    assert math.isnan(read(tmp_path, plan(rows, ARDUPILOT)).yaw_rad[-1])
