"""The reserve of tilt for an aircraft with more drag than its file declares.

An autopilot caps the horizontal acceleration that it commands at g tan(its tilt limit), and falls
behind while it is at that cap. A downward acceleration az lowers what that tilt gives. So the plan
keeps the horizontal part of a + DRAG_FACTOR drag / m under the cap times (1 + az / g).
"""

import math

from mfrl_planner.compiled.algebra import diagonal, norm, outer
from mfrl_planner.compiled.jit import inlined
from mfrl_planner.compiled.vectors import Vec3, vec
from mfrl_planner.constraints.barrier import (
    ACCELERATION,
    ACCELERATION_VELOCITY,
    VELOCITY,
    BarrierSums,
    MotionSample,
    add_value,
    ellipsoid_excess,
)
from mfrl_planner.constraints.bounds import Leg, Limits
from mfrl_planner.constraints.constraint import Constraint, Targets
from mfrl_planner.trajectory.flatness import FlatState
from mfrl_planner.vehicle.physics import GRAVITY_MPS2, Physics

DRAG_FACTOR = 1.5
DEMAND_SHARE = 0.977


@inlined
def demand_mps2(physics: Physics, airflow: Vec3, acceleration: Vec3) -> float:
    """Return the horizontal acceleration to command if drag is `DRAG_FACTOR` times the model's."""
    damping = (physics.body_drag * norm(airflow) + physics.rotor_drag) / physics.mass_kg
    demand = acceleration + (DRAG_FACTOR * damping) * airflow
    return math.sqrt(demand.x**2 + demand.y**2)


@inlined
def _usage(physics: Physics, limits: Limits, leg: Leg, flight: FlatState) -> float:
    if limits.demand_mps2 == math.inf:
        return 0.0
    share = demand_mps2(physics, flight.airflow, flight.acceleration) / limits.demand_mps2
    return share - flight.acceleration.z / GRAVITY_MPS2


@inlined
def _barrier(targets: Targets, leg: Leg, sample: MotionSample, sums: BarrierSums) -> None:
    if targets.demand_mps2 < math.inf:
        per_load = DRAG_FACTOR * GRAVITY_MPS2
        demand = sample.acceleration + (per_load * sample.damping) * sample.airflow
        metric = diagonal(1.0, 1.0, 0.0) * (1 / targets.demand_mps2**2)
        excess, gradient, hessian = ellipsoid_excess(demand, metric)
        barrier = add_value(sums, sample, excess - sample.acceleration.z / GRAVITY_MPS2)
        first, second = barrier.derivative, barrier.second_derivative
        demand_by_velocity = sample.load_by_velocity * per_load
        by_a, by_v = gradient - vec(0.0, 0.0, 1 / GRAVITY_MPS2), gradient @ demand_by_velocity
        mixed = (first * hessian) @ demand_by_velocity
        sums.gradients[ACCELERATION] += first * by_a
        sums.gradients[VELOCITY] += first * by_v
        sums.hessians[ACCELERATION] += first * hessian + outer(second * by_a, by_a)
        sums.hessians[ACCELERATION_VELOCITY] += mixed + outer(second * by_a, by_v)
        sums.hessians[VELOCITY] += demand_by_velocity @ mixed + outer(second * by_v, by_v)


DRAG_RESERVE = Constraint(
    "tilt reserve for drag",
    _usage,
    slowing_power=2.0,
    target_fields=("demand_mps2",),
    target_share=DEMAND_SHARE,
    barrier=_barrier,
)
