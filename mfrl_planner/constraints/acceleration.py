"""The limit on acceleration: (horizontal / its limit)^2 + (vertical / its limit)^2 <= 1."""

import math

from mfrl_planner.compiled.algebra import diagonal
from mfrl_planner.compiled.jit import inlined
from mfrl_planner.constraints.barrier import (
    ACCELERATION,
    BarrierSums,
    MotionSample,
    add_barrier,
    ellipsoid_excess,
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

ACCELERATION_SHARE = 0.96


@inlined
def _usage(physics: Physics, limits: Limits, leg: Leg, flight: FlatState) -> float:
    acceleration = flight.acceleration
    vertical_mps2 = limits.upward_mps2 if acceleration.z > 0 else limits.downward_mps2
    horizontal = (acceleration.x**2 + acceleration.y**2) / limits.acceleration_mps2**2
    return math.sqrt(horizontal + (acceleration.z / vertical_mps2) ** 2)


@inlined
def _aim(aims: Aims, context: SpanContext) -> None:
    aims.acceleration_mps2 = ACCELERATION_SHARE * context.limits.acceleration_mps2
    aims.upward_mps2 = ACCELERATION_SHARE * context.limits.upward_mps2
    aims.downward_mps2 = ACCELERATION_SHARE * context.limits.downward_mps2


@inlined
def _barrier(aims: Aims, leg: Leg, sample: MotionSample, sums: BarrierSums) -> None:
    if min(aims.acceleration_mps2, aims.upward_mps2, aims.downward_mps2) < math.inf:
        vertical_mps2 = aims.upward_mps2 if sample.acceleration.z > 0 else aims.downward_mps2
        horizontal = 1 / aims.acceleration_mps2**2
        metric = diagonal(horizontal, horizontal, 1 / vertical_mps2**2)
        excess, gradient, hessian = ellipsoid_excess(sample.acceleration, metric)
        add_barrier(sums, sample, ACCELERATION, excess, gradient, hessian)


@inlined
def _repair(aims: Aims, leg: Leg, agility: Agility, excess: float) -> None:
    aims.acceleration_mps2 = tightened(aims.acceleration_mps2, excess)
    aims.upward_mps2 = tightened(aims.upward_mps2, excess)
    aims.downward_mps2 = tightened(aims.downward_mps2, excess)


ACCELERATION_LIMIT = Constraint(
    "acceleration limit",
    _usage,
    2.0,
    ("acceleration_mps2", "upward_mps2", "downward_mps2"),
    _aim,
    _barrier,
    _repair,
)
