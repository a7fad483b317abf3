"""From files of terrain and obstacles to the `Environment` of a mission."""

import math
from copy import copy
from dataclasses import dataclass, field, replace

from mfrl_planner.compiled.clock import solve_clock_s
from mfrl_planner.environment.air import assumed_air
from mfrl_planner.environment.cloud_reader import check_near_mission, read_cloud_file
from mfrl_planner.environment.environment import Environment
from mfrl_planner.environment.map_files import FilePath, reading
from mfrl_planner.environment.point_cloud import PointCloud, index_cloud
from mfrl_planner.environment.terrain import FLAT
from mfrl_planner.environment.terrain_reader import ground_altitude_m, read_terrain
from mfrl_planner.errors import OptionError
from mfrl_planner.mission.geodesy import Home
from mfrl_planner.mission.mavlink.heights import CHECK_THE_HEIGHTS
from mfrl_planner.mission.mission import Mission

NOTED_MISMATCH_M, MAX_MISMATCH_M = 1.0, 10.0  # between home's stated altitude and the map's


@dataclass(kw_only=True)
class MapFiles:
    """The files and limits that make an `Environment` for each mission.

    The cloud is read and indexed again only if it has a reference system and home has moved.

    Attributes:
        terrain: A GeoTIFF or SRTM file, or "flat" for the ground at z = 0.
        obstacles: A PLY, PCD, LAS or LAZ file.
        clearance_m: As for `Environment`.
        ceiling_m: As for `Environment`.
        map_ms: The time that indexing the cloud took, after reading it.
    """

    terrain: FilePath | None = None
    obstacles: FilePath | None = None
    clearance_m: float | None = None
    ceiling_m: float | None = None
    map_ms: float = field(default=0.0, init=False)
    _cloud: PointCloud | None = field(default=None, init=False, repr=False)
    _cloud_ground_m: float | None = field(default=None, init=False, repr=False)
    _cloud_frame: str = field(default="", init=False, repr=False)

    def around(self, mission: Mission, above_home: bool = False) -> tuple[Mission, Environment]:
        """Read the maps around a mission, with z = 0 on the ground at home.

        Args:
            mission: It needs a `home` if a file has a reference system.
            above_home: A promise that a `.plan` or WPL file gives no altitude above sea level.
                Without it, home's stated altitude must agree with the map within 10 m.

        Returns:
            The mission, with a note if home's altitude differs from the map's, and its environment.

        Raises:
            OptionError: A file cannot be read, or does not fit the mission.
        """
        home, terrain, ground_m = mission.home, FLAT if self.terrain else None, math.nan
        by_sea_level = mission.orders is not None and not above_home
        stated_m = home.altitude_m if home else math.nan
        if self.terrain is not None and self.terrain != "flat":
            ground_m = ground_altitude_m(self.terrain, home)
            mission = _with_mismatch(mission, self.terrain, ground_m, by_sea_level)
            terrain = read_terrain(self.terrain, home, mission.positions_m)
            if by_sea_level and not math.isnan(stated_m - ground_m):
                # Such altitudes became z by the stated altitude, and may be that far off.
                terrain = terrain._replace(error_m=terrain.error_m + abs(stated_m - ground_m))
        air = None if math.isnan(ground_m) else assumed_air(ground_m)
        environment = Environment(
            terrain=terrain, clearance_m=self.clearance_m, ceiling_m=self.ceiling_m, air=air
        )
        if self.obstacles is None:
            return mission, environment
        cloud = self._indexed(self.obstacles, home, ground_m)
        with reading(self.obstacles):
            check_near_mission(cloud.points_m, mission.positions_m, home)
        if (cloud_ground_m := self._cloud_ground_m) is not None:
            mission = _with_mismatch(mission, self.obstacles, cloud_ground_m, by_sea_level)
            if by_sea_level and abs(stated_m - cloud_ground_m) > 0:
                clearance_m = environment.obstacle_clearance_m + abs(stated_m - cloud_ground_m)
                if environment.has_relief:  # whose usual clearance must not shrink
                    clearance_m = max(clearance_m, environment.terrain_clearance_m)
                environment = replace(environment, clearance_m=round(clearance_m, 2))
        return mission, replace(environment, obstacles=cloud)

    def _indexed(self, path: FilePath, home: Home | None, ground_m: float) -> PointCloud:
        frame = repr((home, ground_m))  # as text, in which NaN equals NaN
        if self._cloud is None or (self._cloud_ground_m is not None and frame != self._cloud_frame):
            self._cloud = None  # so that two are not in memory at once
            points_m, self._cloud_ground_m = read_cloud_file(path, home, ground_m)
            began_s = solve_clock_s()
            with reading(path):
                self._cloud, self._cloud_frame = index_cloud(points_m), frame
            self.map_ms = 1000 * (solve_clock_s() - began_s)
        return self._cloud


def _with_mismatch(
    mission: Mission, path: FilePath, ground_m: float, by_sea_level: bool
) -> Mission:
    """Note a difference between home's altitude and the map's, or refuse one that is unsafe."""
    stated_m = mission.home.altitude_m if mission.home else math.nan
    if not (mismatch_m := abs(stated_m - ground_m)) >= NOTED_MISMATCH_M:
        return mission
    fact = (
        f"home's altitude is {stated_m:.1f} m, but {path} has the ground there at {ground_m:.1f} m"
    )
    if by_sea_level and mismatch_m > MAX_MISMATCH_M:
        raise OptionError(
            f"{fact}, so altitudes above sea level cannot be placed; "
            "correct home's altitude, or give heights above home"
        )
    noted = copy(mission)
    if mismatch_m > MAX_MISMATCH_M:
        warning = "Heights count from that ground. Is home in the right place, and on the ground?"
        noted.notes = (f"{CHECK_THE_HEIGHTS}: {fact}. {warning}", *mission.notes)
    else:
        margin = ", and the clearance grows by the difference" * by_sea_level
        noted.notes = (*mission.notes, f"H{fact[1:]}. Heights count from that ground{margin}.")
    return noted
