"""The corners of a route of straight legs."""

import numpy as np

from mfrl_planner.arrays import Bools, Floats

MIN_TURN_RAD = np.radians(20)  # a log does not tell a smaller change of course from a gust
MIN_LEVEL_SHARE = 0.5  # of a leg's length; a steeper leg is a climb or a descent


def is_level(chords_m: Floats) -> Bools:
    """Return whether each leg, given as a vector, is flown mainly across the ground."""
    level_m = np.linalg.norm(chords_m[..., :2], axis=-1)
    return level_m > MIN_LEVEL_SHARE * np.linalg.norm(chords_m, axis=-1)


def turns_rad(points_m: Floats) -> Floats:
    """Return the change of direction at each point but the first and the last."""
    chords_m = np.diff(points_m, axis=0)
    before, after = chords_m[:-1], chords_m[1:]
    return np.arctan2(np.linalg.norm(np.cross(before, after), axis=1), (before * after).sum(axis=1))
