"""Unit quaternions, stored as x, y, z, w, and the body axes that they stand for."""

import math
from typing import NamedTuple

from mfrl_planner.arrays import Floats
from mfrl_planner.compiled.algebra import cross, dot, vector
from mfrl_planner.compiled.jit import inlined
from mfrl_planner.compiled.vectors import Mat3, Vec3, matrix, vec


class Quaternion(NamedTuple):
    """A unit quaternion that rotates from the body frame to the world frame."""

    xyz: Vec3
    w: float


@inlined
def quaternion(stored: Floats) -> Quaternion:
    """Return the quaternion that an array holds as x, y, z, w."""
    return Quaternion(vector(stored), stored[3])


@inlined
def axes_of(attitude: Quaternion) -> Mat3:
    """Return the body's forward, left and up axes as rows; `v @ axes` rotates body to world."""
    x, y, z, w = attitude.xyz.x, attitude.xyz.y, attitude.xyz.z, attitude.w
    return matrix(
        vec(1 - 2 * (y * y + z * z), 2 * (x * y + w * z), 2 * (x * z - w * y)),
        vec(2 * (x * y - w * z), 1 - 2 * (x * x + z * z), 2 * (y * z + w * x)),
        vec(2 * (x * z + w * y), 2 * (y * z - w * x), 1 - 2 * (x * x + y * y)),
    )


@inlined
def in_body(axes: Mat3, in_world: Vec3) -> Vec3:
    """Return a vector of the world frame in the frame whose axes are the rows of `axes`."""
    return vec(dot(axes.x, in_world), dot(axes.y, in_world), dot(axes.z, in_world))


@inlined
def rotated(attitude: Quaternion, angle_rad: Vec3) -> Quaternion:
    """Return the attitude after a small rotation, given as a rotation vector in the body frame."""
    squared = dot(angle_rad, angle_rad)
    # Newton's step toward unit length stops rounding from building up, without a root.
    unit = 1.5 - 0.5 * (dot(attitude.xyz, attitude.xyz) + attitude.w * attitude.w)
    sine = angle_rad * (unit * (0.5 - squared * (1 / 48)))
    cosine = unit * (1 - squared * (1 / 8 - squared * (1 / 384)))
    return Quaternion(
        cosine * attitude.xyz + attitude.w * sine + cross(attitude.xyz, sine),
        cosine * attitude.w - dot(attitude.xyz, sine),
    )


@inlined
def attitude_of(forward: Vec3, up: Vec3) -> Quaternion:
    """Return the attitude that has these forward and up axes.

    Each branch gives the quaternion times one of its components, chosen to be far from zero.
    """
    left = cross(up, forward)
    skew = vec(left.z - up.y, up.x - forward.z, forward.y - left.x)
    xy, xz, yz = forward.y + left.x, up.x + forward.z, left.z + up.y
    trace = forward.x + left.y + up.z
    if trace > 0:
        xyz, w = skew, 1 + trace
    elif forward.x >= max(left.y, up.z):
        xyz, w = vec(1 + 2 * forward.x - trace, xy, xz), skew.x
    elif left.y >= up.z:
        xyz, w = vec(xy, 1 + 2 * left.y - trace, yz), skew.y
    else:
        xyz, w = vec(xz, yz, 1 + 2 * up.z - trace), skew.z
    shrink = 1 / math.sqrt(dot(xyz, xyz) + w * w)
    return Quaternion(xyz * shrink, w * shrink)
