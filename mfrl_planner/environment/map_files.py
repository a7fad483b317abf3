"""What the readers of terrain and obstacles share: optional libraries, and reference systems."""

import math
import os
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np

from mfrl_planner.arrays import Floats
from mfrl_planner.errors import OptionError
from mfrl_planner.mission.geodesy import Home, latitudes_longitudes_deg

FilePath = str | os.PathLike[str]


def library(name: str) -> Any:
    """Import a library of the `maps` extra. Raise `OptionError` if it is not installed."""
    try:
        return import_module(name)
    except ImportError as error:
        raise OptionError(
            f"reading it needs {error.name or name}: pip install 'mfrl_planner[maps]'"
        ) from error


@contextmanager
def reading(path: FilePath) -> Iterator[Path]:
    """Yield the absolute path of a local file, and name the file in each refusal of the block."""
    try:
        if not Path(path).is_file():
            raise OptionError("it is not a file" if Path(path).exists() else "no such file")
        yield Path(path).absolute()
    except (OptionError, OSError) as error:
        raise OptionError(f"{path}: {getattr(error, 'strerror', None) or error}") from error


def vertical_unit_m(crs: Any) -> float | None:
    """Return the size of a pyproj reference system's unit of height, if it states one."""
    upward = [axis for axis in crs.axis_info if axis.direction == "up"]
    return float(upward[0].unit_conversion_factor) if upward else None


class Georeference:
    """Converts between a file's horizontal coordinates and the mission's x, y.

    It agrees with `east_north_m`, which projects every point at home's altitude.
    """

    def __init__(self, crs: Any, home: Home | None) -> None:
        if home is None:
            raise OptionError(
                f"it is placed on the Earth ({crs.name}), but the mission is not; "
                "give the position of x = y = 0 with --home LAT,LON"
            )
        pyproj = library("pyproj")
        pyproj.network.set_network_enabled(False)  # or PROJ may download grids
        self._origin = (*home[:2], 0.0 if math.isnan(home.altitude_m) else home.altitude_m)
        try:
            self._to_file = pyproj.Transformer.from_crs("EPSG:4326", crs.to_2d(), always_xy=True)
        except pyproj.exceptions.ProjError as error:
            raise OptionError(f"its reference system ({crs.name}) is not on the Earth") from error

    def to_file(self, x_m: Floats, y_m: Floats) -> tuple[Floats, Floats]:
        """Return the file's easting and northing, or its longitude and latitude."""
        latitude, longitude = latitudes_longitudes_deg(Home(*self._origin), x_m, y_m)
        easting, northing = self._to_file.transform(longitude, latitude)
        return np.asarray(easting), np.asarray(northing)

    def to_mission(self, easting: Floats, northing: Floats) -> tuple[Floats, Floats]:
        """Return x and y."""
        import pymap3d

        longitude, latitude = self._to_file.transform(easting, northing, direction="INVERSE")
        x_m, y_m, _ = pymap3d.geodetic2enu(latitude, longitude, self._origin[2], *self._origin)
        return x_m, y_m
