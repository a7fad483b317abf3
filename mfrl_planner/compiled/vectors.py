"""3-vectors, 3x3 matrices and stack space for kernels.

Small numpy arrays cost an allocation for each operation, and numba does not vectorise tuples.
Compiled, these types make `force = mass * acceleration + drag` one or two instructions (see
`simd.py`). The Python here says what they mean, and runs under `NUMBA_DISABLE_JIT=1`.
"""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from mfrl_planner.arrays import Floats
from mfrl_planner.compiled.jit import compiled_as
from mfrl_planner.compiled.simd import simd_load, simd_matrix, simd_scratch, simd_store, simd_vec


@dataclass(slots=True)
class _Linear:
    x: Any
    y: Any
    z: Any

    __array_ufunc__ = None  # makes a numpy scalar on the left defer to __rmul__

    def __add__(self, other: Self) -> Self:
        return type(self)(self.x + other.x, self.y + other.y, self.z + other.z)

    def __sub__(self, other: Self) -> Self:
        return type(self)(self.x - other.x, self.y - other.y, self.z - other.z)

    def __mul__(self, factor: float) -> Self:
        return type(self)(self.x * factor, self.y * factor, self.z * factor)

    def __rmul__(self, factor: float) -> Self:
        return self * factor


class Vec3(_Linear):
    """A row vector with components `x`, `y` and `z`. Make one with `vec`."""

    def __matmul__(self, other: "Mat3") -> "Vec3":
        return other.x * self.x + other.y * self.y + other.z * self.z


class Mat3(_Linear):
    """A matrix whose rows are the vectors `x`, `y` and `z`. Make one with `matrix`."""

    def __matmul__(self, other: "Mat3") -> "Mat3":
        return Mat3(self.x @ other, self.y @ other, self.z @ other)


@compiled_as(simd_vec)
def vec(x: float, y: float, z: float) -> Vec3:
    """Return the vector with these components."""
    return Vec3(np.float64(x), np.float64(y), np.float64(z))


@compiled_as(simd_matrix)
def matrix(x: Vec3, y: Vec3, z: Vec3) -> Mat3:
    """Return the matrix with these rows."""
    return Mat3(x, y, z)


@compiled_as(simd_load)
def load(array: Floats, row: int) -> Vec3 | Mat3:
    """Return `array[row]`: a Vec3 if the array's shape is (n, 3), a Mat3 if it is (n, 3, 4)."""
    if array.ndim == 2:
        return Vec3(array[row, 0], array[row, 1], array[row, 2])
    return Mat3(*(load(array[row], line) for line in range(3)))


@compiled_as(simd_store)
def store(array: Floats, row: int, value: Vec3 | Mat3) -> None:
    """Write `value` to `array[row]`, in the layout that `load` reads."""
    for index, part in enumerate((value.x, value.y, value.z)):
        if array.ndim == 2:
            array[row, index] = part
        else:
            store(array[row], index, part)


@compiled_as(simd_scratch)
def scratch(count: int, example: Any) -> Any:
    """Return uninitialised stack space for `count` values of the type of `example`.

    `count` must be a constant, and the space must not outlive the calling function.
    In Python, floats start as NaN, so that reading one before it is set shows in the result.
    """
    return np.full(count, example if isinstance(example, int) else example * np.nan)
