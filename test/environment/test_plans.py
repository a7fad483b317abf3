"""Plans among obstacles and over terrain, checked by dense sampling."""

import math

import numpy as np
import pytest

from mfrl_planner import CircleFence, Environment, Mission, Outcome, Planner, PolygonFence, State
from mfrl_planner.environment import FLAT, Terrain, index_cloud
from mfrl_planner.errors import InfeasibleError
from mfrl_planner.export import export_json, read_plan
from mfrl_planner.simulation import simulate
from support.missions import box as random_points
from support.recheck import faults_of
from support.worlds import KINDS, World, line, outcome_of, path_of, wall, world_of

ACROSS = Mission([(0, 0, 10), (100, 0, 10)])
WALL = wall((50, -15), (50, 15), 14, 0.25)
# A ridge 40 m high across x = 200, between ground at z = 0 and a plain at z = -20.
RIDGE = Terrain(-100.0, -100.0, 100.0, np.tile([0.0, 0, 0, 40, -20, -20, -20], (3, 1)))


def among(points, clearance_m=1.0, **more):
    return Environment(obstacles=index_cloud(points), clearance_m=clearance_m, **more)


@pytest.mark.parametrize("kind", KINDS)
def test_a_random_world_is_flown_clear_or_refused_by_name(planners, kind):
    for seed in range(1 if "enclosed" in kind or kind == "ring" else 4):
        world = world_of(kind, np.random.default_rng([seed, KINDS.index(kind)]))
        result, plan, _ = outcome_of(planners["reference"], world)
        if world.refusal:
            assert world.refusal in result
        else:
            assert result >= 0 and plan.outcome == Outcome.OPTIMISED
            assert plan.waypoints_m.tolist() == world.mission.positions_m.tolist()
            assert set(faults_of(plan, planners["reference"].vehicle)) <= {"corridor"}


@pytest.mark.parametrize("kind", ["trunks", "wires", "hills"])
@pytest.mark.parametrize("autopilot", ["px4", "ardupilot"])
def test_the_aircraft_and_not_only_its_plan_keeps_the_clearance(planners, kind, autopilot):
    vehicle = planners["x500"].vehicle.with_autopilot(autopilot)
    world = world_of(kind, np.random.default_rng(4))
    _, plan, _ = outcome_of(Planner(vehicle), world, wind_mps=(2, 3))
    flight = simulate(vehicle, plan.trajectory, wind_mps=(2, 3))
    assert flight.completed and world.worst_margin_m(flight.track[:, 1:4]) > 0


@pytest.mark.parametrize("method", ["shaped", "policy", "minsnap"])
def test_a_corner_is_not_cut_into_an_obstacle_inside_the_corridor(planners, method):
    mission = Mission([(0, 0, 10), (40, 0, 10), (40, 40, 10)])
    points = np.vstack(
        [wall((5, -1.2), (41.2, -1.2), 20, 0.2), wall((41.2, -1.2), (41.2, 35), 20, 0.2)]
    )
    world = World("corner", mission, points, 1.0)
    free = planners["reference"].plan(mission, method=method)
    plan = planners["reference"].plan(mission, method=method, environment=world.environment())
    assert world.worst_margin_m(path_of(free.trajectory)) < 0
    assert world.worst_margin_m(path_of(plan.trajectory)) >= 0


@pytest.mark.parametrize(
    ("environment", "cause"),
    [
        (among(WALL), r"leg to waypoint 2 is 0\.\d+ m from an obstacle, and the clearance is 1 m"),
        (among([(100, 0.5, 10)]), r"^waypoint 2 is 0\.50 m from an obstacle"),
        (Environment(ceiling_m=8), r"^waypoint 1 is 10\.00 m high, and the ceiling is 8 m"),
        (Environment(terrain=FLAT, clearance_m=12), r"^waypoint 1 is 10\.00 m over the terrain"),
        (Environment(terrain=RIDGE._replace(west_m=-250.0)), "^waypoint 1 is 10.00 m under"),
        (Environment(terrain=RIDGE._replace(west_m=-550.0)), "^waypoint 2 .* has no data"),
    ],
)
def test_what_is_blocked_is_refused_by_name(planners, environment, cause):
    with pytest.raises(InfeasibleError, match=cause):
        planners["reference"].plan(ACROSS, environment=environment)


def test_a_low_wall_is_crossed_and_a_high_one_is_passed(planners):
    def path_m(height_m, half_m):
        environment = among(wall((50, -half_m), (50, half_m), height_m, 0.5))
        plan = planners["x500"].plan(ACROSS, environment=environment, reroute=True)
        return path_of(plan.trajectory, 1)

    over_m, round_m = path_m(11, 30), path_m(40, 12)
    assert np.abs(over_m[:, 1]).max() < 3 and over_m[:, 2].max() > 12
    assert np.abs(round_m[:, 1]).max() > 13 and round_m[:, 2].max() < 14


def test_the_side_of_a_detour_follows_the_wind(planners):
    """The two sides are mirror images, so only the energy in the wind tells them apart."""
    mission = Mission([(0, 0, 10), (600, 0, 10)])
    across = wall((100, 150), (100, -150), 20, 1)
    environment, sides = among(across, 2, ceiling_m=16), []
    for wind_mps in ((-4, 5), (-4, -5)):
        plan = planners["x500"].plan(
            mission, environment=environment, reroute=True, wind_mps=wind_mps
        )
        sides.append(np.sign(path_of(plan.trajectory, 5)[:, 1].mean()))
        mirrored = Mission([(0, 0, 10), (100, -155 * sides[-1], 10), (600, 0, 10)])
        other = planners["x500"].plan(mirrored, wind_mps=wind_mps)
        assert plan.forecast.energy_wh < other.forecast.energy_wh
    assert sides[0] == -sides[1]


@pytest.mark.parametrize("vehicle", ["reference", "x500"])
def test_a_detour_goes_round_fences_with_no_map(planners, vehicle):
    notch = [(-10, -40), (110, -40), (110, 10), (60, 10), (60, -20), (40, -20), (40, 10), (-10, 10)]
    fences = [PolygonFence(notch, True), CircleFence((20, -8), 7, False)]
    mission = Mission(ACROSS.positions_m, fences=fences)
    with pytest.raises(InfeasibleError, match="fence"):
        planners[vehicle].plan(mission)
    ground_m = path_of(planners[vehicle].plan(mission, reroute=True).trajectory, 0.5)[:, :2].copy()
    assert all(fence.clearances_m(ground_m, ground_m).min() > 0 for fence in fences)


@pytest.mark.parametrize("vehicle", ["reference", "x500"])
@pytest.mark.parametrize("vertical", [True, False])
def test_from_the_ground_over_a_ridge_to_the_ground_in_a_valley(planners, vehicle, vertical):
    points = [(0, 0, 0), (0, 0, 20), (380, 0, 0), (380, 0, -20)]
    mission = Mission(points if vertical else points[::3])
    world = World("ridge", mission, np.zeros((0, 3)), 10, 50, RIDGE)
    plan = planners[vehicle].plan(mission, environment=world.environment(), reroute=True)
    path_m = path_of(plan.trajectory, 0.2)
    aloft = (path_m[:, 0] > 2) & (path_m[:, 0] < 378)
    assert world.worst_margin_m(path_m[aloft]) >= 0
    assert np.linalg.norm(path_m[-1] - points[-1]) < 1e-6


def test_the_grounds_own_points_do_not_block_a_take_off_but_a_wire_does(planners):
    ground = (
        line((-5, -5, 0), (35, -5, 0), 0.5)[:, None] + line((0, 0, 0), (0, 10, 0), 0.5)
    ).reshape(-1, 3)
    mission = Mission([(0, 0, 0), (0, 0, 8), (30, 0, 8), (30, 0, 0)])
    assert planners["x500"].plan(mission, environment=among(ground, 2)).outcome == Outcome.OPTIMISED
    wired = among(np.vstack([ground, line((0.5, -5, 4), (0.5, 5, 4), 0.1)]), 2)
    with pytest.raises(InfeasibleError, match=r"leg to waypoint 2 is 0\.50 m from an obstacle"):
        planners["x500"].plan(mission, environment=wired, reroute=True)


def test_a_detour_keeps_its_holds_yaws_and_speed_caps_and_is_stored(planners, tmp_path):
    mission = Mission(
        [(0, 0, 10), (100, 0, 10), (0, 1, 10)],
        hold_s=[0, 3, 0],
        yaw_rad=[0, 2, math.nan],
        speed_mps=[math.nan, 4, math.nan],
    )
    plan = planners["reference"].plan(mission, environment=among(WALL), reroute=True)
    times_s = np.linspace(0, plan.waypoint_times_s[1] + 3, 500)
    speeds_mps = np.linalg.norm(plan.trajectory.sample(times_s, 1)[:, :3], axis=1)
    assert 3.8 < speeds_mps.max() <= 4 and speeds_mps[-10:].max() < 1e-6
    assert plan.trajectory.sample(times_s[-1:])[0] == pytest.approx([100, 0, 10, 2])
    export_json(plan, tmp_path / "plan.json")
    assert read_plan(tmp_path / "plan.json").trajectory.duration_s == plan.trajectory.duration_s


@pytest.mark.parametrize("vehicle", ["reference", "x500"])
def test_acceptance_radii_are_used_and_kept(planners, vehicle):
    planner, rng = planners[vehicle], np.random.default_rng(0)
    for _ in range(8):
        points = random_points(rng, 9) + np.array([0, 0, 15])
        radii_m = rng.choice([0, 0.3, 2, 5], 9)
        radii_m[4] = 3
        exact, plan = planner.plan(points), planner.plan(Mission(points, radius_m=radii_m))
        assert plan.outcome == Outcome.OPTIMISED
        assert plan.forecast.energy_wh < exact.forecast.energy_wh
        passed_m = plan.trajectory.sample(plan.waypoint_times_s)[:, :3]
        misses_m = np.linalg.norm(passed_m - points, axis=1)
        assert (misses_m <= radii_m + 1e-5).all() and misses_m[[0, -1]].max() < 1e-5
        track_m = simulate(planner.vehicle, plan.trajectory).track[:, 1:4]
        flown_m = np.linalg.norm(track_m[:, None] - points, axis=2).min(axis=0)
        assert (flown_m[radii_m >= 2] <= radii_m[radii_m >= 2] + 0.03).all()


@pytest.mark.parametrize("before_s", [0.2, 1, 2])
def test_a_replan_for_more_wind_just_before_a_radius_still_passes_within_it(planners, before_s):
    planner = Planner(planners["x500"].vehicle.with_autopilot("px4"))
    points = np.array([(0, 0, 10), (40, 0, 10), (80, 12, 10), (120, 0, 10)])
    old = planner.plan(Mission(points, radius_m=1.5, corridor_m=5), speed_mps=6)
    new = planner.replan(old, old.waypoint_times_s[1] - before_s, soc=0.9, wind_mps=(0, 4))
    passed_m = new.trajectory.sample(new.waypoint_times_s)[:, :3]
    assert np.linalg.norm(passed_m - points[1:], axis=1).max() < 1.5


@pytest.mark.parametrize("vehicle", ["reference", "x500"])
@pytest.mark.parametrize("velocity_mps", [(0, 0, 0), (3, 0, 0)])
def test_a_start_under_the_clearance_climbs_before_it_crosses(planners, vehicle, velocity_mps):
    world = World("ridge", Mission([(380, 0, 10)]), np.zeros((0, 3)), 20, 90, RIDGE)
    start = State(position_m=(0, 0, 2), velocity_mps=velocity_mps)
    options = {"environment": world.environment(), "start": start}
    path_m = path_of(planners[vehicle].plan(world.mission, reroute=True, **options).trajectory, 0.2)
    assert world.worst_margin_m(path_m[path_m[:, 0] > 15]) >= 0
    with pytest.raises(InfeasibleError, match="terrain"):
        planners[vehicle].plan(world.mission, **options)
