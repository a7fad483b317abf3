"""Plans beside slopes, under low obstacles, and from sites with obstacles near them."""

import math

import numpy as np
import pytest

from mfrl_planner import Environment, Mission, Outcome, Planner
from mfrl_planner.environment import FLAT, Terrain, index_cloud
from mfrl_planner.errors import InfeasibleError
from mfrl_planner.planning.problem.envelope import envelope_of
from support.worlds import World, line, path_of, wall

NO_POINTS = np.zeros((0, 3))
# The ground's z equals y.
HILLSIDE = Terrain(-100.0, -100.0, 20.0, np.tile(np.arange(-100.0, 101, 20)[:, None], (1, 30)))
WIND_MPS = (0.0, 5.0)


@pytest.mark.parametrize("clearance_m", [2, 10, 30])
@pytest.mark.parametrize("order", [1, -1])
def test_a_large_clearance_does_not_hide_a_wire_over_the_site(planners, clearance_m, order):
    wire = index_cloud(line((0, -20, 4), (0, 20, 4), 0.1))
    environment = Environment(obstacles=wire, clearance_m=clearance_m)
    points = [(0, 0, 0), (0, 0, 50), (50, 0, 50)][::order]
    with pytest.raises(InfeasibleError, match=r"is 0\.0\d m from an obstacle"):
        planners["reference"].plan(points, environment=environment)


def test_sloping_ground_in_the_cloud_does_not_block_a_take_off(planners):
    ground = line((-30, -30, -9), (30, -30, 9), 0.5)[:, None] + line((0, 0, 0), (0, 60, 0), 0.5)
    environment = Environment(obstacles=index_cloud(ground.reshape(-1, 3)), clearance_m=10)
    plan = planners["x500"].plan([(0, 0, 0), (0, 0, 30), (50, 0, 30)], environment=environment)
    assert plan.outcome == Outcome.OPTIMISED


@pytest.mark.parametrize(("height_m", "ceiling_m"), [(11.4, None), (38.6, 40), (25, 40)])
def test_an_aircraft_that_is_blown_aside_on_a_slope_keeps_its_heights(
    planners, height_m, ceiling_m
):
    planner = Planner(planners["x500"].vehicle.with_autopilot("px4"))
    tracking = envelope_of(planner.vehicle, 0.0, WIND_MPS).tracking
    mission = Mission([(0, 0, height_m), (300, 0, height_m)])
    world = World("hillside", mission, NO_POINTS, 10, ceiling_m, HILLSIDE)
    trajectory = planner.plan(
        mission, environment=world.environment(), wind_mps=WIND_MPS
    ).trajectory
    times_s = np.linspace(0, trajectory.duration_s, 1000)
    aside_m = tracking.at(np.linalg.norm(trajectory.sample(times_s, 1)[:, :3], axis=1))
    errors_m = np.outer(aside_m, (0, 1, 0)) - (0, 0, tracking.vertical_m)
    for sign in (1, -1):
        assert world.worst_margin_m(trajectory.sample(times_s)[:, :3] + sign * errors_m) >= 0


def test_a_slope_with_no_room_for_the_horizontal_error_is_refused(planners):
    planner = Planner(planners["x500"].vehicle.with_autopilot("px4"))
    environment = Environment(terrain=HILLSIDE, clearance_m=10)
    with pytest.raises(InfeasibleError, match=r"leg to waypoint 2 is 11\.00 m over the terrain"):
        planner.plan([(0, 0, 11), (300, 0, 11)], environment=environment, wind_mps=WIND_MPS)


@pytest.mark.parametrize("corridor_m", [10, math.inf])
def test_a_wide_corridor_along_a_valley_is_not_refused(planners, corridor_m):
    banks_m = np.maximum(np.abs(np.arange(-40, 41, 2.0)) - 6, 0)[:, None]
    valley = Terrain(-50.0, -40.0, 2.0, banks_m + 0.01 * np.arange(-50, 151, 2.0))
    world = World("valley", Mission([(0, 0, 12), (100, 0, 12)]), NO_POINTS, 5, None, valley)
    plan = planners["reference"].plan(
        world.mission, environment=world.environment(), corridor_m=corridor_m
    )
    assert world.worst_margin_m(path_of(plan.trajectory)) >= 0


def test_an_infinite_corridor_keeps_a_ceiling(planners):
    points, environment = [(0, 0, 10), (30, 0, 19), (30, 30, 10)], Environment(ceiling_m=19.2)
    plan = planners["reference"].plan(points, environment=environment, corridor_m=math.inf)
    assert path_of(plan.trajectory)[:, 2].max() <= 19.2


def test_a_detour_over_flat_terrain_keeps_the_floor(planners):
    """The gap under the wall keeps the clearance, but is below half of the leg's height."""
    hanging = index_cloud(wall((50, -20), (50, 20), 25, 0.5) + np.array([0, 0, 5]))
    environment = Environment(terrain=FLAT, obstacles=hanging, clearance_m=1)
    plan = planners["reference"].plan(
        [(0, 0, 10), (100, 0, 10)], environment=environment, reroute=True
    )
    assert path_of(plan.trajectory)[:, 2].min() >= 5
