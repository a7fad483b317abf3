"""Waypoints that keep a flight along straight legs within its environment."""

import math
from collections.abc import Sequence
from copy import copy

import numpy as np

from mfrl_planner.arrays import Bools, Floats
from mfrl_planner.environment import Environment
from mfrl_planner.environment.environment import OBSTACLE
from mfrl_planner.mission.fence import Fence, leg_clearances_m
from mfrl_planner.mission.mavlink.commands import MavCommand
from mfrl_planner.mission.mission import Mission
from mfrl_planner.routing.detour import DetourMargins, find_detour

VERTICAL_M = 0.1  # a leg is vertical if it moves less than this over the ground
HEIGHTS_TRIED = 8
APPROACH_MARGIN_M = 2.0


class PathClearer:
    """Moves points and adds corners, so that legs leave these margins beyond each limit.

    The margin in height is at most a third of the room between the clearance and the ceiling.
    """

    def __init__(
        self, environment: Environment, fences: Sequence[Fence], margins: DetourMargins
    ) -> None:
        self._environment, self._fences, space = environment, fences, environment.free_space
        self._lowest_m, self._highest_m = max(space.lowest_m, 0.0), space.highest_m
        room_m = (self._highest_m - self._lowest_m) / 3
        self._margins = DetourMargins(*((a, min(b, room_m), c) for a, b, c in margins))

    def within_heights(self, points_m: Floats) -> Floats:
        """Return the rows of x, y, z, each moved to between the clearance and the ceiling."""
        ground_m, spare_m = self._environment.ground_m(points_m), self._margins.wanted_m[1]
        low_m = ground_m + self._lowest_m + spare_m
        if self._environment.terrain_clearance_m == -math.inf:  # only what is on the ground rises
            low_m = np.where(self._environment.is_on_ground(points_m), low_m, -math.inf)
        heights_m = np.fmin(np.fmax(points_m[:, 2], low_m), ground_m + self._highest_m - spare_m)
        return np.column_stack([points_m[:, :2], heights_m])

    def is_free(self, points_m: Floats) -> Bools:
        """Return which rows of x, y, z have the least margin to obstacles."""
        margins_m = self._environment.margins_m(points_m, points_m)
        return np.asarray(margins_m[:, OBSTACLE] >= self._margins.least_m[0])

    def above(self, site_m: Floats, z_m: float) -> Floats:
        """Return the point over a site on the ground, at `z_m` or under what blocks the way up."""
        top_m = self.within_heights(np.array([[*site_m[:2], z_m]]))[0]
        low_m = site_m[2] + max(self._lowest_m, self._environment.obstacle_clearance_m)
        low_m = min(low_m + self._margins.least_m[1] + self._margins.least_m[0], top_m[2])
        tops_m = np.linspace(top_m, (*site_m[:2], low_m), HEIGHTS_TRIED)
        margins_m = self._environment.margins_m(tops_m[-1:].repeat(len(tops_m), axis=0), tops_m)
        return np.array(tops_m[(margins_m[:, OBSTACLE] >= self._margins.least_m[0]).argmax()])

    def corners_m(self, start_m: Floats, end_m: Floats) -> Floats:
        """Return the rows of x, y, z to add to a leg in the air. A clear leg gets none.

        Raises:
            InfeasibleError: There is no way through.
        """
        starts_m, ends_m = np.array([start_m, start_m, end_m]), np.array([end_m, start_m, end_m])
        pairs_m = np.stack([starts_m, ends_m], axis=1).reshape(-1, 3)
        to_fences_m = leg_clearances_m(pairs_m, self._fences)[0][::2]
        margins_m = np.column_stack([self._environment.margins_m(starts_m, ends_m), to_fences_m])
        wanted_m = np.array(self._margins.wanted_m)[[0, 1, 1, 2]]
        if (margins_m[0] >= np.minimum(margins_m[1:].min(axis=0) - 1e-6, wanted_m)).all():
            return np.zeros((0, 3))
        lower_m = min(start_m[2], end_m[2])
        has_limit = self._environment.terrain_clearance_m > -math.inf
        floor_m = -math.inf if has_limit else lower_m - max(lower_m, 0.0) / 2
        ends_m = np.array([start_m, end_m])
        path_m = find_detour(
            self._environment, self._fences, ends_m, self._margins, floor_m=floor_m
        )
        return path_m[1:-1]


def with_approaches_in_limits(mission: Mission, environment: Environment) -> Mission:
    """Return the mission with its returns and landing approaches between clearance and ceiling.

    The autopilot chooses those heights, so they are not the user's own waypoints.
    """
    if mission.orders is None:
        return mission
    chosen = np.isin(mission.orders.commands, (MavCommand.RETURN_TO_LAUNCH, MavCommand.LAND))
    chosen &= ~mission.on_ground
    margins_m = (APPROACH_MARGIN_M,) * 3
    clearer, moved = (
        PathClearer(environment, (), DetourMargins(margins_m, margins_m)),
        copy(mission),
    )
    moved.positions_m = mission.positions_m.copy()
    moved.positions_m[chosen] = clearer.within_heights(mission.positions_m[chosen])
    return moved
