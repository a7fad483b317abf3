"""Putting an aircraft on a trajectory as if it had been following it all along."""

from mfrl_planner.arrays import Floats
from mfrl_planner.battery.circuit import Pack
from mfrl_planner.compiled.algebra import put, zero
from mfrl_planner.compiled.jit import inner, kernel
from mfrl_planner.compiled.records import Table
from mfrl_planner.compiled.vectors import Vec3, scratch
from mfrl_planner.simulation.control.controller import Controller
from mfrl_planner.simulation.physics.attitude import attitude_of, axes_of, quaternion
from mfrl_planner.simulation.physics.dynamics import drain_pack, rotor_power
from mfrl_planner.simulation.physics.plant import Plant, accelerations, loads_on
from mfrl_planner.simulation.physics.state import Aircraft, put_attitude
from mfrl_planner.trajectory.flatness import FlatState, follow_piece
from mfrl_planner.trajectory.polynomial import TERMS, load_piece
from mfrl_planner.vehicle.physics import rotor_speed, rotor_thrust


@inner
def _accelerations_of(plant: Plant, aircraft: Aircraft, flight: FlatState) -> tuple[Vec3, Vec3]:
    axes = axes_of(quaternion(aircraft.attitude_xyzw))
    loads = loads_on(plant, axes, flight.velocity, flight.rates, aircraft.rotor_speeds_rad_per_s)
    return accelerations(plant, loads, axes.z, flight.rates)


@inner
def _place(plant: Plant, pack: Pack, model: Plant, aircraft: Aircraft, flight: FlatState) -> None:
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
        flight = follow_piece(plant.physics, position, yaw, 0.0)
        _place(plant, pack, controller.model, fleet[index], flight)
