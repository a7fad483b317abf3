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
from mfrl_planner.constraints.constraint import (
    Aims,
    Constraint,
    SpanContext,
    tightened,
)
from mfrl_planner.trajectory.flatness import FlatState
from mfrl_planner.vehicle.physics import Physics

JERK_SHARE = 0.95  # it changes fast, so it passes its aim between quadrature points


@inlined
def _usage(physics: Physics, limits: Limits, leg: Leg, flight: FlatState) -> float:
    jerk = flight.jerk
    horizontal = (jerk.x**2 + jerk.y**2) / limits.jerk_mps3**2
    return math.sqrt(horizontal + (jerk.z / limits.vertical_jerk_mps3) ** 2)


@inlined
def _aim(aims: Aims, context: SpanContext) -> None:
    aims.jerk_mps3 = JERK_SHARE * context.limits.jerk_mps3
    aims.vertical_jerk_mps3 = JERK_SHARE * context.limits.vertical_jerk_mps3


@inlined
def _barrier(aims: Aims, leg: Leg, sample: MotionSample, sums: BarrierSums) -> None:
    if min(aims.jerk_mps3, aims.vertical_jerk_mps3) < math.inf:
        horizontal, vertical = 1 / aims.jerk_mps3**2, 1 / aims.vertical_jerk_mps3**2
        metric = diagonal(horizontal, horizontal, vertical)
        excess, gradient, hessian = ellipsoid_excess(sample.jerk, metric)
        add_barrier(sums, sample, JERK, excess, gradient, hessian)


@inlined
def _repair(aims: Aims, leg: Leg, agility: Agility, excess: float) -> None:
    aims.jerk_mps3 = tightened(aims.jerk_mps3, excess)
    aims.vertical_jerk_mps3 = tightened(aims.vertical_jerk_mps3, excess)


JERK_LIMIT = Constraint(
    "jerk limit", _usage, 3.0, ("jerk_mps3", "vertical_jerk_mps3"), _aim, _barrier, _repair
)
