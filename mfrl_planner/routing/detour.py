"""The straight lines of least energy between two points, round obstacles, terrain and fences."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from mfrl_planner.arrays import Floats
from mfrl_planner.environment import FLAT, Environment
from mfrl_planner.environment.environment import CEILING, OBSTACLE, TERRAIN
from mfrl_planner.environment.free_space import FreeSpace
from mfrl_planner.errors import InfeasibleError
from mfrl_planner.mission.fence import CircleFence, Fence, leg_clearances_m
from mfrl_planner.routing.search import ENCLOSED, FOUND, SearchNode, SearchProblem, search

COARSE_CLEARANCES, FINEST_CLEARANCES = 1.6, 0.25  # the lattice's step, in obstacle clearances
STEPS_ALONG = 100  # of a long leg, on the first lattice
FINEST_GROUND_STEP_M = 2.0  # where there are no obstacles
COARSER = 3.0
# The heuristic's weight. Over terrain many paths cost about the same, so it can be higher.
OBSTACLE_GREED, GROUND_GREED, LATER_GREED = 1.02, 1.25, 1.5
# These limit the time that a refusal takes. They count nodes, so that a result is repeatable.
ATTEMPT_NODES, MAX_NODES, EDGES_PER_NODE = 50_000, 160_000, 100
CIRCLE_EDGES = 64
ONE_LEVEL_M = 1e7  # a vertical step that leaves the lattice a single level


class TravelCosts(NamedTuple):
    """The energy of a line (x, y, z) is sqrt(xx x^2 + 2 xy x y + yy y^2 + zz z^2).

    That leaves out the part that is linear in the line, such as the work of a net climb, because
    it is the same for every path. A turn adds `turn_cost` x (1 - cos(turn)).
    """

    xx: float = 1.0
    xy: float = 0.0
    yy: float = 1.0
    zz: float = 4.0
    turn_cost: float = 4.0


class DetourMargins(NamedTuple):
    """The margins to obstacles, in height and to fences: those to try first, and the least."""

    wanted_m: tuple[float, float, float]
    least_m: tuple[float, float, float]


def find_detour(
    environment: Environment,
    fences: Sequence[Fence],
    ends_m: Floats,
    margins: DetourMargins,
    costs: TravelCosts = TravelCosts(),  # noqa: B008
    floor_m: float = -math.inf,
    heading: Floats | tuple[float, float, float] = (0.0, 0.0, 0.0),
) -> Floats:
    """Find a path between two points that are themselves within the limits.

    Args:
        environment: The terrain, obstacles, clearance and ceiling.
        fences: Fences to stay clear of.
        ends_m: The start and the goal, as two rows of x, y, z.
        margins: The room to leave beyond each limit. Near an end with less, less is left.
        costs: How much each direction costs.
        floor_m: The lowest z. It is used only where the ground is the plane z = 0.
        heading: The velocity at the start, over the cruise speed.

    Returns:
        Rows of x, y, z from the start to the goal.

    Raises:
        InfeasibleError: There is no path, or none was found within the search's limits.
    """
    space, edges_m = environment.free_space, _fence_edges_m(fences)
    if not environment.has_relief:
        space = space._replace(lowest_m=max(space.lowest_m, float(floor_m)))
    at_ends_m = _margins_at(environment, space, fences, ends_m)
    length_m, radius_m = math.dist(*ends_m), space.clearance_m + margins.least_m[0]
    if len(space.cloud.points_m):
        step_m = max(COARSE_CLEARANCES * space.clearance_m, length_m / STEPS_ALONG)
        finest_m = FINEST_CLEARANCES * radius_m
    else:
        step_m = length_m / STEPS_ALONG
        finest_m = min(step_m / 4, FINEST_GROUND_STEP_M)
    low_m, high_m = _search_box_m(space, edges_m, ends_m, max(margins.wanted_m) + 3 * step_m)
    only_fences = not len(space.cloud.points_m) and not environment.has_relief

    first_greed = GROUND_GREED if environment.has_relief else OBSTACLE_GREED
    left = MAX_NODES // (1 + len(edges_m) // EDGES_PER_NODE)
    backwards, is_first, wanted_m = False, True, margins.wanted_m
    while True:
        first, last = (1, 0) if backwards else (0, 1)
        problem = SearchProblem.of(
            start_m=ends_m[first],
            goal_m=ends_m[last],
            heading=(0.0, 0.0, 0.0) if backwards else heading,
            margins_m=wanted_m,
            start_margins_m=at_ends_m[first],
            goal_margins_m=at_ends_m[last],
            low_m=low_m,
            high_m=high_m,
            step_m=step_m,
            vertical_step_m=ONE_LEVEL_M if only_fences else _vertical_step_m(space, step_m),
            greed=first_greed if is_first else LATER_GREED,
            max_nodes=min(left, ATTEMPT_NODES),
            **costs._asdict(),
        )
        nodes = np.empty(problem.max_nodes + 32, SearchNode.dtype)
        outcome, used, path_m = search(problem, space, edges_m, nodes)
        if outcome == FOUND:
            path_m = path_m[::-1].copy() if backwards else path_m
            if only_fences:  # climb evenly
                along_m = np.append(0, np.hypot(*np.diff(path_m[:, :2], axis=0).T).cumsum())
                path_m[:, 2] = np.interp(along_m, along_m[[0, -1]], ends_m[:, 2])
            return path_m
        left -= used
        if outcome == ENCLOSED and (step_m <= finest_m or left <= 0):
            raise InfeasibleError(f"there is no way through, on a grid of {step_m:.2g} m")
        if left <= 0:
            raise InfeasibleError("no way through was found; add a waypoint that shows the way")
        if outcome == ENCLOSED:  # a finer lattice, or less margin, may find a gap
            step_m, wanted_m = step_m / 2, margins.least_m
        else:  # the other end may be enclosed, and a long way round needs a coarser lattice
            backwards, step_m = not backwards, step_m * (COARSER if is_first else 1)
        is_first = False


def _margins_at(
    environment: Environment, space: FreeSpace, fences: Sequence[Fence], ends_m: Floats
) -> Floats:
    """Each end's margins to obstacles, in height and to fences, less a little for rounding."""
    margins_m = environment.margins_m(ends_m, ends_m)
    margins_m[:, TERRAIN] = ends_m[:, 2] - environment.ground_m(ends_m) - space.lowest_m
    to_fences_m = leg_clearances_m(ends_m.repeat(2, axis=0), fences)[0][::2]
    height_m = margins_m[:, [TERRAIN, CEILING]].min(axis=1)
    return np.column_stack([margins_m[:, OBSTACLE], height_m, to_fences_m / 2]) - 1e-6


def _vertical_step_m(space: FreeSpace, step_m: float) -> float:
    band_m = space.highest_m - space.lowest_m
    if len(space.cloud.points_m):
        return min(step_m, band_m / 3, max(COARSE_CLEARANCES * space.clearance_m, step_m / 5))
    return min(max(step_m / 5, min(band_m / 8, step_m)), band_m / 3)


def _search_box_m(
    space: FreeSpace, edges_m: Floats, ends_m: Floats, border_m: float
) -> tuple[Floats, Floats]:
    """A box round the ends and all that may block them. No shortest path leaves it."""
    corners_m = [ends_m, np.insert(edges_m[:, :2], 2, ends_m[0, 2], axis=1)]
    if len(space.cloud.points_m):
        corners_m += [space.cloud.lows_m[1:2], space.cloud.highs_m[1:2]]
    terrain = space.terrain
    if terrain is not FLAT:
        size_m = terrain.step_m * np.array(terrain.heights_m.shape[::-1])
        corner_m = np.array([terrain.west_m, terrain.south_m])
        heights_m = np.nanmin(terrain.heights_m), np.nanmax(terrain.heights_m) + space.lowest_m
        corners_m.append(np.column_stack([[corner_m, corner_m + size_m], heights_m]))
    points_m = np.vstack(corners_m)
    border_m += space.clearance_m
    return points_m.min(axis=0) - border_m, points_m.max(axis=0) + border_m


def _fence_edges_m(fences: Sequence[Fence]) -> Floats:
    """Rows of x, y, x, y. A circle becomes a polygon that lies on its allowed side."""
    edges_m = [np.zeros((0, 4))]
    for fence in fences:
        if isinstance(fence, CircleFence):
            turn = np.linspace(0, math.tau, CIRCLE_EDGES, endpoint=False)
            radius_m = fence.radius_m / (1 if fence.inclusion else math.cos(math.pi / CIRCLE_EDGES))
            ring_m = fence.centre_m + radius_m * np.column_stack([np.cos(turn), np.sin(turn)])
        else:
            ring_m = fence.vertices_m
        edges_m.append(np.hstack([ring_m, np.roll(ring_m, -1, axis=0)]))
    return np.vstack(edges_m)
