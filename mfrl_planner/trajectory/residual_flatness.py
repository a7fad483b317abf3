"""Flatness for an aircraft whose vehicle file has a residual."""

from mfrl_planner.compiled.algebra import cross, transpose, zero
from mfrl_planner.compiled.jit import inner
from mfrl_planner.compiled.vectors import matrix, scratch
from mfrl_planner.trajectory.bspline import Stack
from mfrl_planner.trajectory.flatness import Flight, follow
from mfrl_planner.trajectory.polynomial import STATE_ORDERS, TERMS, YAW_ORDERS, derivatives_at
from mfrl_planner.vehicle.physics import Physics, rotor_speed
from mfrl_planner.vehicle.residual import Polynomials, residual_wrench

RESIDUAL_PASSES = 6


@inner
def follow_with_residual(
    physics: Physics, residual: Polynomials, position: Stack, yaw: Stack, time_s: float
) -> Flight:
    """`follow_piece` for an aircraft with a residual, less the residual's effect on the rates.

    The residual depends on the attitude and thrust that it changes, so this iterates.
    """
    motion, heading = scratch(TERMS, zero()), scratch(TERMS, 0.0)
    derivatives_at(position, TERMS, time_s, STATE_ORDERS, motion)
    derivatives_at(yaw, TERMS, time_s, YAW_ORDERS, heading)
    acceleration, torque, passes = motion[2], zero(), RESIDUAL_PASSES if residual.present else 0
    while True:
        flight = follow(physics, motion, heading)
        if passes == 0:
            return Flight(*flight[:-1], flight.torque - torque)
        axes = matrix(flight.forward, cross(flight.up, flight.forward), flight.up)
        speed = rotor_speed(physics, flight.thrust_n / physics.rotor_count)
        force, torque = residual_wrench(residual, flight.airflow @ transpose(axes), speed)
        motion[2] = acceleration - (force @ axes) * (1 / physics.mass_kg)
        passes -= 1
