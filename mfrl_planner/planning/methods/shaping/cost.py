"""The merit function at one instant: power, plus a soft barrier for each limit.

Gradients are exact. Each Hessian is the Gauss-Newton term plus the convex part of the rest, so it
is positive semidefinite. Where only the value is used, the compiler removes the derivatives.
"""

import math
from typing import NamedTuple

from mfrl_planner.compiled.algebra import dot, isotropic, norm, outer, zero
from mfrl_planner.compiled.jit import inlined
from mfrl_planner.compiled.vectors import Mat3, Vec3, scratch
from mfrl_planner.constraints.barrier import (
    ACCELERATION,
    ACCELERATION_VELOCITY,
    BLOCKS,
    JERK,
    JERK_ACCELERATION,
    JERK_VELOCITY,
    LOAD,
    PENALTY,
    POSITION,
    SLACK,
    VECTORS,
    VELOCITY,
    BarrierSums,
    MotionSample,
    Softness,
    clear,
)
from mfrl_planner.constraints.bounds import Leg
from mfrl_planner.constraints.registry import add_barriers
from mfrl_planner.planning.methods.shaping.problem import Span
from mfrl_planner.trajectory.bspline import Stack
from mfrl_planner.vehicle.physics import (
    GRAVITY_MPS2,
    Physics,
    air_velocity,
    axis_force,
    thrust_along,
)
from mfrl_planner.vehicle.power import power_draw, shared_power

ORDERS = 4  # the merit depends on position, velocity, acceleration and jerk


class LocalMerit(NamedTuple):
    """The merit at one instant, with its gradients and Hessian blocks.

    A block is named by its row and column: p, v, a and j are position, velocity, acceleration and
    jerk.
    """

    value: float
    power_value: float
    gradients: tuple[Vec3, Vec3, Vec3, Vec3]
    pp: Mat3
    vv: Mat3
    av: Mat3
    aa: Mat3
    jv: Mat3
    ja: Mat3
    jj: Mat3


@inlined
def _power(
    physics: Physics, airflow: Vec3, size: float, axis: Vec3, weight: float
) -> tuple[float, Vec3, Mat3, Vec3, float]:
    """Return the weighted power, and its gradient and Hessian by the load and by the airflow.

    The Hessian by the airflow is a multiple of the identity, and is returned as that multiple.
    """
    weight_n = physics.mass_kg * GRAVITY_MPS2
    thrust_n = max(thrust_along(physics, size * weight_n, axis, airflow), 1e-3 * weight_n)
    still_air_w = shared_power(physics, thrust_n)
    draw = power_draw(physics, still_air_w, thrust_n, axis, airflow)
    axial_mps = dot(airflow, axis)
    by_axial = (
        draw.by_axial_speed
        - 2 * axial_mps * draw.by_edgewise_squared
        - physics.rotor_drag * draw.by_thrust
    )
    by_size = draw.by_thrust * weight_n
    by_load = by_size * axis + (airflow - axial_mps * axis) * (by_axial / size)
    by_airflow = by_axial * axis + (2 * draw.by_edgewise_squared) * airflow
    # As for a power of 1.5: half as much curvature along the thrust as across it.
    hessian = (isotropic(1.0) - outer(0.5 * axis, axis)) * (max(by_size, still_air_w / size) / size)

    airspeed_mps = norm(airflow) + 1e-9
    drag_curvature = (
        2 * physics.body_drag / weight_n * max(dot(by_load, airflow), 0.0) / airspeed_mps
    )
    # The work against drag grows with speed through the force and through the flow alike.
    work_curvature = (
        2 * max(by_axial, 0.0) * (2 * physics.body_drag * airspeed_mps + physics.rotor_drag)
    )
    induced_squared = thrust_n / physics.air_mass_kg_per_m
    flow_curvature = (
        0.25 * physics.induced_share * still_air_w / (induced_squared + airspeed_mps**2)
    )
    flow_curvature += 2 * (physics.profile + 0.5 * physics.axial) * math.sqrt(thrust_n)
    airflow_curvature = drag_curvature + work_curvature / thrust_n + flow_curvature
    return (
        weight * draw.watts,
        weight * by_load,
        weight * hessian,
        weight * by_airflow,
        weight * airflow_curvature,
    )


@inlined
def local_merit(
    physics: Physics,
    span: Span,
    leg: Leg,
    motion: Stack,
    softness: Softness,
    power_weight: float,
    limit_weight: float,
) -> LocalMerit:
    """Return the merit for `motion`, which holds position, velocity, acceleration and jerk.

    The load is `axis_force` over the weight.
    """
    per_weight, per_g = 1 / (physics.mass_kg * GRAVITY_MPS2), 1 / GRAVITY_MPS2
    acceleration, airflow = motion[2], air_velocity(physics, motion[1])
    airspeed_mps = norm(airflow)
    heading = airflow * (1 / (airspeed_mps + 1e-9))
    load = axis_force(physics, airflow, acceleration) * per_weight
    size = norm(load) + 1e-12
    axis = load * (1 / size)
    drag = physics.body_drag * per_weight
    damping = drag * airspeed_mps + physics.rotor_drag * per_weight
    load_by_velocity = isotropic(damping) + outer(drag * airflow, heading)

    power_value, by_load, load_hessian, by_airflow, airflow_curvature = _power(
        physics, airflow, size, axis, power_weight
    )
    sample = MotionSample(
        motion[0],
        motion[1],
        acceleration,
        motion[3],
        airflow,
        heading,
        load,
        size,
        axis,
        drag,
        physics.rotor_drag * per_weight,
        damping,
        load_by_velocity,
        softness,
        limit_weight,
    )
    sums = BarrierSums(scratch(2, 0.0), scratch(VECTORS, zero()), scratch(BLOCKS, isotropic(0.0)))
    clear(sums)
    add_barriers((span, leg, sample), sums)

    # The chain rule, from the load to velocity and acceleration.
    values, gradients, hessians = sums
    by_load += gradients[LOAD]
    load_hessian += hessians[LOAD]
    load_cross = load_hessian @ load_by_velocity
    return LocalMerit(
        power_value + values[PENALTY] - limit_weight * softness.mu * math.log(values[SLACK]),
        power_value,
        (
            gradients[POSITION],
            gradients[VELOCITY] + by_load @ load_by_velocity + by_airflow,
            gradients[ACCELERATION] + by_load * per_g,
            gradients[JERK],
        ),
        hessians[POSITION],
        hessians[VELOCITY] + load_by_velocity @ load_cross + isotropic(airflow_curvature),
        hessians[ACCELERATION_VELOCITY] + load_cross * per_g,
        hessians[ACCELERATION] + load_hessian * per_g**2,
        hessians[JERK_VELOCITY],
        hessians[JERK_ACCELERATION],
        hessians[JERK],
    )
