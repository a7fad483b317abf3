"""Random worlds of obstacles and terrain, and a check of plans that shares no code with them."""

import time
from typing import NamedTuple

import numpy as np
from scipy.interpolate import RegularGridInterpolator
from scipy.spatial import cKDTree

from mfrl_planner import CircleFence, Environment, Mission
from mfrl_planner.environment import Terrain, index_cloud
from mfrl_planner.errors import InfeasibleError

SAMPLE_M = 0.02


class World(NamedTuple):
    kind: str
    mission: Mission
    points_m: np.ndarray
    clearance_m: float
    ceiling_m: float | None = None
    terrain: Terrain | None = None
    refusal: str | None = None  # what the refusal must say, if there is no way

    def environment(self):
        return Environment(
            terrain=self.terrain,
            obstacles=index_cloud(self.points_m) if len(self.points_m) else None,
            clearance_m=self.clearance_m,
            ceiling_m=self.ceiling_m,
        )

    def worst_margin_m(self, path_m):
        """The least margin of sampled positions to any limit."""
        margins_m, heights_m = [np.inf], path_m[:, 2]
        if len(self.points_m):
            margins_m.append(cKDTree(self.points_m).query(path_m)[0].min() - self.clearance_m)
        if self.terrain:
            heights_m = heights_m - ground_of(self.terrain)(path_m[:, 1::-1])
            margins_m.append(heights_m.min() - self.clearance_m)
        if self.ceiling_m:
            margins_m.append(self.ceiling_m - heights_m.max())
        for fence in self.mission.fences:
            margins_m.append(np.hypot(*(path_m[:, :2] - fence.centre_m).T).min() - fence.radius_m)
        return np.min(margins_m)


def ground_of(terrain):
    rows, columns = (terrain.step_m * np.arange(count) for count in terrain.heights_m.shape)
    axes = terrain.south_m + rows, terrain.west_m + columns
    return RegularGridInterpolator(axes, terrain.heights_m)


def path_of(trajectory, step_m=SAMPLE_M):
    """Positions about `step_m` apart at 10 m/s."""
    times_s = np.linspace(0, trajectory.duration_s, int(10 * trajectory.duration_s / step_m) + 2)
    return trajectory.sample(times_s)[:, :3]


def line(start, end, step_m):
    return np.linspace(start, end, int(np.linalg.norm(np.subtract(end, start)) / step_m) + 2)


def wall(start, end, height_m, step_m):
    foot = line((*start, 0), (*end, 0), step_m)
    return (foot[:, None] + line((0, 0, 0), (0, 0, height_m), step_m)).reshape(-1, 3)


def box(low, high, height_m, step_m, open_side=None, roof=False):
    corners = [low, (high[0], low[1]), high, (low[0], high[1]), low]
    faces = [wall(*corners[n : n + 2], height_m, step_m) for n in range(4) if n != open_side]
    if roof:
        west = line((*low, height_m), (low[0], high[1], height_m), step_m)
        faces.append(
            (west[:, None] + line((0, 0, 0), (high[0] - low[0], 0, 0), step_m)).reshape(-1, 3)
        )
    return np.vstack(faces)


def hills(rng, side_m, relief_m, step_m):
    axis = np.arange(0, side_m + step_m, step_m) - side_m / 2
    x, y = np.meshgrid(axis, axis)
    waves = rng.normal(0, 14 / side_m, (6, 2))
    heights_m = sum(np.sin(a * x + b * y + rng.uniform(0, 6.3)) for a, b in waves) * relief_m / 6
    return Terrain(axis[0], axis[0], float(step_m), heights_m)


def _trunks(rng, r):
    places = rng.uniform([6 * r, -25 * r], [54 * r, 25 * r], (rng.integers(10, 110), 2))
    return np.vstack([wall(place, place, 14 * r, r / 2) for place in places])


def _wires(rng, r):
    """Lines of single points, at any angle."""
    ends = rng.uniform([8 * r, -30 * r, 0], [52 * r, 30 * r, 12 * r], (rng.integers(5, 60), 2, 3))
    return np.vstack([line(*pair, r / 2) for pair in ends])


def _dead_end(rng, r):
    """A pocket that opens towards the start."""
    half, depth = rng.uniform(8, 25, 2) * r
    return box((45 * r - depth, -half), (45 * r, half), 14 * r, r / 2, open_side=3)


def _gap(rng, r):
    """The goal is in a yard, whose only gate is barely wide enough."""
    gate, half = rng.uniform(-5, 5) * r, rng.uniform(1.35, 2.5) * r
    points = box((50 * r, -14 * r), (72 * r, 14 * r), 14 * r, r / 2)
    return points[(points[:, 0] < 71 * r) | (np.abs(points[:, 1] - gate) > half)]


_OBSTACLES = {"trunks": _trunks, "wires": _wires, "dead end": _dead_end, "gap": _gap}
KINDS = (*_OBSTACLES, "fence", "hills", "goal inside", "goal enclosed", "start enclosed", "ring")


def world_of(kind, rng):
    """Lengths are in clearances, which range from 0.2 to 3 m."""
    r = float(np.exp(rng.uniform(np.log(0.2), np.log(3))))
    ends = np.column_stack([[0, 60 * r], rng.uniform(-4, 4, 2) * r, rng.uniform(3, 8, 2) * r])
    mission, ceiling_m = Mission(ends), 12 * r
    if kind in _OBSTACLES:
        return World(kind, mission, _OBSTACLES[kind](rng, r), r, ceiling_m)
    if kind == "fence":
        fence = CircleFence((30 * r, rng.uniform(-5, 5) * r), rng.uniform(6, 20) * r, False)
        return World(kind, Mission(ends, fences=[fence]), _trunks(rng, r)[::3], r, ceiling_m)
    if kind == "hills":
        terrain, clearance_m = hills(rng, 1500, rng.uniform(20, 150), 15), rng.uniform(5, 40)
        ceiling_m, points = clearance_m + rng.uniform(25, 90), rng.uniform(-500, 500, (3, 3))
        points[:, 2] = ground_of(terrain)(points[:, 1::-1])
        points[:, 2] += rng.uniform(clearance_m + 2, ceiling_m - 2, 3)
        return World(kind, Mission(points), np.zeros((0, 3)), clearance_m, ceiling_m, terrain)
    clutter = _wires(rng, r)
    if kind == "goal inside":
        near = ends[1] + rng.uniform(-0.5, 0.5, 3) * r
        return World(kind, mission, np.vstack([clutter, near]), r, ceiling_m, refusal="waypoint 2")
    centre, half = ends[int(kind != "start enclosed"), :2], rng.uniform(3, 7) * r
    if kind == "ring":  # no roof, but too high to cross, and large
        shell = box(centre - 6 * half, centre + 6 * half, 14 * r, r / 2)
    else:
        shell, ceiling_m = box(centre - half, centre + half, 11 * r, r / 2, roof=True), None
    return World(kind, mission, np.vstack([clutter, shell]), r, ceiling_m, refusal="no way through")


def outcome_of(planner, world, **options):
    """Return the least margin and the plan, or a refusal's text and None; and the CPU time."""
    environment, began_s = world.environment(), time.thread_time()
    try:
        plan = planner.plan(world.mission, environment=environment, reroute=True, **options)
    except InfeasibleError as error:
        return str(error), None, time.thread_time() - began_s
    plan_s, step_m = time.thread_time() - began_s, SAMPLE_M * max(world.clearance_m, 1)
    return world.worst_margin_m(path_of(plan.trajectory, step_m)), plan, plan_s
