"""The limit on jerk: (horizontal / its limit)^2 + (vertical / its limit)^2 <= 1."""

import math

from mfrl_planner.compiled.jit import inlined
from mfrl_planner.constraints.barrier import JERK, BarrierSums, MotionSample, add_ellipsoid
from mfrl_planner.constraints.bounds import Leg, Limits
from mfrl_planner.constraints.constraint import Constraint, Targets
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
def _barrier(targets: Targets, leg: Leg, sample: MotionSample, sums: BarrierSums) -> None:
    level_mps3, vertical_mps3 = targets.jerk_mps3, targets.vertical_jerk_mps3
    if min(level_mps3, vertical_mps3) < math.inf:
        add_ellipsoid(sums, sample, JERK, sample.jerk, level_mps3, vertical_mps3)


JERK_LIMIT = Constraint(
    "jerk limit",
    _usage,
    slowing_power=3.0,
    values={"jerk_mps3": _value, "vertical_jerk_mps3": _value},
    target_fields=("jerk_mps3", "vertical_jerk_mps3"),
    target_share=JERK_SHARE,
    barrier=_barrier,
)
