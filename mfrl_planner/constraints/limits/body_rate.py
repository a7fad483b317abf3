"""The limit on how fast the body turns. Roll and pitch rates count together."""

import math

from mfrl_planner.compiled.algebra import dot, isotropic, outer
from mfrl_planner.compiled.jit import inlined
from mfrl_planner.constraints.barrier import (
    ACCELERATION,
    ACCELERATION_VELOCITY,
    JERK,
    JERK_ACCELERATION,
    JERK_VELOCITY,
    VELOCITY,
    BarrierSums,
    MotionSample,
    add_value,
)
from mfrl_planner.constraints.bounds import Leg, Limits
from mfrl_planner.constraints.constraint import Constraint, SpanContext, Targets
from mfrl_planner.trajectory.flatness import FlatState
from mfrl_planner.vehicle.physics import GRAVITY_MPS2, Physics

MIN_LOAD = 0.26  # the barrier also keeps this much of the weight on the rotors


@inlined
def _usage(physics: Physics, limits: Limits, leg: Leg, flight: FlatState) -> float:
    rates = flight.rates
    return math.sqrt(max(rates.x**2 + rates.y**2, rates.z**2)) / limits.body_rate_rad_per_s


@inlined
def _set_targets(targets: Targets, context: SpanContext) -> None:
    targets.body_rate_rad_per_s = context.agility.body_rate_rad_per_s


@inlined
def _barrier(targets: Targets, leg: Leg, sample: MotionSample, sums: BarrierSums) -> None:
    """The body rate is approximated as |dF/dt| / |F|, where F is the load."""
    per_g, per_rate = 1 / GRAVITY_MPS2, 1 / targets.body_rate_rad_per_s
    acceleration, heading, axis = sample.acceleration, sample.airflow_direction, sample.axis
    drag, load_by_velocity = sample.body_drag, sample.load_by_velocity
    airspeed_rate = dot(heading, acceleration)
    change = (
        sample.jerk * per_g
        + sample.damping * acceleration
        + (drag * airspeed_rate) * sample.airflow
    ) * per_rate
    change_size = math.sqrt(dot(change, change) + MIN_LOAD**2)
    barrier = add_value(sums, sample, change_size - sample.load_size)

    # The gradients of the excess by velocity, acceleration and jerk.
    unit = change * (1 / change_size)
    by_change = unit * per_rate
    ahead = dot(by_change, heading)
    across = dot(by_change, acceleration) - airspeed_rate * ahead
    by_v = drag * (ahead * acceleration + across * heading + airspeed_rate * by_change)
    by_v -= axis @ load_by_velocity
    by_a = by_change @ load_by_velocity - axis * per_g
    by_j = by_change * per_g
    sums.gradients[VELOCITY] += barrier.derivative * by_v
    sums.gradients[ACCELERATION] += barrier.derivative * by_a
    sums.gradients[JERK] += barrier.derivative * by_j

    curvature = barrier.derivative * per_rate**2 / change_size
    change_hessian = (isotropic(1.0) - outer(unit, unit)) * curvature
    mixed, second = change_hessian @ load_by_velocity, barrier.second_derivative
    sums.hessians[VELOCITY] += outer(second * by_v, by_v)
    sums.hessians[ACCELERATION_VELOCITY] += outer(second * by_a, by_v)
    sums.hessians[ACCELERATION] += load_by_velocity @ mixed + outer(second * by_a, by_a)
    sums.hessians[JERK_VELOCITY] += outer(second * by_j, by_v)
    sums.hessians[JERK_ACCELERATION] += mixed * per_g + outer(second * by_j, by_a)
    sums.hessians[JERK] += change_hessian * per_g**2 + outer(second * by_j, by_j)


BODY_RATE_LIMIT = Constraint(
    "body-rate limit",
    _usage,
    slowing_power=3.0,
    values={
        "body_rate_rad_per_s": lambda vehicle: math.radians(vehicle.limits.body_rate_deg_per_s)
    },
    target_fields=("body_rate_rad_per_s",),
    set_targets=_set_targets,
    barrier=_barrier,
)
