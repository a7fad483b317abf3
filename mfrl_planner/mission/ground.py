"""The one definition of "on the ground": a height within a tolerance of home's level, z = 0.

Each predicate takes one height or an array of heights, in metres, and returns a bool or an array.
"""

from typing import Any

from mfrl_planner.arrays import Floats

GROUND_TOLERANCE_M = 0.1  # for waypoints and setpoints
ESTIMATED_GROUND_TOLERANCE_M = 0.5  # for an autopilot's estimate of its height, which drifts


def is_on_ground(height_m: float | Floats, tolerance_m: float = GROUND_TOLERANCE_M) -> Any:
    """Return whether |height| <= tolerance."""
    return (-tolerance_m <= height_m) & (height_m <= tolerance_m)


def is_above_ground(height_m: float | Floats, tolerance_m: float = GROUND_TOLERANCE_M) -> Any:
    """Return whether height > tolerance."""
    return height_m > tolerance_m


def is_below_ground(height_m: float | Floats) -> Any:
    """Return whether height < -GROUND_TOLERANCE_M."""
    return height_m < -GROUND_TOLERANCE_M
