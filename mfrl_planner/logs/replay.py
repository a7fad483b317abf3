"""Evaluating the vehicle's physics on logged motion: the power, and the residual loads."""

from typing import NamedTuple

import numpy as np

from mfrl_planner.arrays import Floats
from mfrl_planner.compiled.algebra import dot, zero
from mfrl_planner.compiled.jit import kernel
from mfrl_planner.compiled.vectors import load, scratch, store
from mfrl_planner.logs.motion import MotionSamples
from mfrl_planner.simulation.physics.attitude import axes_of, in_body, quaternion
from mfrl_planner.simulation.physics.plant import Plant, accelerations, loads_on
from mfrl_planner.simulation.physics.state import each_times
from mfrl_planner.trajectory.flatness import flight_power, follow_piece
from mfrl_planner.trajectory.polynomial import TERMS
from mfrl_planner.vehicle.description import MAX_ROTORS
from mfrl_planner.vehicle.physics import Physics, axis_force, rotor_speed, set_mass, thrust_along


class Missed(NamedTuple):
    """The residual loads (measured minus modelled) and the airflow, all in the body frame."""

    force_n: Floats
    torque_n_m: Floats
    airflow_mps: Floats


@kernel
def modelled_power(physics: Physics, samples: MotionSamples, wind_mps: Floats) -> Floats:
    """Return the power (W) at each sample. `physics` must be for still air and no payload."""
    power_w, empty_kg, empty_drag = np.empty(len(wind_mps)), physics.mass_kg, physics.rotor_drag
    position, yaw = scratch(TERMS, zero()), scratch(TERMS, 0.0)
    for power in range(TERMS):
        position[power], yaw[power] = zero(), 0.0
    for row in range(len(power_w)):
        set_mass(physics, empty_kg + samples.payload_kg[row])
        position[1] = load(samples.velocity_mps, row) - load(wind_mps, row)
        position[2] = 0.5 * load(samples.acceleration_mps2, row)
        power_w[row] = flight_power(physics, follow_piece(physics, position, yaw, 0.0))
    physics.mass_kg, physics.rotor_drag = empty_kg, empty_drag
    return power_w


@kernel
def missed_loads(plant: Plant, samples: MotionSamples, wind_mps: Floats) -> Missed:
    """Return the simulator's residual loads. Without rotor speeds, thrust is shared equally."""
    physics, count = plant.physics, len(wind_mps)
    missed = Missed(np.empty((count, 3)), np.empty((count, 3)), np.empty((count, 3)))
    empty_kg, empty_drag, speeds = physics.mass_kg, physics.rotor_drag, scratch(MAX_ROTORS, 0.0)
    logged = samples.rotor_speeds_rad_per_s
    for row in range(count):
        mass_kg = empty_kg + samples.payload_kg[row]
        set_mass(physics, mass_kg)
        axes = axes_of(quaternion(samples.attitude_xyzw[row]))
        acceleration, rates = (
            load(samples.acceleration_mps2, row),
            load(samples.rates_rad_per_s, row),
        )
        airflow = load(samples.velocity_mps, row) - load(wind_mps, row)
        along_n = dot(axis_force(physics, airflow, acceleration), axes.z)
        thrust_n = thrust_along(physics, along_n, axes.z, airflow)
        shared = rotor_speed(physics, thrust_n / physics.rotor_count)
        for rotor in range(physics.rotor_count):
            speeds[rotor] = logged[row, rotor] if logged.shape[1] == physics.rotor_count else shared
        loads = loads_on(plant, axes, airflow, rates, speeds)
        force = mass_kg * acceleration - loads.thrust_n * axes.z - loads.other_force
        turning = load(samples.angular_acceleration_rad_per_s2, row)
        turning -= accelerations(plant, loads, axes.z, rates)[1]
        store(missed.force_n, row, in_body(axes, force))
        store(missed.torque_n_m, row, each_times(turning, physics.inertia_kg_m2))
        store(missed.airflow_mps, row, in_body(axes, airflow))
    physics.mass_kg, physics.rotor_drag = empty_kg, empty_drag
    return missed
