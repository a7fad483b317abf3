"""Perturbed starts, around the track's hover."""

import math

import numpy as np

from mfrl_planner.arrays import Floats
from mfrl_planner.racing.track import Track

# The largest offset, either way, in x, y, z and yaw.
START_SPREAD = np.array([0.5, 0.5, 0.25, math.radians(30)])
START_SPEED_MPS = 0.5


def start_setpoints(track: Track, count: int, rng: np.random.Generator, scale: float = 1) -> Floats:
    """Return `count` random starts for a `Fleet`. The first ones do not depend on `count`."""
    setpoints = scale * rng.uniform(-1, 1, (count, 2, 4))
    setpoints *= np.array([START_SPREAD, [*[START_SPEED_MPS] * 3, 0.0]])
    setpoints[:, 0] += *track.start.position_m, math.radians(track.start.yaw_deg)
    return setpoints
