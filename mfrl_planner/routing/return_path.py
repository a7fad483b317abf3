"""The return path from anywhere on a mission, for the executor and for splitting a mission."""

import math
from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from scipy.sparse import coo_matrix
from scipy.sparse.csgraph import dijkstra

from mfrl_planner.arrays import Floats, Ints
from mfrl_planner.environment import Environment
from mfrl_planner.errors import InfeasibleError
from mfrl_planner.mission import CircleFence, Fence, Mission
from mfrl_planner.mission.mission import MIN_CORRIDOR_M
from mfrl_planner.routing.clear_path import VERTICAL_M, PathClearer
from mfrl_planner.routing.detour import DetourMargins

MARGIN_M = 2.0  # a leg nearer to a fence costs `NEAR_FENCE_COST` times its length
CORNER_MARGIN_M = 1.5 * MARGIN_M
NEAR_FENCE_COST = 3.0
CIRCLE_CORNERS = 12
MAX_CORNERS, MAX_TRAIL_HUBS = 120, 30
BATCH = 32
LEAST_MARGIN_FACTOR = 1.6  # over the least clearance, since the error in height is the greater
MIN_CLIMB_SHARE = 0.1  # of the height; a plan deviates from its legs by about as much


class ReturnPathPlanner:
    """Finds the shortest known path home that satisfies the fences, on a visibility graph.

    The nodes are the fences' corners and the trail's points. The trail's own legs keep the graph
    connected where no shortcut is clear.

    Args:
        trail_m: Rows of x, y, z, starting at home, along legs that may be flown backwards.
        fences: The fences that the path must satisfy.
        min_height_m: The lowest z at which to cross.
        least_clearance_m: The smallest distance allowed from a fence, or from another limit.
        environment: The terrain and obstacles, whose clearance and ceiling the path keeps. A
            blocked path then takes a search, so do not ask for one in a control loop.
    """

    def __init__(
        self,
        trail_m: Floats,
        fences: Sequence[Fence],
        min_height_m: float = -math.inf,
        least_clearance_m: float = MIN_CORRIDOR_M,
        environment: Environment | None = None,
    ) -> None:
        self._environment = environment
        self._min_height_m, self._min_clearance_m = min_height_m, least_clearance_m
        self.home_m, self.fences = trail_m[0].copy(), tuple(fences)
        trail = trail_m[:, :2] if fences else trail_m[:1, :2]
        corners = np.vstack([np.zeros((0, 2)), *map(_corners_m, fences)])
        corners = corners[self._clearances_m(corners, corners) >= MARGIN_M]
        self._nodes_m = np.vstack([trail, corners[_even_indices(len(corners), MAX_CORNERS)]])
        count = len(self._nodes_m)
        hubs = np.append(_even_indices(len(trail), MAX_TRAIL_HUBS), np.arange(len(trail), count))
        legs = np.arange(len(trail) - 1)
        shortcuts = hubs[np.array(np.triu_indices(len(hubs), 1))]
        pairs = np.hstack([shortcuts, [legs, legs + 1], [0 * legs, legs + 1]])
        pairs = np.unique(pairs, axis=1)  # or the matrix would add the two up
        costs_m = self._costs_m(self._nodes_m[pairs[0]], self._nodes_m[pairs[1]], least_clearance_m)
        clear = np.isfinite(costs_m)
        graph = coo_matrix((costs_m[clear], tuple(pairs[:, clear].astype(np.int32))), (count,) * 2)
        self._to_home_m, self._next = dijkstra(graph.tocsr(), False, 0, return_predecessors=True)

    def ground_path_m(self, position_m: Floats) -> Floats:
        """Return rows of x, y from a position to home. Raises `InfeasibleError` if none exists."""
        here = position_m[:2]
        # An aircraft that is too near a fence already must only come no nearer.
        clearance_now_m = self._clearances_m(here[None], here[None])[0] - 1e-7
        least_clearance_m = max(min(self._min_clearance_m, clearance_now_m), MIN_CORRIDOR_M)
        lower_bounds_m = np.linalg.norm(self._nodes_m - here, axis=1) + self._to_home_m
        order, best_m, node = lower_bounds_m.argsort(), math.inf, -1
        for first in range(0, len(order), BATCH):
            batch = order[first : first + BATCH]
            if not lower_bounds_m[batch[0]] < best_m:
                break
            totals_m = self._costs_m(
                np.tile(here, (len(batch), 1)), self._nodes_m[batch], least_clearance_m
            )
            totals_m += self._to_home_m[batch]
            if totals_m.min() < best_m:
                best_m, node = totals_m.min(), batch[totals_m.argmin()]
        if node < 0:
            raise InfeasibleError(
                f"no path from ({here[0]:.1f}, {here[1]:.1f}) to home at "
                f"({self.home_m[0]:.1f}, {self.home_m[1]:.1f}) satisfies the fences"
            )
        path = [here]
        while node >= 0:
            if node == 0 or (self._nodes_m[node] != [path[-1], self._nodes_m[0]]).any(axis=1).all():
                path.append(self._nodes_m[node])
            node = self._next[node]
        return np.array(path)

    def waypoints_m(self, position_m: Floats, highest_m: float) -> Floats:
        """Return rows of x, y, z that climb to `highest_m`, cross to home, and descend.

        Only heights already flown are known to be above the terrain. Near home, the climb is no
        greater than the remaining distance. Where the terrain is known, the path keeps its
        clearance in place of that climb. Raises `InfeasibleError` if no path exists.
        """
        ground_m = self.ground_path_m(position_m)
        length_m = np.linalg.norm(np.diff(ground_m, axis=0), axis=1).sum()
        level_m, environment = max(position_m[2], self.home_m[2]), self._environment
        if environment is not None and environment.has_relief:
            highest_m = -math.inf
        climb_m = min(max(highest_m, self._min_height_m) - level_m, length_m)
        if climb_m > MIN_CLIMB_SHARE * abs(level_m):
            level_m += climb_m
        crossing_m = np.insert(ground_m, 2, level_m, axis=1)
        if environment is not None and length_m >= VERTICAL_M:
            crossing_m = self._cleared(environment, position_m, crossing_m)
        return np.vstack([crossing_m, self.home_m])

    def mission(self, position_m: Floats, highest_m: float) -> Mission:
        """Return `waypoints_m` as a mission that ends with a landing."""
        path = Mission(self.waypoints_m(position_m, highest_m), fences=self.fences)
        return path.ending_on_ground()

    def _cleared(self, environment: Environment, position_m: Floats, crossing_m: Floats) -> Floats:
        """The crossing within the clearance and the ceiling, with a detour where it is blocked."""
        least_m = LEAST_MARGIN_FACTOR * self._min_clearance_m + MIN_CORRIDOR_M
        wanted_m = self._min_clearance_m + MARGIN_M
        margins = DetourMargins((wanted_m,) * 3, (least_m, least_m, self._min_clearance_m))
        clearer = PathClearer(environment, self.fences, margins)
        turns_m = clearer.within_heights(crossing_m[:-1])
        is_on_ground = environment.is_on_ground(position_m)[0]
        start_m = clearer.above(position_m, crossing_m[0, 2]) if is_on_ground else position_m
        turns_m = turns_m[int(is_on_ground) :]
        over_home_m = clearer.above(self.home_m, crossing_m[-1, 2])
        path_m = [start_m] if is_on_ground else []
        try:
            for ends_m in pairwise([start_m, *turns_m[clearer.is_free(turns_m)], over_home_m]):
                path_m += [*clearer.corners_m(*ends_m), ends_m[1]]
        except InfeasibleError as error:
            here = f"({position_m[0]:.1f}, {position_m[1]:.1f})"
            raise InfeasibleError(f"the way home from {here} is blocked, and {error}") from None
        return np.array(path_m)

    def _clearances_m(self, starts_m: Floats, ends_m: Floats) -> Floats:
        each = [fence.clearances_m(starts_m, ends_m) for fence in self.fences if len(starts_m)]
        return np.min([np.full(len(starts_m), np.inf), *each], axis=0)

    def _costs_m(self, starts_m: Floats, ends_m: Floats, least_clearance_m: float) -> Floats:
        clearances_m = self._clearances_m(starts_m, ends_m)
        lengths_m = np.linalg.norm(ends_m - starts_m, axis=1) + 1e-6  # 0 would mean no edge
        lengths_m[clearances_m < MARGIN_M] *= NEAR_FENCE_COST
        return np.where(clearances_m >= least_clearance_m, lengths_m, np.inf)


def _even_indices(count: int, max_count: int) -> Ints:
    return np.linspace(0, count - 1, min(count, max_count)).round().astype(np.int64)


def _corners_m(fence: Fence) -> Floats:
    """The points where a shortest path may turn, a little to the allowed side of the fence."""
    if isinstance(fence, CircleFence):
        angles = np.linspace(0, 2 * math.pi, 0 if fence.inclusion else CIRCLE_CORNERS, False)
        radius_m = (fence.radius_m + CORNER_MARGIN_M) / math.cos(math.pi / CIRCLE_CORNERS)
        return fence.centre_m + radius_m * np.column_stack([np.cos(angles), np.sin(angles)])
    import shapely

    offset_m = -CORNER_MARGIN_M if fence.inclusion else CORNER_MARGIN_M
    outline = shapely.Polygon(fence.vertices_m).buffer(offset_m, join_style="mitre")
    return np.unique(shapely.get_coordinates(outline.simplify(MARGIN_M / 4)), axis=0)
