"""Speed profiles along straight legs: trapezoids, with no limit on the jerk."""

import math

import numpy as np

from mfrl_planner.arrays import Floats
from mfrl_planner.compiled.jit import inlined
from mfrl_planner.trajectory.polynomial import AXES, TERMS, Trajectory


@inlined
def peak_speed(length_m: float, entry: float, leave: float, cruise: float, accel: float) -> float:
    """Return the top of a trapezoidal speed profile that has no jerk limit.

    `entry`, `leave`, `cruise` and the result are in m/s, and `accel` is in m/s^2.
    """
    return max(min(cruise, math.sqrt(accel * length_m + (entry**2 + leave**2) / 2)), 1e-9)


def rest_to_rest(
    start_m: Floats, end_m: Floats, cruise_mps: float, accel_mps2: float
) -> Trajectory:
    """Return the straight flight between two distinct points, with a trapezoidal speed profile."""
    length_m = math.dist(start_m, end_m)
    peak_mps = peak_speed(length_m, 0.0, 0.0, cruise_mps, accel_mps2)
    ramp_s, ramp_m = peak_mps / accel_mps2, peak_mps**2 / (2 * accel_mps2)
    durations_s = np.array([ramp_s, length_m / peak_mps - ramp_s, ramp_s])
    along = np.array(  # the distance along the line in each phase, as a polynomial in time
        [
            [0, 0, accel_mps2 / 2],
            [ramp_m, peak_mps, 0],
            [length_m - ramp_m, peak_mps, -accel_mps2 / 2],
        ]
    )
    coefficients = np.zeros((3, AXES, TERMS))
    coefficients[:, :3, :3] = along[:, None] * ((end_m - start_m) / length_m)[:, None]
    coefficients[:, :3, 0] += start_m
    return Trajectory(durations_s[durations_s > 1e-9], coefficients[durations_s > 1e-9])
