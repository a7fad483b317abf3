"""The height of the ground, as a bilinear surface on a square grid in the mission's frame."""

import math
from typing import NamedTuple

import numpy as np

from mfrl_planner.arrays import Floats
from mfrl_planner.compiled.jit import inlined, inner, kernel
from mfrl_planner.compiled.vectors import Vec3


class Terrain(NamedTuple):
    """A grid of the ground's z. There is no data outside it, or in a cell with a NaN corner."""

    west_m: float  # the x of the first column
    south_m: float  # the y of the first row
    step_m: float
    heights_m: Floats  # C-contiguous, with rows from south to north
    error_m: float = 0.0  # how far the grid may be from its source; it is added to each limit


FLAT = Terrain(-1e9, -1e9, 2e9, np.zeros((2, 2)))  # the ground at z = 0 everywhere


@inlined
def _cell(terrain: Terrain, column: int, row: int) -> tuple[float, float, float, float]:
    """The coefficients of z = a + b u + c v + d u v, for u and v from 0 to 1."""
    heights_m = terrain.heights_m
    if not (0 <= row < heights_m.shape[0] - 1 and 0 <= column < heights_m.shape[1] - 1):
        return math.nan, math.nan, math.nan, math.nan
    corner_m = heights_m[row, column]
    east_m, north_m = heights_m[row, column + 1] - corner_m, heights_m[row + 1, column] - corner_m
    return corner_m, east_m, north_m, heights_m[row + 1, column + 1] - corner_m - east_m - north_m


@inlined
def height_at(terrain: Terrain, x_m: float, y_m: float) -> float:
    """Return the ground's z at a position, or NaN where there is no data."""
    u, v = (x_m - terrain.west_m) / terrain.step_m, (y_m - terrain.south_m) / terrain.step_m
    column, row = math.floor(u), math.floor(v)
    a, b, c, d = _cell(terrain, column, row)
    return a + b * (u - column) + (c + d * (u - column)) * (v - row)


@kernel
def heights_at(terrain: Terrain, positions_m: Floats) -> Floats:
    """Return `height_at` for each row of x, y, z."""
    heights_m = np.empty(len(positions_m))
    for row in range(len(positions_m)):
        heights_m[row] = height_at(terrain, positions_m[row, 0], positions_m[row, 1])
    return heights_m


@inlined
def _leaves_cell(start: float, change: float, cell: int) -> float:
    """The share of a line, along one axis of the grid, at which it leaves a cell."""
    return (cell + (change > 0) - start) / change if change != 0 else math.inf


@inner
def height_range(terrain: Terrain, start: Vec3, end: Vec3) -> tuple[float, float]:
    """Return the least and the greatest height of a line above the ground, exactly.

    Both are NaN if the line crosses missing data.
    """
    per_m, rise_m = 1 / terrain.step_m, end.z - start.z
    u, v = (start.x - terrain.west_m) * per_m, (start.y - terrain.south_m) * per_m
    du, dv = (end.x - start.x) * per_m, (end.y - start.y) * per_m
    column, row, entry, low_m, high_m = math.floor(u), math.floor(v), 0.0, math.inf, -math.inf
    while True:
        a, b, c, d = _cell(terrain, column, row)
        if math.isnan(d):
            return math.nan, math.nan
        # Within a cell, the height above the ground is quadratic in the share t of the line.
        cell_u, cell_v = u - column, v - row
        constant = start.z - a - b * cell_u - (c + d * cell_u) * cell_v
        linear = rise_m - b * du - c * dv - d * (cell_u * dv + cell_v * du)
        square = -d * du * dv
        across, along = _leaves_cell(u, du, column), _leaves_cell(v, dv, row)
        leave = min(across, along, 1.0)
        vertex = min(max(-linear / (2 * square), entry), leave) if square != 0 else entry
        for t in (entry, vertex, leave):
            height_m = constant + (linear + square * t) * t
            low_m, high_m = min(low_m, height_m), max(high_m, height_m)
        if leave >= 1:
            return low_m, high_m
        if across <= along:
            column += 1 if du > 0 else -1
        else:
            row += 1 if dv > 0 else -1
        entry = leave


@inner
def steepest_slope(terrain: Terrain, start: Vec3, end: Vec3, reach_m: float) -> float:
    """Return a bound on the slope within `reach_m` of a line, or NaN if data is missing there."""
    length_m = math.hypot(end.x - start.x, end.y - start.y)
    parts = int(4 * length_m / terrain.step_m) + 1
    reach_m, steepest_m = reach_m + length_m / (2 * parts), 0.0
    for part in range(parts):
        middle = start + (end - start) * ((part + 0.5) / parts)
        u, v = (
            (middle.x - terrain.west_m) / terrain.step_m,
            (middle.y - terrain.south_m) / terrain.step_m,
        )
        reach = reach_m / terrain.step_m
        for row in range(math.floor(v - reach), math.floor(v + reach) + 1):
            for column in range(math.floor(u - reach), math.floor(u + reach) + 1):
                _, b, c, d = _cell(terrain, column, row)
                if math.isnan(d):
                    return math.nan
                east_m, north_m = max(abs(b), abs(b + d)), max(abs(c), abs(c + d))
                steepest_m = max(steepest_m, math.sqrt(east_m**2 + north_m**2))
    return steepest_m / terrain.step_m
