"""The margins of a straight line to the obstacles, the terrain and the ceiling."""

import math
from typing import NamedTuple

import numpy as np

from mfrl_planner.arrays import Bools, Floats
from mfrl_planner.compiled.jit import inlined, kernel
from mfrl_planner.compiled.vectors import Vec3, load
from mfrl_planner.environment.point_cloud import PointCloud, nearest_point
from mfrl_planner.environment.terrain import Terrain, height_range

# A take-off or landing takes points for the ground up to this height, plus this slope.
GROUND_POINTS_M, GROUND_SLOPE = 0.3, 0.4


class FreeSpace(NamedTuple):
    """An `Environment` for kernels. The two heights are over the terrain."""

    cloud: PointCloud
    terrain: Terrain
    clearance_m: float  # from the cloud
    lowest_m: float
    highest_m: float


@inlined
def hide_ground(cut: Floats, start: Vec3, end: Vec3, reach_m: float) -> None:
    """Write the cut that hides the ground's own points from a take-off or landing."""
    cut[:3], cut[2] = 0.0, -1.0
    cut[3] = -(min(start.z, end.z) + GROUND_POINTS_M + GROUND_SLOPE * reach_m)


@kernel
def margins_of(
    space: FreeSpace, starts_m: Floats, ends_m: Floats, grounded: Bools, reach_m: float
) -> Floats:
    """Return `Environment.margins_m`. The ground is no limit for a line that is `grounded`."""
    margins_m, cuts = np.empty((len(starts_m), 3)), np.empty((1, 4))
    for line in range(len(starts_m)):
        start, end, hidden = load(starts_m, line), load(ends_m, line), int(grounded[line])
        hide_ground(cuts[0], start, end, space.clearance_m)
        limit_m = space.clearance_m + reach_m
        distance_m, _ = nearest_point(space.cloud, start, end, limit_m, 0.0, cuts[:hidden])
        low_m, high_m = height_range(space.terrain, start, end)
        margins_m[line, 0] = distance_m - space.clearance_m
        margins_m[line, 1] = low_m - (-math.inf if hidden else space.lowest_m)
        margins_m[line, 2] = space.highest_m - high_m
    return margins_m
