"""The user's own file with speeds added: same items in the same order, and less energy."""

import json
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from export.flown import rows_of, run, simple_items
from mfrl_planner import Options, load_vehicle, read_mission
from mfrl_planner.errors import ExportError
from mfrl_planner.export import export_mission
from mfrl_planner.planning.autopilot import AutopilotModel, fly_as_autopilot
from mission.mission_files import (
    ARDUPILOT,
    RETURN,
    at,
    command,
    land,
    plan,
    plan_item,
    takeoff,
    waypoint,
    wpl,
)
from mission.test_published_missions import FILES, MISMARKED, REFUSALS

X500 = load_vehicle("x500")
# So much drag that the best speed lies under the limit, and moves with the wind.
DRAGGY = X500.model_copy(
    update={"airframe": X500.airframe.model_copy(update={"body_drag_n_s2_per_m2": 0.09})}
)
WINDY = Options(wind_mps=(4, 0))
TAKE_OFF = takeoff(20, at(0, 0))
OUT_AND_BACK = [TAKE_OFF, waypoint(600, 0, 20), waypoint(0, 5, 20), land(at(0, 5))]
PUBLISHED = [path for path in FILES if path.name not in REFUSALS and path.suffix != ".csv"]


def exported(folder, content, suffix=None, vehicle=DRAGGY, options=WINDY, **asked):
    own = ".plan" if isinstance(content, dict) else ".waypoints"
    source, path = folder / f"in{own}", folder / f"out{suffix or own}"
    source.write_text(json.dumps(content) if own == ".plan" else content)
    return source, path, export_mission(source, path, vehicle, options, **asked)


def leg_speeds_mps(path):
    return [speed for row, speed in run(rows_of(path), True) if row[1] == 16 and row[0] == 3]


def test_each_leg_gets_the_best_speed_for_its_wind(tmp_path):
    source, path, export = exported(tmp_path, plan(OUT_AND_BACK))
    downwind_mps, upwind_mps = leg_speeds_mps(path)
    assert downwind_mps > upwind_mps + 1
    model = AutopilotModel(DRAGGY, read_mission(source), WINDY)
    tried = np.arange(2, 12.1, 0.5)
    min_wh = min(model.fly([1, a, b, 1]).forecast.energy_wh for a in tried for b in tried)
    assert export.flight.forecast.energy_wh < 1.003 * min_wh
    assert export.flight.forecast.energy_wh < 0.9 * export.own_flight.forecast.energy_wh
    again = fly_as_autopilot(DRAGGY, read_mission(path), WINDY)
    assert again.forecast == export.flight.forecast


def test_no_speed_passes_the_firmwares_own_limit_where_the_vehicle_has_none(tmp_path):
    limits = X500.limits.model_copy(update={"speed_m_per_s": None})
    vehicle = X500.model_copy(update={"limits": limits})
    export = exported(tmp_path, plan(OUT_AND_BACK), vehicle=vehicle)[2]
    assert max(export.added_speeds_mps) == 12
    assert export.flight.step_speeds_mps.max() <= 12


def test_payload_raises_the_best_speed(tmp_path):
    light, heavy = (
        exported(tmp_path, plan(OUT_AND_BACK), options=Options(payload_kg=kg))[2] for kg in (0, 0.6)
    )
    assert heavy.added_speeds_mps[0] > light.added_speeds_mps[0]


def test_speed_commands_and_the_speed_option_are_caps(tmp_path):
    rows = [*OUT_AND_BACK[:2], command(178, 1, 3.3, -1), *OUT_AND_BACK[2:]]
    _, path, export = exported(tmp_path, wpl(rows), options=Options(speed_mps=6.1))
    assert leg_speeds_mps(path) == [6.1, 3.3]
    assert export.added_speeds_mps == [6.1]


def test_a_return_to_launch_is_forecast_at_the_autopilots_own_speed(tmp_path):
    _, _, export = exported(tmp_path, plan([takeoff(40), waypoint(900, 0, 40), RETURN]), None, X500)
    assert export.flight.speeds_mps[1:3].tolist() == [12, 5]


def test_a_speed_goes_before_a_condition_that_would_hold_it_back(tmp_path):
    rows = [takeoff(20), command(114, 50), command(183, 9, 1100), waypoint(600, 0, 20)]
    _, path, _ = exported(tmp_path, wpl(rows))
    assert [row.command for row in rows_of(path)[1:]] == [22, 178, 114, 183, 16]


def test_the_leg_of_a_jump_gets_its_own_speed(tmp_path):
    rows = [takeoff(20), waypoint(300, 0, 20), waypoint(900, 0, 20), command(177, 2, 2), land()]
    _, path, _ = exported(tmp_path, wpl(rows))
    out, on, back, on_again, back_again, last = leg_speeds_mps(path)
    assert back == back_again < min(out, on, on_again, last) - 1


SPOTS = st.builds(waypoint, *[st.sampled_from([-400, -30, 60, 500])] * 2, st.sampled_from([20, 45]))
OTHERS = st.sampled_from(
    [
        *(command(178, kind, speed_mps) for kind, speed_mps in [(1, 2.5), (0, 7), (1, -1), (2, 1)]),
        *(command(206, 20), command(112, 3), command(93, 2), command(115, 90)),
    ]
)
JUMPS = st.builds(command, st.just(177), st.integers(2, 7), st.integers(0, 2))


@settings(max_examples=120, deadline=None, derandomize=True, database=None)
@given(
    middle=st.lists(SPOTS | OTHERS, min_size=6, max_size=9),
    jumps=st.lists(st.tuples(st.integers(0, 9), JUMPS), max_size=3),
    as_plan=st.booleans(),
)
def test_items_run_as_before_and_never_past_the_files_speed(
    tmp_path_factory, middle, jumps, as_plan
):
    for place, jump in jumps:
        middle.insert(place, jump)
    if as_plan:  # PX4 has no conditions
        middle = [command(206, 0) if row[1] in (112, 115) else row for row in middle]
    rows = [TAKE_OFF, *middle, waypoint(250, 10, 20), land(at(250, 10))]
    if not as_plan:  # counts that start again can make two crossed jumps endless
        rows = [row for row in rows if row[1] != 177 or row is jumps[0][1]]
    source, path, export = exported(tmp_path_factory.mktemp("m"), (plan if as_plan else wpl)(rows))
    before, after = (run(rows_of(file), not as_plan) for file in (source, path))
    assert [row for row, _ in after] == [row for row, _ in before]
    for (_, own_mps), (_, new_mps) in zip(before, after, strict=True):
        assert own_mps is None or new_mps <= own_mps
    assert export.flight.forecast.energy_wh <= 1.003 * export.own_flight.forecast.energy_wh


def test_all_of_a_plan_but_its_speeds_and_numbers_is_kept(tmp_path):
    content = plan([TAKE_OFF, command(177, 9, 0), RETURN])
    transects = [waypoint(20, 0, 20), command(206, 9), waypoint(500, 0, 20), waypoint(20, 9, 20)]
    survey = {
        "type": "ComplexItem",
        "complexItemType": "survey",
        "angle": 17,
        "TransectStyleComplexItem": {"Items": list(map(plan_item, range(20, 24), transects))},
    }
    content["mission"]["items"][0]["doJumpId"] = 9
    content["mission"]["items"].insert(1, survey)
    circle = {"circle": {"center": list(at(0, 0)), "radius": 900}, "inclusion": True}
    content |= {"geoFence": {"circles": [circle]}, "rallyPoints": {"points": [[*at(5, 5), 30]]}}
    _, path, export = exported(tmp_path, content)
    written = json.loads(path.read_text())
    items = simple_items(written)
    assert [item["doJumpId"] for item in items] == list(range(1, len(items) + 1))
    assert len(export.added_speeds_mps) >= 2
    assert "photos" in export.notes[0]

    assert written["mission"]["items"].pop(1)["command"] == 178
    pattern = written["mission"]["items"][1]["TransectStyleComplexItem"]
    pattern["Items"] = [item for item in pattern["Items"] if item["command"] != 178]
    for old, new in zip(simple_items(content), simple_items(written), strict=True):
        new["doJumpId"] = old["doJumpId"]
    assert written["mission"]["items"][2]["params"][0] == 1
    written["mission"]["items"][2]["params"][0] = 9
    assert written == content
    with pytest.raises(ExportError, match="fences and rally points would be lost"):
        exported(tmp_path, content, ".waypoints")


def test_an_untidy_wpl_file_comes_out_tidy_with_its_comments_and_fence(tmp_path):
    fence = command(5003, 900, 0, 0, 0, *at(0, 0), frame=0)
    lines = wpl([*OUT_AND_BACK, fence], None, 120).replace("\t", ";").replace(".", ",").split("\n")
    lines.insert(2, "# the far corner")
    source, path, _ = exported(tmp_path, "\ufeff" + "\r\n".join(lines))
    assert [row.command for row in rows_of(path) if row.command != 178] == [
        16,
        22,
        16,
        16,
        21,
        5003,
    ]
    assert "# the far corner\n" in path.read_text()
    assert read_mission(path).fences[0].radius_m == 900
    np.testing.assert_array_equal(read_mission(path).positions_m, read_mission(source).positions_m)


@pytest.mark.parametrize(
    ("content", "suffix"),
    [
        (plan([takeoff(20, at(40, 0)), *OUT_AND_BACK[1:]]), ".waypoints"),
        (plan(OUT_AND_BACK, ARDUPILOT), ".waypoints"),
        (wpl(OUT_AND_BACK), ".plan"),
        (wpl(OUT_AND_BACK, (0, 0, 0)), ".plan"),
    ],
)
def test_the_other_format_flies_the_same_route(tmp_path, content, suffix):
    source, path, _ = exported(tmp_path, content, suffix)
    assert 178 in [row.command for row in rows_of(path)]
    np.testing.assert_array_equal(read_mission(path).positions_m, read_mission(source).positions_m)


def test_heights_that_were_read_as_above_home_are_marked_so(tmp_path):
    rows = [takeoff(30, frame=0), waypoint(90, 0, 30, frame=0)]
    _, path, export = exported(tmp_path, wpl(rows), heights_above_home=True)
    assert [row.frame for row in rows_of(path) if row.command != 178] == [0, 3, 3]
    assert "HEIGHTS" in export.notes[0]
    assert not read_mission(path).notes


@pytest.mark.parametrize(
    ("content", "options", "cause"),
    [
        ("x,y,z\n0,0,9\n9,0,9\n", WINDY, "only a .plan or QGC WPL file"),
        (wpl(OUT_AND_BACK), Options(deadline_s=200), "cannot keep a deadline"),
        (plan([*OUT_AND_BACK[:3], land(z=4)]), WINDY, "flown differently at waypoint 5"),
    ],
)
def test_a_refusal_writes_nothing(tmp_path, content, options, cause):
    with pytest.raises(ExportError, match=cause):
        exported(tmp_path, content, ".waypoints", options=options)
    assert len(list(tmp_path.iterdir())) == 1


def test_the_source_is_never_overwritten_even_through_a_link(tmp_path):
    source, link = tmp_path / "in.waypoints", tmp_path / "link.waypoints"
    source.write_text(wpl(OUT_AND_BACK))
    link.symlink_to(source)
    with pytest.raises(ExportError, match="never overwrites"):
        export_mission(link, source, X500)
    assert source.read_text() == wpl(OUT_AND_BACK)


@pytest.mark.parametrize("source", PUBLISHED, ids=[path.name for path in PUBLISHED])
def test_published_mission_reads_back_to_its_route(tmp_path, source: Path):
    path = tmp_path / ("out.plan" if source.suffix == ".plan" else "out.waypoints")
    asked = {"heights_above_home": source.name in MISMARKED}
    export = export_mission(source, path, X500, WINDY, **asked)
    route_m = read_mission(source, **asked).positions_m
    np.testing.assert_array_equal(read_mission(path).positions_m, route_m)
    # Frames are left out, since some of these files have theirs put right.
    before, after = ([row[1:] for row, _ in run(rows_of(file), False)] for file in (source, path))
    gained_home = source.suffix != ".plan" and rows_of(source)[0].command != 16
    assert after[gained_home:] == before
    assert export.flight.forecast.energy_wh <= 1.003 * export.own_flight.forecast.energy_wh


def test_an_export_begins_with_the_home_row_that_ground_stations_skip(tmp_path):
    source, path, _ = exported(tmp_path, wpl(OUT_AND_BACK, home=None))
    assert "take it as home" in read_mission(source).notes[0]
    assert [row.command for row in rows_of(path)[:2]] == [16, 22]
    np.testing.assert_array_equal(read_mission(path).positions_m, read_mission(source).positions_m)


@pytest.mark.parametrize("hover_speed_mps", [11, 3])
def test_a_hover_speed_never_reaches_the_autopilot(tmp_path, hover_speed_mps):
    content = plan(OUT_AND_BACK)
    content["mission"]["hoverSpeed"] = hover_speed_mps
    assert exported(tmp_path, content)[2].own_flight.speeds_mps.max() == 5
