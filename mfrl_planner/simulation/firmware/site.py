"""Where a flight takes place: its home on the Earth, the ground, and the take-off point."""

import math
from typing import NamedTuple

import numpy as np

from mfrl_planner.arrays import Bools, Floats
from mfrl_planner.mission.geodesy import Home
from mfrl_planner.mission.ground import is_above_ground, is_below_ground

DEFAULT_HOME = Home(47.0, 8.0, 0.0)  # for a mission in metres
DEPARTURE_M, MIN_RISE_M = 1.0, 0.05
FLOOR_MARGIN_M = 5.0
PAD_WIDTH_M = 6.0
Point = tuple[float, float, float]


class FlightSite(NamedTuple):
    """In the mission's frame. The ground is a level floor, with square pads that stand on it."""

    start_m: Point = (0.0, 0.0, 0.0)
    yaw_rad: float = 0.0
    floor_m: float = 0.0
    pads_m: tuple[Point, ...] = ()  # the middle of each one's top
    home: Home = DEFAULT_HOME

    def ground_m(self, x_m: float, y_m: float) -> float:
        """The height of the ground at a place."""
        height_m = self.floor_m
        for pad_x_m, pad_y_m, top_m in self.pads_m:
            if max(abs(x_m - pad_x_m), abs(y_m - pad_y_m)) <= PAD_WIDTH_M / 2:
                height_m = max(height_m, top_m)
        return height_m


def ground_ends(path_m: Floats, on_ground: Bools | None = None) -> tuple[bool, bool]:
    """Whether a path begins with a take-off, and whether it ends with a landing.

    Such an end is at or below z = 0, or marked in a mission's `on_ground`, and the path is higher
    next to it.
    """
    low = ~is_above_ground(path_m[:, 2])
    if on_ground is not None:
        low |= on_ground
    return bool(low[0] and _climbs(path_m)), bool(low[-1] and _climbs(path_m[::-1]))


def _climbs(path_m: Floats) -> bool:
    offsets_m = path_m - path_m[0]
    distances_m = np.minimum(np.linalg.norm(offsets_m, axis=1), DEPARTURE_M)
    return bool(offsets_m[distances_m.argmax(), 2] > MIN_RISE_M)


def site_under(
    path_m: Floats,
    yaw_rad: float,
    home: Home | None = None,
    from_home: bool = False,
    on_ground: Bools | None = None,
) -> FlightSite:
    """Return a site with ground under this path.

    The ground is at z = 0. If the path flies below that or lands above it, its ends get pads.
    The aircraft stands under the first point, or with `from_home` at the origin.
    """
    ends = list(zip(path_m[[0, -1]], ground_ends(path_m, on_ground), strict=True))
    if from_home:
        ends.insert(0, (np.zeros(3), True))
    lowest_m = min(float(path_m[:, 2].min()), 0.0)
    hovers_low = any(not grounded and not is_above_ground(end[2]) for end, grounded in ends)
    site = FlightSite(yaw_rad=yaw_rad, home=_with_altitude(home or DEFAULT_HOME))
    raised = any(grounded and is_above_ground(end[2]) for end, grounded in ends)
    if hovers_low or raised or is_below_ground(lowest_m):
        pads_m = tuple(tuple(end.tolist()) for end, grounded in ends if grounded)
        site = site._replace(floor_m=lowest_m - FLOOR_MARGIN_M, pads_m=pads_m)
    x_m, y_m, _ = ends[0][0].tolist()
    return site._replace(start_m=(x_m, y_m, site.ground_m(x_m, y_m)))


def _with_altitude(home: Home) -> Home:
    return home._replace(altitude_m=0.0) if math.isnan(home.altitude_m) else home
