"""The limits on the rates of climb and descent."""

import math

from mfrl_planner.compiled.algebra import isotropic
from mfrl_planner.compiled.jit import inlined
from mfrl_planner.compiled.vectors import vec
from mfrl_planner.constraints.barrier import VELOCITY, BarrierSums, MotionSample, add_barrier
from mfrl_planner.constraints.bounds import Leg, Limits
from mfrl_planner.constraints.constraint import Constraint, Targets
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
def _climb_barrier(targets: Targets, leg: Leg, sample: MotionSample, sums: BarrierSums) -> None:
    _add_bound(sums, sample, targets.climb_mps)


@inlined
def _descent_usage(physics: Physics, limits: Limits, leg: Leg, flight: FlatState) -> float:
    return -flight.velocity.z / limits.descent_mps


@inlined
def _descent_barrier(targets: Targets, leg: Leg, sample: MotionSample, sums: BarrierSums) -> None:
    _add_bound(sums, sample, -targets.descent_mps)


CLIMB_LIMIT = Constraint(
    "climb limit",
    _climb_usage,
    slowing_power=1.0,
    values={"climb_mps": lambda vehicle: vehicle.limits.climb_m_per_s or math.inf},
    target_fields=("climb_mps",),
    target_share=VERTICAL_SPEED_SHARE,
    barrier=_climb_barrier,
)
DESCENT_LIMIT = Constraint(
    "descent limit",
    _descent_usage,
    slowing_power=1.0,
    values={"descent_mps": lambda vehicle: vehicle.limits.descent_m_per_s or math.inf},
    target_fields=("descent_mps",),
    target_share=VERTICAL_SPEED_SHARE,
    barrier=_descent_barrier,
)
