"""Each leg's limit on the speed over the ground."""

import math

from mfrl_planner.compiled.algebra import dot, isotropic, norm
from mfrl_planner.compiled.jit import inlined
from mfrl_planner.constraints.barrier import VELOCITY, BarrierSums, MotionSample, add_barrier
from mfrl_planner.constraints.bounds import Agility, Leg, Limits
from mfrl_planner.constraints.constraint import Constraint, SpanContext, Targets, tightened
from mfrl_planner.trajectory.flatness import FlatState
from mfrl_planner.vehicle.physics import Physics

SPEED_SHARE = 0.988


@inlined
def _usage(physics: Physics, limits: Limits, leg: Leg, flight: FlatState) -> float:
    return norm(flight.velocity) / leg.speed_mps


@inlined
def _set_targets(targets: Targets, context: SpanContext) -> None:
    cap_mps = context.leg.speed_mps
    near_cap = cap_mps < 2 * context.cruise_mps or context.limits.climb_mps < math.inf
    targets.speed_mps = SPEED_SHARE * cap_mps if near_cap else math.inf


@inlined
def _barrier(targets: Targets, leg: Leg, sample: MotionSample, sums: BarrierSums) -> None:
    if targets.speed_mps < math.inf:
        share = sample.velocity * (1 / targets.speed_mps)
        gradient, hessian = share * (2 / targets.speed_mps), isotropic(2 / targets.speed_mps**2)
        add_barrier(sums, sample, VELOCITY, dot(share, share) - 1, gradient, hessian)


@inlined
def _repair(targets: Targets, leg: Leg, agility: Agility, excess: float) -> None:
    targets.speed_mps = tightened(min(targets.speed_mps, leg.speed_mps), excess)


SPEED_LIMIT = Constraint(
    "speed limit", _usage, 1.0, ("speed_mps",), _set_targets, _barrier, _repair
)
