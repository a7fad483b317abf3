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
from mfrl_planner.trajectory.flatness import Flight
from mfrl_planner.vehicle.physics import Physics

ACCELERATION_SHARE = 0.98


@inlined
def _usage(physics: Physics, limits: Limits, leg: Leg, flight: Flight) -> float:
    acceleration = flight.acceleration
    horizontal = (acceleration.x**2 + acceleration.y**2) / limits.acceleration_mps2**2
    return math.sqrt(horizontal + (acceleration.z / limits.vertical_acceleration_mps2) ** 2)


@inlined
def _aim(aims: Aims, context: SpanContext) -> None:
    aims.acceleration_mps2 = ACCELERATION_SHARE * context.limits.acceleration_mps2
    aims.vertical_acceleration_mps2 = ACCELERATION_SHARE * context.limits.vertical_acceleration_mps2


@inlined
def _barrier(aims: Aims, leg: Leg, sample: MotionSample, sums: BarrierSums) -> None:
    if min(aims.acceleration_mps2, aims.vertical_acceleration_mps2) < math.inf:
        horizontal, vertical = 1 / aims.acceleration_mps2**2, 1 / aims.vertical_acceleration_mps2**2
        metric = diagonal(horizontal, horizontal, vertical)
        excess, gradient, hessian = ellipsoid_excess(sample.acceleration, metric)
        add_barrier(sums, sample, ACCELERATION, excess, gradient, hessian)


@inlined
def _repair(aims: Aims, leg: Leg, agility: Agility, excess: float) -> None:
    aims.acceleration_mps2 = tightened(aims.acceleration_mps2, excess)
    aims.vertical_acceleration_mps2 = tightened(aims.vertical_acceleration_mps2, excess)


ACCELERATION_LIMIT = Constraint(
    "acceleration limit",
    _usage,
    2.0,
    ("acceleration_mps2", "vertical_acceleration_mps2"),
    _aim,
    _barrier,
    _repair,
)
