"""The outer loops: from a point of a trajectory to collective thrust and body rates."""

import math
from typing import NamedTuple

from mfrl_planner.autopilot.controller import limited
from mfrl_planner.compiled.algebra import cross, dot, norm, put, vector, zero
from mfrl_planner.compiled.jit import inlined
from mfrl_planner.compiled.vectors import Mat3, Vec3, matrix, scratch, vec
from mfrl_planner.simulation.control.controller import Controller
from mfrl_planner.simulation.control.observer import observe
from mfrl_planner.simulation.physics.attitude import axes_of, in_body, quaternion
from mfrl_planner.simulation.physics.plant import gyroscopic_torque
from mfrl_planner.simulation.physics.state import Aircraft, each_times
from mfrl_planner.trajectory.bspline import Stack
from mfrl_planner.trajectory.flatness import FlatState, follow_piece
from mfrl_planner.trajectory.polynomial import TERMS, YAW_ORDERS, derivatives_at
from mfrl_planner.vehicle.physics import GRAVITY_MPS2, Physics

# The least force, over the weight, that sets the attitude. Near free fall, a small correction
# would otherwise flip the body.
MIN_STEERING_LOAD = 0.4


class Target(NamedTuple):
    """The reference state at one instant of a trajectory."""

    flight: FlatState
    side: Vec3  # level, and to the left of the heading


@inlined
def target_at(physics: Physics, position: Stack, yaw: Stack, time_s: float) -> Target:
    """Return the reference state at `time_s` into a piece from `load_piece`."""
    heading = scratch(TERMS, 0.0)
    derivatives_at(yaw, TERMS, time_s, YAW_ORDERS, heading)
    cosine, sine = (math.cos(heading[0]), math.sin(heading[0])) if heading[0] else (1.0, 0.0)
    return Target(follow_piece(physics, position, yaw, time_s), vec(-sine, cosine, 0.0))


@inlined
def _correction(controller: Controller, aircraft: Aircraft, flight: FlatState) -> Vec3:
    """Return the feedback acceleration, bounded so that a large error cannot flip the body."""
    closing = controller.position_gain * (flight.position - vector(aircraft.position_m))
    velocity = flight.velocity + limited(closing, controller.max_correction_mps)
    acceleration = controller.velocity_gain * (velocity - vector(aircraft.velocity_mps))
    return limited(acceleration, controller.max_correction_mps2)


@inlined
def _attitude_error(axes: Mat3, pointing: Vec3, target: Target) -> Vec3:
    """Return the sine of each attitude error, held at 1 past 90 degrees. Tilt ignores yaw."""
    up = in_body(axes, pointing)
    length = norm(up) if up.z > 0 else math.sqrt(up.x * up.x + up.y * up.y) + 1e-12
    yaw = -dot(axes.x, target.side)
    if dot(axes.x, target.flight.forward) < 0:
        yaw = math.copysign(1.0, yaw)
    return vec(-up.y / length, up.x / length, yaw)


@inlined
def _demand(
    aircraft: Aircraft, thrust_n: float, rates: Vec3, angular_acceleration: Vec3, torque: Vec3
) -> None:
    aircraft.demand.thrust_n = thrust_n
    put(aircraft.demand.rates_rad_per_s, rates)
    put(aircraft.demand.angular_acceleration_rad_per_s2, angular_acceleration)
    put(aircraft.demand.other_torque_n_m, torque)


@inlined
def track(controller: Controller, aircraft: Aircraft, target: Target) -> None:
    """Set the aircraft's demand from the flatness feed-forward and from feedback on the error."""
    model, flight, mass_kg = controller.model, target.flight, controller.model.physics.mass_kg
    axes = axes_of(quaternion(aircraft.attitude_xyzw))
    other_force, other_torque = observe(controller, aircraft, axes)
    acceleration = flight.acceleration + _correction(controller, aircraft, flight)
    force = mass_kg * acceleration - other_force

    lacking_n = max(MIN_STEERING_LOAD * mass_kg * GRAVITY_MPS2 - dot(force, flight.up), 0.0)
    error = _attitude_error(axes, force + lacking_n * flight.up, target)
    target_axes = matrix(flight.forward, cross(flight.up, flight.forward), flight.up)
    rates = in_body(axes, flight.rates @ target_axes) + each_times(error, controller.attitude_gains)
    net_torque = flight.torque + flight.residual_torque - gyroscopic_torque(model, flight.rates)
    angular_acceleration = each_times(net_torque, model.per_inertia)
    _demand(aircraft, dot(force, axes.z), rates, angular_acceleration, other_torque)


@inlined
def hold_rates(controller: Controller, aircraft: Aircraft, thrust_mps2: float, rates: Vec3) -> None:
    """Set the demand directly, to a collective thrust over the model's mass and body rates."""
    _, other_torque = observe(controller, aircraft, axes_of(quaternion(aircraft.attitude_xyzw)))
    _demand(aircraft, controller.model.physics.mass_kg * thrust_mps2, rates, zero(), other_torque)
