"""One span's share of the gradient and the matrix, by the chain rule."""

from typing import NamedTuple

from mfrl_planner.arrays import Ints
from mfrl_planner.compiled.algebra import dot, isotropic, transpose, zero
from mfrl_planner.compiled.jit import inlined
from mfrl_planner.compiled.vectors import Mat3, Vec3, matrix
from mfrl_planner.planning.methods.shaping.cost import ORDERS, Local
from mfrl_planner.planning.methods.shaping.problem import (
    POINTS,
)
from mfrl_planner.planning.methods.shaping.skyline import System, accumulate
from mfrl_planner.trajectory.bspline import Stack

MAX_LEGS = 4  # whose durations reach one span, since a leg has three spans or more


class Sums(NamedTuple):
    """One span's share, in stack space: `c` is for control points and `d` for durations."""

    c: Stack
    cc: Stack
    d: Stack
    dc: Stack
    dd: Stack


@inlined
def add_vector(
    sums: Sums, slope: Vec3, bend: Mat3, by_control: Stack, by_duration: Stack, legs: int
) -> None:
    """Add a term of one vector, which is a weighted sum of the control points."""
    for i in range(POINTS):
        sums.c[i] += by_control[i] * slope
        on_point = bend * by_control[i]
        for j in range(i + 1):
            sums.cc[i * POINTS + j] += on_point * by_control[j]
    for m in range(legs):
        pull = by_duration[m] @ bend
        sums.d[m] += dot(by_duration[m], slope)
        for i in range(POINTS):
            sums.dc[m * POINTS + i] += pull * by_control[i]
        for n in range(m + 1):
            sums.dd[m * MAX_LEGS + n] += dot(pull, by_duration[n])


@inlined
def add_instant(sums: Sums, local: Local, rows: Stack, changes: Stack, legs: int) -> None:
    """`rows` and `changes` are each derivative's slopes by control points and by durations."""
    va, vj, aj = transpose(local.av), transpose(local.jv), transpose(local.ja)
    slopes = local.slopes
    for j in range(POINTS):
        p, v, a, k = rows[j], rows[POINTS + j], rows[2 * POINTS + j], rows[3 * POINTS + j]
        sums.c[j] += slopes[0] * p + slopes[1] * v + slopes[2] * a + slopes[3] * k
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
            dot(slopes[0], dp) + dot(slopes[1], dv) + dot(slopes[2], da) + dot(slopes[3], dj)
        )
        pull_p = dp @ local.pp
        pull_v = dv @ local.vv + da @ local.av + dj @ local.jv
        pull_a = dv @ va + da @ local.aa + dj @ local.ja
        pull_j = dv @ vj + da @ aj + dj @ local.jj
        for i in range(POINTS):
            sums.dc[m * POINTS + i] += (
                pull_p * rows[i]
                + pull_v * rows[POINTS + i]
                + pull_a * rows[2 * POINTS + i]
                + pull_j * rows[3 * POINTS + i]
            )
        for n in range(m + 1):
            at = n * ORDERS
            sums.dd[m * MAX_LEGS + n] += (
                dot(pull_p, changes[at])
                + dot(pull_v, changes[at + 1])
                + dot(pull_a, changes[at + 2])
                + dot(pull_j, changes[at + 3])
            )


@inlined
def move_into(
    system: System, sums: Sums, controls: Ints, first: int, rows: Stack, legs: int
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
