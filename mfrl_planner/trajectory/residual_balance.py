"""The residual loads in exact tracking. They depend on the attitude and thrust that they change."""

from typing import NamedTuple

from mfrl_planner.compiled.algebra import cross, dot, norm, zero
from mfrl_planner.compiled.jit import inlined
from mfrl_planner.compiled.vectors import Vec3, vec
from mfrl_planner.vehicle.physics import GRAVITY_MPS2, Physics, rotor_speed, thrust_along
from mfrl_planner.vehicle.residual import residual_wrench

MAX_PASSES = 40
TOLERANCE = 2e-4  # of the last pass's change, over the weight


class Need(NamedTuple):
    """What one instant asks for, in the world's frame."""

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
def _improved(physics: Physics, need: Need, guess: ThrustGuess) -> ThrustGuess:
    pull = need.force - guess.across
    pull_n = norm(pull)
    up = pull * (1 / pull_n)
    ahead = cross(need.side, up)
    forward = ahead * (1 / norm(ahead))
    left = cross(up, forward)
    thrust_n = thrust_along(physics, pull_n - guess.along_n, up, need.airflow)
    speed = rotor_speed(physics, thrust_n / physics.rotor_count)
    flow = vec(dot(need.airflow, forward), dot(need.airflow, left), dot(need.airflow, up))
    force, torque = residual_wrench(physics.residual, flow, speed)
    # A residual is fitted beside rotor drag at the rotors' own speed, and not at that of hover.
    hover = rotor_speed(physics, physics.mass_kg * GRAVITY_MPS2 / physics.rotor_count)
    across = force - (physics.rotor_drag * (speed / hover - 1)) * flow
    return ThrustGuess(across.x * forward + across.y * left, force.z, up, torque)


@inlined
def settle_residual(physics: Physics, now: Need, later: Need) -> tuple[Vec3, Vec3, Vec3, bool]:
    """The force at both instants, the torque at the first, and whether the iteration settled.

    Both take the same passes, so that their difference is smooth.
    """
    first = second = ThrustGuess(zero(), 0.0, zero(), zero())
    min_n, settled = TOLERANCE * physics.mass_kg * GRAVITY_MPS2, False
    for _ in range(MAX_PASSES):
        before, first, second = (
            first,
            _improved(physics, now, first),
            _improved(physics, later, second),
        )
        change = first.across - before.across
        settled = dot(change, change) + (first.along_n - before.along_n) ** 2 < min_n**2
        if settled:
            break
    force, later_force = (
        first.across + first.along_n * first.up,
        second.across + second.along_n * second.up,
    )
    return force, later_force, first.torque, settled
