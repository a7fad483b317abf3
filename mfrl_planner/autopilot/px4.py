"""A model of PX4's multicopter position controller in offboard mode.

It follows the controller diagrams in PX4's manual. Its velocity setpoint is capped, so a plan at
the cap never recovers a lag. Its derivative term acts on the measured acceleration.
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
from mfrl_planner.compiled.algebra import dot, norm, put, vector
from mfrl_planner.compiled.jit import inlined
from mfrl_planner.compiled.vectors import Vec3, vec
from mfrl_planner.vehicle.physics import GRAVITY_MPS2

HOVER_ESTIMATE_S = 3.0  # in which the estimate of the hover thrust follows the air's lift
HORIZONTAL_THRUST_MARGIN = 0.3  # MPC_THR_XY_MARG: of full thrust, never given up for height


def px4_controller(values: dict[str, float]) -> ControllerParameters:
    """Return the controller for PX4's parameters, as `parameter_values` gives them."""
    attitude_gain = min(values["MC_ROLL_P"], values["MC_PITCH_P"])
    return ControllerParameters.of(
        is_ardupilot=False,
        position_gain=values["MPC_XY_P"],
        velocity_gain=values["MPC_XY_VEL_P_ACC"],
        integral_gain=values["MPC_XY_VEL_I_ACC"],
        derivative_gain=values["MPC_XY_VEL_D_ACC"],
        vertical_position_gain=values["MPC_Z_P"],
        vertical_velocity_gain=values["MPC_Z_VEL_P_ACC"],
        vertical_integral_gain=values["MPC_Z_VEL_I_ACC"],
        attitude_gain=attitude_gain,
        yaw_gain=values["MC_YAW_P"],
        attitude_lag_s=1 / attitude_gain,
        tilt_rad=math.radians(values["MPC_TILTMAX_AIR"]),
        body_rate_rad_per_s=math.radians(
            min(values["MC_ROLLRATE_MAX"], values["MC_PITCHRATE_MAX"])
        ),
        yaw_rate_rad_per_s=math.radians(values["MC_YAWRATE_MAX"]),
        speed_mps=values["MPC_XY_VEL_MAX"],
        climb_mps=values["MPC_Z_VEL_MAX_UP"],
        descent_mps=values["MPC_Z_VEL_MAX_DN"],
        landing_mps=values["MPC_LAND_SPEED"],
        min_throttle=values["MPC_THR_MIN"],
        max_throttle=values["MPC_THR_MAX"],
        jerk_mps3=math.inf,
        vertical_jerk_mps3=math.inf,
        correction_mps2=math.inf,
        vertical_correction_mps2=math.inf,
    )


@inlined
def _capped_velocity(correction: Vec3, planned: Vec3, cap_mps: float) -> Vec3:
    """The correction of the position comes first, and the planned velocity gets what is left."""
    if norm(correction + planned) <= cap_mps:
        return correction + planned
    if norm(correction) >= cap_mps:
        return limited(correction, cap_mps)
    along = planned * (1 / norm(planned))
    ahead_mps = dot(correction, along)
    left_mps = math.sqrt(ahead_mps**2 + cap_mps**2 - dot(correction, correction)) - ahead_mps
    return correction + along * left_mps


@inlined
def px4_thrust(
    parameters: ControllerParameters,
    state: ControllerState,
    setpoint: Kinematics,
    estimate: Kinematics,
    full_thrust_mps2: float,
    step_s: float,
) -> Vec3:
    """One step of the controller. Returns the thrust vector, in m/s^2."""
    error = setpoint.position - estimate.position
    level_error = _capped_velocity(
        horizontal(error) * parameters.position_gain,
        horizontal(setpoint.velocity),
        parameters.speed_mps,
    ) - horizontal(estimate.velocity)
    climb_mps = setpoint.velocity.z + parameters.vertical_position_gain * error.z
    climb_error = (
        clipped(climb_mps, -parameters.descent_mps, parameters.climb_mps) - estimate.velocity.z
    )

    filtered = vector(state.filtered_velocity_mps)
    change = (estimate.velocity - filtered) * filter_share(step_s)
    put(state.filtered_velocity_mps, filtered + change)
    integral = vector(state.integral_mps2)
    demand = horizontal(
        setpoint.acceleration + integral - change * (parameters.derivative_gain / step_s)
    )
    demand += level_error * parameters.velocity_gain
    lift = GRAVITY_MPS2 + setpoint.acceleration.z + integral.z
    lift += parameters.vertical_velocity_gain * climb_error

    # The tilt comes from the horizontal demand alone. Height has the first claim on the thrust.
    tangent = limited(demand * (1 / GRAVITY_MPS2), math.tan(parameters.tilt_rad))
    most = parameters.max_throttle * full_thrust_mps2
    sideways = tangent * max(lift, parameters.min_throttle * full_thrust_mps2)
    kept = min(norm(sideways), HORIZONTAL_THRUST_MARGIN * full_thrust_mps2, most)
    given = clipped(lift, parameters.min_throttle * full_thrust_mps2, math.sqrt(most**2 - kept**2))
    sideways = limited(sideways, math.sqrt(max(most**2 - given**2, 0.0)))

    # Anti-windup: the horizontal integral unwinds by the demand that was not met.
    hover_error = given / max(GRAVITY_MPS2 + estimate.acceleration.z, 1.0) - 1
    state.hover_error += (hover_error - state.hover_error) * (step_s / HOVER_ESTIMATE_S)
    produced = sideways * (1 / (1 + state.hover_error))
    if norm(demand) > norm(produced):
        level_error -= (demand - produced) * (2 / parameters.velocity_gain)
    if (lift - given) * climb_error > 0:
        climb_error = 0.0
    growth = level_error * parameters.integral_gain
    growth += vec(0.0, 0.0, parameters.vertical_integral_gain * climb_error)
    put(state.integral_mps2, integral + growth * step_s)
    return sideways + vec(0.0, 0.0, given)
