"""Resampling an elevation file to a grid in the mission's frame, with a bound on the error.

The grid is filled one tile at a time, so memory does not depend on the size of the file.
"""

import math
from itertools import product

import numpy as np
from numpy.typing import ArrayLike

from mfrl_planner.arrays import Floats
from mfrl_planner.environment.elevation_file import ElevationFile, open_elevation
from mfrl_planner.environment.map_files import FilePath
from mfrl_planner.environment.terrain import Terrain
from mfrl_planner.errors import OptionError
from mfrl_planner.mission.geodesy import Home

MIN_BORDER_M, MAX_BORDER_M = 300.0, 3000.0
# The grid is refined until its error is the first number, or it has the second number of nodes.
REFINEMENTS = ((0.25, 2e6), (2.0, 16e6))
TILE_NODES, TILE_PIXELS, TILE_M = 256, 768, 10_000.0  # the longest side of a tile
PROJECTION_ERROR_M = 0.01  # from taking the projection as quadratic within a tile
_POWERS = np.array([(0, 0), (0, 1), (0, 2), (1, 0), (1, 1), (2, 0)])


def ground_altitude_m(path: FilePath, home: Home | None) -> float:
    """Return the altitude that an elevation file gives to the ground at home."""
    with open_elevation(path, home) as file:
        return file.home_altitude_m()


def read_terrain(
    path: FilePath, home: Home | None, positions_m: ArrayLike, border_m: float | None = None
) -> Terrain:
    """Read the ground around a mission, with z = 0 on the ground at home.

    Home's stated altitude is not compared with the file's. `read_environment` does that.

    Args:
        path: A GeoTIFF in any reference system, or an SRTM `.hgt` or `.hgt.zip`. A file with no
            reference system is in the mission's frame.
        home: The position of x = y = 0 on the Earth.
        positions_m: Rows that begin with x, y. The grid covers them and home.
        border_m: The room for detours around them. By default it is half their extent, but from
            300 m to 3 km.

    Raises:
        OptionError: The file cannot be read, or has no data at home.
    """
    places_m = np.vstack([np.atleast_2d(np.asarray(positions_m, float))[:, :2], [0.0, 0.0]])
    if border_m is None:
        border_m = min(max(np.ptp(places_m, axis=0).max() / 2, MIN_BORDER_M), MAX_BORDER_M)
    if not (np.isfinite(places_m).all() and 0 < border_m < math.inf):
        raise OptionError("the positions must be finite, and the border above 0")
    low_m, high_m = places_m.min(axis=0) - border_m, places_m.max(axis=0) + border_m
    area_m2 = float(np.prod(high_m - low_m))
    with open_elevation(path, home) as file:
        datum_m = file.home_altitude_m()
        near = file.pixels(np.array([0.0, 1.0, 0.0]), np.array([0.0, 0.0, 1.0]))
        pixel_m = 1 / float(np.linalg.norm(near[:, 1:] - near[:, :1], 2))
        step_m = max(min(pixel_m, border_m / 8), math.sqrt(area_m2 / REFINEMENTS[0][1]))
        terrain = _resampled(file, low_m, high_m, step_m, pixel_m)
        # The error is about proportional to the step.
        per_error = step_m / terrain.error_m
        finer_m = min(max(per_error * m, math.sqrt(area_m2 / nodes)) for m, nodes in REFINEMENTS)
        if finer_m < 0.8 * step_m:
            terrain = _resampled(file, low_m, high_m, finer_m, pixel_m)
    terrain.heights_m[:] -= datum_m
    return terrain


def _resampled(
    file: ElevationFile, low_m: Floats, high_m: Floats, step_m: float, pixel_m: float
) -> Terrain:
    first = np.floor(low_m / step_m)  # so that home is a node
    columns, rows = (np.ceil(high_m / step_m) - first + 1).astype(int)
    side = max(int(min(TILE_NODES, TILE_PIXELS * pixel_m / step_m, TILE_M / step_m)), 1)
    heights_m, error_m = np.empty((rows, columns)), 0.0
    for row, column in product(range(0, rows, side), range(0, columns, side)):
        inner = heights_m[row : row + side, column : column + side]
        # Two more nodes on each side give the curvature and the voids at the tile's edge.
        x_m = (first[0] + column + np.arange(-2, inner.shape[1] + 3)) * step_m
        y_m = (first[1] + row + np.arange(-2, inner.shape[0] + 3)) * step_m
        tile_m, tile_error_m = _tile(file, x_m, y_m, step_m <= pixel_m)
        inner[:], error_m = tile_m[2:-3, 2:-3], max(error_m, tile_error_m)
    west_m, south_m = (first * step_m).tolist()
    return Terrain(west_m, south_m, float(step_m), heights_m, error_m + PROJECTION_ERROR_M)


def _tile(file: ElevationFile, x_m: Floats, y_m: Floats, is_finer: bool) -> tuple[Floats, float]:
    """Return the altitudes at the nodes, and a bound on the error between them."""
    nodes = np.array(list(product(*(np.linspace(0, len(axis) - 1, 4) for axis in (x_m, y_m))))).T
    step_m, nothing = x_m[1] - x_m[0], (np.full((len(y_m), len(x_m)), np.nan), 0.0)
    pixels = file.pixels(x_m[0] + nodes[0] * step_m, y_m[0] + nodes[1] * step_m)
    if not np.ptp(pixels, axis=1).max() < 50 * TILE_PIXELS:  # the projection is cut here
        return nothing
    low, high = np.floor(pixels.min(axis=1)) - 2, np.ceil(pixels.max(axis=1)) + 3
    source_m = file.altitudes_m(*map(range, low.astype(int), high.astype(int)))
    if np.isnan(source_m).all():
        return nothing
    pixels -= low[:, None]
    in_source = _mapped(nodes, pixels, (len(y_m), len(x_m)))
    tile_m = _bilinear(source_m, in_source)
    voids = np.isnan(tile_m)
    if is_finer:
        error_m = _interpolation_error_m(source_m, in_source)
    else:
        # The difference at the file's pixels, plus the most that it can grow between them.
        in_tile = _mapped(pixels, nodes, source_m.shape)
        error_m = _largest(_bilinear(tile_m, in_tile) - source_m)
        error_m += _interpolation_error_m(tile_m, in_tile)
        column, row = np.rint(in_tile[:, np.isnan(source_m)]).astype(int)
        within = (column >= 0) & (column < len(x_m)) & (row >= 0) & (row < len(y_m))
        voids[row[within], column[within]] = True
    # A void can reach into a cell that has none of its corners in it.
    voids[1:-1] |= voids[:-2] | voids[2:]
    voids[:, 1:-1] |= voids[:, :-2] | voids[:, 2:]
    tile_m[voids] = np.nan
    return tile_m, error_m


def _mapped(known: Floats, images: Floats, shape: tuple[int, ...]) -> Floats:
    """Fit a quadratic map to pairs of (column, row), and apply it to each node of a grid."""
    size = max(shape)
    terms = np.prod((known.T[:, None] / size) ** _POWERS, axis=2)
    weights = np.zeros((2, 3, 3))
    weights[:, _POWERS[:, 1], _POWERS[:, 0]] = np.linalg.lstsq(terms, images.T, rcond=None)[0].T
    down, across = (np.vander(np.arange(count) / size, 3, increasing=True) for count in shape)
    return down @ weights @ across.T


def _bilinear(values: Floats, places: Floats) -> Floats:
    """Interpolate at (column, row). The result is NaN outside the grid, or next to a NaN."""
    padded = np.pad(values, ((1, 2), (1, 2)), constant_values=np.nan)
    flat, width = padded.ravel(), padded.shape[1]
    u, v = np.clip(places[0] + 1, 0, width - 2), np.clip(places[1] + 1, 0, len(padded) - 2)
    column, row = u.astype(np.intp), v.astype(np.intp)
    u, v, index = u - column, v - row, row * width + column
    near = flat[index] * (1 - u) + flat[1:][index] * u
    return near + (flat[width:][index] * (1 - u) + flat[width + 1 :][index] * u - near) * v


def _interpolation_error_m(values_m: Floats, places: Floats) -> float:
    """Bound the error of sampling a bilinear surface on another grid, whose nodes are `places`.

    Along a step of that grid, a straight line is off by at most a quarter of the total change of
    slope. That change comes from the creases that the step crosses, and from the cells' twist.
    """
    across_m, down_m = (_largest(np.diff(values_m, 2, axis=axis)) for axis in (1, 0))
    twist_m, error_m = _largest(np.diff(np.diff(values_m, axis=0))), 0.0
    for axis in (0, 1):
        du, dv = (_largest(np.diff(part, axis=axis)) for part in places)
        error_m += across_m * du * math.ceil(du) + down_m * dv * math.ceil(dv) + twist_m * du * dv
    return error_m / 4


def _largest(values: Floats) -> float:
    return float(np.fmax.reduce(np.abs(values), axis=None, initial=0.0))
