"""Speed and power along straight legs, under limits on acceleration and jerk."""

import math
from typing import NamedTuple

import numpy as np

from mfrl_planner.arrays import Floats
from mfrl_planner.compiled.jit import inlined, inner, kernel
from mfrl_planner.compiled.vectors import load
from mfrl_planner.energy.forecast import GAUSS_NODES, GAUSS_WEIGHTS
from mfrl_planner.vehicle.physics import Physics
from mfrl_planner.vehicle.power import point_mass_power, steady_power

# A leg's steps: the ramp up, the cruise, the ramp down, a slow last stretch, and the hold after it.
RAMP_STEPS = len(GAUSS_NODES)
CRUISE, CREEP, HOLD = RAMP_STEPS, 2 * RAMP_STEPS + 1, 2 * RAMP_STEPS + 2
STEPS = HOLD + 1
BISECTIONS = 30


class Legs(NamedTuple):
    """A row for each leg. One of no length has no direction."""

    direction: Floats
    length_m: Floats  # without the slow last stretch
    acceleration_mps2: Floats
    creep_s: Floats
    hold_s: Floats


class ProfileSteps(NamedTuple):
    """`STEPS` columns for each leg."""

    duration_s: Floats
    speed_mps: Floats
    power_w: Floats


@inlined
def _ramp_s(change_mps: float, acceleration_mps2: float, jerk_mps3: float) -> float:
    if change_mps * jerk_mps3 > acceleration_mps2**2:
        return change_mps / acceleration_mps2 + acceleration_mps2 / jerk_mps3
    return 2 * math.sqrt(change_mps / jerk_mps3)


@inlined
def _ramp_m(low_mps: float, high_mps: float, acceleration_mps2: float, jerk_mps3: float) -> float:
    if high_mps <= low_mps:
        return 0.0
    return (low_mps + high_mps) / 2 * _ramp_s(high_mps - low_mps, acceleration_mps2, jerk_mps3)


@inner
def _peak_mps(
    legs: Legs, leg: int, entry_mps: float, exit_mps: float, cap_mps: float, jerk_mps3: float
) -> float:
    """The top speed, up to the cap, for which the ramps from and to these speeds fit the leg."""
    push = legs.acceleration_mps2[leg]
    low, high, peak = min(entry_mps, cap_mps), cap_mps, cap_mps
    for _ in range(BISECTIONS):
        used_m = _ramp_m(entry_mps, peak, push, jerk_mps3) + _ramp_m(
            exit_mps, peak, push, jerk_mps3
        )
        low, high = (peak, high) if used_m <= legs.length_m[leg] else (low, peak)
        if low == high:
            break
        peak = (low + high) / 2
    return low


@kernel
def fly_legs(
    physics: Physics,
    legs: Legs,
    cruise_mps: Floats,
    corner_limit_mps: Floats,
    jerk_mps3: float,
    creep_mps: float,
) -> ProfileSteps:
    """`corner_limit_mps` is for each point, and `cruise_mps` along each leg."""
    count = len(cruise_mps)
    corner_mps = corner_limit_mps.copy()
    for leg in range(count):
        cap_mps = min(corner_mps[leg + 1], cruise_mps[leg])
        corner_mps[leg] = min(corner_mps[leg], cruise_mps[leg])
        corner_mps[leg + 1] = _peak_mps(legs, leg, corner_mps[leg], math.inf, cap_mps, jerk_mps3)
    for leg in range(count - 1, -1, -1):
        cap_mps = corner_mps[leg]
        corner_mps[leg] = _peak_mps(legs, leg, corner_mps[leg + 1], math.inf, cap_mps, jerk_mps3)

    shape = count, STEPS
    steps = ProfileSteps(np.zeros(shape), np.zeros(shape), np.zeros(shape))
    for leg in range(count):
        entry_mps, exit_mps = corner_mps[leg], corner_mps[leg + 1]
        low_mps, high_mps = min(entry_mps, exit_mps), max(entry_mps, exit_mps)
        peak_mps = _peak_mps(legs, leg, high_mps, low_mps, cruise_mps[leg], jerk_mps3)
        left_m = legs.length_m[leg]
        left_m -= _ramp(physics, legs, leg, entry_mps, peak_mps, jerk_mps3, steps, 0)
        left_m -= _ramp(physics, legs, leg, peak_mps, exit_mps, jerk_mps3, steps, CRUISE + 1)
        cruise_s = left_m / peak_mps if left_m > 0 and peak_mps > 0 else 0.0
        for step, duration_s, speed_mps in (
            (CRUISE, cruise_s, peak_mps),
            (CREEP, legs.creep_s[leg], creep_mps),
            (HOLD, legs.hold_s[leg], 0.0),
        ):
            steps.duration_s[leg, step], steps.speed_mps[leg, step] = duration_s, speed_mps
            steps.power_w[leg, step] = steady_power(physics, load(legs.direction, leg) * speed_mps)
    return steps


@inner
def _ramp(
    physics: Physics,
    legs: Legs,
    leg: int,
    from_mps: float,
    to_mps: float,
    jerk_mps3: float,
    steps: ProfileSteps,
    first: int,
) -> float:
    """Write a change of speed, at its mean acceleration, and return the distance that it takes."""
    direction, change_mps = load(legs.direction, leg), to_mps - from_mps
    duration_s = _ramp_s(abs(change_mps), legs.acceleration_mps2[leg], jerk_mps3)
    acceleration = direction * (change_mps / duration_s if duration_s > 0 else 0.0)
    for node in range(RAMP_STEPS):
        speed_mps, step = from_mps + GAUSS_NODES[node] * change_mps, first + node
        steps.duration_s[leg, step] = GAUSS_WEIGHTS[node] * duration_s
        steps.speed_mps[leg, step] = speed_mps
        steps.power_w[leg, step] = point_mass_power(physics, direction * speed_mps, acceleration)
    return (from_mps + to_mps) / 2 * duration_s
