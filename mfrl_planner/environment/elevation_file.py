"""A GeoTIFF or SRTM file, as altitudes in metres with NaN where data is missing."""

import math
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from mfrl_planner.arrays import Floats
from mfrl_planner.environment.map_files import (
    FilePath,
    Georeference,
    library,
    reading,
    vertical_unit_m,
)
from mfrl_planner.errors import OptionError, quoted
from mfrl_planner.mission.geodesy import Home

CACHE_BYTES = 256 * 2**20
USUAL_VOIDS = (-32768, -32767, -9999)  # which files use without declaring them
LOWEST_LAND_M, HIGHEST_LAND_M = -500.0, 9000.0
_UNITS_M = {
    **dict.fromkeys(("m", "metre", "metres", "meter", "meters"), 1.0),
    **dict.fromkeys(("ft", "foot", "feet", "international foot"), 0.3048),
    **dict.fromkeys(("us survey foot", "us survey feet", "ftus", "us-ft", "foot_us"), 1200 / 3937),
    "dm": 0.1,
    "cm": 0.01,
    "mm": 0.001,
}


class ElevationFile:
    """An open elevation file. Whole columns and rows are the centres of its pixels."""

    def __init__(self, dataset: Any, home: Home | None) -> None:
        if dataset.count > 2:
            raise OptionError(f"it has {dataset.count} bands, so it is a picture and not heights")
        if dataset.transform.is_identity or dataset.transform.is_degenerate:
            raise OptionError("it does not say where its pixels are")
        crs = library("pyproj").CRS(dataset.crs.to_wkt()) if dataset.crs else None
        self._dataset, self._unit_m = dataset, _unit_m(dataset.units[0], crs)
        self._georeference = None if crs is None else Georeference(crs, home)
        self._in_degrees = crs is not None and crs.is_geographic
        self.is_on_earth = crs is not None

    def pixels(self, x_m: Floats, y_m: Floats) -> Floats:
        """Return the column and the row of positions in the mission's frame, as two rows."""
        if self._georeference:
            x_m, y_m = self._georeference.to_file(x_m, y_m)
        if self._in_degrees:  # a file may count from 0 to 360, or cross the 180th meridian
            middle = (self._dataset.bounds.left + self._dataset.bounds.right) / 2
            x_m = (x_m - middle + 180) % 360 - 180 + middle
        inverse = np.reshape(tuple(~self._dataset.transform)[:6], (2, 3))
        return inverse[:, :2] @ np.array([x_m, y_m]) + inverse[:, 2:] - 0.5

    def altitudes_m(self, columns: range, rows: range) -> Floats:
        """Read a window, which may reach outside the file."""
        dataset, window_m = self._dataset, np.full((len(rows), len(columns)), np.nan)
        top, bottom = max(rows.start, 0), min(rows.stop, dataset.height)
        left, right = max(columns.start, 0), min(columns.stop, dataset.width)
        if top < bottom and left < right:
            stored = dataset.read(1, window=((top, bottom), (left, right)), masked=True)
            values_m = stored.data.astype(np.float64) * dataset.scales[0] + dataset.offsets[0]
            values_m *= self._unit_m
            missing = np.ma.getmaskarray(stored) | np.isin(stored.data, USUAL_VOIDS)
            values_m[missing | (values_m < LOWEST_LAND_M) | (values_m > HIGHEST_LAND_M)] = np.nan
            top, left = top - rows.start, left - columns.start
            window_m[top : top + len(values_m), left : left + values_m.shape[1]] = values_m
        return window_m

    def home_altitude_m(self) -> float:
        """Return the altitude of the ground at x = y = 0. Raise `OptionError` if it is missing."""
        pixel, altitude_m = self.pixels(np.zeros(1), np.zeros(1))[:, 0], math.nan
        inside = (pixel >= 0).all() and (pixel + 1 <= self._dataset.shape[::-1]).all()
        if inside:
            (column, row), (u, v) = np.floor(pixel).astype(int), pixel % 1
            corners_m = self.altitudes_m(range(column, column + 2), range(row, row + 2))
            altitude_m = float(np.array([1 - v, v]) @ corners_m @ np.array([1 - u, u]))
        if math.isnan(altitude_m):
            west, south, east, north = self._dataset.bounds
            extent = f"it covers {west:.7g} to {east:.7g} east, {south:.7g} to {north:.7g} north"
            frame = (
                "" if self.is_on_earth else " in the mission's frame, having no reference system"
            )
            cause = "it has a void there" if inside else extent + frame
            raise OptionError(f"the terrain has no data at home: {cause}")
        return altitude_m


@contextmanager
def open_elevation(path: FilePath, home: Home | None) -> Iterator[ElevationFile]:
    """Open a GeoTIFF or SRTM file. Formats that can refer to other files or URLs are refused."""
    with reading(path) as file:
        rasterio = library("rasterio")
        driver = "SRTMHGT" if file.name.lower().endswith((".hgt", ".hgt.zip")) else "GTiff"
        if any(Path(f"{file}.{ending}").exists() for ending in ("msk", "MSK")):
            raise OptionError("its mask is in another file; store it with gdal_translate")
        settings = rasterio.Env(GDAL_CACHEMAX=CACHE_BYTES, GTIFF_REPORT_COMPD_CS=True)
        with settings, warnings.catch_warnings(), np.errstate(invalid="ignore", over="ignore"):
            warnings.simplefilter("ignore", rasterio.errors.NotGeoreferencedWarning)
            try:
                dataset = rasterio.open(file, driver=driver)
            except rasterio.errors.RasterioError as error:
                raise OptionError(
                    "it is not a whole GeoTIFF, or an SRTM tile with a name such as S36E149.hgt"
                ) from error
            with dataset:
                try:
                    yield ElevationFile(dataset, home)
                except rasterio.errors.RasterioError as error:
                    raise OptionError("it is damaged or cut short") from error


def _unit_m(stated: str | None, crs: Any) -> float:
    if stated:
        if stated.strip().lower() not in _UNITS_M:
            raise OptionError(f"its heights are in {quoted(stated)}, and not in metres or feet")
        return _UNITS_M[stated.strip().lower()]
    if crs is not None and (unit_m := vertical_unit_m(crs)):
        return unit_m
    if crs is not None and crs.is_projected and crs.axis_info[0].unit_conversion_factor != 1:
        raise OptionError(
            f"its positions are in {crs.axis_info[0].unit_name}, and its heights have no unit; "
            "state it with gdal_edit -units ft (or m)"
        )
    return 1.0
