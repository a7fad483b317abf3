"""From an item's altitude, in any frame, to a height above home."""

import math

import numpy as np

from mfrl_planner.mission.above_ground import NO_DATA, GroundHeights
from mfrl_planner.mission.mavlink.commands import SEA_LEVEL_FRAMES, TERRAIN_FRAMES
from mfrl_planner.mission.mavlink.items import Item
from mfrl_planner.mission.mavlink.route import SAME_PLACE_M, Point

Ground = tuple[float, float]


class Altitudes:
    """Converts altitudes with home's, above sea level, and with the terrain if that is known."""

    def __init__(self, home_m: float, terrain: GroundHeights | None) -> None:
        self.home_m, self.has_terrain, self._terrain = home_m, terrain is not None, terrain

    def z_m(self, item: Item, site_m: Ground) -> float:
        """Return the z of an item's altitude, at this x, y."""
        if item.frame in TERRAIN_FRAMES:
            return item.altitude_m + self.ground_m(item, site_m)
        if item.frame not in SEA_LEVEL_FRAMES:
            return item.altitude_m
        if math.isnan(self.home_m):
            raise item.refusal(
                f"its altitude is above sea level (frame {item.frame}), but home's altitude is "
                "missing or 0, so its height is unknown; give home's altitude, or use frame 3"
            )
        return item.altitude_m - self.home_m

    def kept_z_m(self, item: Item, start_m: Point, site_m: Ground) -> float:
        """Return the z at this x, y of an item that keeps the altitude, in its own frame."""
        if item.frame not in TERRAIN_FRAMES:
            return start_m[2]
        return start_m[2] - self.ground_m(item, start_m[:2]) + self.ground_m(item, site_m)

    def ground_m(self, item: Item, site_m: Ground) -> float:
        """Return the ground's z at this x, y. Raise `MissionError` where data is missing."""
        assert self._terrain is not None
        if math.hypot(*site_m) <= SAME_PLACE_M:  # home is on the ground, whatever the data says
            return 0.0
        if math.isnan(ground_m := float(self._terrain(np.array([[*site_m, 0.0]]))[0])):
            raise item.refusal(NO_DATA)
        return ground_m
