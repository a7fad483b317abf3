"""Reaching a velocity along one axis, with limited acceleration and jerk.

The change has three phases: jerk up to a plateau of acceleration, the plateau, and jerk down to
zero. It is planned again at every step, because the wanted velocity keeps changing.
"""

import math
from typing import NamedTuple

from mfrl_planner.compiled.jit import inlined


class AxisState(NamedTuple):
    """The motion along one axis."""

    position_m: float
    velocity_mps: float
    acceleration_mps2: float


class VelocityChange(NamedTuple):
    """The signed jerk of the first phase, and the duration of each phase."""

    jerk_mps3: float
    rise_s: float
    plateau_s: float
    fall_s: float


@inlined
def total_s(change: VelocityChange) -> float:
    """Return the duration of all three phases."""
    return change.rise_s + change.plateau_s + change.fall_s


@inlined
def fastest_change(
    state: AxisState, wanted_mps: float, max_mps2: float, jerk_mps3: float
) -> VelocityChange:
    """Return the change that reaches `wanted_mps` soonest."""
    gain_mps, start_mps2 = wanted_mps - state.velocity_mps, state.acceleration_mps2
    sign = 1.0 if gain_mps >= start_mps2 * abs(start_mps2) / (2 * jerk_mps3) else -1.0
    gain_mps, start_mps2 = sign * gain_mps, sign * start_mps2
    peak_mps2 = math.sqrt(max(jerk_mps3 * gain_mps + start_mps2**2 / 2, 0.0))
    peak_mps2 = max(min(peak_mps2, max_mps2), start_mps2)
    left_mps = gain_mps - (peak_mps2**2 - start_mps2**2 / 2) / jerk_mps3
    plateau_s = max(left_mps, 0.0) / max(peak_mps2, 1e-9)
    rise_s = (peak_mps2 - start_mps2) / jerk_mps3
    return VelocityChange(sign * jerk_mps3, rise_s, plateau_s, peak_mps2 / jerk_mps3)


@inlined
def stretched(
    state: AxisState, wanted_mps: float, fastest: VelocityChange, duration_s: float
) -> VelocityChange:
    """Return the same change with a lower plateau, so that it takes `duration_s`."""
    if total_s(fastest) >= duration_s:
        return fastest
    jerk_mps3, sign = abs(fastest.jerk_mps3), math.copysign(1.0, fastest.jerk_mps3)
    gain_mps, start_mps2 = sign * (wanted_mps - state.velocity_mps), sign * state.acceleration_mps2
    # The plateau p solves p^2 - (j T + a) p + a^2 / 2 + j dv = 0, for the starting acceleration a.
    half = (jerk_mps3 * duration_s + start_mps2) / 2
    peak_mps2 = half - math.sqrt(max(half**2 - start_mps2**2 / 2 - jerk_mps3 * gain_mps, 0.0))
    if peak_mps2 <= start_mps2:  # the acceleration is never lowered early, but only held
        held_s = max(gain_mps - start_mps2**2 / (2 * jerk_mps3), 0.0) / max(start_mps2, 1e-9)
        return VelocityChange(fastest.jerk_mps3, 0.0, held_s, max(start_mps2, 0.0) / jerk_mps3)
    rise_s, fall_s = (peak_mps2 - start_mps2) / jerk_mps3, max(peak_mps2, 0.0) / jerk_mps3
    return VelocityChange(fastest.jerk_mps3, rise_s, max(duration_s - rise_s - fall_s, 0.0), fall_s)


@inlined
def with_jerk(state: AxisState, jerk_mps3: float, time_s: float) -> AxisState:
    """Return the state after `time_s` of constant jerk."""
    position_m, velocity_mps, accel_mps2 = state
    return AxisState(
        position_m + time_s * (velocity_mps + time_s * (accel_mps2 / 2 + time_s * jerk_mps3 / 6)),
        velocity_mps + time_s * (accel_mps2 + time_s * jerk_mps3 / 2),
        accel_mps2 + time_s * jerk_mps3,
    )


@inlined
def advanced(state: AxisState, change: VelocityChange, time_s: float) -> AxisState:
    """Return the state at `time_s` into the change, which may be after its end."""
    rise_s = min(time_s, change.rise_s)
    plateau_s = min(time_s - rise_s, change.plateau_s)
    fall_s = min(time_s - rise_s - plateau_s, change.fall_s)
    state = with_jerk(with_jerk(state, change.jerk_mps3, rise_s), 0.0, plateau_s)
    state = with_jerk(state, -change.jerk_mps3, fall_s)
    return with_jerk(state, 0.0, time_s - rise_s - plateau_s - fall_s)
