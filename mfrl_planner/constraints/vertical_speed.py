"""The limits on the rates of climb and descent."""

import math

from mfrl_planner.compiled.algebra import isotropic
from mfrl_planner.compiled.jit import inlined
from mfrl_planner.compiled.vectors import vec
from mfrl_planner.constraints.barrier import (
    VELOCITY,
    BarrierSums,
    MotionSample,
    add_barrier,
)
from mfrl_planner.constraints.bounds import Agility, Leg, Limits
from mfrl_planner.constraints.constraint import (
    Aims,
    Constraint,
    SpanContext,
    tightened,
)
from mfrl_planner.trajectory.flatness import FlatState
from mfrl_planner.vehicle.physics import Physics

VERTICAL_SPEED_SHARE = 0.988


@inlined
def _add_bound(sums: BarrierSums, sample: MotionSample, bound_mps: float) -> None:
    """The bound is negative for a descent."""
    if abs(bound_mps) < math.inf:
        excess = 2 * (sample.velocity.z / bound_mps - 1)
        add_barrier(sums, sample, VELOCITY, excess, vec(0.0, 0.0, 2 / bound_mps), isotropic(0.0))


@inlined
def _climb_usage(physics: Physics, limits: Limits, leg: Leg, flight: FlatState) -> float:
    return flight.velocity.z / limits.climb_mps


@inlined
def _climb_aim(aims: Aims, context: SpanContext) -> None:
    aims.climb_mps = VERTICAL_SPEED_SHARE * context.limits.climb_mps


@inlined
def _climb_barrier(aims: Aims, leg: Leg, sample: MotionSample, sums: BarrierSums) -> None:
    _add_bound(sums, sample, aims.climb_mps)


@inlined
def _climb_repair(aims: Aims, leg: Leg, agility: Agility, excess: float) -> None:
    aims.climb_mps = tightened(aims.climb_mps, excess)


@inlined
def _descent_usage(physics: Physics, limits: Limits, leg: Leg, flight: FlatState) -> float:
    return -flight.velocity.z / limits.descent_mps


@inlined
def _descent_aim(aims: Aims, context: SpanContext) -> None:
    aims.descent_mps = VERTICAL_SPEED_SHARE * context.limits.descent_mps


@inlined
def _descent_barrier(aims: Aims, leg: Leg, sample: MotionSample, sums: BarrierSums) -> None:
    _add_bound(sums, sample, -aims.descent_mps)


@inlined
def _descent_repair(aims: Aims, leg: Leg, agility: Agility, excess: float) -> None:
    aims.descent_mps = tightened(aims.descent_mps, excess)


CLIMB_LIMIT = Constraint(
    "climb limit", _climb_usage, 1.0, ("climb_mps",), _climb_aim, _climb_barrier, _climb_repair
)
DESCENT_LIMIT = Constraint(
    "descent limit",
    _descent_usage,
    1.0,
    ("descent_mps",),
    _descent_aim,
    _descent_barrier,
    _descent_repair,
)
