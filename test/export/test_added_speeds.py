"""Added speeds are few, fit the autopilot, and leave the user's commands and caps as they were."""

import json
import math
from itertools import combinations
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from export.flown import rows_of, simple_items
from export.test_autopilot_file import DRAGGY, TAKE_OFF, WINDY, X500, exported, leg_speeds_mps
from mfrl_planner import Options, load_vehicle
from mfrl_planner.errors import ExportError
from mfrl_planner.export import export_mission
from mfrl_planner.export.leg_limits import above_caps_m
from mfrl_planner.export.speed_selection import SpeedSelection
from mfrl_planner.export.speed_slots import FILES_OWN, SpeedSlots
from mission.mission_files import (
    ARDUPILOT,
    NAN,
    RETURN,
    at,
    command,
    land,
    plan,
    takeoff,
    waypoint,
    wpl,
)

CASES = Path(__file__).parent / "cases"


@pytest.mark.parametrize("name", ["release_after_jump", "cap_after_jump"])
@pytest.mark.parametrize(
    "vehicle", [load_vehicle("reference"), DRAGGY], ids=["reference", "draggy"]
)
def test_ardupilot_gets_no_speed_at_a_jump_that_a_command_follows(tmp_path, name, vehicle):
    path = tmp_path / "out.waypoints"
    export_mission(CASES / f"{name}.waypoints", path, vehicle, WINDY)
    rows = rows_of(path)
    [jump] = [index for index, row in enumerate(rows) if row.command == 177]
    assert rows[jump - 1].command == rows[int(rows[jump].params[0])].command == 16


@pytest.mark.parametrize("firmware", [12, ARDUPILOT])
def test_the_approach_to_a_capped_leg_is_no_faster_than_before(tmp_path, firmware):
    out = [TAKE_OFF, waypoint(0, 900, 20), waypoint(200, 900, 20)]
    rows = [*out, command(178, 1, 3, -1), waypoint(280, 900, 20)]
    _, path, export = exported(tmp_path, plan(rows, firmware), vehicle=X500)
    far_mps, approach_mps, capped_mps = leg_speeds_mps(path)
    assert (far_mps, capped_mps) == (12, 3)
    assert approach_mps < export.own_flight.speeds_mps[2] + 0.6
    caps_mps = np.array([math.inf] * 3 + [3])
    assert (
        above_caps_m(export.flight, caps_mps)[3] < above_caps_m(export.own_flight, caps_mps)[3] + 1
    )

    out[2] = waypoint(200, 900, 20, hold=1)
    _, path, _ = exported(tmp_path, plan([*out, *rows[3:]], firmware), vehicle=X500)
    assert leg_speeds_mps(path) == [12, 12, 3]


def test_a_command_that_waits_for_a_time_keeps_its_place(tmp_path):
    timed = [command(112, 20), command(211, 1, 0), waypoint(1400, 0, 20)]
    rows = [TAKE_OFF, waypoint(900, 0, 20), waypoint(1050, 0, 20), *timed, waypoint(2400, 0, 20)]
    _, path, _ = exported(tmp_path, wpl(rows), vehicle=X500)
    assert leg_speeds_mps(path) == [12, 10, 10, 12]
    with pytest.raises(ExportError, match="4 m/s would change where item 5, line 7 runs"):
        exported(tmp_path, wpl(rows), options=Options(speed_mps=4))


def survey(lines):
    ends = [waypoint(400 * ((n + 1) // 2 % 2), 20 * (n // 2), 20) for n in range(2 * lines)]
    return [TAKE_OFF, *(row for end in ends for row in (end, command(206, 5))), RETURN]


def test_one_speed_is_written_where_one_gives_the_saving(tmp_path):
    export = exported(tmp_path, plan(survey(8)), vehicle=X500, options=Options())[2]
    assert export.added_speeds_mps == [12]


def test_the_autopilots_room_is_used_and_not_exceeded(tmp_path):
    content, energies_wh = plan(survey(8)), []
    for capacity in (34, 35, 39, 99):
        _, path, export = exported(tmp_path, content, capacity=capacity)
        assert len(rows_of(path)) == export.items <= capacity
        energies_wh.append(export.flight.forecast.energy_wh)
    assert energies_wh[0] == export.own_flight.forecast.energy_wh
    assert (np.diff(energies_wh) < 0).all()
    with pytest.raises(ExportError, match="room for 0 more"):
        exported(tmp_path, content, options=Options(speed_mps=3), capacity=34)
    with pytest.raises(ExportError, match="it has 502 items"):
        exported(tmp_path, plan(survey(125)))


@settings(max_examples=60, deadline=None, derandomize=True, database=None)
@given(st.integers(0, 2**32), st.lists(st.booleans(), min_size=1, max_size=6))
def test_each_count_gets_the_best_of_all_placements(seed, follows_own):
    rng, legs = np.random.default_rng(seed), range(len(follows_own))
    speeds_mps, energies_j = np.array([1.0, 2.0, 3.0]), rng.uniform(1, 9, (len(legs), 4))
    energies_j[rng.random(energies_j.shape) < 0.1] = math.inf
    passes = [FILES_OWN, *(at for n in legs for at in [FILES_OWN] * follows_own[n] + [n])]
    slots = SpeedSlots(dict.fromkeys(legs, math.inf), passes, [passes.index(n) for n in legs])
    selection = SpeedSelection(slots, speeds_mps, energies_j, 99)

    def best_j(filled):
        starts = [n for n in legs if n == 0 or n in filled or follows_own[n]]
        rows_j = np.add.reduceat(energies_j, starts)
        return sum(
            r[1:].min() if n in filled else r[0] for n, r in zip(starts, rows_j, strict=True)
        )

    for count in range(len(legs) + 1):
        least_j = min(map(best_j, combinations(legs, count)))
        assert selection.totals_j[count] == pytest.approx(least_j)
        if least_j < math.inf:
            added_mps, legs_mps = selection.speeds(selection.best_slots(count))
            assert len(added_mps) == count
            columns = np.nan_to_num(legs_mps).astype(int)
            assert energies_j[legs, columns].sum() == pytest.approx(least_j)


def test_a_file_that_the_firmware_rejects_is_not_exported(tmp_path):
    rows = [TAKE_OFF, waypoint(90, 0, 20), land(at(90, 0)), takeoff(20, at(90, 0)), RETURN]
    with pytest.raises(ExportError, match="PX4 will reject this file: item 4 is a take-off"):
        exported(tmp_path, plan(rows))
    assert len(list(tmp_path.iterdir())) == 1


def test_frames_and_unset_values_are_corrected(tmp_path):
    lap = [TAKE_OFF, waypoint(90, 0, 20), command(19, 2, 0, 0, NAN, *at(0, 9), 20, frame=3)]
    rows = [*lap, command(177, 2, 1, frame=0), command(20, frame=0)]
    for firmware, frames, heading in ((12, [2, 2], None), (ARDUPILOT, [0, 0], 0)):
        _, path, export = exported(tmp_path, plan(rows, firmware))
        written = [row for row in rows_of(path) if row.command != 178]
        assert ([row.frame for row in written[3:]], written[2].params[3]) == (frames, heading)
        assert export.mission.orders.rejection is None
        assert "corrected" in export.notes[0]


def test_px4_gets_the_positions_that_it_would_take_for_latitude_0(tmp_path):
    _, path, export = exported(tmp_path, plan([takeoff(20), waypoint(90, 0, 20), land()]))
    items = simple_items(json.loads(path.read_text()))
    places = [item["params"][4:6] for item in items if item["command"] in (21, 22)]
    np.testing.assert_allclose(places, [at(0, 0), at(90, 0)], rtol=0, atol=1e-9)
    assert "DO NOT FLY THE ORIGINAL" in export.notes[0]


def test_a_late_cap_is_reported(tmp_path):
    export = export_mission(CASES / "cap_after_fast_leg.waypoints", tmp_path / "a.txt", X500)
    assert export.added_speeds_mps == []
    assert any("slows down late" in note for note in export.notes)
