"""Differential flatness with drag: the attitude, rates and rotor thrusts that follow a curve."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from mfrl_planner.arrays import Floats
from mfrl_planner.compiled.algebra import TINY, cross, dot, norm, zero
from mfrl_planner.compiled.jit import inlined, inner, kernel
from mfrl_planner.compiled.vectors import Vec3, scratch, store, vec
from mfrl_planner.trajectory.bspline import Stack
from mfrl_planner.trajectory.polynomial import (
    QUINTIC_TERMS,
    STATE_ORDERS,
    TERMS,
    YAW_ORDERS,
    Trajectory,
    derivatives_at,
    is_quintic,
    load_piece,
    piece_at,
)
from mfrl_planner.trajectory.residual_balance import ForceDemand, settle_residual
from mfrl_planner.vehicle.physics import (
    Physics,
    air_velocity,
    axis_force,
    rotor_speed,
    rotor_thrust,
    thrust_along,
)
from mfrl_planner.vehicle.power import power_draw, still_air_power

RESIDUAL_STEP_S = 1e-4  # the step of the finite difference for the residual's rate


class FlatState(NamedTuple):
    """One instant of exact tracking. Axes are the body's; rates and torque are in its frame."""

    position: Vec3
    velocity: Vec3
    acceleration: Vec3
    jerk: Vec3
    airflow: Vec3
    forward: Vec3
    up: Vec3
    yaw_rate: float
    rates: Vec3
    thrust_n: float
    torque: Vec3  # from the rotors
    residual_torque: Vec3
    converged: bool  # false where no attitude was found that agrees with the residual


class FlightSamples(NamedTuple):
    """Exact tracking at many times, a row for each."""

    up_axis: Floats
    body_rates_rad_per_s: Floats
    rotor_speeds_rad_per_s: Floats
    power_w: Floats


@inlined
def _direction(value: Vec3, rate: Vec3, curvature: Vec3) -> tuple[float, Vec3, Vec3, Vec3]:
    """A moving vector's length, and its unit vector with two derivatives."""
    length = norm(value)
    inverse_length = 1 / length
    unit = value * inverse_length
    growth = dot(unit, rate)
    turn = (rate - growth * unit) * inverse_length
    growth_rate = dot(turn, rate) + dot(unit, curvature)
    return length, unit, turn, (curvature - growth_rate * unit - 2 * growth * turn) * inverse_length


@inlined
def _force_derivatives(
    physics: Physics, airflow: Vec3, acceleration: Vec3, jerk: Vec3, snap: Vec3
) -> tuple[Vec3, Vec3]:
    """The first and second time derivatives of `axis_force`."""
    airspeed = norm(airflow)
    along = airflow * (1 / (airspeed + TINY))
    airspeed_rate = dot(along, acceleration)
    airspeed_term = dot(acceleration, acceleration) + dot(airflow, jerk) - airspeed_rate**2
    damping = physics.body_drag * airspeed + physics.rotor_drag
    return (
        physics.mass_kg * jerk
        + damping * acceleration
        + physics.body_drag * airspeed_rate * airflow,
        physics.mass_kg * snap
        + damping * jerk
        + physics.body_drag * (2 * airspeed_rate * acceleration + airspeed_term * along),
    )


@inlined
def _follow(
    physics: Physics, motion: Stack, yaw: Stack, external: Vec3, external_rate: Vec3
) -> FlatState:
    """From position up to snap, and yaw up to its acceleration. Yaw is Z-Y-X, as in REP 103.

    `external` is a further force on the body.
    """
    airflow = air_velocity(physics, motion[1])
    force_rate, force_curvature = _force_derivatives(
        physics, airflow, motion[2], motion[3], motion[4]
    )
    force_n, up, up_rate, up_curvature = _direction(
        axis_force(physics, airflow, motion[2]) - external,
        force_rate - external_rate,
        force_curvature,
    )

    cosine, sine = (math.cos(yaw[0]), math.sin(yaw[0])) if yaw[0] else (1.0, 0.0)
    ahead, side = vec(cosine, sine, 0.0), vec(-sine, cosine, 0.0)
    side_rate = ahead * -yaw[1]
    side_curvature = ahead * -yaw[2] - side * yaw[1] ** 2
    _, forward, forward_rate, forward_curvature = _direction(
        cross(side, up),
        cross(side_rate, up) + cross(side, up_rate),
        cross(side_curvature, up) + 2 * cross(side_rate, up_rate) + cross(side, up_curvature),
    )
    left = cross(up, forward)

    p, q, r = -dot(up_rate, left), dot(up_rate, forward), dot(forward_rate, left)
    inertia = physics.inertia_kg_m2
    torque = vec(
        inertia[0] * (q * r - dot(up_curvature, left)) + (inertia[2] - inertia[1]) * q * r,
        inertia[1] * (dot(up_curvature, forward) - p * r) + (inertia[0] - inertia[2]) * p * r,
        inertia[2] * (dot(forward_curvature, left) - p * q) + (inertia[1] - inertia[0]) * p * q,
    )
    thrust_n = thrust_along(physics, force_n, up, airflow)
    return FlatState(
        motion[0],
        motion[1],
        motion[2],
        motion[3],
        airflow,
        forward,
        up,
        yaw[1],
        vec(p, q, r),
        thrust_n,
        torque,
        zero(),
        True,
    )


@inlined
def follow(physics: Physics, motion: Stack, yaw: Stack) -> FlatState:
    """Return the state of exact tracking for given derivatives, ignoring the residual model."""
    return _follow(physics, motion, yaw, zero(), zero())


@inlined
def follow_piece(physics: Physics, position: Stack, yaw: Stack, time_s: float) -> FlatState:
    """Return the state of exact tracking at `time_s` into a piece from `load_piece`."""
    motion, heading = scratch(TERMS, zero()), scratch(TERMS, 0.0)
    if is_quintic(position):  # a constant count lets the compiler unroll each branch
        derivatives_at(position, QUINTIC_TERMS, time_s, STATE_ORDERS, motion)
    else:
        derivatives_at(position, TERMS, time_s, STATE_ORDERS, motion)
    derivatives_at(yaw, TERMS, time_s, YAW_ORDERS, heading)
    if physics.residual.present:
        return _follow_with_residual(physics, position, yaw, time_s)
    return follow(physics, motion, heading)


@inner
def _follow_with_residual(
    physics: Physics, position: Stack, yaw: Stack, time_s: float
) -> FlatState:
    """Like `follow`, with the residual force and its first time derivative.

    Its second derivative is left out, because it is an impulse at each edge of the residual's
    range.
    """
    motion, heading = scratch(TERMS, zero()), scratch(TERMS, 0.0)
    derivatives_at(position, TERMS, time_s, STATE_ORDERS, motion)
    derivatives_at(yaw, TERMS, time_s, YAW_ORDERS, heading)
    ahead = vec(math.cos(heading[0]), math.sin(heading[0]), 0.0)
    airflow, side = air_velocity(physics, motion[1]), vec(-ahead.y, ahead.x, 0.0)
    later_airflow = airflow + RESIDUAL_STEP_S * motion[2]
    force, later_force, torque, settled = settle_residual(
        physics,
        ForceDemand(airflow, axis_force(physics, airflow, motion[2]), side),
        ForceDemand(
            later_airflow,
            axis_force(physics, later_airflow, motion[2] + RESIDUAL_STEP_S * motion[3]),
            side - (RESIDUAL_STEP_S * heading[1]) * ahead,
        ),
    )
    flight = _follow(physics, motion, heading, force, (later_force - force) * (1 / RESIDUAL_STEP_S))
    return FlatState(*flight[:-3], flight.torque - torque, torque, settled)


@inlined
def flight_power(physics: Physics, flight: FlatState) -> float:
    """Return the electrical power in watts at one instant."""
    still_air_w = still_air_power(physics, flight.thrust_n, flight.torque)
    return power_draw(physics, still_air_w, flight.thrust_n, flight.up, flight.airflow).watts


def sample_flight(physics: Physics, trajectory: Trajectory, times_s: ArrayLike) -> FlightSamples:
    """Sample the attitude, the rotors and the power of a vehicle that tracks a trajectory exactly.

    Args:
        physics: The vehicle with its payload and wind, such as `Plan.physics`.
        trajectory: The trajectory to track.
        times_s: Times from its start. They are clipped to its duration.

    Returns:
        Arrays with a row for each time.
    """
    times = np.clip(np.ravel(times_s), 0.0, trajectory.duration_s)
    return _sample_flight(physics, trajectory.breaks_s, trajectory.coefficients, times)


@kernel
def _sample_flight(
    physics: Physics, breaks_s: Floats, coefficients: Floats, times_s: Floats
) -> FlightSamples:
    count = len(times_s)
    up, rates = np.empty((count, 3)), np.empty((count, 3))
    speeds, power_w = np.empty((count, physics.rotor_count)), np.empty(count)
    position, yaw = scratch(TERMS, zero()), scratch(TERMS, 0.0)
    for i in range(count):
        piece = piece_at(breaks_s, times_s[i])
        load_piece(coefficients, piece, position, yaw)
        flight = follow_piece(physics, position, yaw, times_s[i] - breaks_s[piece])
        store(up, i, flight.up)
        store(rates, i, flight.rates)
        power_w[i] = flight_power(physics, flight)
        for rotor in range(physics.rotor_count):
            force_n = rotor_thrust(physics, rotor, flight.thrust_n, flight.torque)
            speeds[i, rotor] = rotor_speed(physics, force_n)
    return FlightSamples(up, rates, speeds, power_w)
