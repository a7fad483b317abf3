"""The limit on acceleration: (horizontal / its limit)^2 + (vertical / its limit)^2 <= 1."""

import math

from mfrl_planner.compiled.jit import inlined
from mfrl_planner.constraints.barrier import ACCELERATION, BarrierSums, MotionSample, add_ellipsoid
from mfrl_planner.constraints.bounds import Leg, Limits
from mfrl_planner.constraints.constraint import Constraint, Targets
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
def _barrier(targets: Targets, leg: Leg, sample: MotionSample, sums: BarrierSums) -> None:
    if min(targets.acceleration_mps2, targets.upward_mps2, targets.downward_mps2) < math.inf:
        value = sample.acceleration
        vertical_mps2 = targets.upward_mps2 if value.z > 0 else targets.downward_mps2
        add_ellipsoid(sums, sample, ACCELERATION, value, targets.acceleration_mps2, vertical_mps2)


ACCELERATION_LIMIT = Constraint(
    "acceleration limit",
    _usage,
    slowing_power=2.0,
    values={"acceleration_mps2": _value, "upward_mps2": _value, "downward_mps2": _value},
    target_fields=("acceleration_mps2", "upward_mps2", "downward_mps2"),
    target_share=ACCELERATION_SHARE,
    barrier=_barrier,
)
