"""Each leg's lowest height."""

import math

from mfrl_planner.compiled.algebra import isotropic
from mfrl_planner.compiled.jit import inlined
from mfrl_planner.compiled.vectors import vec
from mfrl_planner.constraints.barrier import POSITION, BarrierSums, MotionSample, add_barrier
from mfrl_planner.constraints.bounds import Agility, Leg, Limits
from mfrl_planner.constraints.constraint import MAX_TIGHTENING, Constraint, SpanContext, Targets
from mfrl_planner.trajectory.flatness import FlatState
from mfrl_planner.vehicle.physics import Physics


@inlined
def _usage(physics: Physics, limits: Limits, leg: Leg, flight: FlatState) -> float:
    return max(1 + leg.floor_m - flight.position.z, -1e6)  # so that the excess is in metres


@inlined
def _set_targets(targets: Targets, context: SpanContext) -> None:
    leg = context.leg
    headroom_m = leg.start_m[2] + min(leg.direction[2] * leg.length_m, 0.0) - leg.floor_m
    targets.floor_scale_m = min(max(headroom_m, 0.1), 2.0)
    within_reach = headroom_m < leg.corridor_m
    targets.floor_m = (
        leg.floor_m + 0.1 * min(max(headroom_m, 0.0), 2.0) if within_reach else -math.inf
    )


@inlined
def _barrier(targets: Targets, leg: Leg, sample: MotionSample, sums: BarrierSums) -> None:
    if targets.floor_m > -math.inf:
        per_m = 1 / targets.floor_scale_m
        excess = (targets.floor_m - sample.position.z) * per_m
        add_barrier(sums, sample, POSITION, excess, vec(0.0, 0.0, -per_m), isotropic(0.0))


@inlined
def _repair(targets: Targets, leg: Leg, agility: Agility, excess: float) -> None:
    targets.floor_m = max(targets.floor_m, leg.floor_m) + min(
        excess, MAX_TIGHTENING * targets.floor_scale_m
    )


FLOOR_LIMIT = Constraint(
    "floor", _usage, 0.0, ("floor_m", "floor_scale_m"), _set_targets, _barrier, _repair
)
