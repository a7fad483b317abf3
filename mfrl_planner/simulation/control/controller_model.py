"""The model of PX4 or ArduPilot in a simulated aircraft: from a setpoint to thrust and body rates.

The position controllers are in `mfrl_planner.autopilot`. This adds the attitude controller and the
error of the estimator. The rate loop is the built-in one, and the hover thrust is already learned.
"""

import math
from typing import NamedTuple

import numpy as np

from mfrl_planner.arrays import Floats
from mfrl_planner.autopilot.ardupilot import ardupilot_thrust
from mfrl_planner.autopilot.controller import (
    ControllerParameters,
    ControllerState,
    Kinematics,
    clipped,
    horizontal,
    limited,
)
from mfrl_planner.autopilot.px4 import px4_thrust
from mfrl_planner.compiled.algebra import cross, dot, norm, put, vector, zero
from mfrl_planner.compiled.jit import inlined, kernel
from mfrl_planner.compiled.vectors import Vec3, load, vec
from mfrl_planner.simulation.control.controller import OUTER_PERIOD_S, outer_stride
from mfrl_planner.simulation.control.rotor_control import steer
from mfrl_planner.simulation.control.tracking import hold_rates
from mfrl_planner.simulation.disturbances import gauss_markov
from mfrl_planner.simulation.physics.attitude import axes_of, in_body, quaternion
from mfrl_planner.simulation.physics.dynamics import advance, step_of
from mfrl_planner.simulation.physics.plant import Plant, top_speed
from mfrl_planner.simulation.physics.state import Aircraft
from mfrl_planner.simulation.setting import Setting
from mfrl_planner.vehicle.physics import GRAVITY_MPS2

# The estimator's errors: standard deviations for each metre of `position_error_m`, and their
# correlation times. They match the firmwares' estimators on the simulated sensors.
POSITION_STD, POSITION_TIME_S = np.array([0.3, 0.3, 0.4]), 10.0
VELOCITY_STD_PER_S, VELOCITY_TIME_S = 0.1, 1.0
# Measured on the firmwares: PX4 acts on a setpoint late, and ArduPilot's estimate trails the truth.
PX4_SETPOINT_LAG_S, ARDUPILOT_ESTIMATE_LAG_S = 0.014, 0.022


class ControllerModel(NamedTuple):
    """The parameters of a modelled autopilot, and its controllers' state."""

    parameters: ControllerParameters
    state: ControllerState


def estimator_errors(position_error_m: float, count: int, period_s: float, seed: int) -> Floats:
    """Return errors `period_s` apart: `[row, 0]` of position (m), `[row, 1]` of velocity (m/s)."""
    position = gauss_markov(np.random.default_rng([seed, 1]), count, period_s / POSITION_TIME_S)
    velocity = gauss_markov(np.random.default_rng([seed, 2]), count, period_s / VELOCITY_TIME_S)
    return position_error_m * np.stack([POSITION_STD * position, VELOCITY_STD_PER_S * velocity], 1)


def settled_model(parameters: ControllerParameters, aircraft: Aircraft) -> ControllerModel:
    """Return a model whose filters and integrators have settled on the aircraft's motion."""
    state = np.zeros(1, ControllerState.dtype)[0]
    _settle(parameters, state, aircraft)
    return ControllerModel(parameters, state)


@kernel
def _settle(parameters: ControllerParameters, state: ControllerState, aircraft: Aircraft) -> None:
    up, velocity = axes_of(quaternion(aircraft.attitude_xyzw)).z, vector(aircraft.velocity_mps)
    # At rest the integrator holds the wind's drag. In motion the feed-forward supplies PX4's.
    moving = norm(velocity) > 0.1
    fed_forward = moving and not parameters.is_ardupilot
    held = horizontal(up * (GRAVITY_MPS2 / up.z) - vector(aircraft.acceleration_mps2))
    flying = aircraft.rotor_speeds_rad_per_s[0] > 0
    put(state.integral_mps2, held if flying and not fed_forward else zero())
    put(state.filtered_velocity_mps, zero() if parameters.is_ardupilot else velocity)
    put(state.position_m, vector(aircraft.position_m))
    put(state.velocity_mps, velocity)
    put(state.acceleration_mps2, vector(aircraft.acceleration_mps2) if moving else zero())
    put(state.up_axis, up)
    state.tilt_limit_rad = parameters.tilt_rad


@inlined
def _body_rates(
    model: ControllerModel, aircraft: Aircraft, pointing: Vec3, setpoint: Floats
) -> Vec3:
    """Return body rates proportional to the attitude error, plus ArduPilot's feed-forward."""
    parameters, state = model
    axes, rotation_rate = axes_of(quaternion(aircraft.attitude_xyzw)), zero()
    if parameters.is_ardupilot:
        target = vector(state.up_axis)
        rotation_rate = cross(target, pointing) * (1 / parameters.attitude_lag_s)
        target += cross(rotation_rate, target) * OUTER_PERIOD_S
        pointing = target * (1 / norm(target))
        put(state.up_axis, pointing)
    rotation_rate += cross(axes.z, pointing) * parameters.attitude_gain
    tilting = limited(horizontal(in_body(axes, rotation_rate)), parameters.body_rate_rad_per_s)

    # The heading is that of the body once it is levelled by the shortest turn.
    heading_rad = 2 * math.atan2(aircraft.attitude_xyzw[2], aircraft.attitude_xyzw[3])
    error_rad = (setpoint[0, 3] - heading_rad + math.pi) % math.tau - math.pi
    yaw_rate = setpoint[1, 3] + parameters.yaw_gain * error_rad
    limit = parameters.yaw_rate_rad_per_s
    return tilting + in_body(axes, vec(0.0, 0.0, clipped(yaw_rate, -limit, limit)))


@inlined
def _thrust_and_rates(
    model: ControllerModel,
    plant: Plant,
    aircraft: Aircraft,
    setpoint: Floats,
    age_s: float,
    errors: Floats,
) -> tuple[float, Vec3]:
    """Thrust in N and body rates, toward a setpoint that came `age_s` ago."""
    parameters, state = model
    physics, position, velocity = plant.physics, vector(setpoint[0]), vector(setpoint[1])
    acceleration = vector(setpoint[2])
    # ArduPilot moves a setpoint on until the next, and PX4 holds it.
    shift_s = age_s + ARDUPILOT_ESTIMATE_LAG_S if parameters.is_ardupilot else -PX4_SETPOINT_LAG_S
    position += (velocity + acceleration * (shift_s / 2)) * shift_s
    velocity += acceleration * shift_s
    wanted = Kinematics(position, velocity, acceleration)
    estimate = Kinematics(
        vector(aircraft.position_m) + load(errors, 0),
        vector(aircraft.velocity_mps) + load(errors, 1),
        vector(aircraft.acceleration_mps2),
    )
    rotor_n = physics.thrust_coefficient * top_speed(plant, aircraft.voltage_v) ** 2
    full_mps2 = physics.rotor_count * rotor_n / physics.mass_kg
    if parameters.is_ardupilot:
        thrust = ardupilot_thrust(parameters, state, wanted, estimate, full_mps2, OUTER_PERIOD_S)
    else:
        thrust = px4_thrust(parameters, state, wanted, estimate, full_mps2, OUTER_PERIOD_S)
    rates = _body_rates(model, aircraft, thrust * (1 / (norm(thrust) + 1e-9)), setpoint)
    if parameters.is_ardupilot:  # it divides the thrust by the cosine of the present tilt
        upright = dot(axes_of(quaternion(aircraft.attitude_xyzw)).z, vec(0.0, 0.0, 1.0))
        return physics.mass_kg * thrust.z / max(upright, 0.1), rates
    return physics.mass_kg * norm(thrust), rates


@kernel
def demand_by_model(
    model: ControllerModel,
    setting: Setting,
    aircraft: Aircraft,
    setpoint: Floats,
    errors: Floats,
    age_s: float,
) -> None:
    """Set the demand on the rate loop, for the next `OUTER_PERIOD_S`."""
    plant, _, controller = setting
    thrust_n, rates = _thrust_and_rates(model, plant, aircraft, setpoint, age_s, errors)
    hold_rates(controller, aircraft, thrust_n / controller.model.physics.mass_kg, rates)


@kernel
def fly_setpoint(
    model: ControllerModel,
    setting: Setting,
    aircraft: Aircraft,
    setpoint: Floats,
    errors: Floats,
    steps: int,
    step_s: float,
) -> None:
    """Fly the built-in physics for a number of steps, from the arrival of a setpoint."""
    plant, pack, controller = setting
    step, stride = step_of(plant, step_s), outer_stride(step_s)
    for done in range(steps):
        if done % stride == 0:
            demand_by_model(model, setting, aircraft, setpoint, errors, done * step_s)
        steer(controller, step_s, aircraft)
        advance(plant, pack, step, aircraft)
