"""The items that are uploaded for a mission."""

import math

import pytest

from firmware.firmware_cases import vehicle_with
from mfrl_planner.errors import MissionError
from mfrl_planner.mission import Mission
from mfrl_planner.mission.geodesy import east_north_m
from mfrl_planner.simulation.firmware.mission_items import (
    items_of,
    numbered_for,
    read_items,
    with_default_speed,
)
from mfrl_planner.simulation.firmware.site import DEFAULT_HOME, site_under

NAN = math.nan


def items_for(firmware, mission, speed_mps=None):
    site = site_under(mission.positions_m, 0.0)
    return items_of(mission, vehicle_with(firmware).autopilot, site, speed_mps)


def test_a_speed_is_commanded_only_where_it_changes():
    mission = Mission([(20 * n, 0, 15) for n in range(5)], speed_mps=[NAN, NAN, NAN, 3, NAN])
    items = items_for("px4", mission, 12)
    assert [item.command for item in items] == [16, 178, 16, 16, 178, 16, 178, 16]
    assert [item.param2 for item in items if item.command == 178] == [12, 3, 12]
    assert east_north_m(DEFAULT_HOME, items[-1][8:10], "a")[0] == pytest.approx([80, 0], abs=1e-3)
    assert [item.param2 for item in items_for("ardupilot", mission) if item.command == 178] == [
        3,
        10,
    ]


def test_a_mission_from_the_ground_takes_off_and_lands():
    vertical = items_for("px4", Mission([(0, 0, 0), (0, 0, 9), (50, 0, 9), (50, 0, 0)]))
    assert [(item.command, item.altitude_m) for item in vertical] == [(22, 9), (16, 9), (21, 0)]
    slanted = items_for("px4", Mission([(0, 0, 0), (25, 0, 9), (50, 0, 0)]))
    assert [(i.command, i.altitude_m) for i in slanted] == [(22, 2), (16, 9), (16, 2), (21, 0)]


def test_each_firmware_gets_holds_and_headings_its_own_way():
    mission = Mission([(0, 0, 9), (50, 0, 9)], hold_s=[0, 2.6], yaw_rad=[NAN, math.pi])
    last = items_for("px4", mission)[-1]
    assert (last.param1, last.param4) == pytest.approx((2.6, 270))
    turn, last = items_for("ardupilot", mission)
    assert (turn.command, turn.param1, last.param1) == pytest.approx((115, 270, 3))


def test_a_files_jumps_keep_their_targets(tmp_path):
    rows = [(0, 16, 0, 47), (3, 22, 0, 0), (3, 16, 0, 47.001), (3, 16, 0, 47.002), (2, 177, 2, 0)]
    lines = [
        f"{number} 0 {frame} {command} {first} 1 0 0 {latitude} {8 * bool(latitude)} 10 1"
        for number, (frame, command, first, latitude) in enumerate(rows)
    ]
    (path := tmp_path / "loop.waypoints").write_text("\n".join(["QGC WPL 110", *lines]))
    for firmware, count in (("px4", 4), ("ardupilot", 5)):
        items = numbered_for(firmware, read_items(path).items, DEFAULT_HOME)
        assert len(items) == count
        assert items[int(items[-1].param1)].latitude_deg == 47.001


def test_a_table_cannot_be_uploaded_as_a_file(tmp_path):
    (path := tmp_path / "route.csv").write_text("x,y,z\n0,0,5\n9,0,5\n")
    with pytest.raises(MissionError, match=r"route\.csv: it is not a \.plan"):
        read_items(path)


def wpl_items(path, *rows):
    """Rows of a command and its first two parameters."""
    lines = [f"{n} 0 3 {c} {p1} {p2} 0 0 47 8 9 1" for n, (c, p1, p2) in enumerate(rows, 1)]
    path.write_text("\n".join(["QGC WPL 110", "0 1 0 16 0 0 0 0 47 8 0 1", *lines]))
    return read_items(path).items


def test_a_default_speed_follows_the_take_off_and_keeps_the_jumps(tmp_path):
    rows = (22, 0, 0), (16, 0, 0), (178, 1, 3), (16, 0, 0), (178, 1, -2), (177, 2, 1)
    items = with_default_speed(wpl_items(tmp_path / "m.waypoints", *rows), 12)
    items = numbered_for("px4", items, DEFAULT_HOME)
    assert [item.command for item in items] == [22, 178, 16, 178, 16, 178, 177]
    assert [item.param2 for item in items if item.command == 178] == [12, 3, 12]
    assert items[-1].param1 == 2


def test_a_speed_that_a_file_sets_first_stands(tmp_path):
    items = wpl_items(tmp_path / "m.waypoints", (178, 1, 4), (22, 0, 0), (16, 0, 0))
    assert with_default_speed(items, 12) == items


def test_a_landing_above_home_gets_a_pad():
    mission = Mission([(0, 0, 0.05), (0, 0, 9), (40, 0, 9), (40, 0, 4)]).ending_on_ground()
    site = site_under(mission.positions_m, 0.0, on_ground=mission.on_ground)
    assert (site.ground_m(0, 0), site.ground_m(40, 0)) == (0.05, 4)
    items = items_of(mission, vehicle_with("px4").autopilot, site, None)
    assert (items[0].command, items[-1].command) == (22, 21)
