"""The way between home and each waypoint that keeps the fences."""

import numpy as np

from mfrl_planner.arrays import Bools, Floats, Ints
from mfrl_planner.errors import InfeasibleError
from mfrl_planner.mission.fence import leg_clearances_m
from mfrl_planner.mission.mission import MIN_CORRIDOR_M, Mission

HOME = -1
MOST_SHORTCUTS = 8  # tried from each waypoint, so that the search stays linear


class WaysHome:
    """Straight where that clears the fences by `margin_m`; else by way of other waypoints.

    The mission's own legs are known to be clear, so a detour is made of them and of shortcuts.
    Home is the origin of a mission on the Earth, and else the ground under its first waypoint.
    """

    def __init__(self, mission: Mission, return_height_m: float, margin_m: float) -> None:
        first_m = mission.positions_m[0]
        self.home_m = np.zeros(3) if mission.home else np.append(first_m[:2], min(first_m[2], 0))
        self._fences, self._margin_m = mission.fences, margin_m
        self._return_height_m = return_height_m
        self._points_m = np.vstack([mission.positions_m, self.home_m])  # so that `HOME` is its row
        self.lengths_m = np.linalg.norm((self._points_m - self.home_m)[:, :2], axis=1)
        self._next = np.full(len(self._points_m), HOME)
        if mission.fences:
            self._find_detours()

    def via(self, waypoint: int, most: int | None = None) -> list[int]:
        """The waypoints that the way home passes over."""
        passed: list[int] = []
        while (waypoint := int(self._next[waypoint])) != HOME and len(passed) != most:
            passed.append(waypoint)
        return passed

    def points_m(self, waypoint: int) -> Floats:
        """After the waypoint, up to home: climb, fly level and descend, as a return to launch."""
        over_m = self._points_m[[waypoint, *self.via(waypoint), HOME]]
        if self.lengths_m[waypoint] < MIN_CORRIDOR_M:
            return over_m[-1:]
        over_m[:, 2] = max(over_m[:, 2].max(), self.home_m[2] + self._return_height_m)
        return np.vstack([over_m, self.home_m])

    def _find_detours(self) -> None:
        every = np.arange(len(self._points_m))
        self._room_m = self._clearances_m(every, every)
        hidden = np.flatnonzero(~self._are_clear(HOME, every[:-1])).tolist()
        if len(hidden) == len(every) - 1:
            raise InfeasibleError("a fence lies between home and every waypoint")
        self.lengths_m[hidden] = np.inf
        for waypoint in hidden:
            self._go_by(waypoint, waypoint - 1)
        for waypoint in reversed(hidden):
            self._go_by(waypoint, waypoint + 1)

    def _go_by(self, waypoint: int, neighbour: int) -> None:
        """Take the neighbour's way if it is shorter, joining it as far along as can be seen."""
        if not 0 <= neighbour < len(self._points_m) - 1:
            return
        joins = np.array([neighbour, *self.via(neighbour, MOST_SHORTCUTS)])
        steps_m = (self._points_m[joins] - self._points_m[waypoint])[:, :2]
        lengths_m = self.lengths_m[joins] + np.linalg.norm(steps_m, axis=1)
        lengths_m[1:][~self._are_clear(waypoint, joins)[1:]] = np.inf
        best = len(joins) - 1 - int(lengths_m[::-1].argmin())
        if lengths_m[best] < self.lengths_m[waypoint]:
            self.lengths_m[waypoint], self._next[waypoint] = lengths_m[best], joins[best]

    def _are_clear(self, start: int, ends: Ints) -> Bools:
        """A line need keep no more room than half of what its own ends have."""
        room_m = np.minimum(self._room_m[start], self._room_m[ends]) / 2
        needed_m = np.maximum(np.minimum(room_m, self._margin_m), MIN_CORRIDOR_M)
        return self._clearances_m(np.full(len(ends), start), ends) >= needed_m

    def _clearances_m(self, starts: Ints, ends: Ints) -> Floats:
        by_turns = np.column_stack([starts, ends]).ravel()
        return leg_clearances_m(self._points_m[by_turns], self._fences)[0][::2]
