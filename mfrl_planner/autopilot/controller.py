"""What the models of PX4's and ArduPilot's position controllers have in common.

Both are a cascade: position error -> velocity -> acceleration -> tilt and thrust -> body rates.
Vectors are east, north, up. Thrust is given over the mass that the autopilot takes to hover.
"""

import math
from typing import NamedTuple

from mfrl_planner.compiled.algebra import dot, norm
from mfrl_planner.compiled.jit import inlined
from mfrl_planner.compiled.records import Record, Triple
from mfrl_planner.compiled.vectors import Vec3, vec

FILTER_HZ = 5.0  # both firmwares' stock low-pass on the derivative term


class ControllerParameters(Record):
    """A controller's gains and limits, in SI units. A limit that a firmware lacks is infinite."""

    is_ardupilot: bool
    position_gain: float  # these four are horizontal
    velocity_gain: float
    integral_gain: float
    derivative_gain: float
    vertical_position_gain: float
    vertical_velocity_gain: float
    vertical_integral_gain: float
    attitude_gain: float
    yaw_gain: float
    attitude_lag_s: float  # by which the tilt follows a steadily changing command
    tilt_rad: float
    body_rate_rad_per_s: float
    yaw_rate_rad_per_s: float
    speed_mps: float
    climb_mps: float
    descent_mps: float
    landing_mps: float
    min_throttle: float  # shares of the rotors' full thrust
    max_throttle: float  # past which the tilt is given up to hold the height
    # ArduPilot smooths each setpoint under these before it follows it.
    jerk_mps3: float
    vertical_jerk_mps3: float
    correction_mps2: float
    vertical_correction_mps2: float


class ControllerState(Record):
    """What a controller remembers from one step to the next."""

    integral_mps2: Triple
    filtered_velocity_mps: Triple  # PX4 filters the velocity, and ArduPilot its error
    derivative_mps2: Triple
    hover_error: float  # PX4's estimate of the hover thrust, over the true weight, less 1
    # The rest is ArduPilot's: its smoothed setpoint, and its smoothed attitude.
    position_m: Triple
    velocity_mps: Triple
    acceleration_mps2: Triple
    saturation: Triple  # the horizontal demand while it is over its limit, and else zero
    up_axis: Triple
    tilt_limit_rad: float


class Kinematics(NamedTuple):
    """A setpoint, or the autopilot's estimate of the aircraft."""

    position: Vec3
    velocity: Vec3
    acceleration: Vec3


@inlined
def horizontal(value: Vec3) -> Vec3:
    """Return the vector with its vertical part set to zero."""
    return vec(value.x, value.y, 0.0)


@inlined
def clipped(value: float, low: float, high: float) -> float:
    """Return the value, clamped between `low` and `high`."""
    return min(max(value, low), high)


@inlined
def limited(value: Vec3, length: float) -> Vec3:
    """Return the vector, scaled down to `length` if it is longer."""
    return value if dot(value, value) <= length * length else value * (length / norm(value))


@inlined
def filter_share(step_s: float) -> float:
    """Return the low-pass filter's coefficient, dt / (dt + 1 / (2 pi f))."""
    return step_s / (step_s + 1 / (2 * math.pi * FILTER_HZ))
