"""A symmetric positive definite system of 3x3 blocks in skyline storage, and its solver."""

from typing import NamedTuple

import numpy as np

from mfrl_planner.arrays import Floats, Ints
from mfrl_planner.compiled.algebra import dot, transpose, zero
from mfrl_planner.compiled.jit import inlined, inner
from mfrl_planner.compiled.vectors import Mat3, Vec3, load, matrix, store, vec


class SkylineSystem(NamedTuple):
    """A gradient, and the lower triangle of a Hessian from each row's first non-zero block."""

    first: Ints  # the first column of each row
    base: Ints  # block (row, column) is `blocks[base[row] + column]`, for column <= row
    blocks: Floats
    gradient: Floats


@inner
def empty_system(first: Ints) -> SkylineSystem:
    """Return a system of zeros whose rows begin at the columns `first`."""
    base, size = np.empty(len(first), np.int64), 0
    for row in range(len(first)):
        base[row] = size - first[row]
        size += row + 1 - first[row]
    return SkylineSystem(first, base, np.zeros((size, 3, 4)), np.zeros((len(first), 3)))


@inlined
def accumulate(array: Floats, index: int, value: Vec3 | Mat3) -> None:
    """Add `value` to `array[index]`."""
    store(array, index, load(array, index) + value)


@inlined
def _inverse(m: Mat3) -> tuple[Mat3, bool]:
    """Return the inverse and whether `m` is positive definite. LDL' tolerates poor scaling."""
    first = 1 / m.x.x
    yx, zx = m.y.x * first, m.z.x * first
    second = 1 / (m.y.y - yx * m.y.x)
    coupling = m.z.y - zx * m.y.x
    zy = coupling * second
    third = 1 / (m.z.z - zx * m.z.x - zy * coupling)
    b, c = vec(-yx, 1.0, 0.0), vec(yx * zy - zx, -zy, 1.0)
    scaled_b, scaled_c = b * second, c * third
    inverse = matrix(
        vec(first, 0.0, 0.0) + b.x * scaled_b + c.x * scaled_c, scaled_b + c.y * scaled_c, scaled_c
    )
    return inverse, first > 0 and second > 0 and third > 0


@inner
def newton_direction(system: SkylineSystem) -> tuple[Floats, Floats]:
    """Return the step -H^-1 g, and each row's share of g' H^-1 g.

    Some shares are NaN if H is not positive definite. The blocks are overwritten with a block LDL'
    factorisation: L transposed, and D inverted.
    """
    first, base, blocks, gradient = system
    step, decreases = np.empty_like(gradient), np.full(len(first), np.nan)
    for row in range(len(first)):
        at, start = base[row], first[row]
        for column in range(start + 1, row):
            block, other = load(blocks, at + column), base[column]
            for k in range(max(start, first[column]), column):
                block -= load(blocks, at + k) @ load(blocks, other + k)
            store(blocks, at + column, block)
        pivot, pending = load(blocks, at + row), zero() - load(gradient, row)
        for column in range(start, row):
            block = load(blocks, at + column)
            factor = load(blocks, base[column] + column) @ transpose(block)
            store(blocks, at + column, factor)
            pivot -= block @ factor
            pending -= load(step, column) @ factor
        inverse, definite = _inverse(pivot)
        if not definite:
            return step, decreases
        store(blocks, at + row, inverse)
        store(step, row, pending)
        decreases[row] = dot(pending @ inverse, pending)
    for row in range(len(first)):
        store(step, row, load(step, row) @ load(blocks, base[row] + row))
    for row in range(len(first) - 1, 0, -1):
        solved = load(step, row)
        for column in range(first[row], row):
            factor = transpose(load(blocks, base[row] + column))
            store(step, column, load(step, column) - solved @ factor)
    return step, decreases
