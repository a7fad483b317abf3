"""The autopilot's own flight, its export and its split keep the clearance and the ceiling."""

import json
from dataclasses import replace

import numpy as np
import pytest

from mfrl_planner import Environment, Mission, Options, Planner, load_vehicle, read_mission
from mfrl_planner.environment import FLAT, index_cloud
from mfrl_planner.errors import ClearanceError
from mfrl_planner.export import export_mission
from mfrl_planner.mission.reader import parse_mavlink
from mfrl_planner.planning.autopilot import fly_as_autopilot
from mfrl_planner.planning.split import split_autopilot_flight, split_plan
from mfrl_planner.routing.return_path import ReturnPathPlanner
from mission.mission_files import RETURN, at, command, land, plan, takeoff, waypoint
from support.blocked_files import (
    away_from,
    building,
    dense_m,
    out_and_back,
    ridge,
    written_plan,
)
from support.worlds import hills, line, path_of

X500 = load_vehicle("x500")
each_firmware = pytest.mark.parametrize("firmware", ["px4", "ardupilot"])


def flight_of(path, environment, **options):
    mission = read_mission(path, terrain=environment.terrain_loader)
    return fly_as_autopilot(X500, mission, Options(environment=environment, **options))


def spline(x_m, y_m, z_m):
    return command(82, 0, 0, 0, 0, *at(x_m, y_m), z_m, frame=3)


@each_firmware
@pytest.mark.parametrize(
    ("world", "rows", "cause"),
    [
        (ridge(), out_and_back(400), r"its way to waypoint 4 \(item 4\).*under the terrain"),
        (building(), out_and_back(200), r"\(item 4\).* from an obstacle"),
        (ridge(5, ceiling_m=20.5), out_and_back(400), "the ceiling is 20.5 m"),
        (ridge(5), out_and_back(900), r"\(item 4\).*no data"),
        (
            building(),
            [takeoff(20), waypoint(90, 90, 20), waypoint(200, 0, 20), RETURN],
            r"return to launch .*\(item 4\).* from an obstacle",
        ),
    ],
)
def test_a_breach_is_refused_by_its_item(firmware, world, rows, cause, tmp_path):
    with pytest.raises(ClearanceError, match=cause):
        flight_of(written_plan(tmp_path / "a.plan", rows, firmware), world.environment())


@each_firmware
def test_a_clear_flight_takes_off_and_lands_among_the_grounds_own_points(firmware, tmp_path):
    path = written_plan(tmp_path / "a.plan", out_and_back(60, end=land(at(90, 0))), firmware)
    ground_m = np.mgrid[-20:110, -20:20, 0:1].reshape(3, -1).T
    environment = Environment(terrain=FLAT, obstacles=index_cloud(ground_m), clearance_m=5)
    assert flight_of(path, environment).duration_s == flight_of(path, Environment()).duration_s
    wire = Environment(obstacles=index_cloud(line((90, -9, 10), (90, 9, 10), 0.5)))
    with pytest.raises(ClearanceError, match="item 6"):
        flight_of(path, wire)


def test_a_spline_is_checked_where_it_swings_and_the_export_straightens_it(tmp_path):
    rows = [takeoff(20), spline(150, 0, 20), spline(150, 150, 20), spline(0, 150, 20)]
    path = written_plan(tmp_path / "a.plan", rows, "ardupilot")
    track_m = dense_m(flight_of(path, Environment()).track)
    furthest_m = track_m[track_m[:, 0].argmax()]
    assert furthest_m[0] > 160
    world = building()._replace(points_m=furthest_m[None])
    with pytest.raises(ClearanceError, match="item 3"):
        flight_of(path, world.environment())
    options = Options(environment=world.environment(), reroute=True)
    export = export_mission(path, tmp_path / "b.plan", X500, options)
    assert world.worst_margin_m(dense_m(export.flight.track)) > 1


@each_firmware
@pytest.mark.parametrize(
    ("world", "east_m", "end"),
    [
        (ridge(ceiling_m=40), 400, RETURN),
        (ridge(), 400, land(at(-30, 0))),
        (building(ceiling_m=25), 200, RETURN),
        (building(), 60, land(at(200, 0))),
    ],
)
def test_an_export_gains_a_few_waypoints_that_clear_it(firmware, world, east_m, end, tmp_path):
    source = written_plan(tmp_path / "a.plan", out_and_back(east_m, end=end), firmware)
    path, options = tmp_path / "b.plan", Options(environment=world.environment())
    with pytest.raises(ClearanceError):
        export_mission(source, path, X500, options)
    assert not path.exists()
    export = export_mission(source, path, X500, replace(options, reroute=True))
    assert 0 < export.added_waypoints <= 12
    track_m = dense_m(flight_of(path, Environment(terrain=world.terrain, clearance_m=0.1)).track)
    assert world.worst_margin_m(away_from(track_m, (-30, 0))) > 0.9
    old, new = (read_mission(each) for each in (source, path))
    for before, after in zip(old.commands, new.commands, strict=True):
        places_m = old.positions_m[before.waypoint - 1], new.positions_m[after.waypoint - 1]
        np.testing.assert_allclose(*places_m, atol=1e-6)


@each_firmware
def test_an_export_goes_round_a_fence_on_every_lap(firmware, tmp_path):
    rows = [takeoff(20), waypoint(0, 90, 20), waypoint(0, 20, 20), waypoint(200, 20, 20)]
    rows += [waypoint(200, 90, 20), command(177, 2, 1), land(at(200, 90))]
    document = plan(rows, 12 if firmware == "px4" else 3)
    circle = {"circle": {"center": at(100, 10), "radius": 30}, "inclusion": False}
    (source := tmp_path / "a.plan").write_text(
        json.dumps(document | {"geoFence": {"circles": [circle]}})
    )
    with pytest.raises(ClearanceError, match=r"item 4.*enters exclusion fence 1"):
        flight_of(source, Environment(), reroute=True)
    export_mission(source, tmp_path / "b.plan", X500, Options(reroute=True))
    track_m = dense_m(flight_of(tmp_path / "b.plan", Environment()).track)
    assert np.hypot(*(track_m[:, :2] - (100, 10)).T).min() > 31
    assert np.count_nonzero(np.diff(track_m[:, 0] > 100)) == 3


@pytest.mark.parametrize(
    ("middle", "cause"),
    [
        ([command(114, 30), command(206, 5), waypoint(400, 0, 20)], "what waits for item 2"),
        ([waypoint(200, 0, 20)], "item 2, ArduPilot is"),
    ],
)
def test_what_cannot_be_rerouted_is_refused(middle, cause, tmp_path):
    source = written_plan(tmp_path / "a.plan", [takeoff(20), *middle], "ardupilot")
    options = Options(environment=ridge().environment(), reroute=True)
    with pytest.raises(ClearanceError, match=cause):
        export_mission(source, tmp_path / "b.plan", X500, options)


def test_an_export_keeps_heights_above_terrain_and_goes_round_a_building(tmp_path):
    world = ridge(20, 80, east_m=300)._replace(points_m=building().points_m)
    rows = [*out_and_back(200, frame=10)[:-1], waypoint(400, 0, 20, frame=10)]
    source, path = written_plan(tmp_path / "a.plan", rows, "ardupilot"), tmp_path / "b.waypoints"
    export_mission(source, path, X500, Options(environment=world.environment(), reroute=True))
    items = parse_mavlink(path.read_text()).items
    assert [item.altitude_m for item in items if item.frame == 10] == [20] * 3
    assert world.worst_margin_m(away_from(dense_m(flight_of(path, world.environment()).track))) > 0


@pytest.mark.parametrize("seed", range(6))
def test_the_way_home_keeps_between_clearance_and_ceiling(seed):
    rng = np.random.default_rng(seed)
    world = ridge(ceiling_m=rng.uniform(25, 90))._replace(terrain=hills(rng, 1500, 120, 15))
    environment, ends_m = world.environment(), rng.uniform(-500, 500, (2, 3))
    ends_m[:, 2] = environment.ground_m(ends_m) + np.array([0, 15])
    way_m = ReturnPathPlanner(ends_m, (), environment=environment).waypoints_m(ends_m[1], 300)
    np.testing.assert_array_equal(way_m[-2:, :2], ends_m[[0, 0], :2])
    np.testing.assert_array_equal(way_m[-1], ends_m[0])
    legs_m = zip([ends_m[1], *way_m[:-2]], way_m[:-1], strict=True)
    assert world.worst_margin_m(np.vstack([line(*leg_m, 0.5) for leg_m in legs_m])) > 0


@pytest.mark.parametrize("flown_by", ["plan", "autopilot"])
def test_every_flight_of_a_split_clears_the_ridge_under_the_ceiling(flown_by):
    world, planner = ridge(70, 70, ceiling_m=45), Planner(X500)
    rows = [(420 + 300 * (n // 2 % 2), 10.0 * n - 200, 25) for n in range(40)]
    mission = Mission([(0, 0, 25), (120, 0, 45), (200, 0, 100), (290, 0, 45), *rows])
    options = Options(environment=world.environment(), soc=0.6)
    if flown_by == "plan":
        split = split_plan(planner, planner.plan(mission, **vars(options)))
    else:
        whole = fly_as_autopilot(X500, mission, options)
        split = split_autopilot_flight(X500, mission, options, whole)
    assert len(split.flights) > 1 and not split.unreachable
    for flight in split.flights:
        if flown_by == "plan":
            path_m = path_of(planner.plan(flight.mission, **vars(options)).trajectory, 1.0)
        else:
            path_m = dense_m(fly_as_autopilot(X500, flight.mission).track)
        assert world.worst_margin_m(away_from(path_m)) > 0
