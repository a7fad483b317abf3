"""Products and norms of the kernels' vectors and matrices."""

import math

from mfrl_planner.arrays import Floats
from mfrl_planner.compiled.jit import inlined
from mfrl_planner.compiled.vectors import Mat3, Vec3, matrix, vec

TINY = 1e-150  # added to a denominator, so that 0 / 0 gives 0


@inlined
def zero() -> Vec3:
    """Return the zero vector."""
    return vec(0.0, 0.0, 0.0)


@inlined
def vector(triple: Floats) -> Vec3:
    """Return the first three numbers of an array as a vector."""
    return vec(triple[0], triple[1], triple[2])


@inlined
def put(triple: Floats, value: Vec3) -> None:
    """Write a vector into the first three numbers of an array."""
    triple[0], triple[1], triple[2] = value.x, value.y, value.z


@inlined
def dot(a: Vec3, b: Vec3) -> float:
    """Return the dot product a . b."""
    return a.x * b.x + a.y * b.y + a.z * b.z


@inlined
def norm(a: Vec3) -> float:
    """Return the Euclidean length of a vector."""
    return math.sqrt(a.x * a.x + a.y * a.y + a.z * a.z)


@inlined
def cross(a: Vec3, b: Vec3) -> Vec3:
    """Return the cross product a x b."""
    return vec(a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x)


@inlined
def outer(a: Vec3, b: Vec3) -> Mat3:
    """Return the outer product, whose element (i, j) is a[i] b[j]."""
    return matrix(a.x * b, a.y * b, a.z * b)


@inlined
def diagonal(x: float, y: float, z: float) -> Mat3:
    """Return the matrix with this diagonal."""
    return matrix(vec(x, 0.0, 0.0), vec(0.0, y, 0.0), vec(0.0, 0.0, z))


@inlined
def isotropic(value: float) -> Mat3:
    """Return `value` times the identity matrix."""
    return matrix(vec(value, 0.0, 0.0), vec(0.0, value, 0.0), vec(0.0, 0.0, value))


@inlined
def transpose(m: Mat3) -> Mat3:
    """Return the transpose of a matrix."""
    return matrix(vec(m.x.x, m.y.x, m.z.x), vec(m.x.y, m.y.y, m.z.y), vec(m.x.z, m.y.z, m.z.z))
