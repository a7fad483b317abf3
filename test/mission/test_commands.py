"""What the items mean, which a .plan and a WPL file share."""

import math

import numpy as np
import pytest

from mfrl_planner.errors import MissionError
from mission.mission_files import (
    ARDUPILOT,
    NAN,
    PX4,
    RETURN,
    assert_route,
    at,
    command,
    land,
    plan,
    read,
    takeoff,
    waypoint,
    wpl,
)

CLIMB = [[0, 0, 0], [0, 0, 20]]


@pytest.fixture(params=["px4", "ardupilot", "wpl"])
def fly(request, tmp_path):
    write = {"px4": plan, "ardupilot": lambda rows: plan(rows, ARDUPILOT), "wpl": wpl}
    return lambda *rows, **options: read(tmp_path, write[request.param](list(rows)), **options)


def test_take_off_starts_on_the_ground_and_its_pitch_is_no_hold(fly):
    mission = fly(takeoff(20, at(0, 0)), waypoint(0, 0, 20), waypoint(50, 0, 25), land(at(50, 9)))
    assert_route(mission, [*CLIMB, [50, 0, 25], [50, 9, 25], [50, 9, 0]])
    assert not mission.hold_s.any()
    assert np.isnan([mission.speed_mps, mission.yaw_rad]).all()
    assert mission.notes == ()


@pytest.mark.parametrize(
    ("height_m", "way_home"), [(45, [[50, 0, 45], [0, 0, 45]]), (10, [[0, 0, 20]])]
)
def test_return_climbs_only_if_lower(fly, height_m, way_home):
    mission = fly(takeoff(20), waypoint(50, 0, 20), RETURN, land(), return_height_m=height_m)
    assert_route(mission, [*CLIMB, [50, 0, 20], *way_home, [0, 0, 0]])


def test_without_take_off_the_route_starts_in_the_air_and_says_so(fly):
    mission = fly(waypoint(10, 0, 20), waypoint(50, 0, 20), land())
    assert_route(mission, [[10, 0, 20], [50, 0, 20], [50, 0, 0]])
    assert "no take-off" in mission.notes[0]


def test_landing_on_the_way_comes_to_rest(fly):
    mission = fly(takeoff(20), land(at(50, 0)), command(93, 60), takeoff(10))
    assert_route(mission, [*CLIMB, [50, 0, 20], [50, 0, 0], [50, 0, 10]])
    assert mission.hold_s.tolist() == [0, 0, 0, 1, 0]


def test_frames_mix_and_heights_stay_over_20_km(fly):
    far = [waypoint(14_000, -15_000, 540, frame=0), waypoint(14_000, -15_000, 60, frame=6)]
    mission = fly(takeoff(520, frame=5), *far, waypoint(0, 90, 490, frame=0))
    assert_route(mission, [*CLIMB, [14_000, -15_000, 40], [14_000, -15_000, 60], [0, 90, -10]])
    assert "10.0 m below home" in mission.notes[0]


def test_holds_add_up_and_a_condition_delay_is_not_one(fly):
    loiter = command(19, 7, 0, 0, 1, *at(9, 9), 20, frame=3)
    mission = fly(takeoff(20), waypoint(9, 0, 20, hold=2), command(93, 3), command(112, 50), loiter)
    assert mission.hold_s.tolist() == [0, 0, 5, 7]
    assert np.isnan(mission.yaw_rad).all()


def test_loiter_to_altitude_is_a_slope_except_on_px4(fly):
    mission = fly(takeoff(20), command(31, 1, 0, 0, 0, *at(9, 0), 40, frame=3))
    level = [[9, 0, 20]] if mission.orders.firmware == "PX4" else []
    assert_route(mission, [*CLIMB, *level, [9, 0, 40]])
    assert not mission.hold_s.any()


def test_speed_change_caps_the_legs_after_it(fly):
    rows = [takeoff(20)]
    for leg, speed_mps in enumerate([8, -1, 3, -2], 1):
        rows += [command(178, 1, speed_mps), waypoint(50 * leg, 0, 20)]
    np.testing.assert_equal(fly(*rows).speed_mps, [NAN, NAN, 8, 8, 3, NAN])


def test_climb_speed_caps_only_the_vertical_part_of_a_climb(fly):
    mission = fly(command(178, 2, 1.5), takeoff(20), waypoint(40, 0, 50), waypoint(80, 0, 20))
    np.testing.assert_allclose(mission.speed_mps, [NAN, 1.5, 2.5, NAN])


def test_turn_is_made_by_the_next_destination_or_on_the_spot(fly):
    north, clockwise_90 = command(115, 0), command(115, 90, 0, 1, 1)
    mission = fly(takeoff(20), north, waypoint(9, 0, 20), clockwise_90, command(93, 4))
    assert_route(mission, [*CLIMB, [9, 0, 20], [9, 0, 20]])
    np.testing.assert_allclose(mission.yaw_rad, [NAN, NAN, math.pi / 2, 0], atol=1e-9)
    assert mission.hold_s.tolist() == [0, 0, 0, 4]


def test_relative_turn_starts_from_the_direction_of_flight(fly):
    mission = fly(takeoff(20), waypoint(0, 50, 20), command(115, 30, 0, -1, 1))
    assert math.degrees(mission.yaw_rad[-1]) == pytest.approx(120)


def test_jump_repeats_its_loop(fly):
    loop = [waypoint(10, 0, 20), waypoint(20, 0, 20)]
    by_number = fly(takeoff(20), *loop, command(177, 2, 2), waypoint(30, 0, 20))
    by_tag = fly(takeoff(20), command(600, 7), *loop, command(601, 7, 2), waypoint(30, 0, 20))
    for mission in (by_number, by_tag):
        assert mission.positions_m[2:, 0].round().tolist() == [10, 20] * 3 + [30]


def test_forward_jump_names_what_it_skips(fly):
    mission = fly(takeoff(20), command(177, 4, -1), waypoint(5, 5, 20), waypoint(9, 0, 20))
    assert_route(mission, [*CLIMB, [9, 0, 20]])
    assert "never run: item 3" in mission.notes[0]


def test_payload_commands_move_nothing_and_are_listed(fly):
    point_of_interest = command(195, 0, 0, 0, 0, *at(99, 99), 0, frame=10)
    mission = fly(takeoff(20), point_of_interest, command(206, 25), waypoint(9, 0, 20))
    assert_route(mission, [*CLIMB, [9, 0, 20]])
    assert "Not triggered by the planner (region of interest commands): item 2" in mission.notes[0]
    assert "Not triggered by the planner (camera commands): item 3" in mission.notes[1]


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        (waypoint(5, 0, 20, frame=10), "terrain"),
        (waypoint(5, 0, 20, frame=1), "frame 1"),
        (waypoint(5, 0, 20, hold=-3), "hold is -3"),
        (command(16, 0, 0, 0, 0, 474000000, 85000000, 20, frame=6), "latitude is 474000000"),
        (command(16, 0, 0, 0, 0, 47.4, NAN, 20, frame=3), "longitude is nan"),
        (command(16, 0, 0, 0, 0, 8.5, 47.4, 20, frame=3), "km from home"),
        (command(84), "fixed-wing"),
        (command(179, 1), "moves home"),
        (command(25), "command 25 is unknown"),
        (command(93, -1, 14, 30), "time of day"),
        (command(177, 1, -1), "endless jump"),
        (command(177, 9, 1), "item 9, which is not in the mission"),
        (command(177, 1, 1.5), "not a whole number"),
        (command(178, 12, 0), "speed type is 12"),
        (command(178, 1, -5), "speed is -5"),
    ],
)
def test_what_cannot_be_flown_is_refused_by_item(fly, row, cause):
    with pytest.raises(MissionError, match=f"item 3.*{cause}"):
        fly(takeoff(20), waypoint(9, 0, 20), row)


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ([takeoff(300, frame=0), RETURN], "item 1.*not above the ground"),
        ([waypoint(0, 9, 416, frame=0), RETURN], "item 1.*below home's 500 m"),
        ([takeoff(20), land(), waypoint(9, 0, 20)], "item 3.*follows the landing"),
        ([takeoff(20), RETURN, takeoff(20)], "item 3.*has ended"),
        ([land(at(9, 0))], "item 1.*before any take-off"),
        ([takeoff(20), waypoint(9, 0, -5), land()], "item 3.*below home's level"),
        ([takeoff(20), command(115, 30, 0, 1, 1)], "item 2.*not yet set"),
        ([command(206, 25)], "no waypoints"),
    ],
)
def test_impossible_sequence_is_refused(fly, rows, cause):
    with pytest.raises(MissionError, match=cause):
        fly(*rows)


def test_each_autopilot_has_its_own_reading_of_headings(tmp_path):
    rows = [takeoff(20), waypoint(9, 0, 20, heading=0), waypoint(9, 9, 20, heading=135)]
    for content, expected_deg in [
        (plan(rows), [90, -45]),
        (plan(rows, ARDUPILOT), [NAN, NAN]),
        (wpl(rows), [NAN, -45]),
    ]:
        np.testing.assert_allclose(np.degrees(read(tmp_path, content).yaw_rad[2:]), expected_deg)


def test_only_px4_flies_to_a_take_offs_position_and_lands_at_its_altitude(tmp_path):
    rows = [takeoff(20, at(30, 0)), land(at(60, 0), z=8)]
    assert_route(read(tmp_path, plan(rows)), [*CLIMB, [30, 0, 20], [60, 0, 20], [60, 0, 8]])
    assert_route(read(tmp_path, wpl(rows)), [*CLIMB, [60, 0, 20], [60, 0, 0]])


def test_only_ardupilot_reads_zero_as_keep(tmp_path):
    rows = [takeoff(20), waypoint(9, 0, 0), command(16, 0, 0, 0, 0, 0, 0, 35, frame=3)]
    assert_route(read(tmp_path, plan(rows, ARDUPILOT)), [*CLIMB, [9, 0, 20], [9, 0, 35]])
    with pytest.raises(MissionError, match="item 3: it has no position"):
        read(tmp_path, plan(rows))


def test_nested_jump_restarts_on_ardupilot_only(tmp_path):
    loops = [*(waypoint(x, 0, 20) for x in (1, 2, 3)), command(177, 2, 1), command(177, 1, 1)]
    for content, expected in [(plan(loops), "12323123"), (wpl(loops), "1232312323")]:
        mission = read(tmp_path, content)
        assert "".join(f"{x:.0f}" for x in mission.positions_m[:, 0]) == expected
        assert "item 4" in mission.notes[0]


@pytest.mark.parametrize(
    ("firmware", "level_mps", "descent_mps"),
    [(PX4, [4, 1, math.inf, math.inf], math.inf), (ARDUPILOT, [4, 4, 4, 4], 1)],
)
def test_each_autopilot_takes_a_speed_in_its_own_way(tmp_path, firmware, level_mps, descent_mps):
    rows = [takeoff(20)]
    for leg, (kind, speed_mps) in enumerate([(1, 4), (3, 1), (1, -1), (1, -2)], 1):
        rows += [command(178, kind, speed_mps), waypoint(90 * leg, 0, 20)]
    mission = read(tmp_path, plan(rows, firmware))
    assert mission.orders.level_mps[2:].tolist() == level_mps
    assert mission.orders.descent_mps[-1] == descent_mps
    np.testing.assert_array_equal(mission.speed_mps[2:], [4, 4, 4, math.nan])
