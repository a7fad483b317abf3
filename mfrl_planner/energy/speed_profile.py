"""Speed profiles along straight legs: trapezoids, and an autopilot's S-curves with their power."""

import math
from typing import NamedTuple

import numpy as np

from mfrl_planner.arrays import Floats
from mfrl_planner.compiled.jit import inlined, inner, kernel
from mfrl_planner.compiled.vectors import load
from mfrl_planner.energy.forecast import GAUSS_NODES, GAUSS_WEIGHTS
from mfrl_planner.trajectory.polynomial import AXES, TERMS, Trajectory
from mfrl_planner.vehicle.physics import Physics
from mfrl_planner.vehicle.power import point_mass_power, steady_power

# A leg's steps: the ramp up, the cruise, the ramp down, a slow final part, and the hold after it.
RAMP_STEPS = len(GAUSS_NODES)
CRUISE, CREEP, HOLD = RAMP_STEPS, 2 * RAMP_STEPS + 1, 2 * RAMP_STEPS + 2
STEPS = HOLD + 1
BISECTIONS = 30


class Legs(NamedTuple):
    """Straight legs, with a row for each. A leg of zero length has a zero direction."""

    direction: Floats
    length_m: Floats  # without the slow final part
    acceleration_mps2: Floats
    creep_s: Floats  # the slow end of a landing, or a turn on the spot
    hold_s: Floats


class ProfileSteps(NamedTuple):
    """The steps of a flight, with a row for each leg and `STEPS` columns."""

    duration_s: Floats
    speed_mps: Floats
    power_w: Floats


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
    accel = legs.acceleration_mps2[leg]
    low, high, peak = min(entry_mps, cap_mps), cap_mps, cap_mps
    for _ in range(BISECTIONS):
        used_m = _ramp_m(entry_mps, peak, accel, jerk_mps3) + _ramp_m(
            exit_mps, peak, accel, jerk_mps3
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
    """Return the steps of the fastest flight along the legs, within their limits.

    `cruise_mps` limits the speed along each leg, and `corner_limit_mps` the speed at each point.
    `creep_mps` is the speed in a leg's slow final part.
    """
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
