"""Electrical power from rotor thrust and airflow. docs/vehicles.md gives the formula."""

import math
from typing import NamedTuple

import numpy as np

from mfrl_planner.arrays import Floats
from mfrl_planner.compiled.algebra import dot, norm, zero
from mfrl_planner.compiled.jit import inlined, kernel
from mfrl_planner.compiled.vectors import Vec3, load
from mfrl_planner.vehicle.physics import (
    Physics,
    air_velocity,
    axis_force,
    rotor_thrust,
    thrust_along,
)

MIN_THRUST_N = 1e-9


class PowerDraw(NamedTuple):
    """Power in W, and its partial derivatives for the optimiser."""

    watts: float
    by_thrust: float
    by_axial_speed: float
    by_edgewise_squared: float


@inlined
def still_air_power(physics: Physics, thrust_n: float, torque: Vec3) -> float:
    """Return the rotors' power in W: the sum of eta F^1.5, equation (13) of the energy paper."""
    total = 0.0
    for rotor in range(physics.rotor_count):
        force_n = max(rotor_thrust(physics, rotor, thrust_n, torque), 0.0)
        total += force_n * math.sqrt(force_n)
    return physics.eta * total


@inlined
def shared_power(physics: Physics, thrust_n: float) -> float:
    """Return `still_air_power` for rotors that share the thrust equally."""
    thrust_n = max(thrust_n, 0.0)
    return physics.eta * thrust_n * math.sqrt(thrust_n / physics.rotor_count)


@inlined
def power_draw(
    physics: Physics, still_air_w: float, thrust_n: float, axis: Vec3, airflow: Vec3
) -> PowerDraw:
    """Return the power at the battery's terminals, from the rotors' power in still air."""
    thrust_n = max(thrust_n, MIN_THRUST_N)
    per_thrust = 1 / thrust_n
    if physics.induced_share == 0 and physics.profile == 0 and physics.axial == 0:
        return PowerDraw(still_air_w + physics.avionics_w, 1.5 * still_air_w * per_thrust, 0.0, 0.0)

    # Momentum theory, in units of the induced speed in hover. Exact for purely axial and purely
    # edgewise flow, and never negative: a windmilling rotor does not charge the pack.
    axial_mps = dot(airflow, axis)
    edgewise_squared = dot(airflow, airflow) - axial_mps**2
    per_induced_squared = physics.air_mass_kg_per_m * per_thrust
    climb_per_mps = 0.5 * physics.climb_factor * math.sqrt(per_induced_squared)
    climb = climb_per_mps * axial_mps
    edgewise = 0.5 * edgewise_squared * per_induced_squared
    edgewise_root = math.sqrt(1 + edgewise**2)
    level_squared = 1 / (edgewise_root + edgewise)
    root = math.sqrt(level_squared + climb**2)
    inflow = climb + root

    induced_w = physics.induced_share * still_air_w
    by_climb = induced_w * inflow / root
    by_edgewise = -0.5 * induced_w * level_squared / (root * edgewise_root)
    rotors_w = still_air_w + induced_w * (inflow - 1)
    thrust_root = math.sqrt(thrust_n)
    profile, axial = physics.profile * thrust_root, physics.axial * thrust_root
    profile_w = profile * edgewise_squared + axial * axial_mps**2
    return PowerDraw(
        rotors_w + profile_w + physics.avionics_w,
        (1.5 * rotors_w + 0.5 * (profile_w - by_climb * climb) - by_edgewise * edgewise)
        * per_thrust,
        by_climb * climb_per_mps + 2 * axial * axial_mps,
        0.5 * by_edgewise * per_induced_squared + profile,
    )


@inlined
def point_mass_power(physics: Physics, velocity: Vec3, acceleration: Vec3) -> float:
    """Return the power in W, neglecting the small part that body torques take."""
    airflow = air_velocity(physics, velocity)
    force = axis_force(physics, airflow, acceleration)
    force_n = max(norm(force), MIN_THRUST_N)
    axis = force * (1 / force_n)
    thrust_n = thrust_along(physics, force_n, axis, airflow)
    return power_draw(physics, shared_power(physics, thrust_n), thrust_n, axis, airflow).watts


@inlined
def steady_power(physics: Physics, velocity: Vec3) -> float:
    """Return the power in W at a constant velocity over the ground, in m/s."""
    return point_mass_power(physics, velocity, zero())


@kernel
def steady_powers(physics: Physics, velocities_mps: Floats) -> Floats:
    """Return `steady_power` for each row of velocities."""
    rows = range(len(velocities_mps))
    return np.array([steady_power(physics, load(velocities_mps, row)) for row in rows])
