"""ArduCopter's speed profile along one straight leg, and how it overlaps two at a corner."""

import math
from typing import NamedTuple

from mfrl_planner.autopilot.controller import horizontal
from mfrl_planner.autopilot.mission_mode.aircraft import unit
from mfrl_planner.autopilot.mission_mode.smoothing import AxisState, advanced, fastest_change
from mfrl_planner.autopilot.mission_mode.targets import NavTarget
from mfrl_planner.autopilot.mission_mode.tuning import Tuning
from mfrl_planner.compiled.algebra import TINY, norm
from mfrl_planner.compiled.jit import inlined, inner
from mfrl_planner.compiled.vectors import Vec3

BISECTIONS = 20
MIN_CRUISE_RISES = 12  # a new speed is ignored unless the cruise lasts this many `rise_s`
OVERLAP_STEP_S = 0.02


class RampLimits(NamedTuple):
    """The limits on a change of speed along a leg."""

    acceleration_mps2: float
    jerk_mps3: float
    rise_s: float  # the jerk rises smoothly, which makes each ramp longer by this


class SCurve(NamedTuple):
    """A leg: ramps from the entry speed to the peak, to the cruise speed, and to the exit speed."""

    direction: Vec3
    length_m: float
    limits: RampLimits
    top_mps: float
    entry_mps: float
    peak_mps: float
    cruise_mps: float
    exit_mps: float
    peak_s: float  # this and the next three are times from the start of the leg
    cruise_s: float
    braking_s: float
    end_s: float


@inlined
def limit_along(direction: Vec3, level_limit: float, up_limit: float, down_limit: float) -> float:
    """Return the limit along a unit vector that satisfies a horizontal and a vertical limit."""
    vertical_limit = up_limit if direction.z > 0 else down_limit
    level_share, vertical_share = norm(horizontal(direction)) + TINY, abs(direction.z) + TINY
    return min(level_limit / level_share, vertical_limit / vertical_share)


@inlined
def top_speed(direction: Vec3, speeds: NavTarget) -> float:
    """Return the speed along a unit vector that a target's three speed limits allow."""
    return limit_along(direction, speeds.level_mps, speeds.climb_mps, speeds.descent_mps)


@inlined
def _ramp_s(limits: RampLimits, from_mps: float, to_mps: float) -> float:
    change_mps, (max_mps2, jerk_mps3, rise_s) = abs(to_mps - from_mps), limits
    if change_mps * jerk_mps3 > max_mps2**2:
        return change_mps / max_mps2 + max_mps2 / jerk_mps3 + rise_s
    jerk_s = math.sqrt(change_mps / jerk_mps3)
    return 2 * jerk_s + min(rise_s, jerk_s)


@inlined
def _ramp_m(limits: RampLimits, from_mps: float, to_mps: float) -> float:
    return (from_mps + to_mps) / 2 * _ramp_s(limits, from_mps, to_mps)


@inner
def _reached_mps(limits: RampLimits, from_mps: float, to_mps: float, distance_m: float) -> float:
    """The highest speed, up to `to_mps`, that a ramp reaches within the distance."""
    if _ramp_m(limits, from_mps, to_mps) <= distance_m:
        return to_mps
    low_mps, high_mps = from_mps, to_mps
    for _ in range(BISECTIONS):
        middle_mps = (low_mps + high_mps) / 2
        fits = _ramp_m(limits, from_mps, middle_mps) <= distance_m
        low_mps, high_mps = (middle_mps, high_mps) if fits else (low_mps, middle_mps)
    return low_mps


@inner
def _timed(curve: SCurve, top_mps: float, peak_mps: float, cruise_mps: float) -> SCurve:
    direction, length_m, limits = curve.direction, curve.length_m, curve.limits
    entry_mps, exit_mps = min(curve.entry_mps, peak_mps), min(curve.exit_mps, cruise_mps)
    ramps_m = _ramp_m(limits, entry_mps, peak_mps) + _ramp_m(limits, peak_mps, cruise_mps)
    ramps_m += _ramp_m(limits, cruise_mps, exit_mps)
    peak_s = _ramp_s(limits, entry_mps, peak_mps)
    cruise_s = peak_s + _ramp_s(limits, peak_mps, cruise_mps)
    braking_s = cruise_s + (max(length_m - ramps_m, 0.0) / cruise_mps if cruise_mps > 0 else 0.0)
    end_s = braking_s + _ramp_s(limits, cruise_mps, exit_mps)
    return SCurve(
        direction,
        length_m,
        limits,
        top_mps,
        entry_mps,
        peak_mps,
        cruise_mps,
        exit_mps,
        peak_s,
        cruise_s,
        braking_s,
        end_s,
    )


@inner
def s_curve(
    tuning: Tuning, chord: Vec3, speeds: NavTarget, entry_mps: float, exit_mps: float
) -> SCurve:
    """Return the leg along `chord`, within the speed limits of `speeds`."""
    direction, length_m = unit(chord), norm(chord)
    max_mps2 = limit_along(direction, tuning.acceleration_mps2, tuning.up_mps2, tuning.down_mps2)
    limits = RampLimits(max_mps2, tuning.jerk_mps3, tuning.jerk_rise_s)
    top_mps = top_speed(direction, speeds) if length_m > 0 else 0.0
    peak_mps = _reached_mps(limits, 0.0, top_mps, length_m / 2)
    untimed = SCurve(
        direction, length_m, limits, 0.0, entry_mps, 0.0, 0.0, exit_mps, 0.0, 0.0, 0.0, 0.0
    )
    return _timed(untimed, top_mps, peak_mps, peak_mps)


@inner
def with_new_speed(curve: SCurve, top_mps: float, time_s: float) -> SCurve:
    """Return the leg after its speed limit has changed, `time_s` after it began.

    The first ramp still runs to its end; only its constant acceleration can be cut short. The
    change of speed then takes at most half of the cruise, and may be only partly made.
    """
    limits, peak_mps = curve.limits, curve.peak_mps
    if top_mps == curve.top_mps or curve.length_m == 0:
        return curve
    jerk_s = limits.acceleration_mps2 / limits.jerk_mps3 + limits.rise_s
    constant_s = max(curve.peak_s - jerk_s - max(time_s, jerk_s), 0.0)
    if top_mps < peak_mps:
        peak_mps = max(top_mps, peak_mps - limits.acceleration_mps2 * constant_s)
    cruise = _timed(curve, top_mps, peak_mps, peak_mps)
    cruise_m = (cruise.braking_s - cruise.cruise_s) * peak_mps
    most_mps = cruise_m / (MIN_CRUISE_RISES * limits.rise_s)
    if most_mps <= peak_mps:
        return cruise
    if top_mps < peak_mps:
        cruise_mps = peak_mps + top_mps - _reached_mps(limits, top_mps, peak_mps, cruise_m / 2)
    else:
        cruise_mps = _reached_mps(limits, peak_mps, min(top_mps, most_mps), cruise_m / 2)
    return _timed(curve, top_mps, peak_mps, cruise_mps)


@inner
def state_at(curve: SCurve, time_s: float) -> AxisState:
    """Return the motion along the leg at a time, which is clamped to the leg's duration."""
    limits = curve.limits
    if time_s <= 0:
        return AxisState(0.0, 0.0, 0.0)
    if time_s >= curve.end_s:
        return AxisState(curve.length_m, curve.exit_mps, 0.0)
    start_m, start_s, from_mps, to_mps = 0.0, 0.0, curve.entry_mps, curve.peak_mps
    if time_s > curve.braking_s:
        start_s, from_mps, to_mps = curve.braking_s, curve.cruise_mps, curve.exit_mps
        start_m = curve.length_m - _ramp_m(limits, from_mps, to_mps)
    elif time_s > curve.peak_s:
        start_m = _ramp_m(limits, from_mps, to_mps)
        start_s, from_mps, to_mps = curve.peak_s, curve.peak_mps, curve.cruise_mps
    # A ramp with smooth jerk is taken as one with sudden jerk, in the middle of the same time.
    start = AxisState(start_m, from_mps, 0.0)
    change = fastest_change(start, to_mps, limits.acceleration_mps2, limits.jerk_mps3)
    delay_s = min(min(limits.rise_s, change.rise_s) / 2, time_s - start_s)
    start = AxisState(start_m + from_mps * delay_s, from_mps, 0.0)
    return advanced(start, change, time_s - start_s - delay_s)


@inner
def corner_overlap_s(tuning: Tuning, before: SCurve, after: SCurve) -> float:
    """Return how long before the end of one leg the next begins.

    It is the longest overlap whose middle lies within the acceptance radius, at less than the
    speed of either leg and the corner acceleration.
    """
    overlap_s = min(before.end_s - before.braking_s, after.peak_s)
    while overlap_s > 0:
        ending, starting = (
            state_at(before, before.end_s - overlap_s / 2),
            state_at(after, overlap_s / 2),
        )
        offset = before.direction * (ending[0] - before.length_m) + after.direction * starting[0]
        velocity = before.direction * ending[1] + after.direction * starting[1]
        acceleration = before.direction * ending[2] + after.direction * starting[2]
        if (
            norm(offset) < tuning.acceptance_m
            and norm(velocity) < min(before.top_mps, after.top_mps) + 1e-9
            and norm(horizontal(acceleration)) < tuning.corner_mps2
            and abs(acceleration.z) < tuning.up_mps2
        ):
            return overlap_s
        overlap_s -= OVERLAP_STEP_S * max(overlap_s, 1.0)
    return 0.0
