"""The aircraft as kernels see it, and the forces on it."""

import math
from typing import Annotated

import numpy as np

from mfrl_planner.arrays import Floats
from mfrl_planner.compiled.algebra import dot, norm, vector
from mfrl_planner.compiled.jit import inlined
from mfrl_planner.compiled.records import Record, Triple
from mfrl_planner.compiled.vectors import Vec3, vec
from mfrl_planner.errors import VehicleError
from mfrl_planner.vehicle.description import MAX_ROTORS, Vehicle
from mfrl_planner.vehicle.residual import Polynomials, polynomials_of

GRAVITY_MPS2 = 9.81


class Physics(Record):
    """One aircraft, with its payload, in a steady wind."""

    mass_kg: float
    inertia_kg_m2: Triple
    wind_mps: Triple
    body_drag: float  # N / (m/s)^2, the same in every direction
    rotor_drag: float  # N / (m/s) across the rotors, at their hover speed
    rotor_count: int
    allocation: Annotated[Floats, (MAX_ROTORS, 4)]  # (thrust, torque) -> each rotor's thrust
    thrust_coefficient: float  # N / (rad/s)^2
    top_rotor_thrust_n: float
    eta: float  # W / N^1.5
    induced_share: float
    climb_factor: float
    profile: float  # W / (N^0.5 (m/s)^2)
    axial: float  # the same, for the flow along the rotors' axis
    avionics_w: float
    air_mass_kg_per_m: float  # 2 x density x disc area, so that thrust = this x induced speed^2
    residual: Polynomials


def mixer(vehicle: Vehicle) -> Floats:
    """Return the 4 x rotors matrix from rotor thrusts (N) to total thrust and body torque (N m)."""
    rotors = vehicle.rotors
    torque_m = rotors.torque_n_m_s2_per_rad2 / rotors.thrust_n_s2_per_rad2
    columns = [
        (1.0, mount.y_m, -mount.x_m, torque_m if mount.spin == "cw" else -torque_m)
        for mount in rotors.layout
    ]
    return np.array(columns).T


def physics_of(
    vehicle: Vehicle, payload_kg: float = 0.0, wind_mps: tuple[float, float] = (0.0, 0.0)
) -> Physics:
    """Return the parameters that kernels use, with a payload at the centre of gravity.

    `wind_mps` is the air's velocity, east and north. Raises `VehicleError` if the rotor layout
    cannot control or balance the aircraft.
    """
    rotors, power, count = vehicle.rotors, vehicle.power, len(vehicle.rotors.layout)
    mass_kg = vehicle.airframe.mass_kg + payload_kg
    wrench_of_thrusts = mixer(vehicle)
    if np.linalg.matrix_rank(wrench_of_thrusts) < 4:
        raise VehicleError(f"{vehicle.name}: rotors.layout cannot control roll, pitch and yaw")
    allocation = np.zeros((MAX_ROTORS, 4))
    allocation[:count] = np.linalg.pinv(wrench_of_thrusts)
    hover_n = allocation[:count, 0] * mass_kg * GRAVITY_MPS2
    if hover_n.min() <= 0:
        raise VehicleError(f"{vehicle.name}: rotors.layout does not surround the centre of gravity")
    hover_speeds = np.sqrt(hover_n / rotors.thrust_n_s2_per_rad2)
    return Physics.of(
        mass_kg=mass_kg,
        inertia_kg_m2=vehicle.airframe.inertia_kg_m2,
        wind_mps=(*wind_mps, 0.0),
        body_drag=vehicle.airframe.body_drag_n_s2_per_m2,
        rotor_drag=rotors.drag_n_s2_per_rad_m * hover_speeds.sum(),
        rotor_count=count,
        allocation=allocation,
        thrust_coefficient=rotors.thrust_n_s2_per_rad2,
        top_rotor_thrust_n=vehicle.assured_thrust_n,
        eta=power.eta_w_per_n1_5,
        induced_share=power.induced_share,
        climb_factor=power.climb_factor,
        profile=power.profile_w_s2_per_m2_n0_5,
        axial=power.axial_w_s2_per_m2_n0_5,
        avionics_w=power.avionics_w,
        air_mass_kg_per_m=2 * power.air_density_kg_per_m3 * count * math.pi * rotors.radius_m**2,
        residual=polynomials_of(vehicle),
    )


@inlined
def set_mass(physics: Physics, mass_kg: float) -> None:
    """Change the mass in place, and scale the rotor drag with the new hover speed."""
    physics.rotor_drag *= math.sqrt(mass_kg / physics.mass_kg)
    physics.mass_kg = mass_kg


@inlined
def air_velocity(physics: Physics, velocity: Vec3) -> Vec3:
    """Return the velocity relative to the air, in m/s."""
    return velocity - vector(physics.wind_mps)


@inlined
def axis_force(physics: Physics, airflow: Vec3, acceleration: Vec3) -> Vec3:
    """The force, in N, that the body's z axis must point along.

    Rotor drag acts only across that axis. Counting it in every direction here adds a part along
    the axis, which leaves the direction exact; `thrust_along` takes that part out again.
    """
    inertial = physics.mass_kg * (acceleration + vec(0.0, 0.0, GRAVITY_MPS2))
    return inertial + (physics.body_drag * norm(airflow) + physics.rotor_drag) * airflow


@inlined
def thrust_along(physics: Physics, force_n: float, axis: Vec3, airflow: Vec3) -> float:
    """Return the total thrust in N, from the length and direction of `axis_force`."""
    return force_n - physics.rotor_drag * dot(airflow, axis)


@inlined
def rotor_thrust(physics: Physics, rotor: int, thrust_n: float, torque: Vec3) -> float:
    """Return one rotor's thrust in N, for a total thrust and a body torque in N m."""
    share = physics.allocation
    return (
        share[rotor, 0] * thrust_n
        + share[rotor, 1] * torque.x
        + share[rotor, 2] * torque.y
        + share[rotor, 3] * torque.z
    )


@inlined
def rotor_speed(physics: Physics, thrust_n: float) -> float:
    """Return one rotor's speed in rad/s, by equation (12) of the energy paper."""
    return math.sqrt(max(thrust_n, 0.0) / physics.thrust_coefficient)
