"""ArduCopter's spline leg: a cubic Hermite curve, and the speed that its curvature allows."""

import math
from typing import NamedTuple

from mfrl_planner.autopilot.mission_mode.aircraft import unit
from mfrl_planner.autopilot.mission_mode.s_curve import limit_along, top_speed
from mfrl_planner.autopilot.mission_mode.targets import NavTarget
from mfrl_planner.autopilot.mission_mode.tuning import Tuning
from mfrl_planner.compiled.algebra import TINY, dot, norm, vector
from mfrl_planner.compiled.jit import inlined, inner
from mfrl_planner.compiled.vectors import Vec3

MAX_TANGENT_CHORDS = 4.0  # the two tangents together are at most this many chords long
ACCELERATION_SHARE = 0.5  # of the limit, along the curve and across it alike


class Hermite(NamedTuple):
    """The coefficients of the curve, in ascending powers of a parameter from 0 to 1."""

    start: Vec3
    linear: Vec3
    square: Vec3
    cube: Vec3


class CurvePoint(NamedTuple):
    """A point of the curve, the limits there, and the length of the first two derivatives."""

    position: Vec3
    direction: Vec3
    top_mps: float
    acceleration_mps2: float
    slope_m: float
    second_m: float


@inner
def hermite(start_tangent: Vec3, target: NavTarget) -> Hermite:
    """Return the curve that ends at a spline target."""
    start = vector(target.start_m)
    chord, end_tangent = vector(target.position_m) - start, vector(target.tangent_m)
    tangents_m = norm(start_tangent) + norm(end_tangent)
    share = min(MAX_TANGENT_CHORDS * norm(chord) / (tangents_m + TINY), 1.0)
    first, last = start_tangent * share, end_tangent * share
    return Hermite(start, first, chord * 3.0 - first * 2.0 - last, first + last - chord * 2.0)


@inner
def point_of(tuning: Tuning, curve: Hermite, speeds: NavTarget, at: float) -> CurvePoint:
    """Return the point at the parameter `at`, within the speed limits of `speeds`."""
    position = curve.start + (curve.linear + (curve.square + curve.cube * at) * at) * at
    first = curve.linear + (curve.square * 2.0 + curve.cube * (3 * at)) * at
    second = curve.square * 2.0 + curve.cube * (6 * at)
    direction = unit(first if norm(first) > 1e-9 else second + curve.cube * 1e-6)
    across, top_mps = second - direction * dot(second, direction), top_speed(direction, speeds)
    if norm(first) > 1e-9 and norm(across) > 1e-9:
        turning_mps = norm(first) * math.sqrt(_limit_mps2(tuning, unit(across)) / norm(across))
        top_mps = min(top_mps, turning_mps)
    along_mps2 = _limit_mps2(tuning, direction)
    return CurvePoint(position, direction, top_mps, along_mps2, norm(first), norm(second))


@inlined
def _limit_mps2(tuning: Tuning, direction: Vec3) -> float:
    whole_mps2 = limit_along(direction, tuning.acceleration_mps2, tuning.up_mps2, tuning.down_mps2)
    return ACCELERATION_SHARE * whole_mps2


@inlined
def allowed_speed(point: CurvePoint, end: Vec3, exit_mps: float) -> float:
    """Return the speed at a point that leaves room to slow to `exit_mps` by the end."""
    distance_m = norm(end - point.position)
    return min(point.top_mps, math.sqrt(exit_mps**2 + 2 * point.acceleration_mps2 * distance_m))


@inlined
def parameter_step(point: CurvePoint, distance_m: float) -> float:
    """Return the change of the parameter that moves about this far along the curve."""
    from_rest = math.sqrt(2 * distance_m / (point.second_m + TINY))  # where the slope is zero
    return min(distance_m / (point.slope_m + TINY), from_rest, 0.1)
