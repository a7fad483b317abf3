"""The files of terrain and obstacles, read into the odometry's frame."""

import math
from typing import NamedTuple

import numpy as np

from mfrl_planner.arrays import Floats
from mfrl_planner.autopilot.link.local_frame import projected_m
from mfrl_planner.environment import FLAT, Terrain
from mfrl_planner.errors import MfrlError, OptionError
from mfrl_planner.mission.geodesy import Home, east_north_m
from mfrl_planner.onboard.settings import PlanningSettings
from mfrl_planner.onboard.soc_monitor import Unknown

NOT_READ = Unknown("the files of terrain and obstacles have not been read yet")
MAX_MISMATCH_M = 10.0  # between the origin's altitude and the terrain's, before it is named
NEARBY_DEG = 0.001


class MapOrigin(NamedTuple):
    """Where the odometry's origin is on the Earth, and which firmware projects about it, if any."""

    home: Home
    firmware: str = ""

    def scales(self) -> Floats:
        """The odometry's metres in a true metre, east and north. PX4's Earth is a sphere."""
        if not self.firmware:
            return np.ones(2)
        places_deg = self.home[:2] - np.copysign(NEARBY_DEG * (1 - np.eye(2)), self.home[:2])
        true_m = east_north_m(self.home, places_deg, 2 * ["the origin"]).diagonal()
        east_m, north_m = projected_m(self.firmware, self.home, *places_deg.T)
        return np.array([east_m[0], north_m[1]]) / true_m


class LoadedFiles(NamedTuple):
    """What the files hold. The terrain's z counts from the ground at the origin."""

    terrain: Terrain | None = None
    obstacles_m: Floats = np.zeros((0, 3))
    from_ground: bool = False  # whether the obstacles' z does too, and is not the odometry's
    note: str = ""


def load_files(settings: PlanningSettings, origin: MapOrigin | None) -> LoadedFiles | Unknown:
    """Read the files that the settings name, or return why they cannot be used.

    `origin` is the autopilot's. The `map_origin` parameter replaces it.
    """
    if home := settings.origin():
        origin = MapOrigin(home)
    files, ground_m = LoadedFiles(FLAT if settings.terrain else None), math.nan
    try:
        if settings.has_relief:
            files, ground_m = _with_terrain(settings, origin)
        return _with_obstacles(files, settings, origin, ground_m) if settings.obstacles else files
    except MfrlError as error:
        advice = "" if origin else ". A reference system needs map_origin, or an autopilot's origin"
        return Unknown(f"{error}{advice}")


def _with_terrain(
    settings: PlanningSettings, origin: MapOrigin | None
) -> tuple[LoadedFiles, float]:
    """Also return the altitude of the ground at the origin, if the file is placed on the Earth."""
    from mfrl_planner.environment.terrain_reader import ground_altitude_m, read_terrain

    path, around = settings.terrain, ([[0.0, 0.0]], settings.terrain_range_m)
    try:  # a file with no reference system is in the odometry's frame already
        return LoadedFiles(read_terrain(path, None, *around)), math.nan
    except OptionError:
        if origin is None:
            raise
    terrain, scale = read_terrain(path, origin.home, *around), float(origin.scales().mean())
    west_m, south_m, step_m = (scale * length_m for length_m in terrain[:3])
    terrain = terrain._replace(west_m=west_m, south_m=south_m, step_m=step_m)
    ground_m, stated_m, note = ground_altitude_m(path, origin.home), origin.home.altitude_m, ""
    if abs(ground_m - stated_m) > MAX_MISMATCH_M:
        note = (
            f"the origin's altitude is {stated_m:.1f} m, but {path} has the ground there at "
            f"{ground_m:.1f} m; the terrain is laid through the take-off point"
        )
    return LoadedFiles(terrain, note=note), ground_m


def _with_obstacles(
    files: LoadedFiles, settings: PlanningSettings, origin: MapOrigin | None, ground_m: float
) -> LoadedFiles:
    from mfrl_planner.environment.cloud_reader import check_near_mission, read_cloud_file

    home = origin.home if origin else None
    points_m, altitude_m = read_cloud_file(settings.obstacles, home, ground_m)
    points_m = points_m[np.isfinite(points_m).all(axis=1)]
    if origin and altitude_m is not None:
        points_m[:, :2] *= origin.scales()
    check_near_mission(points_m, np.zeros((1, 3)), home)
    return files._replace(obstacles_m=points_m, from_ground=altitude_m is not None)
