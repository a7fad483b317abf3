"""A convex region of free space around each leg: its corridor, cut by half-spaces."""

import math

import numpy as np

from mfrl_planner.arrays import Bools, Floats
from mfrl_planner.compiled.algebra import TINY, dot, norm, put, vector
from mfrl_planner.compiled.jit import inlined, inner, kernel
from mfrl_planner.compiled.records import Table
from mfrl_planner.compiled.vectors import Vec3, load, vec
from mfrl_planner.constraints.bounds import MAX_PLANES, Leg
from mfrl_planner.environment.free_space import FreeSpace, hide_ground
from mfrl_planner.environment.point_cloud import from_line, nearest_point
from mfrl_planner.environment.terrain import height_range, steepest_slope

MIN_WIDTH_M = 1e-3
SLOPE_SHARE = 0.5  # of a leg's margin to the terrain, that the slope across its corridor may take
NEARLY_VERTICAL = 0.35  # a plane whose normal rises less may be made vertical
TOLERANCE_SHARE = 0.01  # of the clearance; a plane moves in by this, to hide a rough surface


@kernel
def bound_legs(
    space: FreeSpace, origin_m: Floats, legs: Table, grounded: Bools, errors_m: Floats
) -> int:
    """Give each leg its half-spaces, and narrow its corridor where they are not enough.

    Every position that a leg then allows is further from each limit than its row of `errors_m`.
    The legs are relative to `origin_m`. Returns the first leg that is left no room, or -1.
    """
    origin, cuts = vector(origin_m), np.empty((MAX_PLANES + 3, 4))
    for index, leg in enumerate(legs):
        start = origin + vector(leg.start_m)
        end, errors = start + vector(leg.direction) * leg.length_m, load(errors_m, index)
        leg.plane_count = 0
        if not _bound_height(space, origin, leg, start, end, grounded[index], errors):
            return index
        # Points that the floor or the ceiling keeps the leg away from need no plane of their own.
        radius_m, count = space.clearance_m + errors.x, 0
        if leg.ceiling[2] > 0:
            count = _add_cut(cuts, count, origin, vector(leg.ceiling), leg.ceiling[3] + radius_m)
        if grounded[index]:
            hide_ground(cuts[count], start, end, space.clearance_m)
            count += 1
        elif leg.floor_m > -math.inf:
            count = _add_cut(cuts, count, origin, vec(0.0, 0.0, -1.0), radius_m - leg.floor_m)
        _bound_obstacles(space, origin, leg, start, end, radius_m, cuts, count)
        if not leg.corridor_m > MIN_WIDTH_M / 2:
            return index
    return -1


@inlined
def _add_cut(cuts: Floats, count: int, origin: Vec3, normal: Vec3, offset_m: float) -> int:
    put(cuts[count], normal)
    cuts[count, 3] = offset_m + dot(normal, origin)
    return count + 1


@inlined
def _set_plane(plane: Floats, normal: Vec3, through: Vec3) -> None:
    put(plane, normal * (1 / norm(normal)))
    plane[3] = dot(vector(plane), through)


@inner
def _bound_height(
    space: FreeSpace, origin: Vec3, leg: Leg, start: Vec3, end: Vec3, grounded: bool, errors: Vec3
) -> bool:
    """Add planes along the leg for the terrain and the ceiling. Return False if data is missing."""
    lowest_m = -math.inf if grounded else space.lowest_m + errors.y
    highest_m = space.highest_m - errors.z
    if lowest_m == -math.inf and highest_m == math.inf:
        return True
    slope = steepest_slope(space.terrain, start, end, min(leg.corridor_m, space.terrain.step_m))
    if slope == 0:  # the planes can be level, unless the ground changes further out
        slope = steepest_slope(space.terrain, start, end, leg.corridor_m)
    level = vec(end.x - start.x, end.y - start.y, 0.0)
    run_m = norm(level)
    # The planes rise with the leg, but never more steeply than the ground does.
    rise = min(max((end.z - start.z) / (run_m + TINY), -slope), slope) if run_m > 0 else 0.0
    rise = rise if math.isfinite(slope) else 0.0
    low_m, high_m = height_range(space.terrain, start, start + level + vec(0.0, 0.0, rise * run_m))
    sag_m = end.z - start.z - rise * run_m
    margin_m = min(low_m + min(sag_m, 0.0) - lowest_m, highest_m - high_m - max(sag_m, 0.0))
    if slope > 0:
        widest_m = SLOPE_SHARE * max(margin_m, 0.0) / (slope + abs(rise))
        leg.corridor_m = max(min(leg.corridor_m, widest_m), MIN_WIDTH_M)
    slope = steepest_slope(space.terrain, start, end, leg.corridor_m)
    while math.isnan(slope) and leg.corridor_m > MIN_WIDTH_M:
        leg.corridor_m /= 2
        slope = steepest_slope(space.terrain, start, end, leg.corridor_m)
    if math.isnan(slope + low_m):
        return False

    aside_m = leg.corridor_m * (slope + abs(rise))  # what the ground may gain within the corridor
    up, base = vec(0.0, 0.0, 1.0) - level * (rise / (run_m + TINY)), start - origin
    if lowest_m > -math.inf:
        _set_plane(leg.planes[0], up * -1.0, base + vec(0.0, 0.0, lowest_m - low_m + aside_m))
        leg.plane_count = 1
    if highest_m < math.inf:
        _set_plane(leg.ceiling, up, base + vec(0.0, 0.0, highest_m - high_m - aside_m))
    return True


@inner
def _bound_obstacles(
    space: FreeSpace,
    origin: Vec3,
    leg: Leg,
    start: Vec3,
    end: Vec3,
    radius_m: float,
    cuts: Floats,
    count: int,
) -> None:
    """Separate the nearest point from the leg by a plane, hide all behind it, and repeat."""
    while True:
        reach_m = leg.corridor_m + radius_m
        distance_m, index = nearest_point(space.cloud, start, end, reach_m, 0.0, cuts[:count])
        if index < 0:
            return
        if leg.plane_count == MAX_PLANES or distance_m == 0:
            leg.corridor_m = distance_m - radius_m
            return
        point, spare_m = load(space.cloud.points_m, index), distance_m - radius_m
        normal = from_line(start, end - start, point) * (1 / distance_m)
        if abs(normal.z) < NEARLY_VERTICAL:  # one vertical plane hides a whole trunk or wall
            level = vec(normal.x, normal.y, 0.0) * (1 / math.hypot(normal.x, normal.y))
            level_m = min(dot(level, point - start), dot(level, point - end)) - radius_m
            if level_m > spare_m - 0.2 * abs(spare_m) - 0.05 * radius_m and level_m * spare_m > 0:
                normal, spare_m = level, level_m
        offset_m = dot(normal, point - origin) - min(TOLERANCE_SHARE * radius_m, abs(spare_m) / 2)
        count = _add_cut(cuts, count, origin, normal, offset_m)
        cuts[count - 1, 3] = min(cuts[count - 1, 3], dot(normal, point))  # despite rounding
        put(leg.planes[leg.plane_count], normal)
        leg.planes[leg.plane_count, 3] = offset_m - radius_m
        leg.plane_count += 1
