"""Points that the planner adds between waypoints, where a part of a leg needs limits of its own.

Each lies inside its leg's corridor. A take-off or landing gets one straight above the ground, since
drifting sideways there tips an aircraft over. A long leg before a narrow one gets one near its end,
so that only that end is flown slowly.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from mfrl_planner.arrays import Bools, Floats, Ints
from mfrl_planner.compiled.records import Table

MIN_RISE_M = 0.1  # a leg that rises less from the ground is no take-off
VERTICAL_HEIGHT_M, VERTICAL_CORRIDOR_M, VERTICAL_SPEED_MPS = 3.0, 0.1, 1.0
OFFSET_SHARE = 0.85  # of a leg's corridor, by which the top of the vertical part may leave its line
SETTLING_S = 4.0  # at the slow speed, for the tracking error of a fast leg to decay


class ViaPoint(NamedTuple):
    """A point that splits a leg in two."""

    leg: int
    position_m: Floats


def ground_legs(points_m: Floats, on_ground: Bools) -> tuple[Bools, Bools]:
    """Return which legs are take-offs, and which are landings."""
    rise_m = points_m[1:, 2] - points_m[:-1, 2]
    return on_ground[:-1] & (rise_m > MIN_RISE_M), on_ground[1:] & (rise_m < -MIN_RISE_M)


def top_of_vertical(points_m: Floats, leg: int, corridor_m: float) -> ViaPoint | None:
    """Return the top of a take-off's or landing's vertical part, or None if it is all vertical."""
    ground_m, air_m = sorted(points_m[leg : leg + 2], key=lambda point_m: point_m[2])
    rise_m, aside_m = air_m[2] - ground_m[2], math.dist(air_m[:2], ground_m[:2])
    if (
        aside_m < min(VERTICAL_CORRIDOR_M, corridor_m) / 2
        and rise_m < VERTICAL_HEIGHT_M + MIN_RISE_M
    ):
        return None
    cosine = max(aside_m / math.hypot(aside_m, rise_m), 1e-9)
    height_m = min(VERTICAL_HEIGHT_M, rise_m, OFFSET_SHARE * corridor_m / cosine)
    return ViaPoint(leg, np.add(ground_m, (0.0, 0.0, height_m)))


def start_of_approach(points_m: Floats, leg: int, slow_mps: float) -> ViaPoint | None:
    """Return where a leg must have slowed for the next, or None if the leg is too short."""
    start_m, end_m = points_m[leg : leg + 2]
    share = SETTLING_S * slow_mps / math.dist(start_m, end_m)
    return ViaPoint(leg, end_m + share * (start_m - end_m)) if share < 0.5 else None


def split_legs(points_m: Floats, via: Sequence[ViaPoint]) -> tuple[Floats, Ints, Ints]:
    """Return all the points, the old leg of each new leg, and the new index of each old point."""
    legs = np.array([point.leg for point in via], np.int64)
    parts = 1 + np.bincount(legs, minlength=len(points_m) - 1)
    added_m = np.reshape([point.position_m for point in via], (-1, 3))
    parents = np.arange(len(parts)).repeat(parts)
    return np.insert(points_m, legs + 1, added_m, axis=0), parents, np.append(0, parts.cumsum())


def make_vertical(legs: Table, points_m: Floats, leg: int, landing_mps: float) -> None:
    """Give a leg that touches the ground a narrow corridor and a low speed, in place."""
    part, chord_m = legs[leg], points_m[leg + 1] - points_m[leg]
    part.start_m, part.length_m = points_m[leg], np.linalg.norm(chord_m)
    part.direction = chord_m / part.length_m
    part.corridor_m = min(VERTICAL_CORRIDOR_M, (1 - OFFSET_SHARE) * part.corridor_m)
    part.speed_mps = min(
        part.speed_mps, VERTICAL_SPEED_MPS, landing_mps if chord_m[2] < 0 else math.inf
    )
    part.floor_m = points_m[leg : leg + 2, 2].min()
