"""The parameters that shape a flight in mission mode, in SI units."""

import math

from mfrl_planner.autopilot.ardupilot import ardupilot_controller
from mfrl_planner.autopilot.parameters import PX4, parameter_values
from mfrl_planner.autopilot.px4 import px4_controller
from mfrl_planner.compiled.records import Record
from mfrl_planner.vehicle.description import AutopilotSection

MAX_STEP_S = 0.1
_GAINS = "position_gain", "velocity_gain", "integral_gain", "derivative_gain"
_CONTROLLER_FIELDS = *_GAINS, "attitude_lag_s", "tilt_rad"


class Tuning(Record):
    """One autopilot's settings. A field that its firmware does not have is 0."""

    cruise_mps: float
    top_mps: float  # neither a speed command nor the controller exceeds this
    climb_mps: float
    descent_mps: float
    acceleration_mps2: float
    up_mps2: float
    down_mps2: float
    corner_mps2: float
    jerk_mps3: float
    vertical_jerk_mps3: float  # in a take-off or a landing
    jerk_rise_s: float  # the time in which the jerk reaches its limit
    acceptance_m: float
    vertical_acceptance_m: float
    yaw_rate_rad_per_s: float
    circle_rate_rad_per_s: float
    max_lag_m: float  # the setpoint waits for an aircraft that is this far behind
    take_off_mps: float
    take_off_ramp_s: float
    # A landing slows from `approach_mps` to `landing_mps` between the two heights.
    approach_mps: float
    landing_mps: float
    approach_height_m: float
    landing_height_m: float
    return_mps: float
    return_height_m: float
    return_climb_m: float  # the least climb before a return
    return_hold_s: float  # over home
    # The horizontal position controller.
    position_gain: float  # 1/s
    velocity_gain: float  # 1/s
    integral_gain: float  # 1/s^2
    derivative_gain: float
    feed_forward_gain: float
    attitude_lag_s: float
    tilt_rad: float
    step_s: float  # of the simulation; short enough for the gains


def tuning_of(section: AutopilotSection) -> Tuning:
    """Return the tuning of a PX4 or ArduPilot section."""
    values = parameter_values(section)
    if section.firmware == PX4:
        fields, controller = _px4_fields(values), px4_controller(values)
    else:
        fields, controller = _ardupilot_fields(values), ardupilot_controller(values)
    fields |= {name: float(getattr(controller, name)) for name in _CONTROLLER_FIELDS}
    fields["step_s"] = min(MAX_STEP_S, 0.3 / max(fields["velocity_gain"], fields["position_gain"]))
    return Tuning.of(**dict.fromkeys(Tuning.__annotations__, 0.0) | fields)


def _px4_fields(values: dict[str, float]) -> dict[str, float]:
    return {
        "cruise_mps": values["MPC_XY_CRUISE"],
        "top_mps": values["MPC_XY_VEL_MAX"],
        "climb_mps": min(values["MPC_Z_V_AUTO_UP"], values["MPC_Z_VEL_MAX_UP"]),
        "descent_mps": min(values["MPC_Z_V_AUTO_DN"], values["MPC_Z_VEL_MAX_DN"]),
        "acceleration_mps2": values["MPC_ACC_HOR"],
        "up_mps2": values["MPC_ACC_UP_MAX"],
        "down_mps2": values["MPC_ACC_DOWN_MAX"],
        "corner_mps2": values["MPC_XY_TRAJ_P"] * values["MPC_ACC_HOR"],
        "jerk_mps3": values["MPC_JERK_AUTO"],
        "acceptance_m": values["NAV_ACC_RAD"],
        "vertical_acceptance_m": values["NAV_MC_ALT_RAD"],
        "yaw_rate_rad_per_s": math.radians(values["MPC_YAWRAUTO_MAX"]),
        "max_lag_m": values["MPC_XY_ERR_MAX"],
        "take_off_mps": values["MPC_TKO_SPEED"],
        "take_off_ramp_s": values["MPC_TKO_RAMP_T"],
        "approach_mps": values["MPC_Z_VEL_MAX_DN"],
        "landing_mps": values["MPC_LAND_SPEED"],
        "approach_height_m": max(values["MPC_LAND_ALT1"], values["MPC_LAND_ALT2"]),
        "landing_height_m": values["MPC_LAND_ALT2"],
        "return_mps": values["MPC_XY_CRUISE"],
        "return_height_m": values["RTL_RETURN_ALT"],
        "return_hold_s": max(values["RTL_LAND_DELAY"], 0.0),
        "feed_forward_gain": 1.0,
    }


def _ardupilot_fields(values: dict[str, float]) -> dict[str, float]:
    return {
        "cruise_mps": values["WPNAV_SPEED"] / 100,
        "top_mps": math.inf,
        "climb_mps": values["WPNAV_SPEED_UP"] / 100,
        "descent_mps": values["WPNAV_SPEED_DN"] / 100,
        "acceleration_mps2": values["WPNAV_ACCEL"] / 100,
        "up_mps2": values["WPNAV_ACCEL_Z"] / 100,
        "down_mps2": values["WPNAV_ACCEL_Z"] / 100,
        "corner_mps2": (values["WPNAV_ACCEL_C"] or 2 * values["WPNAV_ACCEL"]) / 100,
        "jerk_mps3": values["WPNAV_JERK"],
        "vertical_jerk_mps3": values["PSC_JERK_Z"],
        "jerk_rise_s": 2 * max(values["ATC_INPUT_TC"], 0.1),
        "acceptance_m": values["WPNAV_RADIUS"] / 100,
        "circle_rate_rad_per_s": math.radians(max(abs(values["CIRCLE_RATE"]), 0.1)),
        "approach_mps": values["LAND_SPEED_HIGH"] / 100,  # 0 leaves it to the descent speed
        "landing_mps": values["LAND_SPEED"] / 100,
        "landing_height_m": max(values["LAND_ALT_LOW"] / 100, 1.0),
        "return_mps": (values["RTL_SPEED"] or values["WPNAV_SPEED"]) / 100,
        "return_height_m": values["RTL_ALT"] / 100,
        "return_climb_m": values["RTL_CLIMB_MIN"] / 100,
        "return_hold_s": values["RTL_LOIT_TIME"] / 1000,
        # The derivative term acts on the error, so it also passes the setpoint's acceleration.
        "feed_forward_gain": 1.0 + values["PSC_VELXY_D"],
    }
