"""The straight lines that stand for a leg which keeps its height over the terrain."""

import math

import numpy as np

from mfrl_planner.arrays import Floats
from mfrl_planner.environment import Environment

TOLERANCE_SHARE, MIN_TOLERANCE_M = 0.05, 0.25  # of the height over the ground
ROOM_SHARE = 0.25  # of the margin to the clearance or the ceiling, that the tolerance may take
SAMPLES_PER_CELL = 4


def following_path_m(environment: Environment, ends_m: Floats) -> Floats:
    """Return rows of x, y, z between two ends, along which the height over the ground is linear.

    The rows are as few as keep that height within 5 %, or less near the clearance or the ceiling.
    """
    import shapely

    space, length_m = environment.free_space, math.dist(*ends_m[:, :2])
    shares = np.linspace(0, 1, 2 + int(SAMPLES_PER_CELL * length_m / space.terrain.step_m))
    line_m = np.linspace(ends_m[0], ends_m[1], len(shares))
    ground_m = environment.ground_m(line_m)
    if len(shares) == 2 or np.isnan(ground_m).any():  # the leg's own check names missing data
        return ends_m
    heights_m = ends_m[:, 2] - ground_m[[0, -1]]
    room_m = min(heights_m.min() - space.lowest_m, space.highest_m - heights_m.max())
    tolerance_m = max(min(TOLERANCE_SHARE * heights_m.min(), ROOM_SHARE * room_m), MIN_TOLERANCE_M)
    line_m[1:-1, 2] = (ground_m + np.interp(shares, (0, 1), heights_m))[1:-1]
    # Stretched along the leg, so that the distance from a line is the difference in height.
    along = np.arange(len(shares)) * 1e4
    profile = shapely.LineString(np.column_stack([along, line_m[:, 2]]))
    kept = shapely.get_coordinates(profile.simplify(tolerance_m, preserve_topology=False))
    return np.array(line_m[along.searchsorted(kept[:, 0])])
