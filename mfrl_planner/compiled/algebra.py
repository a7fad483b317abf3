"""Products, norms and inverses of the kernels' vectors and matrices."""

import math

from mfrl_planner.arrays import Floats
from mfrl_planner.compiled.jit import inlined
from mfrl_planner.compiled.vectors import Mat3, Vec3, matrix, vec

TINY = 1e-150  # keeps a quotient of zeros at zero


@inlined
def zero() -> Vec3:
    return vec(0.0, 0.0, 0.0)


@inlined
def vector(triple: Floats) -> Vec3:
    return vec(triple[0], triple[1], triple[2])


@inlined
def put(triple: Floats, value: Vec3) -> None:
    triple[0], triple[1], triple[2] = value.x, value.y, value.z


@inlined
def dot(a: Vec3, b: Vec3) -> float:
    return a.x * b.x + a.y * b.y + a.z * b.z


@inlined
def norm(a: Vec3) -> float:
    return math.sqrt(a.x * a.x + a.y * a.y + a.z * a.z)


@inlined
def cross(a: Vec3, b: Vec3) -> Vec3:
    return vec(a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x)


@inlined
def outer(a: Vec3, b: Vec3) -> Mat3:
    return matrix(a.x * b, a.y * b, a.z * b)


@inlined
def diagonal(x: float, y: float, z: float) -> Mat3:
    return matrix(vec(x, 0.0, 0.0), vec(0.0, y, 0.0), vec(0.0, 0.0, z))


@inlined
def isotropic(value: float) -> Mat3:
    return matrix(vec(value, 0.0, 0.0), vec(0.0, value, 0.0), vec(0.0, 0.0, value))


@inlined
def transpose(m: Mat3) -> Mat3:
    return matrix(vec(m.x.x, m.y.x, m.z.x), vec(m.x.y, m.y.y, m.z.y), vec(m.x.z, m.y.z, m.z.z))
