"""A soft barrier for each limit, with its slope and a curvature that is never negative."""

import math
from typing import NamedTuple

from mfrl_planner.compiled.algebra import dot, isotropic, outer, vector, zero
from mfrl_planner.compiled.jit import inlined
from mfrl_planner.compiled.vectors import Mat3, Vec3, vec
from mfrl_planner.planning.shaping.problem import Softness, Span
from mfrl_planner.trajectory.limits import Leg, offset_from

SNAP_LIMIT_WEIGHT_S = 0.15
ROUNDING = 0.1  # of the tips of the cones, so that they are smooth


class Barrier(NamedTuple):
    """Its value is `penalty - mu * log(slack)`; slacks multiply, to save logarithms."""

    penalty: float
    slack: float
    slope: float
    bend: float


class Term(NamedTuple):
    """Barriers on one vector, with their slope and curvature by it."""

    penalty: float
    slack: float
    slope: Vec3
    bend: Mat3


@inlined
def barrier(excess: float, softness: Softness, weight: float) -> Barrier:
    """A log barrier inside the limit that becomes a quadratic outside, so any point has a value."""
    product = softness.mu / softness.rho
    root = math.sqrt(excess**2 + 4 * product)
    large = (root + abs(excess)) / 2
    shrink = 1 / (large * root)
    small = product * shrink * root
    slack, outside = (large, small) if excess < 0 else (small, large)
    slope = weight * softness.rho * outside
    bend = slope * shrink * large + weight * softness.caution
    return Barrier(slope * outside / 2, slack, slope, bend)


@inlined
def _no_term() -> Term:
    return Term(0.0, 1.0, zero(), isotropic(0.0))


@inlined
def _add(term: Term, wall: Barrier, normal: Vec3, curvature: Mat3) -> Term:
    bend = term.bend + outer(wall.bend * normal, normal) + wall.slope * curvature
    slope = term.slope + wall.slope * normal
    return Term(term.penalty + wall.penalty, term.slack * wall.slack, slope, bend)


@inlined
def position_limits(span: Span, leg: Leg, at: Vec3, softness: Softness, weight: float) -> Term:
    term = _no_term()
    if span.corridor_m < math.inf:
        offset = offset_from(leg, at) * (1 / span.corridor_m)
        shrink = 1 / math.sqrt(dot(offset, offset) + 1 / 16)
        wall = barrier(
            (dot(offset, offset) + 1 / 16) * shrink - math.sqrt(17 / 16), softness, weight
        )
        along = vector(leg.direction)
        beside = 0 < dot(at - vector(leg.start_m), along) < leg.length_m
        unit = offset * shrink
        across = isotropic(1.0) - outer(along * (1.0 if beside else 0.0), along) - outer(unit, unit)
        term = _add(
            term, wall, unit * (1 / span.corridor_m), across * (shrink / span.corridor_m**2)
        )
    if span.floor_m > -math.inf:
        wall = barrier((span.floor_m - at.z) / span.floor_scale_m, softness, weight)
        term = _add(term, wall, vec(0.0, 0.0, -1 / span.floor_scale_m), isotropic(0.0))
    return term


@inlined
def speed_limits(span: Span, velocity: Vec3, softness: Softness, weight: float) -> Term:
    term = _no_term()
    if span.speed_mps < math.inf:
        share = velocity * (1 / span.speed_mps)
        wall = barrier(dot(share, share) - 1, softness, weight)
        term = _add(term, wall, share * (2 / span.speed_mps), isotropic(2 / span.speed_mps**2))
    for limit_mps in (span.climb_mps, -span.descent_mps):
        if abs(limit_mps) < math.inf:
            wall = barrier(2 * (velocity.z / limit_mps - 1), softness, weight)
            term = _add(term, wall, vec(0.0, 0.0, 2 / limit_mps), isotropic(0.0))
    return term


@inlined
def load_limits(
    span: Span, load: Vec3, size: float, axis: Vec3, softness: Softness, weight: float
) -> Term:
    level = vec(load.x, load.y, 0.0) * (1 / span.tilt_tangent)
    lean = math.sqrt(dot(level, level) + ROUNDING**2)
    unit = level * (1 / lean)
    flat = outer(vec(1.0, 0.0, 0.0), vec(1.0, 0.0, 0.0)) + outer(
        vec(0.0, 1.0, 0.0), vec(0.0, 1.0, 0.0)
    )
    term = _add(
        _no_term(),
        barrier(lean - load.z, softness, weight),
        unit * (1 / span.tilt_tangent) - vec(0.0, 0.0, 1.0),
        (flat - outer(unit, unit)) * (1 / (lean * span.tilt_tangent**2)),
    )
    if span.load < math.inf:
        per_load = 1 / (span.load - 1)
        wall = barrier((size - span.load) * per_load, softness, weight)
        term = _add(
            term, wall, axis * per_load, (isotropic(1.0) - outer(axis, axis)) * (per_load / size)
        )
    return term


@inlined
def snap_merit(span: Span, snap: Vec3, softness: Softness) -> tuple[float, Vec3, Mat3]:
    """A value, slope and curvature. Snap is linear on a span, so its ends bound it."""
    share = snap * (1 / span.snap_mps4)
    size = math.sqrt(dot(share, share) + 1)
    wall = barrier(size - math.sqrt(2), softness, SNAP_LIMIT_WEIGHT_S)
    normal = share * (1 / (size * span.snap_mps4))
    even = 2 * span.snap_weight + wall.slope / (size * span.snap_mps4**2)
    value = wall.penalty - SNAP_LIMIT_WEIGHT_S * softness.mu * math.log(wall.slack)
    bend = isotropic(even) + outer(normal * (wall.bend - wall.slope / size), normal)
    return value + span.snap_weight * dot(snap, snap), snap * even, bend
