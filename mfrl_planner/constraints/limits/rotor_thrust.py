"""Each rotor's highest and lowest thrust.

The optimiser does not follow single rotors. It bounds the total thrust, and the snap and body rate
that call for torque.
"""

import math

from mfrl_planner.compiled.algebra import isotropic, outer
from mfrl_planner.compiled.jit import inlined
from mfrl_planner.constraints.barrier import LOAD, BarrierSums, MotionSample, add_barrier
from mfrl_planner.constraints.bounds import Agility, Leg, Limits
from mfrl_planner.constraints.constraint import Constraint, SpanContext, Targets, tightened
from mfrl_planner.trajectory.flatness import FlatState
from mfrl_planner.vehicle.physics import GRAVITY_MPS2, Physics, rotor_thrust

AMPLE_LOAD = 3.0  # no plan comes near a thrust above this many times the weight


@inlined
def _high_usage(physics: Physics, limits: Limits, leg: Leg, flight: FlatState) -> float:
    max_n = -math.inf
    for rotor in range(physics.rotor_count):
        max_n = max(max_n, rotor_thrust(physics, rotor, flight.thrust_n, flight.torque))
    hover_n = physics.mass_kg * GRAVITY_MPS2 / physics.rotor_count
    return (max_n - hover_n) / (physics.top_rotor_thrust_n - hover_n)


@inlined
def _low_usage(physics: Physics, limits: Limits, leg: Leg, flight: FlatState) -> float:
    min_n = math.inf
    for rotor in range(physics.rotor_count):
        min_n = min(min_n, rotor_thrust(physics, rotor, flight.thrust_n, flight.torque))
    hover_n = physics.mass_kg * GRAVITY_MPS2 / physics.rotor_count
    return (hover_n - min_n) / (hover_n - limits.min_rotor_thrust_n)


@inlined
def _set_targets(targets: Targets, context: SpanContext) -> None:
    targets.load = context.agility.load if context.agility.load < AMPLE_LOAD else math.inf


@inlined
def _barrier(targets: Targets, leg: Leg, sample: MotionSample, sums: BarrierSums) -> None:
    if targets.load < math.inf:
        axis, per_load = sample.axis, 1 / (targets.load - 1)
        hessian = (isotropic(1.0) - outer(axis, axis)) * (per_load / sample.load_size)
        excess = (sample.load_size - targets.load) * per_load
        add_barrier(sums, sample, LOAD, excess, axis * per_load, hessian)


@inlined
def _lower_torque(targets: Targets, leg: Leg, agility: Agility, excess: float) -> None:
    targets.snap_weight *= 2
    targets.body_rate_rad_per_s *= math.sqrt(tightened(1.0, excess))


@inlined
def _lower_thrust(targets: Targets, leg: Leg, agility: Agility, excess: float) -> None:
    _lower_torque(targets, leg, agility, excess)
    targets.load = 1 + tightened(min(targets.load, agility.load) - 1, excess)


HIGHEST_THRUST = Constraint(
    "highest rotor thrust", _high_usage, 3.0, ("load",), _set_targets, _barrier, _lower_thrust
)
LOWEST_THRUST = Constraint("lowest rotor thrust", _low_usage, 3.0, repair=_lower_torque)
