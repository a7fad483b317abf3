"""Putting an aircraft on a trajectory as if it had been following it all along."""

from mfrl_planner.arrays import Floats
from mfrl_planner.battery.circuit import Pack
from mfrl_planner.compiled.algebra import cross, zero
from mfrl_planner.compiled.jit import inner, kernel
from mfrl_planner.compiled.records import Table
from mfrl_planner.compiled.vectors import Vec3, matrix, scratch
from mfrl_planner.simulation.attitude import attitude_of, axes_of, in_body, quaternion
from mfrl_planner.simulation.controller import Controller
from mfrl_planner.simulation.dynamics import drain_pack, rotor_power
from mfrl_planner.simulation.plant import Plant, accelerations, loads_on
from mfrl_planner.simulation.state import Aircraft, put, put_attitude
from mfrl_planner.trajectory.bspline import Stack
from mfrl_planner.trajectory.flatness import Flight, follow
from mfrl_planner.trajectory.polynomial import (
    STATE_ORDERS,
    TERMS,
    YAW_ORDERS,
    derivatives_at,
    load_piece,
)
from mfrl_planner.vehicle.physics import Physics, rotor_speed, rotor_thrust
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
        force, torque = residual_wrench(residual, in_body(axes, flight.airflow), speed)
        motion[2] = acceleration - (force @ axes) * (1 / physics.mass_kg)
        passes -= 1


@inner
def _accelerations_of(plant: Plant, aircraft: Aircraft, flight: Flight) -> tuple[Vec3, Vec3]:
    axes = axes_of(quaternion(aircraft.attitude_xyzw))
    loads = loads_on(plant, axes, flight.velocity, flight.rates, aircraft.rotor_speeds_rad_per_s)
    return accelerations(plant, loads, axes.z, flight.rates)


@inner
def _place(plant: Plant, pack: Pack, model: Plant, aircraft: Aircraft, flight: Flight) -> None:
    physics, speeds = plant.physics, aircraft.rotor_speeds_rad_per_s
    put(aircraft.position_m, flight.position)
    put(aircraft.velocity_mps, flight.velocity)
    put_attitude(aircraft, attitude_of(flight.forward, flight.up))
    put(aircraft.rates_rad_per_s, flight.rates)
    for rotor in range(physics.rotor_count):
        speed = rotor_speed(physics, rotor_thrust(physics, rotor, flight.thrust_n, flight.torque))
        speeds[rotor] = min(speed, plant.top_speed_rad_per_s)
        aircraft.rotor_commands_rad_per_s[rotor] = speeds[rotor]
    drain_pack(pack, 0.0, aircraft, rotor_power(physics, speeds, flight.up, flight.velocity))

    linear, angular = _accelerations_of(plant, aircraft, flight)
    expected_linear, expected_angular = _accelerations_of(model, aircraft, flight)
    put(aircraft.acceleration_mps2, linear)
    put(aircraft.angular_acceleration_rad_per_s2, angular)
    put(aircraft.observer.missed_mps2, linear - expected_linear)
    put(aircraft.observer.missed_rad_per_s2, angular - expected_angular)


@kernel
def trim(plant: Plant, pack: Pack, controller: Controller, fleet: Table, pieces: Floats) -> None:
    """Put each aircraft, whose charge is already set, at the start of its own piece."""
    position, yaw = scratch(TERMS, zero()), scratch(TERMS, 0.0)
    for index in range(len(fleet)):
        load_piece(pieces, index, position, yaw)
        flight = follow_with_residual(plant.physics, plant.residual, position, yaw, 0.0)
        _place(plant, pack, controller.model, fleet[index], flight)
