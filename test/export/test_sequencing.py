"""The order in which each firmware runs items, and what it rejects.

`test_real_exports.py` checks the same on the firmware itself.
"""

import pytest

from export.jump_cases import MISPLACED, items_of
from mfrl_planner.export.same_commands import difference, misplaced_commands
from mfrl_planner.mission.mavlink.feasibility import rejection, repaired
from mfrl_planner.mission.mavlink.sequencing import Sequencing, stages
from mfrl_planner.mission.mavlink.wpl_file import parse_wpl
from mfrl_planner.mission.mavlink.writer import speed_item, with_additions
from mission.mission_files import NAN, RETURN, at, command, land, plan, read, takeoff, waypoint, wpl

OUT, BACK, GRIPPER = waypoint(200, 0, 20), waypoint(0, 0, 20), command(211, 1, 0)
LAPS = [takeoff(20), BACK, OUT, command(177, 2, 1), GRIPPER, waypoint(400, 0, 20)]


@pytest.mark.parametrize(
    ("rules", "at_the_jump"),
    [
        (Sequencing.PX4, [[4], [4], [4, 6]]),
        (Sequencing.ARDUPILOT_4_6, [[4], [4, 6], [4, 6]]),
        (Sequencing.ARDUPILOT_4_7, [[4], [4, 6], [4]]),
    ],
)
def test_a_command_before_a_jump_misleads_ardupilot(rules, at_the_jump):
    flown = stages(items_of(MISPLACED), rules)
    assert [stage.goal.number for stage in flown[:-1]] == [1, 2, 3, 2, 3, 2, 3, 7]
    assert [[item.number for item in at.started] for at in flown if at.started] == at_the_jump


def test_only_ardupilot_from_4_7_repeats_an_inner_loop():
    items = items_of([takeoff(20), BACK, OUT, command(177, 2, 1), command(177, 2, 1)])
    laps = {rules: [at.goal for at in stages(items, rules)].count(items[2]) for rules in Sequencing}
    assert list(laps.values()) == [3, 3, 4]


def test_a_jump_to_a_command_makes_ardupilot_look_ahead_to_the_wrong_waypoint():
    items = items_of([takeoff(20), GRIPPER, BACK, OUT, command(177, 2, 1), waypoint(9, 9, 20)])
    first_lap = stages(items, Sequencing.ARDUPILOT_4_6)[2:4]
    assert (first_lap[0].next_goal.number, first_lap[1].goal.number) == (6, 3)
    assert "takes item 6" in next(misplaced_commands(items, "ArduPilot"))
    assert not list(misplaced_commands(items, "PX4"))


@pytest.mark.parametrize(
    ("rows", "slot", "firmware", "cause"),
    [
        (LAPS, 3, "ArduPilot", "up to 4.6 would run item 5"),
        (LAPS, 3, "PX4", None),
        (LAPS, 4, "ArduPilot", None),
        ([takeoff(20), command(178, 1, 3), OUT], 2, "PX4", "above the file's 3 m/s"),
    ],
)
def test_a_harmful_speed_is_found(rows, slot, firmware, cause):
    file = parse_wpl(wpl(rows))
    found = difference(file.items, with_additions(file, {slot: [speed_item(8)]}), firmware)
    assert found is None if cause is None else cause in found


@pytest.mark.parametrize(
    ("firmware", "rows", "cause", "is_repaired"),
    [
        ("PX4", [OUT, land(), takeoff(20)], "item 4, line 6 is a take-off, which must come", False),
        ("PX4", [command(82, 0, 0, 0, 0, *OUT[6:], frame=3)], "SPLINE_WAYPOINT", False),
        ("PX4", [OUT, command(183, 9, 1100)], "command 183", False),
        ("PX4", [OUT, command(177, 2, 1, frame=0)], "DO_JUMP needs frame 2", True),
        ("PX4", [OUT, command(20, frame=3)], "RETURN_TO_LAUNCH needs frame 2", True),
        ("PX4", [OUT, BACK] * 250, "501 items", False),
        ("ArduPilot", [OUT, command(530, 0, 2)], "command 530", False),
        ("ArduPilot", [command(19, 5, 0, 0, NAN, *OUT[6:], frame=3)], "parameter 4", True),
        ("ArduPilot", [OUT, command(2000, 0, 0, 1, NAN)], "parameter 4", True),
        ("ArduPilot", [OUT, command(183, 9, NAN)], "parameter 2", False),
        ("ArduPilot", [OUT, BACK] * 325, "651 items", False),
    ],
)
def test_a_rejection_names_its_cause(firmware, rows, cause, is_repaired):
    file = parse_wpl(wpl([takeoff(20), *rows]))
    assert rejection(file, firmware).startswith(f"{firmware} will reject this file: ")
    assert cause in rejection(file, firmware)
    assert (rejection(repaired(file, firmware), firmware) is None) == is_repaired


def test_a_mission_carries_the_rejection_by_its_own_firmware(tmp_path):
    rows = [takeoff(20), command(115, 90), OUT, RETURN]
    assert "item 2 is CONDITION_YAW" in read(tmp_path, plan(rows)).orders.rejection
    assert read(tmp_path, wpl(rows)).orders.rejection is None


def test_a_px4_take_off_with_no_position_is_a_flyaway(tmp_path):
    assert "fly off towards" in read(tmp_path, plan([takeoff(20)])).orders.rejection
    assert read(tmp_path, plan([takeoff(20, at(0, 0))])).orders.rejection is None
