"""The reserve of total thrust for an aircraft that is heavier than its file declares.

An autopilot that runs short of thrust gives up tilt to hold its height, and so falls behind.
"""

import math

from mfrl_planner.compiled.algebra import dot, isotropic, outer
from mfrl_planner.compiled.jit import inlined
from mfrl_planner.constraints.barrier import LOAD, VELOCITY, BarrierSums, MotionSample, add_barrier
from mfrl_planner.constraints.bounds import Agility, Leg, Limits
from mfrl_planner.constraints.constraint import Aims, Constraint, SpanContext, tightened
from mfrl_planner.trajectory.flatness import Flight
from mfrl_planner.vehicle.physics import GRAVITY_MPS2, Physics

RESERVE_SHARE = 0.97  # of the load above hover


@inlined
def _usage(physics: Physics, limits: Limits, leg: Leg, flight: Flight) -> float:
    return (flight.thrust_n / (physics.mass_kg * GRAVITY_MPS2) - 1) / (limits.load - 1)


@inlined
def _aim(aims: Aims, context: SpanContext) -> None:
    aims.spare_load = RESERVE_SHARE * (context.limits.load - 1)


@inlined
def _barrier(aims: Aims, leg: Leg, sample: MotionSample, sums: BarrierSums) -> None:
    """The thrust is the load less the rotor drag along the axis, as in `thrust_along`."""
    if aims.spare_load < math.inf:
        axis, per_load = sample.axis, 1 / aims.spare_load
        axial_mps, rotor_drag = dot(sample.airflow, axis), sample.rotor_drag
        excess = (sample.load_size - rotor_drag * axial_mps - 1) * per_load - 1
        edgewise = sample.airflow - axial_mps * axis
        gradient = (axis - edgewise * (rotor_drag / sample.load_size)) * per_load
        hessian = (isotropic(1.0) - outer(axis, axis)) * (per_load / sample.load_size)
        barrier = add_barrier(sums, sample, LOAD, excess, gradient, hessian)
        sums.gradients[VELOCITY] -= axis * (barrier.derivative * rotor_drag * per_load)


@inlined
def _repair(aims: Aims, leg: Leg, agility: Agility, excess: float) -> None:
    aims.spare_load = tightened(aims.spare_load, excess)


THRUST_RESERVE = Constraint("thrust reserve", _usage, 2.0, ("spare_load",), _aim, _barrier, _repair)
