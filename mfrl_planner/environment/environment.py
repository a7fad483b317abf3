"""The terrain and the obstacles with the limits that they set, and the wind and the air."""

import math
from copy import copy
from dataclasses import dataclass
from functools import cached_property
from numbers import Real

import numpy as np
from numpy.typing import ArrayLike

from mfrl_planner.arrays import Bools, Floats
from mfrl_planner.environment.air import SEA_LEVEL_KG_PER_M3, Air
from mfrl_planner.environment.free_space import FreeSpace, margins_of
from mfrl_planner.environment.point_cloud import PointCloud, index_cloud
from mfrl_planner.environment.terrain import FLAT, Terrain, heights_at
from mfrl_planner.environment.wind import WindProfile
from mfrl_planner.errors import OptionError
from mfrl_planner.mission.above_ground import TerrainLoader
from mfrl_planner.mission.ground import GROUND_TOLERANCE_M, is_on_ground
from mfrl_planner.mission.mission import Mission

USUAL_OBSTACLE_CLEARANCE_M = 2.0
USUAL_TERRAIN_CLEARANCE_M = 5.0  # about the error of SRTM's heights
MIN_CLEARANCE_M, MAX_CLEARANCE_M, MAX_CEILING_M = 0.01, 5000.0, 20_000.0
HOME_M = 2.0  # from the origin
MAX_GROUND_ERROR_M = 1.0  # or a coarse terrain would make a landing of a low waypoint
OBSTACLE, TERRAIN, CEILING = range(3)  # the columns of `Environment.margins_m`


@dataclass(frozen=True, eq=False, kw_only=True)
class Environment:
    """What the aircraft flies through and must keep clear of, in the mission's frame.

    Attributes:
        terrain: The ground. With None, only the floor of each leg keeps a plan up.
        obstacles: Points from `index_cloud`.
        clearance_m: The least distance from any obstacle, and the least height over the terrain.
            By default it is 2 m from obstacles and 5 m over terrain, or 0 m over `FLAT`.
        ceiling_m: The greatest height over the terrain, or over z = 0 if there is none.
        wind: A forecast's wind, which grows with height. It takes the place of `wind_mps`.
        air: Home's altitude and temperature. By default the altitude is the mission's.

    Raises:
        OptionError: A limit is out of range, or the two leave no room.
    """

    terrain: Terrain | None = None
    obstacles: PointCloud | None = None
    clearance_m: float | None = None
    ceiling_m: float | None = None
    wind: WindProfile | None = None
    air: Air | None = None

    def __post_init__(self) -> None:
        for name, most_m in (("clearance_m", MAX_CLEARANCE_M), ("ceiling_m", MAX_CEILING_M)):
            value = getattr(self, name)
            is_number = isinstance(value, Real)
            if value is not None and not (is_number and MIN_CLEARANCE_M <= value <= most_m):
                raise OptionError(
                    f"{name} is {value!r}, but must be from {MIN_CLEARANCE_M} to {most_m:g} m"
                )
        kinds = {"terrain": Terrain, "obstacles": PointCloud, "wind": WindProfile, "air": Air}
        for name, kind in kinds.items():
            if not isinstance(getattr(self, name), kind | None):
                raise OptionError(f"{name} must be of the class {kind.__name__}, or None")
        if self.terrain_clearance_m >= (self.ceiling_m or math.inf):
            raise OptionError(
                f"the ceiling of {self.ceiling_m:g} m is not above the clearance of "
                f"{self.terrain_clearance_m:g} m over the terrain"
            )

    @property
    def obstacle_clearance_m(self) -> float:
        """The least distance from an obstacle."""
        return float(self.clearance_m or USUAL_OBSTACLE_CLEARANCE_M)

    @property
    def terrain_clearance_m(self) -> float:
        """The least height over the terrain. It is minus infinity where that sets no limit."""
        if self.terrain is None or (self.terrain is FLAT and self.clearance_m is None):
            return -math.inf
        return float(self.clearance_m or USUAL_TERRAIN_CLEARANCE_M)

    @property
    def has_relief(self) -> bool:
        """Whether the ground is anything but the plane z = 0."""
        return self.terrain is not None and self.terrain is not FLAT

    @property
    def has_limits(self) -> bool:
        """Whether it holds more than a wind and an air."""
        return not (self.terrain is self.obstacles is self.ceiling_m is self.clearance_m is None)

    @property
    def terrain_loader(self) -> TerrainLoader | None:
        """The terrain as `read_mission` takes it, for a file whose home is this frame's origin."""
        return None if self.terrain is None else lambda *_: self.ground_m

    @cached_property
    def free_space(self) -> FreeSpace:
        """The same limits, in the form that kernels take."""
        terrain, cloud = self.terrain or FLAT, self.obstacles or index_cloud([])
        lowest_m = self.terrain_clearance_m + terrain.error_m
        highest_m = (self.ceiling_m or math.inf) - terrain.error_m
        return FreeSpace(cloud, terrain, self.obstacle_clearance_m, lowest_m, highest_m)

    def ground_m(self, positions_m: ArrayLike) -> Floats:
        """Return the ground's z under each row of x, y, z. It is NaN where data is missing."""
        rows = _rows(positions_m)
        return np.zeros(len(rows)) if self.terrain is None else heights_at(self.terrain, rows)

    def heights_m(self, positions_m: ArrayLike) -> Floats:
        """Return the height that sets the wind at each row of x, y, z.

        It is over the terrain. Where none is known it is |z|, since the ground is lower still
        under a flight below home.
        """
        z_m = _rows(positions_m)[:, 2]
        heights_m = z_m - (self.ground_m(positions_m) if self.has_relief else math.nan)
        return np.where(np.isnan(heights_m), np.abs(z_m), heights_m)

    def wind_mps(self, positions_m: ArrayLike) -> Floats:
        """Return the mean velocity of the air at each row of x, y, z. It is 0 with no `wind`."""
        if self.wind is None:
            return np.zeros_like(_rows(positions_m))
        return self.wind.speeds_mps(self.heights_m(positions_m))[:, None] * self.wind.direction

    def air_density_kg_per_m3(
        self, positions_m: ArrayLike, vehicle_kg_per_m3: float = SEA_LEVEL_KG_PER_M3
    ) -> Floats:
        """Return the density at each row of x, y, z. With no `air` it is the second argument."""
        z_m = _rows(positions_m)[:, 2]
        if self.air is None:
            return np.full(len(z_m), vehicle_kg_per_m3)
        return self.air.densities_kg_per_m3(z_m, vehicle_kg_per_m3)

    def is_on_ground(self, positions_m: ArrayLike) -> Bools:
        """Return which rows of x, y, z are on the ground, within the terrain's own error."""
        rows = _rows(positions_m)
        tolerance_m = GROUND_TOLERANCE_M + min((self.terrain or FLAT).error_m, MAX_GROUND_ERROR_M)
        return np.asarray(is_on_ground(rows[:, 2] - self.ground_m(rows), tolerance_m))

    def grounded(self, mission: Mission) -> Mission:
        """Return the mission with `on_ground` judged by the terrain, and not by z = 0."""
        if not self.has_relief:
            return mission
        positions_m, placed = mission.positions_m, copy(mission)
        # Home is on the ground even where the terrain's data says otherwise.
        at_home = np.hypot(positions_m[:, 0], positions_m[:, 1]) < HOME_M
        lands = mission.on_ground & (at_home | ~is_on_ground(positions_m[:, 2]))
        lands |= mission.orders.lands if mission.orders else False
        placed.on_ground = lands | self.is_on_ground(positions_m)
        return placed

    def margins_m(self, starts_m: ArrayLike, ends_m: ArrayLike, reach_m: float = 100.0) -> Floats:
        """Measure how far straight lines stay within each limit.

        Args:
            starts_m: Rows of x, y, z.
            ends_m: The other end of each line. For single positions, give `starts_m` again.
            reach_m: A margin to obstacles that is larger than this is given as this.

        Returns:
            A row for each line, with the columns OBSTACLE, TERRAIN and CEILING. A margin is
            negative where the limit is broken, and NaN where the terrain's data is missing.
        """
        starts = _rows(starts_m)
        return margins_of(
            self.free_space, starts, _rows(ends_m), np.zeros(len(starts), bool), reach_m
        )

    def fault(self, margins_m: Floats, needed_m: Floats | float = 0.0) -> str | None:
        """Describe the first limit that one row of margins breaks, or return None.

        `needed_m` is the tracking error, which each margin must exceed.
        """
        obstacle_m, terrain_m, ceiling_m = margins_m
        if math.isnan(terrain_m):
            return "is where the terrain has no data"
        needed_m = np.broadcast_to(needed_m, 3)
        for kind in np.flatnonzero(margins_m < needed_m)[:1]:
            clearance_m = self.terrain_clearance_m if kind == TERRAIN else self.obstacle_clearance_m
            if kind == CEILING:
                height_m = (self.ceiling_m or 0.0) - ceiling_m
                text = f"is {height_m:.2f} m high, and the ceiling is {self.ceiling_m:g} m"
            else:
                distance_m = clearance_m + (terrain_m if kind == TERRAIN else obstacle_m)
                place = "from an obstacle" if kind == OBSTACLE else "over the terrain"
                place = place if distance_m >= 0 else "under the terrain"
                text = f"is {abs(distance_m):.2f} m {place}, and the clearance is {clearance_m:g} m"
            tracking = f"; the aircraft may be {needed_m[kind]:.2f} m from its plan"
            return text + (tracking if margins_m[kind] >= 0.005 else "")
        return None


def _rows(positions_m: ArrayLike) -> Floats:
    return np.ascontiguousarray(positions_m, np.float64).reshape(-1, 3)
