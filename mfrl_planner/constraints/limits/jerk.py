"""The limit on jerk: (horizontal / its limit)^2 + (vertical / its limit)^2 <= 1."""

import math

from mfrl_planner.compiled.algebra import diagonal
from mfrl_planner.compiled.jit import inlined
from mfrl_planner.constraints.barrier import (
    JERK,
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

JERK_SHARE = 0.95  # jerk changes quickly, so it overshoots its target between quadrature points


def _value(vehicle: Vehicle) -> float:
    return vehicle.limits.jerk_m_per_s3 or math.inf


@inlined
def _usage(physics: Physics, limits: Limits, leg: Leg, flight: FlatState) -> float:
    jerk = flight.jerk
    horizontal = (jerk.x**2 + jerk.y**2) / limits.jerk_mps3**2
    return math.sqrt(horizontal + (jerk.z / limits.vertical_jerk_mps3) ** 2)


@inlined
def _set_targets(targets: Targets, context: SpanContext) -> None:
    targets.jerk_mps3 = JERK_SHARE * context.limits.jerk_mps3
    targets.vertical_jerk_mps3 = JERK_SHARE * context.limits.vertical_jerk_mps3


@inlined
def _barrier(targets: Targets, leg: Leg, sample: MotionSample, sums: BarrierSums) -> None:
    if min(targets.jerk_mps3, targets.vertical_jerk_mps3) < math.inf:
        horizontal, vertical = 1 / targets.jerk_mps3**2, 1 / targets.vertical_jerk_mps3**2
        metric = diagonal(horizontal, horizontal, vertical)
        excess, gradient, hessian = ellipsoid_excess(sample.jerk, metric)
        add_barrier(sums, sample, JERK, excess, gradient, hessian)


@inlined
def _repair(targets: Targets, leg: Leg, agility: Agility, excess: float) -> None:
    targets.jerk_mps3 = tightened(targets.jerk_mps3, excess)
    targets.vertical_jerk_mps3 = tightened(targets.vertical_jerk_mps3, excess)


JERK_LIMIT = Constraint(
    "jerk limit",
    _usage,
    slowing_power=3.0,
    values={"jerk_mps3": _value, "vertical_jerk_mps3": _value},
    target_fields=("jerk_mps3", "vertical_jerk_mps3"),
    set_targets=_set_targets,
    barrier=_barrier,
    repair=_repair,
)
