"""Heights above the ground in mission files, and tables that have no heights."""

import numpy as np
import pytest

from mfrl_planner import Environment, Options, Planner, load_vehicle, read_mission
from mfrl_planner.environment import FLAT, Terrain
from mfrl_planner.errors import MissionError
from mfrl_planner.export import export_json
from mfrl_planner.planning.autopilot import fly_as_autopilot
from mission.mission_files import NAN, assert_route, at, command, land, read, takeoff, waypoint, wpl
from support.blocked_files import dense_m, heights_m, out_and_back, ridge, written_plan
from support.worlds import path_of

X500 = load_vehicle("x500")
# The ground rises by 1 m in 10 towards the east.
SLOPE = Environment(terrain=Terrain(-500.0, -500.0, 1000.0, np.array([[-50.0, 50.0]] * 2)))
LITCHI = "latitude,longitude,altitude(m),curvesize(m),altitudemode\n" + "".join(
    "{},{},30,0,{}\n".format(*at(east_m, 0), mode) for east_m, mode in ((0, 1), (100, 1), (200, 0))
)


def test_each_item_counts_from_its_own_ground(tmp_path):
    rows = [takeoff(20, frame=10), waypoint(100, 0, 30, frame=10), waypoint(200, 0, 0, frame=11)]
    rows += [waypoint(300, 0, 60), land(at(-200, 0)), takeoff(15, frame=10)]
    rows += [command(21, 0, 0, 0, NAN, *at(-100, 0), 0, frame=10)]
    mission = read(tmp_path, wpl(rows), terrain=SLOPE.terrain_loader)
    profile = [(0, 0), (0, 20), (100, 40), (200, 50), (300, 60), (-200, 60), (-200, -20)]
    profile += [(-200, -5), (-100, 5), (-100, -10)]
    assert_route(mission, [(x_m, 0, z_m) for x_m, z_m in profile])
    assert np.flatnonzero(SLOPE.grounded(mission).on_ground).tolist() == [0, 6, 9]
    flight = fly_as_autopilot(X500, mission, Options(environment=SLOPE))
    np.testing.assert_allclose(flight.track.positions_m[-1], (-100, 0, -10), atol=0.2)


def test_a_circle_keeps_its_height_over_the_ground(tmp_path):
    rows = [takeoff(20), command(18, 1, 0, 40, 0, *at(100, 0), 20, frame=10)]
    x_m, _, z_m = read(tmp_path, wpl(rows), terrain=SLOPE.terrain_loader).positions_m[2:].T
    np.testing.assert_allclose(z_m - x_m / 10, 20)


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ([waypoint(600, 0, 20, frame=10)], "item 2, .*no data"),
        ([land(at(300, 0))], "item 2, .*10.0 m under the terrain"),
        ([land(at(150, 0)), takeoff(10)], "item 3, .*not above the ground, which is 15.0 m"),
    ],
)
def test_what_the_terrain_forbids_is_refused_by_item(rows, cause, tmp_path):
    with pytest.raises(MissionError, match=cause):
        read(tmp_path, wpl([takeoff(20), *rows]), terrain=SLOPE.terrain_loader)


@pytest.mark.parametrize("content", [LITCHI, wpl(out_and_back(100, frame=10))])
def test_without_terrain_the_refusal_names_both_flags(content, tmp_path):
    with pytest.raises(MissionError, match=r"--terrain FILE, or --terrain flat"):
        read(tmp_path, content)
    flat = read(tmp_path, content, terrain=Environment(terrain=FLAT).terrain_loader)
    assert flat.positions_m[1, 2] == flat.positions_m[2, 2]


def test_litchi_adds_the_ground_to_the_rows_that_ask(tmp_path):
    mission = read(tmp_path, LITCHI, terrain=SLOPE.terrain_loader)
    np.testing.assert_allclose(mission.positions_m[:, 2], [30, 40, 30], atol=0.01)


@pytest.mark.parametrize(
    "table", ["x,y\n0,0\n100,0\n", "lat,lon\n47.4,8.5\n{},{}\n".format(*at(100, 0))]
)
def test_a_table_with_no_heights_takes_one(table, tmp_path):
    with pytest.raises(MissionError, match="--height M"):
        read(tmp_path, table)
    assert read(tmp_path, table, height_m=25).positions_m[:, 2].tolist() == [25, 25]
    sloped = read(tmp_path, table, height_m=25, terrain=SLOPE.terrain_loader)
    np.testing.assert_allclose(sloped.positions_m[:, 2], [25, 35], atol=0.01)


def test_a_files_own_heights_go_before_the_given_one(tmp_path):
    mission = read(tmp_path, "x,y,z\n0,0,5\n9,0,7\n", height_m=25)
    assert mission.positions_m[:, 2].tolist() == [5, 7]
    assert "--height is not used" in mission.notes[-1]


@pytest.mark.parametrize("reroute", [False, True])
def test_the_plan_and_ardupilot_follow_the_terrain_between_waypoints(reroute, tmp_path):
    world, rows = ridge(), out_and_back(400, frame=10)[:-1]
    path, environment = written_plan(tmp_path / "a.plan", rows, "ardupilot"), world.environment()
    plan = Planner(X500).plan(path, environment=environment, reroute=reroute)
    assert len(plan.waypoints_m) == 4
    flight = fly_as_autopilot(X500, plan.mission, Options(environment=environment))
    paths_m = path_of(plan.trajectory, 0.5), dense_m(flight.track)
    planned_m, own_m = (heights_m(world, path_m[path_m[:, 0] > 20]) for path_m in paths_m)
    assert np.abs(planned_m - 20).max() < 4
    # Real ArduCopter lags the ground. It flew this in 81.0 s, from 9.6 to 35.3 m over it.
    assert (own_m.min(), own_m.max()) == pytest.approx((9.6, 35.3), abs=2)
    assert flight.duration_s == pytest.approx(81.0, rel=0.02)
    export_json(plan, tmp_path / "a.json")
    with pytest.raises(MissionError, match="follows the terrain"):
        read_mission(tmp_path / "a.json")


def test_px4_rejects_heights_above_terrain(tmp_path):
    path = written_plan(tmp_path / "a.plan", out_and_back(100, frame=10), "px4")
    assert (
        "item 2 has frame 10" in read_mission(path, terrain=SLOPE.terrain_loader).orders.rejection
    )
