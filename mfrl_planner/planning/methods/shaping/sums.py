"""One span's contribution to the gradient and the Hessian, by the chain rule."""

from typing import NamedTuple

from mfrl_planner.arrays import Ints
from mfrl_planner.compiled.algebra import dot, isotropic, transpose, zero
from mfrl_planner.compiled.jit import inlined
from mfrl_planner.compiled.vectors import Mat3, Vec3, matrix
from mfrl_planner.planning.methods.shaping.cost import ORDERS, LocalMerit
from mfrl_planner.planning.methods.shaping.problem import POINTS
from mfrl_planner.planning.methods.shaping.skyline import SkylineSystem, accumulate
from mfrl_planner.trajectory.bspline import Stack

MAX_LEGS = 4  # whose durations reach one span, since a leg has three spans or more


class SpanSums(NamedTuple):
    """The gradient (`c`, `d`) and Hessian (`cc`, `dc`, `dd`) by control points and durations."""

    c: Stack
    cc: Stack
    d: Stack
    dc: Stack
    dd: Stack


@inlined
def add_vector(
    sums: SpanSums, gradient: Vec3, hessian: Mat3, by_control: Stack, by_duration: Stack, legs: int
) -> None:
    """Add a term that depends on one vector, given its gradient and Hessian by that vector.

    `by_control` and `by_duration` are the vector's Jacobians.
    """
    for i in range(POINTS):
        sums.c[i] += by_control[i] * gradient
        on_point = hessian * by_control[i]
        for j in range(i + 1):
            sums.cc[i * POINTS + j] += on_point * by_control[j]
    for m in range(legs):
        product = by_duration[m] @ hessian
        sums.d[m] += dot(by_duration[m], gradient)
        for i in range(POINTS):
            sums.dc[m * POINTS + i] += product * by_control[i]
        for n in range(m + 1):
            sums.dd[m * MAX_LEGS + n] += dot(product, by_duration[n])


@inlined
def add_sample(sums: SpanSums, local: LocalMerit, rows: Stack, changes: Stack, legs: int) -> None:
    """Add the merit at one quadrature point.

    `rows` and `changes` are the Jacobians of the motion by control points and by durations.
    """
    va, vj, aj = transpose(local.av), transpose(local.jv), transpose(local.ja)
    gradients = local.gradients
    for j in range(POINTS):
        p, v, a, k = rows[j], rows[POINTS + j], rows[2 * POINTS + j], rows[3 * POINTS + j]
        sums.c[j] += gradients[0] * p + gradients[1] * v + gradients[2] * a + gradients[3] * k
        on_p = local.pp * p
        on_v = local.vv * v + va * a + vj * k
        on_a = local.av * v + local.aa * a + aj * k
        on_j = local.jv * v + local.ja * a + local.jj * k
        for i in range(j, POINTS):
            sums.cc[i * POINTS + j] = (
                sums.cc[i * POINTS + j]
                + on_p * rows[i]
                + on_v * rows[POINTS + i]
                + on_a * rows[2 * POINTS + i]
                + on_j * rows[3 * POINTS + i]
            )
    for m in range(legs):
        at = m * ORDERS
        dp, dv, da, dj = changes[at], changes[at + 1], changes[at + 2], changes[at + 3]
        sums.d[m] += (
            dot(gradients[0], dp)
            + dot(gradients[1], dv)
            + dot(gradients[2], da)
            + dot(gradients[3], dj)
        )
        hess_p = dp @ local.pp
        hess_v = dv @ local.vv + da @ local.av + dj @ local.jv
        hess_a = dv @ va + da @ local.aa + dj @ local.ja
        hess_j = dv @ vj + da @ aj + dj @ local.jj
        for i in range(POINTS):
            sums.dc[m * POINTS + i] += (
                hess_p * rows[i]
                + hess_v * rows[POINTS + i]
                + hess_a * rows[2 * POINTS + i]
                + hess_j * rows[3 * POINTS + i]
            )
        for n in range(m + 1):
            at = n * ORDERS
            sums.dd[m * MAX_LEGS + n] += (
                dot(hess_p, changes[at])
                + dot(hess_v, changes[at + 1])
                + dot(hess_a, changes[at + 2])
                + dot(hess_j, changes[at + 3])
            )


@inlined
def move_into(
    system: SkylineSystem, sums: SpanSums, controls: Ints, first: int, rows: Stack, legs: int
) -> None:
    """Add a span's sums to the system, and clear them."""
    base, blocks, gradient = system.base, system.blocks, system.gradient
    for i in range(POINTS):
        row = controls[first + i]
        accumulate(gradient, row, sums.c[i])
        sums.c[i] = zero()
        for j in range(i + 1):
            accumulate(blocks, base[row] + controls[first + j], sums.cc[i * POINTS + j])
            sums.cc[i * POINTS + j] = isotropic(0.0)
    for m in range(legs):
        gradient[rows[m], 0] += sums.d[m]
        for i in range(POINTS):
            block = matrix(sums.dc[m * POINTS + i], zero(), zero())
            accumulate(blocks, base[rows[m]] + controls[first + i], block)
        for n in range(m + 1):
            blocks[base[rows[m]] + rows[n], 0, 0] += sums.dd[m * MAX_LEGS + n]
