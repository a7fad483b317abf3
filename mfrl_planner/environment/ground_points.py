"""Telling the ground's own points from obstacles, at a take-off or landing."""

import numpy as np

from mfrl_planner.arrays import Bools, Floats
from mfrl_planner.environment.environment import OBSTACLE, USUAL_OBSTACLE_CLEARANCE_M
from mfrl_planner.environment.free_space import FreeSpace, margins_of


def leg_margins_m(
    space: FreeSpace, starts_m: Floats, ends_m: Floats, grounded: Bools, reach_m: float
) -> Floats:
    """Return `margins_of`, but take fewer points for the ground the nearer they are to the line.

    `margins_of` hides all points up to the height that a slope reaches at the clearance. With a
    large clearance, that would hide a wire or a roof straight above the site.
    """
    margins_m = margins_of(space, starts_m, ends_m, grounded, reach_m)
    lines, within_m = np.flatnonzero(grounded), space.clearance_m
    while len(lines) and within_m > USUAL_OBSTACLE_CLEARANCE_M:
        within_m = max(within_m / 2, USUAL_OBSTACLE_CLEARANCE_M)
        near = space._replace(clearance_m=within_m)
        near_m = margins_of(near, starts_m[lines], ends_m[lines], grounded[lines], 1.0)[:, OBSTACLE]
        found_m = np.where(near_m < 0, near_m + within_m - space.clearance_m, np.inf)
        margins_m[lines, OBSTACLE] = np.minimum(margins_m[lines, OBSTACLE], found_m)
    return margins_m
