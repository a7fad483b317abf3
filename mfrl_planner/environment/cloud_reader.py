"""Reading obstacles from a PLY, PCD, LAS or LAZ file into the mission's frame."""

import math
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from mfrl_planner.arrays import Floats
from mfrl_planner.environment.cloud_formats import check_count, cut_short, read_pcd, read_ply
from mfrl_planner.environment.map_files import (
    FilePath,
    Georeference,
    library,
    reading,
    vertical_unit_m,
)
from mfrl_planner.errors import OptionError
from mfrl_planner.mission.geodesy import Home

CHUNK_POINTS = 250_000
NEAR_HOME_M = 5.0
MAX_GROUND_MISMATCH_M = 10.0
MAX_GAP_M, MAX_MIDDLE_M, MAX_VERTICAL_GAP_M = 1000.0, 50_000.0, 100.0  # from the mission
GROUND_CLASS = 2
_VERTICAL_SYSTEM_KEY, _VERTICAL_UNIT_KEY = 4096, 4099  # of GeoTIFF, which LAS up to 1.3 uses
_UNITS_M = {9001: 1.0, 9002: 0.3048, 9003: 1200 / 3937}


class Obstacles(NamedTuple):
    """The points of a file, in the mission's frame."""

    points_m: Floats
    ground_altitude_m: float | None  # the file's altitude of z = 0, if it has a reference system


def read_obstacles(path: FilePath, home: Home | None = None) -> Floats:
    """Read a point cloud, as rows of x, y, z for `index_cloud`.

    Args:
        path: A PLY, PCD, LAS or LAZ file. One with no reference system is in the mission's frame.
        home: The origin, for a file with a reference system. z = 0 is at the file's ground points
            around home, or else at home's altitude.

    Raises:
        OptionError: The file cannot be read or placed, or is empty or cut short.
    """
    return read_cloud_file(path, home).points_m


def read_cloud_file(path: FilePath, home: Home | None, ground_m: float = math.nan) -> Obstacles:
    """Do as `read_obstacles`. If `ground_m` is given, it replaces home's altitude."""
    with reading(path) as name, name.open("rb") as file:
        start = file.read(4096).removeprefix(b"\xef\xbb\xbf").lstrip()
        file.seek(0)
        if start.startswith(b"LASF"):
            obstacles = _read_las(name, home, ground_m)
        elif start[:3].lower() == b"ply":
            obstacles = Obstacles(read_ply(file), None)
        elif b"FIELDS" in start.upper():
            obstacles = Obstacles(read_pcd(file), None)
        else:
            raise OptionError("it is not a PLY, PCD, LAS or LAZ file" if start else "it is empty")
        if not np.isfinite(obstacles.points_m).all(axis=1).any():
            check_count(0)
        return obstacles


def check_near_mission(points_m: Floats, positions_m: Floats, home: Home | None) -> None:
    """Raise `OptionError` if finite points are clearly in another frame, or of another place."""
    low_m, high_m = positions_m.min(axis=0), positions_m.max(axis=0)
    sample_m = points_m[:: len(points_m) // 10_000 + 1]
    gaps_m = np.maximum(low_m - sample_m, sample_m - high_m)[:, :2].max(axis=1)
    middle_m = np.median(sample_m, axis=0)
    in_degrees = home and np.abs(sample_m[:, :2] - (home[1], home[0])).max() < 0.5
    if gaps_m.min() > MAX_GAP_M or np.median(gaps_m) > MAX_MIDDLE_M or in_degrees:
        raise OptionError(
            f"its points are around x = {middle_m[0]:,.1f}, y = {middle_m[1]:,.1f}, and not around "
            "the mission; give a cloud of this place, in metres from home or as LAS with a "
            "reference system"
        )
    above_m, below_m = sample_m[:, 2].min() - high_m[2], min(low_m[2], 0) - sample_m[:, 2].max()
    if max(above_m, below_m) > MAX_VERTICAL_GAP_M:
        raise OptionError(
            f"its points are around z = {middle_m[2]:,.1f}, far from the mission's heights; "
            "z must count from the ground at home"
        )


def _read_las(path: Path, home: Home | None, ground_m: float) -> Obstacles:
    laspy, _ = library("laspy"), library("pyproj")
    count, done, home_ground_m = 0, 0, []
    try:
        with laspy.open(path) as reader:
            if reader.header.are_points_compressed:
                library("lazrs")
            count, crs = reader.header.point_count, _reference_system(reader.header)
            check_count(count)
            georeference = None if crs is None else Georeference(crs, home)
            unit_m, points_m = _height_unit_m(reader.header, crs), np.empty((count, 3))
            for chunk in reader.chunk_iterator(CHUNK_POINTS):
                part_m, done = points_m[done : done + len(chunk)], done + len(chunk)
                part_m[:, 0], part_m[:, 1], part_m[:, 2] = chunk.x, chunk.y, chunk.z
                part_m[:, 2] *= unit_m
                if georeference:
                    part_m[:, 0], part_m[:, 1] = georeference.to_mission(*part_m.T[:2])
                    near = np.hypot(*part_m.T[:2]) < NEAR_HOME_M
                    is_ground = np.asarray(chunk.classification) == GROUND_CLASS
                    home_ground_m.append(part_m[near & is_ground, 2])
    except (laspy.LaspyException, ValueError, RuntimeError, EOFError) as error:
        raise OptionError(f"it is damaged or cut short: {error}") from error
    if done < count:
        raise cut_short(count)
    if home is None or crs is None:
        return Obstacles(points_m, None)
    stated_m = home.altitude_m if math.isnan(ground_m) else ground_m
    ground_m = _ground_altitude_m(points_m, np.concatenate(home_ground_m), stated_m)
    points_m[:, 2] -= ground_m
    return Obstacles(points_m, ground_m)


def _reference_system(header: Any) -> Any:
    crs, records = header.parse_crs(), [*header.vlrs, *(header.evlrs or ())]
    if crs is None and any(record.user_id == "LASF_Projection" for record in records):
        raise OptionError("its reference system is not understood; store it as an EPSG code or WKT")
    if crs is not None and crs.is_geocentric:
        raise OptionError("its positions count from the Earth's centre; project them first")
    return crs


def _height_unit_m(header: Any, crs: Any) -> float:
    """With no stated unit, heights have that of the positions, as is usual for LAS."""
    keys = {
        key.id: key.value_offset
        for record in header.vlrs.get("GeoKeyDirectoryVlr")
        for key in record.geo_keys
    }
    if crs is None:
        return 1.0
    unit_m = vertical_unit_m(crs) or _UNITS_M.get(keys.get(_VERTICAL_UNIT_KEY, 0))
    if unit_m is None and 5600 <= keys.get(_VERTICAL_SYSTEM_KEY, 0) < 32767:
        unit_m = vertical_unit_m(library("pyproj").CRS(keys[_VERTICAL_SYSTEM_KEY]))
    return unit_m or (crs.axis_info[0].unit_conversion_factor if crs.is_projected else 1.0)


def _ground_altitude_m(points_m: Floats, home_ground_m: Floats, stated_m: float) -> float:
    """The file's own ground comes first, since it shares the vertical datum of the obstacles."""
    if len(home_ground_m):
        return float(np.median(home_ground_m))
    if math.isnan(stated_m):
        raise OptionError(
            "it has no points classed as ground at home, and home's altitude is unknown; "
            "give --terrain, or --home LAT,LON,ALT"
        )
    near_m = points_m[np.hypot(*points_m.T[:2]) < NEAR_HOME_M, 2]
    if len(near_m) and abs(near_m.min() - stated_m) > MAX_GROUND_MISMATCH_M:
        raise OptionError(
            f"its lowest point at home is at {near_m.min():.1f} m, but the ground there is at "
            f"{stated_m:.1f} m; correct home's altitude, or class the cloud's ground points"
        )
    return stated_m
