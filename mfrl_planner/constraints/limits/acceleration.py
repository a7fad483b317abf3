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
from mfrl_planner.constraints.constraint import Constraint, SpanContext, Targets, tightened
from mfrl_planner.trajectory.flatness import FlatState
from mfrl_planner.vehicle.description import Vehicle
from mfrl_planner.vehicle.physics import Physics

ACCELERATION_SHARE = 0.96


def _value(vehicle: Vehicle) -> float:
    return vehicle.limits.acceleration_m_per_s2 or math.inf


@inlined
def _usage(physics: Physics, limits: Limits, leg: Leg, flight: FlatState) -> float:
    acceleration = flight.acceleration
    vertical_mps2 = limits.upward_mps2 if acceleration.z > 0 else limits.downward_mps2
    horizontal = (acceleration.x**2 + acceleration.y**2) / limits.acceleration_mps2**2
    return math.sqrt(horizontal + (acceleration.z / vertical_mps2) ** 2)


@inlined
def _set_targets(targets: Targets, context: SpanContext) -> None:
    targets.acceleration_mps2 = ACCELERATION_SHARE * context.limits.acceleration_mps2
    targets.upward_mps2 = ACCELERATION_SHARE * context.limits.upward_mps2
    targets.downward_mps2 = ACCELERATION_SHARE * context.limits.downward_mps2


@inlined
def _barrier(targets: Targets, leg: Leg, sample: MotionSample, sums: BarrierSums) -> None:
    if min(targets.acceleration_mps2, targets.upward_mps2, targets.downward_mps2) < math.inf:
        vertical_mps2 = targets.upward_mps2 if sample.acceleration.z > 0 else targets.downward_mps2
        horizontal = 1 / targets.acceleration_mps2**2
        metric = diagonal(horizontal, horizontal, 1 / vertical_mps2**2)
        excess, gradient, hessian = ellipsoid_excess(sample.acceleration, metric)
        add_barrier(sums, sample, ACCELERATION, excess, gradient, hessian)


@inlined
def _repair(targets: Targets, leg: Leg, agility: Agility, excess: float) -> None:
    targets.acceleration_mps2 = tightened(targets.acceleration_mps2, excess)
    targets.upward_mps2 = tightened(targets.upward_mps2, excess)
    targets.downward_mps2 = tightened(targets.downward_mps2, excess)


ACCELERATION_LIMIT = Constraint(
    "acceleration limit",
    _usage,
    slowing_power=2.0,
    values={"acceleration_mps2": _value, "upward_mps2": _value, "downward_mps2": _value},
    target_fields=("acceleration_mps2", "upward_mps2", "downward_mps2"),
    set_targets=_set_targets,
    barrier=_barrier,
    repair=_repair,
)
