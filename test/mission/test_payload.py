"""Where a file's payload commands run."""

import math

import numpy as np
import pytest

from mfrl_planner.errors import MissionError
from mfrl_planner.mission import Home
from mfrl_planner.mission.degrees import check_not_degrees
from mfrl_planner.mission.goal_file import goal_waypoints, read_goal_file
from mission.mission_files import RETURN, at, command, plan, read, takeoff, waypoint, wpl

PHOTO, GRIPPER, SERVO = command(2000, 0, 0, 1), command(211, 1, 0), command(183, 9, 1900)
ZURICH = Home(47.397742, 8.545594, 488.0)


def timetable(commands):
    return [(one.waypoint, one.mav_command, one.delay_s) for one in commands]


@pytest.mark.parametrize("write", [plan, wpl])
def test_commands_follow_the_navigation_item_before_them(tmp_path, write):
    rows = [SERVO, takeoff(10), PHOTO, waypoint(50, 0, 10, hold=4), command(112, 2), GRIPPER]
    mission = read(tmp_path, write([*rows, waypoint(50, 50, 10), SERVO, RETURN, PHOTO]))
    assert len(mission) == 7  # the return adds a climb, the way home and a descent
    expected = [(0, 183, 0), (2, 2000, 0), (3, 211, 2), (4, 183, 0), (7, 2000, 0)]
    assert timetable(mission.commands) == expected
    assert mission.commands[0].parameters == (9, 1900, 0, 0, 0, 0, 0)


def test_a_jump_repeats_its_commands(tmp_path):
    rows = [takeoff(10), waypoint(50, 0, 10), PHOTO, waypoint(0, 50, 10), command(177, 2, 2)]
    assert [one.waypoint for one in read(tmp_path, wpl(rows)).commands] == [3, 5, 7]


def test_a_command_before_a_wait_divides_the_hold(tmp_path):
    rows = [takeoff(10), waypoint(50, 0, 10, hold=2), GRIPPER, command(93, 5), PHOTO]
    mission = read(tmp_path, wpl([SERVO, *rows, waypoint(0, 50, 10), SERVO]))
    waypoints, commands = goal_waypoints(mission, first=1)
    assert waypoints == [(1, 0), (2, 2), (2, 5), (3, 0)]
    assert timetable(commands) == [(0, 183, 0), (2, 211, 0), (3, 2000, 0), (4, 183, 0)]


def test_a_region_of_interest_is_given_above_home(tmp_path):
    rows = [takeoff(10), command(80, 3, 0, 0, 0, *at(5, 5), 512, frame=0), waypoint(50, 0, 10)]
    (roi,) = read(tmp_path, wpl(rows)).commands
    assert (roi.mav_command, roi.parameters[4:]) == (201, (*at(5, 5), 12))


def test_commands_that_cannot_be_placed_are_named_and_not_sent(tmp_path):
    rows = [takeoff(10), command(114, 5), GRIPPER, waypoint(50, 0, 10), PHOTO]
    read(tmp_path, wpl([*rows, command(195, 0, 0, 0, 0, *at(5, 5), 3, frame=10)]))
    file = read_goal_file(tmp_path / "mission.txt", 30, False)
    assert timetable(file.mission.commands) == [(3, 2000, 0)]
    (note,) = file.notes
    assert note.startswith("NOT SENT")
    assert note.endswith(": item 3, line 5; item 6, line 8.")


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize(
    ("rows", "origin"),
    [
        ([(8.5456, 47.3977)], None),
        ([(0, 0), (-122.4194, 37.775)], None),
        ([(8.5456, 47.3977)] * 2, None),
        ([(8.545, 47.397), (8.546, 47.398)], None),
        ([(149.1652, -35.3632), (149.2952, -35.3011)], None),
        ([(8.5 + math.pi / 100, 47.4), (8.5, 47.4 + math.e / 100)], None),
        ([(8.55, 47.4)], ZURICH),
        ([(8.5 + math.pi / 100, 47.4 + math.e / 100)], ZURICH),
    ],
)
def test_degrees_are_not_taken_for_metres(rows, origin, order):
    with pytest.raises(MissionError, match=r"look like degrees.*'wgs84'"):
        check_not_degrees(np.array(rows, dtype=float)[:, ::order], "the waypoints", origin)


def test_ordinary_metres_are_accepted():
    random = np.random.default_rng(0)
    goals = [[(0, 0)], [(8.5, 47.4)], [(12.25, 30.125)] * 2, [(1.2345, 2.3456)], [(6, 3), (6.3, 3)]]
    for _ in range(300):
        centre, size = random.uniform(-150, 150, 2), random.choice([1, 10, 100])
        spread = centre + random.uniform(-size, size, (random.integers(1, 6), 2))
        goals += [spread, spread.round(1), spread.round(3), [centre] * 3, spread.astype("f4")]
    for goal in goals:
        check_not_degrees(np.array(goal, dtype=float), "the waypoints", ZURICH)
