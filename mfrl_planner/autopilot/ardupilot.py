"""A model of ArduCopter's position controller in guided mode.

It follows the position control pages of ArduPilot's manual. A jerk-limited filter smooths each
setpoint, and the cascade follows the filter's output. So a plan with more jerk than that limit is
not followed, however well the aircraft flies.
"""

import math

from mfrl_planner.autopilot.controller import (
    ControllerParameters,
    ControllerState,
    Kinematics,
    clipped,
    filter_share,
    horizontal,
    limited,
)
from mfrl_planner.compiled.algebra import dot, norm, put, vector, zero
from mfrl_planner.compiled.jit import inlined
from mfrl_planner.compiled.vectors import Vec3, vec
from mfrl_planner.vehicle.physics import GRAVITY_MPS2

TILT_THROTTLE = 0.8  # the firmware lowers its tilt limit to keep the throttle under this
MIN_TILT_RAD = math.radians(10)
TILT_LIMIT_LAG_S = 1.0  # ATC_ANG_LIM_TC
# An inner loop on the vertical acceleration removes an error of thrust in about this time.
THRUST_LOOP_S = 1.0


def ardupilot_controller(values: dict[str, float]) -> ControllerParameters:
    """Return the controller for ArduPilot's parameters, as `parameter_values` gives them."""

    def lowest_set(*names: str) -> float:
        return min(values[name] or math.inf for name in names)

    attitude_gain = min(values["ATC_ANG_RLL_P"], values["ATC_ANG_PIT_P"])
    rate_rad_per_s = math.radians(lowest_set("ATC_RATE_R_MAX", "ATC_RATE_P_MAX"))
    turning_rad_per_s2 = math.radians(lowest_set("ATC_ACCEL_R_MAX", "ATC_ACCEL_P_MAX") / 100)
    correction_mps2 = values["WPNAV_ACCEL"] / 100
    # The firmware lowers its jerk limit to what the attitude's own limits allow.
    attitude_jerk_mps3 = min(
        GRAVITY_MPS2 * rate_rad_per_s,
        0.5 * math.sqrt(correction_mps2 * GRAVITY_MPS2 * turning_rad_per_s2),
    )
    smooths = values["ATC_RATE_FF_ENAB"] > 0
    return ControllerParameters.of(
        is_ardupilot=True,
        position_gain=values["PSC_POSXY_P"],
        velocity_gain=values["PSC_VELXY_P"],
        integral_gain=values["PSC_VELXY_I"],
        derivative_gain=values["PSC_VELXY_D"],
        vertical_position_gain=values["PSC_POSZ_P"],
        vertical_velocity_gain=values["PSC_VELZ_P"],
        vertical_integral_gain=0.0,
        attitude_gain=attitude_gain,
        yaw_gain=values["ATC_ANG_YAW_P"],
        attitude_lag_s=max(values["ATC_INPUT_TC"], 0.01) if smooths else 1 / attitude_gain,
        tilt_rad=math.radians(min(values["ANGLE_MAX"] / 100, lowest_set("PSC_ANGLE_MAX"))),
        body_rate_rad_per_s=rate_rad_per_s,
        yaw_rate_rad_per_s=math.radians(values["ATC_SLEW_YAW"] / 100),
        speed_mps=math.inf,
        climb_mps=math.inf,
        descent_mps=math.inf,
        landing_mps=values["LAND_SPEED"] / 100,
        min_throttle=0.0,
        max_throttle=TILT_THROTTLE,
        jerk_mps3=min(values["PSC_JERK_XY"], attitude_jerk_mps3 if smooths else math.inf),
        vertical_jerk_mps3=values["PSC_JERK_Z"],
        correction_mps2=correction_mps2,
        vertical_correction_mps2=values["WPNAV_ACCEL_Z"] / 100,
    )


@inlined
def _closing_rate(error: Vec3, gain: float, braking: float) -> Vec3:
    """Proportional near the target, and further off no faster than `braking` can stop."""
    size = norm(error)
    if size * gain**2 <= braking:
        return error * gain
    return error * (math.sqrt(2 * braking * size - (braking / gain) ** 2) / size)


@inlined
def _smoothing_step(
    gap: Kinematics, correction_mps2: float, jerk_mps3: float, step_s: float
) -> Vec3:
    """The change of the filter's acceleration. `gap` is the setpoint less the filter's state."""
    gain = min(jerk_mps3 / correction_mps2, 1 / step_s)
    closing = gap.velocity + _closing_rate(gap.position, gain / 2, correction_mps2 / 2)
    correction = limited(_closing_rate(closing, gain, jerk_mps3), correction_mps2)
    return limited(gap.acceleration + correction, jerk_mps3 * step_s)


@inlined
def _smoothed(
    parameters: ControllerParameters,
    state: ControllerState,
    setpoint: Kinematics,
    estimate: Kinematics,
    step_s: float,
) -> Kinematics:
    """Advance the filter by a step. At the tilt limit it waits for an aircraft that is behind."""
    position, velocity = vector(state.position_m), vector(state.velocity_mps)
    acceleration, saturation = vector(state.acceleration_mps2), vector(state.saturation)
    move, speeding = (velocity + acceleration * (step_s / 2)) * step_s, acceleration * step_s
    if min(dot(move, saturation), dot(position - estimate.position, saturation)) > 0:
        move -= horizontal(move)
    too_slow = dot(vector(state.filtered_velocity_mps), saturation)
    if min(dot(speeding, saturation), too_slow, dot(velocity, saturation)) > 0:
        speeding -= horizontal(speeding)
    position, velocity = position + move, velocity + speeding

    gap = Kinematics(
        setpoint.position - position,
        setpoint.velocity - velocity,
        setpoint.acceleration - acceleration,
    )
    level = Kinematics(
        horizontal(gap.position), horizontal(gap.velocity), horizontal(gap.acceleration)
    )
    upright = Kinematics(
        gap.position - level.position,
        gap.velocity - level.velocity,
        gap.acceleration - level.acceleration,
    )
    acceleration += _smoothing_step(level, parameters.correction_mps2, parameters.jerk_mps3, step_s)
    acceleration += _smoothing_step(
        upright, parameters.vertical_correction_mps2, parameters.vertical_jerk_mps3, step_s
    )
    put(state.position_m, position)
    put(state.velocity_mps, velocity)
    put(state.acceleration_mps2, acceleration)
    return Kinematics(position, velocity, acceleration)


@inlined
def _within_tilt(demand: Vec3, velocity: Vec3, max_mps2: float) -> Vec3:
    """The part across the path comes first, so the aircraft falls behind before it strays."""
    along = velocity * (1 / (norm(velocity) + 1e-9))
    ahead = dot(demand, along)
    across = limited(demand - along * ahead, max_mps2)
    left_mps2 = math.sqrt(max(max_mps2**2 - dot(across, across), 0.0))
    return across + along * clipped(ahead, -left_mps2, left_mps2)


@inlined
def ardupilot_thrust(
    parameters: ControllerParameters,
    state: ControllerState,
    setpoint: Kinematics,
    estimate: Kinematics,
    full_thrust_mps2: float,
    step_s: float,
) -> Vec3:
    """One step of the controller. Returns the thrust vector, in m/s^2."""
    target = _smoothed(parameters, state, setpoint, estimate, step_s)
    error, velocity_error = target.position - estimate.position, target.velocity - estimate.velocity
    closing = _closing_rate(horizontal(error), parameters.position_gain, parameters.correction_mps2)
    filtered, derivative = vector(state.filtered_velocity_mps), vector(state.derivative_mps2)
    change = (horizontal(velocity_error) + closing - filtered) * filter_share(step_s)
    filtered += change
    derivative += (change * (1 / step_s) - derivative) * filter_share(step_s)
    integral = horizontal(vector(state.integral_mps2))
    grown = integral + filtered * (parameters.integral_gain * step_s)
    winding_up = dot(filtered, vector(state.saturation)) > 0
    integral = limited(grown, norm(integral)) if winding_up else grown
    demand = horizontal(target.acceleration) + integral
    demand += filtered * parameters.velocity_gain + derivative * parameters.derivative_gain

    rising = _closing_rate(
        error - horizontal(error),
        parameters.vertical_position_gain,
        parameters.vertical_correction_mps2,
    )
    upward = target.acceleration.z + parameters.vertical_velocity_gain * (
        velocity_error.z + rising.z
    )
    bias = state.integral_mps2[2] + (upward - estimate.acceleration.z) * (step_s / THRUST_LOOP_S)
    bias = clipped(bias, -GRAVITY_MPS2, full_thrust_mps2 - GRAVITY_MPS2)
    lift = clipped(GRAVITY_MPS2 + upward + bias, 0.1 * GRAVITY_MPS2, full_thrust_mps2)
    allowed_rad = math.acos(min(lift / (parameters.max_throttle * full_thrust_mps2), 1.0))
    state.tilt_limit_rad += (allowed_rad - state.tilt_limit_rad) * (step_s / TILT_LIMIT_LAG_S)

    tilt_rad = min(parameters.tilt_rad, max(state.tilt_limit_rad, MIN_TILT_RAD))
    max_mps2 = GRAVITY_MPS2 * math.tan(tilt_rad)
    saturated = norm(demand) > max_mps2
    put(state.saturation, demand if saturated else zero())
    if saturated:
        demand = _within_tilt(demand, horizontal(target.velocity), max_mps2)
    put(state.filtered_velocity_mps, filtered)
    put(state.derivative_mps2, derivative)
    put(state.integral_mps2, integral + vec(0.0, 0.0, bias))
    return (demand + vec(0.0, 0.0, GRAVITY_MPS2)) * (lift / GRAVITY_MPS2)
