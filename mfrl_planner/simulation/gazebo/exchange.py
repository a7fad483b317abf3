"""What happens between two of Gazebo's steps: the battery, the air and the controller."""

import numpy as np

from mfrl_planner.arrays import Floats
from mfrl_planner.battery.circuit import Pack
from mfrl_planner.compiled.algebra import put, vector, zero
from mfrl_planner.compiled.jit import kernel
from mfrl_planner.compiled.vectors import load, scratch, store, vec
from mfrl_planner.simulation.control.controller import Controller
from mfrl_planner.simulation.control.rotor_control import steer
from mfrl_planner.simulation.control.tracking import hold_rates, target_at, track
from mfrl_planner.simulation.physics.attitude import axes_of, in_body, quaternion
from mfrl_planner.simulation.physics.dynamics import drain_pack, rotor_power
from mfrl_planner.simulation.physics.plant import Plant, loads_on
from mfrl_planner.simulation.physics.state import Aircraft, put_attitude
from mfrl_planner.trajectory.polynomial import TERMS, load_piece
from mfrl_planner.vehicle.description import MAX_ROTORS
from mfrl_planner.vehicle.physics import GRAVITY_MPS2

# Where each part of a reading begins. Its vectors are all in the world's frame.
POSITION, ATTITUDE, VELOCITY, RATES, ROTORS = 0, 3, 7, 10, 13
READING_SIZE = ROTORS + MAX_ROTORS


def without_rotor_drag(plant: Plant) -> Plant:
    """Return a copy of the plant with no rotor drag, which Gazebo's motor plugins supply."""
    copy = np.array([plant], Plant.dtype)[0]
    copy.rotor_drag = copy.physics.rotor_drag = 0.0
    return copy


@kernel
def apply_reading(
    plant: Plant, pack: Pack, aircraft: Aircraft, reading: Floats, step_s: float, wrench: Floats
) -> None:
    """Update the aircraft from Gazebo's reading, and write the air's wrench, in the world frame."""
    physics, speeds = plant.physics, aircraft.rotor_speeds_rad_per_s
    attitude = quaternion(reading[ATTITUDE:])
    axes, velocity = axes_of(attitude), vector(reading[VELOCITY:])
    rates = in_body(axes, vector(reading[RATES:]))
    if step_s > 0:
        # Gazebo's thrust through a step comes from the rotor speeds at its start.
        drain_pack(pack, step_s, aircraft, rotor_power(physics, speeds, axes.z, velocity))
        velocity_change = velocity - vector(aircraft.velocity_mps)
        put(aircraft.acceleration_mps2, velocity_change * (1 / step_s))
        rates_change = rates - vector(aircraft.rates_rad_per_s)
        put(aircraft.angular_acceleration_rad_per_s2, rates_change * (1 / step_s))
    aircraft.time_s += step_s
    put(aircraft.position_m, vector(reading[POSITION:]))
    put_attitude(aircraft, attitude)
    put(aircraft.velocity_mps, velocity)
    put(aircraft.rates_rad_per_s, rates)
    for rotor in range(physics.rotor_count):
        speeds[rotor] = reading[ROTORS + rotor]

    loads = loads_on(plant, axes, velocity, rates, speeds)
    store(wrench, 0, loads.other_force + vec(0.0, 0.0, physics.mass_kg * GRAVITY_MPS2))
    store(wrench, 1, loads.other_torque @ axes)


@kernel
def demand_setpoint(
    controller: Controller, aircraft: Aircraft, pieces: Floats, at_s: float
) -> None:
    """Run the outer loops on the setpoint at `at_s` into the first polynomial piece."""
    position, yaw = scratch(TERMS, zero()), scratch(TERMS, 0.0)
    load_piece(pieces, 0, position, yaw)
    track(controller, aircraft, target_at(controller.model.physics, position, yaw, at_s))


@kernel
def demand_rates(controller: Controller, aircraft: Aircraft, thrust: float, rates: Floats) -> None:
    """Demand a thrust over mass (m/s2) and the body rates (rad/s) in the first row of `rates`."""
    hold_rates(controller, aircraft, thrust, load(rates, 0))


@kernel
def command_rotors(controller: Controller, aircraft: Aircraft, step_s: float) -> None:
    """Run the rate loop for one step, which sets the rotor commands."""
    steer(controller, step_s, aircraft)
