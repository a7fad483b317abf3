"""One flight of a split mission: out from home, some consecutive legs, and home again."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache
from typing import Any

import numpy as np

from mfrl_planner.arrays import Floats
from mfrl_planner.energy.forecast import Forecast
from mfrl_planner.environment import Environment
from mfrl_planner.mission.mission import UNSET_ORDERS, Mission, Orders
from mfrl_planner.routing.return_path import ReturnPathPlanner

# Takes a mission and a starting charge, and returns the forecast and the duration in seconds.
MissionForecaster = Callable[[Mission, float], tuple[Forecast, float]]


@dataclass(frozen=True)
class SubMission:
    """One flight and its forecast. Waypoints are indices into the whole mission, from 0."""

    first_waypoint: int
    last_waypoint: int
    bends_out_m: list[list[float]]  # x, y of each turn that is forced on the way from home
    bends_home_m: list[list[float]]
    via_out: list[int]  # the waypoints among those
    via_home: list[int]
    mission: Mission = field(repr=False)  # from take-off to landing, ready to plan
    forecast: Forecast
    duration_s: float


class SubMissionBuilder:
    """Joins consecutive legs of a mission to home, at the mission's greatest height or more.

    Home is the origin of a mission that has geographic coordinates. Otherwise it is the ground
    under the first waypoint. With an environment, the ways keep its clearance and ceiling.
    """

    def __init__(
        self,
        whole: Mission,
        return_height_m: float,
        least_clearance_m: float,
        environment: Environment | None = None,
    ) -> None:
        points_m = whole.positions_m
        home_m = np.zeros(3) if whole.home else np.append(points_m[0, :2], min(points_m[0, 2], 0))
        if environment is not None and environment.has_relief and not whole.home:
            home_m[2] = environment.ground_m(home_m)[0]
        self.straight_m = np.linalg.norm((points_m - home_m)[:, :2], axis=1)
        self._whole, highest_m = whole, points_m[:, 2].max()
        trail_m = np.vstack([home_m, points_m])
        paths = ReturnPathPlanner(
            trail_m, whole.fences, home_m[2] + return_height_m, least_clearance_m, environment
        )
        self._way_home_m = cache(lambda waypoint: paths.waypoints_m(points_m[waypoint], highest_m))

    def build(self, first: int, last: int, predict: MissionForecaster, soc: float) -> SubMission:
        """Return the flight over the waypoints `first` to `last`, forecast from the charge `soc`.

        Raises `InfeasibleError` if there is no path between those waypoints and home.
        """
        mission = self._mission(first, last)
        out_m = self._turns_m(first)[::-1]
        home_m = out_m[:0] if self._has_landed(last) else self._turns_m(last)
        ground_m = self._whole.positions_m[:, :2]
        via_out, via_home = (
            [int(at) for turn in turns for at in np.flatnonzero((ground_m == turn).all(1))[:1]]
            for turns in (out_m, home_m)
        )
        turns_m = out_m.tolist(), home_m.tolist()
        return SubMission(first, last, *turns_m, via_out, via_home, mission, *predict(mission, soc))

    def _mission(self, first: int, last: int) -> Mission:
        whole, out_m, back_m = self._whole, self._way_home_m(first)[::-1], self._way_home_m(last)
        count = 0 if self._has_landed(last) else len(back_m)

        def padded(column: Any, unset: Any, keeps_first: bool = False) -> Any:
            """The leg that ends at `first` belongs to the previous flight, so it is left unset."""
            part = column[first + (not keeps_first) : last + 1]
            before = np.full(len(out_m) + (not keeps_first), unset)
            return np.concatenate([before, part, np.full(count, unset)])

        orders = None
        if whole.orders is not None:
            columns = {
                name: padded(getattr(whole.orders, name), unset)
                for name, unset in UNSET_ORDERS.items()
            }
            orders = Orders(whole.orders.firmware, **columns)
            orders.lands[-1] = True
        labels = whole.labels[first : last + 1] or [f"no. {n + 1}" for n in range(first, last + 1)]
        return Mission(
            np.vstack([out_m, whole.positions_m[first : last + 1], back_m[:count]]),
            yaw_rad=padded(whole.yaw_rad, math.nan, keeps_first=True),
            hold_s=padded(whole.hold_s, 0.0, keeps_first=first == 0),
            speed_mps=padded(whole.speed_mps, math.nan),
            corridor_m=padded(whole.corridor_m, math.nan),
            radius_m=padded(whole.radius_m, math.nan),
            fences=whole.fences,
            labels=[*["the way out"] * len(out_m), *labels, *["the way home"] * count],
            home=whole.home,
            autopilot_speed_mps=whole.autopilot_speed_mps,
            orders=orders,
        ).ending_on_ground()

    def _turns_m(self, waypoint: int) -> Floats:
        way_m = self._way_home_m(waypoint)[:, :2]
        ends_m = self._whole.positions_m[waypoint, :2], way_m[-1]
        return np.array(way_m[(way_m[:, None] != ends_m).any(axis=2).all(axis=1)])

    def _has_landed(self, last: int) -> bool:
        whole = self._whole
        lands = whole.orders.lands[-1] if whole.orders else whole.on_ground[-1]
        return last == len(whole) - 1 and bool(lands)
