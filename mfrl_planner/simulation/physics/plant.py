"""The aircraft's constants, and the loads on it: equations (2)-(3) of the dynamics paper."""

import math
from typing import Annotated, NamedTuple

import numpy as np

from mfrl_planner.arrays import Floats
from mfrl_planner.compiled.algebra import cross, zero
from mfrl_planner.compiled.jit import inlined
from mfrl_planner.compiled.records import Record, Triple
from mfrl_planner.compiled.vectors import Mat3, Vec3, vec
from mfrl_planner.errors import OptionError
from mfrl_planner.simulation.physics.attitude import in_body
from mfrl_planner.simulation.physics.state import PerRotor, each_times
from mfrl_planner.vehicle.description import MAX_ROTORS, Vehicle
from mfrl_planner.vehicle.physics import Physics, air_velocity, axis_force, mixer, physics_of
from mfrl_planner.vehicle.residual import residual_wrench

STEP_S = 0.002
MIN_STEP_S, MAX_STEP_S = 1e-5, 0.01  # the rate loop runs once a step


class Plant(Record):
    """The constants of the rigid body and the motors. `per_x` is 1 / x."""

    physics: Physics
    per_mass: float
    per_inertia: Triple
    levers_m: Annotated[Floats, (MAX_ROTORS, 3)]  # torque for each newton of a rotor's thrust
    rotor_drag: float  # N / (rad/s m/s), of one rotor
    spin_up_s: float
    spin_down_s: float
    top_speed_rad_per_s: float
    top_speed_rad_per_s_v: float


class Loads(NamedTuple):
    """The force is in the world's frame, and torques are in the body's."""

    thrust_n: float
    rotor_torque: Vec3
    other_force: Vec3  # weight, drag and the residual
    other_torque: Vec3


def plant_of(
    vehicle: Vehicle, payload_kg: float = 0.0, wind_mps: tuple[float, float] = (0.0, 0.0)
) -> Plant:
    """Return the plant of a vehicle with this payload, in this wind (east, north)."""
    rotors, physics = vehicle.rotors, physics_of(vehicle, payload_kg, wind_mps)
    levers_m = np.zeros((MAX_ROTORS, 3))
    levers_m[: physics.rotor_count] = mixer(vehicle)[1:].T
    return Plant.of(
        physics=physics,
        per_mass=1 / physics.mass_kg,
        per_inertia=1 / physics.inertia_kg_m2,
        levers_m=levers_m,
        rotor_drag=rotors.drag_n_s2_per_rad_m,
        spin_up_s=rotors.spin_up_s,
        spin_down_s=rotors.spin_down_s,
        top_speed_rad_per_s=math.sqrt(rotors.top_thrust_n / rotors.thrust_n_s2_per_rad2),
        top_speed_rad_per_s_v=vehicle.top_speed_rad_per_s_v,
    )


def whole_steps(duration_s: float, step_s: float) -> tuple[int, float]:
    """Return the number and length of equal steps, of at most `step_s`, that fill the duration.

    Raises `OptionError` if the step or the duration is out of range.
    """
    if not MIN_STEP_S <= step_s <= MAX_STEP_S:
        raise OptionError(
            f"step_s is {step_s!r}, but must be from {MIN_STEP_S:g} to {MAX_STEP_S:g}"
        )
    if not 0 < duration_s < math.inf:
        raise OptionError(f"the duration is {duration_s!r} s, but must be finite and above 0")
    steps = math.ceil(duration_s / step_s * (1 - 1e-12))
    return steps, duration_s / steps


@inlined
def top_speed(plant: Plant, voltage_v: float) -> float:
    """Return the highest rotor speed, in rad/s, at this battery voltage."""
    return min(plant.top_speed_rad_per_s, plant.top_speed_rad_per_s_v * voltage_v)


@inlined
def loads_on(plant: Plant, axes: Mat3, velocity: Vec3, rates: Vec3, speeds: PerRotor) -> Loads:
    """Return the loads at this attitude, velocity (m/s), body rates and rotor speeds (rad/s)."""
    physics = plant.physics
    airflow = air_velocity(physics, velocity)
    flow = in_body(axes, airflow)
    squares, speed_sum, levered, drag = 0.0, 0.0, zero(), zero()
    for rotor in range(physics.rotor_count):
        speed, levers = speeds[rotor], plant.levers_m
        lever = vec(levers[rotor, 0], levers[rotor, 1], levers[rotor, 2])
        x_m, y_m = -lever.y, lever.x
        along, across = flow.x - rates.z * y_m, flow.y + rates.z * x_m
        squares += speed * speed
        speed_sum += speed
        levered += (speed * speed) * lever
        drag += speed * vec(along, across, x_m * across - y_m * along)  # Fx, Fy and yaw torque
    drag = drag * -plant.rotor_drag

    # `axis_force` counts rotor drag at the hover speed; the rotors' own speeds take its place.
    body_force = physics.rotor_drag * flow + vec(drag.x, drag.y, 0.0)
    torque = vec(0.0, 0.0, drag.z)
    if physics.residual.present:
        extra = residual_wrench(physics.residual, flow, speed_sum / physics.rotor_count)
        body_force, torque = body_force + extra[0], torque + extra[1]
    return Loads(
        physics.thrust_coefficient * squares,
        physics.thrust_coefficient * levered,
        body_force @ axes - axis_force(physics, airflow, zero()),
        torque,
    )


@inlined
def gyroscopic_torque(plant: Plant, rates: Vec3) -> Vec3:
    """Return w x (J w), in N m, for the body rates w and the inertia J."""
    return cross(rates, each_times(rates, plant.physics.inertia_kg_m2))


@inlined
def accelerations(plant: Plant, loads: Loads, up: Vec3, rates: Vec3) -> tuple[Vec3, Vec3]:
    """Return the linear (m/s2) and angular (rad/s2) accelerations, by Newton and Euler."""
    torque = loads.rotor_torque + loads.other_torque - gyroscopic_torque(plant, rates)
    return (
        (loads.thrust_n * up + loads.other_force) * plant.per_mass,
        each_times(torque, plant.per_inertia),
    )
