"""The soft barrier that represents a limit in the optimiser, and the sums of such barriers.

A limit is written as `excess <= 0`, where the excess is a dimensionless function of the motion.
"""

import math
from typing import NamedTuple

from mfrl_planner.compiled.algebra import diagonal, dot, isotropic, outer, zero
from mfrl_planner.compiled.jit import inlined
from mfrl_planner.compiled.vectors import Mat3, Vec3
from mfrl_planner.trajectory.bspline import Stack

# The vectors that a barrier can depend on, and then the Hessian's blocks between two of them.
POSITION, VELOCITY, ACCELERATION, JERK, LOAD = range(5)
ACCELERATION_VELOCITY, JERK_VELOCITY, JERK_ACCELERATION = range(5, 8)
VECTORS, BLOCKS = 5, 8
PENALTY, SLACK = range(2)
ROUNDING = 0.1  # norms are smoothed as sqrt(x^2 + ROUNDING^2), to be differentiable at 0


class Softness(NamedTuple):
    """The barrier parameter `mu` inside a limit, and the quadratic penalty `rho` outside it."""

    mu: float
    rho: float
    regularisation: float  # added curvature, so that a step cannot jump across a distant limit


class Barrier(NamedTuple):
    """A barrier's value is `penalty - mu * log(slack)`. Slacks multiply, to save logarithms."""

    penalty: float
    slack: float
    derivative: float  # by the excess
    second_derivative: float


class MotionSample(NamedTuple):
    """The curve at one quadrature point. The load is `axis_force` over the weight."""

    position: Vec3
    velocity: Vec3
    acceleration: Vec3
    jerk: Vec3
    airflow: Vec3
    airflow_direction: Vec3
    load: Vec3
    load_size: float
    axis: Vec3  # the load's direction
    body_drag: float  # load per (m/s)^2
    rotor_drag: float  # load per m/s
    damping: float  # drag's share of the load is this times the airflow
    load_by_velocity: Mat3
    softness: Softness
    weight: float


class BarrierSums(NamedTuple):
    """The summed values, gradients and Hessians of the barriers at one quadrature point.

    Hessians must be positive semidefinite, so each barrier adds only its convex part.
    """

    values: Stack  # by PENALTY and SLACK
    gradients: Stack  # by vector
    hessians: Stack  # by vector, or by block with its row named first


@inlined
def soft_barrier(excess: float, softness: Softness, weight: float) -> Barrier:
    """Return a log barrier that becomes a quadratic penalty where `excess` is positive.

    It is finite everywhere, so the optimiser may start from an infeasible point.
    """
    product = softness.mu / softness.rho
    root = math.sqrt(excess**2 + 4 * product)
    large = (root + abs(excess)) / 2
    shrink = 1 / (large * root)
    small = product * shrink * root
    slack, outside = (large, small) if excess < 0 else (small, large)
    derivative = weight * softness.rho * outside
    second_derivative = derivative * shrink * large + weight * softness.regularisation
    return Barrier(derivative * outside / 2, slack, derivative, second_derivative)


@inlined
def clear(sums: BarrierSums) -> None:
    """Reset the sums to those of no barrier."""
    sums.values[PENALTY], sums.values[SLACK] = 0.0, 1.0
    for vector in range(VECTORS):
        sums.gradients[vector] = zero()
    for block in range(BLOCKS):
        sums.hessians[block] = isotropic(0.0)


@inlined
def add_value(sums: BarrierSums, sample: MotionSample, excess: float) -> Barrier:
    """Add the barrier on `excess <= 0`. The caller adds its gradients and Hessians."""
    barrier = soft_barrier(excess, sample.softness, sample.weight)
    sums.values[PENALTY] += barrier.penalty
    sums.values[SLACK] *= barrier.slack
    return barrier


@inlined
def add_barrier(
    sums: BarrierSums,
    sample: MotionSample,
    vector: int,
    excess: float,
    gradient: Vec3,
    hessian: Mat3,
) -> Barrier:
    """Add the barrier on `excess <= 0`, given the excess's gradient and Hessian by one vector."""
    barrier = add_value(sums, sample, excess)
    sums.gradients[vector] += barrier.derivative * gradient
    sums.hessians[vector] += (
        outer(barrier.second_derivative * gradient, gradient) + barrier.derivative * hessian
    )
    return barrier


@inlined
def ellipsoid_excess(value: Vec3, metric: Mat3) -> tuple[float, Vec3, Mat3]:
    """Return the excess over `value @ metric @ value <= 1` as a norm, its gradient and Hessian."""
    scaled = value @ metric
    size = math.sqrt(dot(scaled, value) + ROUNDING**2)
    gradient = scaled * (1 / size)
    hessian = (metric - outer(gradient, gradient)) * (1 / size)
    return size - math.sqrt(1 + ROUNDING**2), gradient, hessian


@inlined
def add_ellipsoid(
    sums: BarrierSums, sample: MotionSample, vector: int, value: Vec3, level: float, vertical: float
) -> None:
    """Add the barrier on (horizontal part / `level`)^2 + (vertical part / `vertical`)^2 <= 1."""
    metric = diagonal(1 / level**2, 1 / level**2, 1 / vertical**2)
    excess, gradient, hessian = ellipsoid_excess(value, metric)
    add_barrier(sums, sample, vector, excess, gradient, hessian)
