"""The reserve of total thrust for an aircraft that is heavier than its file declares.

An autopilot that runs short of thrust reduces its tilt to hold its height, and so falls behind.
ArduPilot restores the tilt with a lag, so the limit applies to load - vertical jerk x lag / g.
"""

import math

from mfrl_planner.compiled.algebra import dot, isotropic, outer
from mfrl_planner.compiled.jit import inlined
from mfrl_planner.compiled.vectors import vec
from mfrl_planner.constraints.barrier import (
    JERK,
    JERK_ACCELERATION,
    JERK_VELOCITY,
    LOAD,
    VELOCITY,
    BarrierSums,
    MotionSample,
    add_barrier,
)
from mfrl_planner.constraints.bounds import Agility, Leg, Limits
from mfrl_planner.constraints.constraint import Constraint, SpanContext, Targets, tightened
from mfrl_planner.trajectory.flatness import FlatState
from mfrl_planner.vehicle.physics import GRAVITY_MPS2, Physics

RESERVE_SHARE = 0.97  # of the load above hover


@inlined
def _usage(physics: Physics, limits: Limits, leg: Leg, flight: FlatState) -> float:
    thrust_mps2 = flight.thrust_n / physics.mass_kg - flight.jerk.z / limits.tilt_recovery_per_s
    return (thrust_mps2 / GRAVITY_MPS2 - 1) / (limits.load - 1)


@inlined
def _set_targets(targets: Targets, context: SpanContext) -> None:
    targets.spare_load = RESERVE_SHARE * (context.limits.load - 1)
    targets.load_by_jerk = -1 / (GRAVITY_MPS2 * context.limits.tilt_recovery_per_s)


@inlined
def _barrier(targets: Targets, leg: Leg, sample: MotionSample, sums: BarrierSums) -> None:
    """The thrust is the load less the rotor drag along the axis, as in `thrust_along`."""
    if targets.spare_load < math.inf:
        axis, per_load = sample.axis, 1 / targets.spare_load
        axial_mps, rotor_drag = dot(sample.airflow, axis), sample.rotor_drag
        load = sample.load_size - rotor_drag * axial_mps + targets.load_by_jerk * sample.jerk.z
        excess = (load - 1) * per_load - 1
        edgewise = sample.airflow - axial_mps * axis
        gradient = (axis - edgewise * (rotor_drag / sample.load_size)) * per_load
        hessian = (isotropic(1.0) - outer(axis, axis)) * (per_load / sample.load_size)
        barrier = add_barrier(sums, sample, LOAD, excess, gradient, hessian)
        sums.gradients[VELOCITY] -= axis * (barrier.derivative * rotor_drag * per_load)
        by_jerk = vec(0.0, 0.0, targets.load_by_jerk * per_load)
        stiff = by_jerk * barrier.second_derivative
        sums.gradients[JERK] += barrier.derivative * by_jerk
        sums.hessians[JERK] += outer(stiff, by_jerk)
        sums.hessians[JERK_ACCELERATION] += outer(stiff, gradient * (1 / GRAVITY_MPS2))
        sums.hessians[JERK_VELOCITY] += outer(stiff, gradient @ sample.load_by_velocity)


@inlined
def _repair(targets: Targets, leg: Leg, agility: Agility, excess: float) -> None:
    targets.spare_load = tightened(targets.spare_load, excess)


THRUST_RESERVE = Constraint(
    "thrust reserve", _usage, 2.0, ("spare_load", "load_by_jerk"), _set_targets, _barrier, _repair
)
