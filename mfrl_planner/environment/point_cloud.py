"""Obstacles as points, in a bounding volume hierarchy that finds the nearest one to a line.

The points are sorted along a Morton curve and cut into leaves of equal size. The boxes form a
complete binary tree, in which the children of box n are 2 n and 2 n + 1.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from mfrl_planner.arrays import Floats, Ints
from mfrl_planner.compiled.algebra import TINY, dot, vector
from mfrl_planner.compiled.jit import inlined, inner, kernel
from mfrl_planner.compiled.vectors import Vec3, load, scratch, store, vec
from mfrl_planner.errors import OptionError

INDEX_BITS, AXIS_BITS = 24, 13  # a sort key is a Morton code, and then the point's index
MAX_POINTS = 2**INDEX_BITS
MAX_COORDINATE_M = 1e8
LEAF_POINTS = 16
MAX_DEPTH = 32


class PointCloud(NamedTuple):
    """Points and their boxes. Make one with `index_cloud`."""

    points_m: Floats
    lows_m: Floats  # row 1 is the box of the whole cloud
    highs_m: Floats


def index_cloud(points_m: ArrayLike) -> PointCloud:
    """Index obstacle points.

    Args:
        points_m: Rows of x, y, z in the mission's frame. Rows with NaN or infinity, which sensors
            give where they saw nothing, are dropped.

    Raises:
        OptionError: They are not rows of three numbers, or there are too many, or too far away.
    """
    try:
        points = np.ascontiguousarray(points_m, np.float64)
    except (TypeError, ValueError) as error:
        raise OptionError(f"obstacles must be numbers: {error}") from error
    if points.size and (points.ndim != 2 or points.shape[1] != 3):
        raise OptionError(f"obstacles must be rows of x, y, z, not of shape {points.shape}")
    points = points.reshape(-1, 3)
    if len(points) > MAX_POINTS:
        raise OptionError(f"{len(points):,} points is past the limit of {MAX_POINTS:,}; thin them")
    keys = _sort_keys(points)
    keys.sort()
    cloud = _hierarchy(points, keys)
    if len(keys) and np.abs([cloud.lows_m[1], cloud.highs_m[1]]).max() > MAX_COORDINATE_M:
        raise OptionError(f"an obstacle is more than {MAX_COORDINATE_M:g} m from the origin")
    return cloud


@inlined
def _lower(a: Vec3, b: Vec3) -> Vec3:
    return vec(min(a.x, b.x), min(a.y, b.y), min(a.z, b.z))


@inlined
def _higher(a: Vec3, b: Vec3) -> Vec3:
    return vec(max(a.x, b.x), max(a.y, b.y), max(a.z, b.z))


@inlined
def _is_finite(point: Vec3) -> bool:
    return math.isfinite(point.x + point.y + point.z)


@kernel
def _sort_keys(points: Floats) -> Ints:
    spread = np.zeros(1 << AXIS_BITS, np.int64)  # each number with its bits three places apart
    for number in range(1, len(spread)):
        spread[number] = spread[number >> 1] << 3 | number & 1
    low, high = vec(math.inf, math.inf, math.inf), vec(-math.inf, -math.inf, -math.inf)
    for index in range(len(points)):
        point = load(points, index)
        if _is_finite(point):
            low, high = _lower(low, point), _higher(high, point)
    size = high - low
    per_m = (len(spread) - 1) / max(size.x, size.y, size.z, 1.0)
    keys, count = np.empty(len(points), np.int64), 0
    for index in range(len(points)):
        point = load(points, index)
        if _is_finite(point):
            cell = (point - low) * per_m
            code = spread[int(cell.x)] << 2 | spread[int(cell.y)] << 1 | spread[int(cell.z)]
            keys[count] = code << INDEX_BITS | index
            count += 1
    return keys[:count]


@kernel
def _hierarchy(points: Floats, keys: Ints) -> PointCloud:
    leaves = 1
    while leaves * LEAF_POINTS < len(keys):
        leaves *= 2
    ordered = np.empty((len(keys), 3))
    lows, highs = np.full((2 * leaves, 3), math.inf), np.full((2 * leaves, 3), -math.inf)
    for index in range(len(keys)):
        point, box = load(points, keys[index] & (MAX_POINTS - 1)), leaves + index // LEAF_POINTS
        store(ordered, index, point)
        store(lows, box, _lower(load(lows, box), point))
        store(highs, box, _higher(load(highs, box), point))
    for box in range(leaves - 1, 0, -1):
        store(lows, box, _lower(load(lows, 2 * box), load(lows, 2 * box + 1)))
        store(highs, box, _higher(load(highs, 2 * box), load(highs, 2 * box + 1)))
    return PointCloud(ordered, lows, highs)


@inlined
def from_line(start: Vec3, chord: Vec3, point: Vec3) -> Vec3:
    """Return the vector to `point` from the nearest point between `start` and `start + chord`."""
    offset = point - start
    share = dot(offset, chord) * (1 / (dot(chord, chord) + TINY))
    return offset - chord * min(max(share, 0.0), 1.0)


@inlined
def _slab(start: float, per_chord: float, low: float, high: float) -> tuple[float, float]:
    first, second = (low - start) * per_chord, (high - start) * per_chord
    return min(first, second), max(first, second)


@inlined
def _may_reach(start: Vec3, per_chord: Vec3, low: Vec3, high: Vec3, reach_m: float) -> bool:
    """Whether the line meets the box after that has been grown by `reach_m`."""
    x_in, x_out = _slab(start.x, per_chord.x, low.x - reach_m, high.x + reach_m)
    y_in, y_out = _slab(start.y, per_chord.y, low.y - reach_m, high.y + reach_m)
    z_in, z_out = _slab(start.z, per_chord.z, low.z - reach_m, high.z + reach_m)
    return low.x <= high.x and max(x_in, y_in, z_in, 0.0) <= min(x_out, y_out, z_out, 1.0)


@inlined
def _is_cut_off(cuts: Floats, low: Vec3, high: Vec3) -> bool:
    for row in range(len(cuts)):
        normal = vector(cuts[row])
        x_m, y_m = low.x if normal.x > 0 else high.x, low.y if normal.y > 0 else high.y
        if dot(normal, vec(x_m, y_m, low.z if normal.z > 0 else high.z)) >= cuts[row, 3]:
            return True
    return False


@inner
def nearest_point(
    cloud: PointCloud, start: Vec3, end: Vec3, limit_m: float, enough_m: float, cuts: Floats
) -> tuple[float, int]:
    """Return the distance from a line to the nearest point, and that point's index.

    The result is (`limit_m`, -1) if no point is nearer than that. The search ends at any point
    within `enough_m`. Each row (n, d) of `cuts` hides the points p with n . p >= d.
    """
    chord, leaves, found = end - start, len(cloud.lows_m) // 2, -1
    per_chord = vec(1 / (chord.x + TINY), 1 / (chord.y + TINY), 1 / (chord.z + TINY))
    waiting, count = scratch(MAX_DEPTH, 0), 1
    waiting[0] = 1
    while count > 0 and limit_m > enough_m:
        count -= 1
        box = waiting[count]
        low, high = load(cloud.lows_m, box), load(cloud.highs_m, box)
        if not _may_reach(start, per_chord, low, high, limit_m) or _is_cut_off(cuts, low, high):
            continue
        if box < leaves:
            # The child with the nearer centre goes first, since it lowers the limit sooner.
            centre = (load(cloud.lows_m, 2 * box) + load(cloud.highs_m, 2 * box)) * 0.5
            other = (load(cloud.lows_m, 2 * box + 1) + load(cloud.highs_m, 2 * box + 1)) * 0.5
            one, two = from_line(start, chord, centre), from_line(start, chord, other)
            second = int(dot(two, two) < dot(one, one))
            waiting[count], waiting[count + 1] = 2 * box + 1 - second, 2 * box + second
            count += 2
            continue
        first = (box - leaves) * LEAF_POINTS
        for index in range(first, min(first + LEAF_POINTS, len(cloud.points_m))):
            point = load(cloud.points_m, index)
            offset = from_line(start, chord, point)
            if dot(offset, offset) < limit_m**2 and not _is_cut_off(cuts, point, point):
                limit_m, found = math.sqrt(dot(offset, offset)), index
    return limit_m, found
