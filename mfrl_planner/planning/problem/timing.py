"""An analytic initial guess of the speed at each corner and the duration of each leg."""

import math
from typing import NamedTuple

import numpy as np

from mfrl_planner.arrays import Floats
from mfrl_planner.compiled.algebra import dot, norm
from mfrl_planner.compiled.jit import inlined, kernel
from mfrl_planner.compiled.records import Table
from mfrl_planner.compiled.vectors import Vec3, load
from mfrl_planner.constraints.bounds import Agility
from mfrl_planner.energy.speed_profile import peak_speed

PADDING_S = 0.2  # for each leg, because acceleration takes time to build
END_PADDING_S = 0.25
SWING_S = 0.35  # the least time in which a sideways drift is stopped


class InitialTiming(NamedTuple):
    """A duration for each leg, and a speed at each point."""

    durations_s: Floats
    corner_mps: Floats  # at each point


@inlined
def chord(points: Floats, leg: int) -> tuple[float, Vec3]:
    """Return the length in metres and the direction from one point to the next."""
    step = load(points, leg + 1) - load(points, leg)
    length_m = norm(step)
    return length_m, step * (1 / length_m)


@inlined
def half_turn(points: Floats, point: int) -> tuple[float, float]:
    """Return the cosine and sine of half the turn at an inner point."""
    cosine = min(max(dot(chord(points, point - 1)[1], chord(points, point)[1]), -1.0), 1.0)
    return math.sqrt((1 + cosine) / 2), math.sqrt((1 - cosine) / 2)


@kernel
def guess_timing(
    agility: Agility, points: Floats, legs: Table, cruise_mps: Floats, start: Floats
) -> InitialTiming:
    """Return the timing of trapezoidal speed profiles that slow down for each corner."""
    count, acceleration, time_scale = len(legs), agility.acceleration_mps2, agility.sluggishness
    lengths_m, tops_mps = np.empty(count), np.empty(count)
    for leg in range(count):
        lengths_m[leg] = chord(points, leg)[0]
        tops_mps[leg] = min(cruise_mps[leg], lengths_m[leg] / legs[leg].min_duration_s)

    corner_mps = np.zeros(count + 1)
    corner_mps[0] = max(dot(load(start, 1), chord(points, 0)[1]), 0.0)
    for point in range(1, count):
        cosine, sine = half_turn(points, point)
        shorter_m = min(lengths_m[point - 1], lengths_m[point])
        room_m = min(legs[point - 1].corridor_m, legs[point].corridor_m)
        sideways_mps = min(
            math.sqrt(0.25 * acceleration * shorter_m * sine),
            (shorter_m * sine**2) ** (1 / 3) * math.sqrt(acceleration) / time_scale,
            math.sqrt(2 * acceleration * room_m),
            room_m / (SWING_S * time_scale),
        )
        corner_mps[point] = min(
            min(tops_mps[point - 1], tops_mps[point]) * cosine,
            sideways_mps / sine if sine > 1e-6 else math.inf,
            math.sqrt(corner_mps[point - 1] ** 2 + 2 * acceleration * lengths_m[point - 1]),
        )
    for point in range(count - 1, 0, -1):
        braked_mps = math.sqrt(corner_mps[point + 1] ** 2 + 2 * acceleration * lengths_m[point])
        corner_mps[point] = min(corner_mps[point], braked_mps)

    durations_s = np.empty(count)
    for leg in range(count):
        entry, leave, length_m = corner_mps[leg], corner_mps[leg + 1], lengths_m[leg]
        peak = max(peak_speed(length_m, entry, leave, cruise_mps[leg], acceleration), leave)
        lost_s = ((peak - entry) * abs(peak - entry) + (peak - leave) ** 2) / (
            2 * acceleration * peak
        )
        # A leg that hardly changes speed has no acceleration to build.
        change = min((abs(peak - entry) + peak - leave) / peak, 1.0)
        rests = int(leg == count - 1) + (leg == 0 and norm(load(start, 1)) == 0)
        padding_s = time_scale * (PADDING_S * change + END_PADDING_S * rests)
        travel_s = max(length_m / peak + lost_s, length_m / max(peak, entry))
        durations_s[leg] = max(travel_s + padding_s, legs[leg].min_duration_s)
    return InitialTiming(durations_s, corner_mps)
