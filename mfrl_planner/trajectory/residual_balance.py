"""The residual force and torque in exact tracking, found by fixed-point iteration.

They depend on the attitude and the thrust, which they change in turn.
"""

from typing import NamedTuple

from mfrl_planner.compiled.algebra import cross, dot, norm, zero
from mfrl_planner.compiled.jit import inlined
from mfrl_planner.compiled.vectors import Vec3, vec
from mfrl_planner.vehicle.physics import GRAVITY_MPS2, Physics, rotor_speed, thrust_along
from mfrl_planner.vehicle.residual import residual_wrench

MAX_ITERATIONS = 40
TOLERANCE = 2e-4  # on the change in one iteration, over the weight


class ForceDemand(NamedTuple):
    """The airflow, force and heading that one instant requires, in the world frame."""

    airflow: Vec3
    force: Vec3  # `axis_force`
    side: Vec3  # level, and to the left of the heading


class ThrustGuess(NamedTuple):
    """The force across the rotors' axis and along it. Only the first part turns that axis."""

    across: Vec3
    along_n: float
    up: Vec3
    torque: Vec3


@inlined
def _improved(physics: Physics, demand: ForceDemand, guess: ThrustGuess) -> ThrustGuess:
    net_force = demand.force - guess.across
    net_force_n = norm(net_force)
    up = net_force * (1 / net_force_n)
    ahead = cross(demand.side, up)
    forward = ahead * (1 / norm(ahead))
    left = cross(up, forward)
    thrust_n = thrust_along(physics, net_force_n - guess.along_n, up, demand.airflow)
    speed = rotor_speed(physics, thrust_n / physics.rotor_count)
    flow = vec(dot(demand.airflow, forward), dot(demand.airflow, left), dot(demand.airflow, up))
    force, torque = residual_wrench(physics.residual, flow, speed)
    # A residual is fitted beside rotor drag at the rotors' own speed, and not at that of hover.
    hover = rotor_speed(physics, physics.mass_kg * GRAVITY_MPS2 / physics.rotor_count)
    across = force - (physics.rotor_drag * (speed / hover - 1)) * flow
    return ThrustGuess(across.x * forward + across.y * left, force.z, up, torque)


@inlined
def settle_residual(
    physics: Physics, now: ForceDemand, later: ForceDemand
) -> tuple[Vec3, Vec3, Vec3, bool]:
    """Return the force at both instants, the torque at the first, and whether they converged.

    Both instants take the same number of iterations, so that their difference is smooth.
    """
    first = second = ThrustGuess(zero(), 0.0, zero(), zero())
    min_n, settled = TOLERANCE * physics.mass_kg * GRAVITY_MPS2, False
    for _ in range(MAX_ITERATIONS):
        before = first
        first, second = _improved(physics, now, first), _improved(physics, later, second)
        change = first.across - before.across
        settled = dot(change, change) + (first.along_n - before.along_n) ** 2 < min_n**2
        if settled:
            break
    force = first.across + first.along_n * first.up
    later_force = second.across + second.along_n * second.up
    return force, later_force, first.torque, settled
