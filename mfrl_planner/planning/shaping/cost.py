"""The merit at one instant: power, plus a soft barrier for each limit.

Gradients are exact. Curvatures are Gauss-Newton's plus the convex part of each term's own, so
they are never negative. Where only the value is used, the compiler drops the rest.
"""

import math
from typing import NamedTuple

from mfrl_planner.compiled.algebra import dot, isotropic, norm, outer, vector, zero
from mfrl_planner.compiled.jit import inlined
from mfrl_planner.compiled.vectors import Mat3, Vec3, vec
from mfrl_planner.planning.shaping.problem import Softness, Span
from mfrl_planner.trajectory.bspline import Stack
from mfrl_planner.trajectory.limits import Leg, offset_from
from mfrl_planner.vehicle.physics import (
    GRAVITY_MPS2,
    Physics,
    air_velocity,
    axis_force,
    thrust_along,
)
from mfrl_planner.vehicle.power import power_draw, shared_power

ORDERS = 4  # the merit depends on position, velocity, acceleration and jerk
LIGHTEST_LOAD = 0.26  # the rate limit also keeps this much of the weight on the rotors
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


class Local(NamedTuple):
    """The merit at an instant, by the derivatives of position; curvatures are named row, column."""

    value: float
    power_value: float
    slopes: tuple[Vec3, Vec3, Vec3, Vec3]
    pp: Mat3
    vv: Mat3
    av: Mat3
    aa: Mat3
    jv: Mat3
    ja: Mat3
    jj: Mat3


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
def _position_limits(span: Span, leg: Leg, at: Vec3, softness: Softness, weight: float) -> Term:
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
def _speed_limits(span: Span, velocity: Vec3, softness: Softness, weight: float) -> Term:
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
def _load_limits(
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


@inlined
def _power(
    physics: Physics, airflow: Vec3, size: float, axis: Vec3, weight: float
) -> tuple[float, Vec3, Mat3, Vec3, float]:
    """Power, its slope and curvature by the load, and its slope and curvature by the airflow."""
    weight_n = physics.mass_kg * GRAVITY_MPS2
    thrust_n = max(thrust_along(physics, size * weight_n, axis, airflow), 1e-3 * weight_n)
    still_air_w = shared_power(physics, thrust_n)
    draw = power_draw(physics, still_air_w, thrust_n, axis, airflow)
    axial_mps = dot(airflow, axis)
    by_axial = (
        draw.by_axial_speed
        - 2 * axial_mps * draw.by_edgewise_squared
        - physics.rotor_drag * draw.by_thrust
    )
    by_size = draw.by_thrust * weight_n
    by_load = by_size * axis + (airflow - axial_mps * axis) * (by_axial / size)
    by_airflow = by_axial * axis + (2 * draw.by_edgewise_squared) * airflow
    # As for a power of 1.5: half as much curvature along the thrust as across it.
    bend = (isotropic(1.0) - outer(0.5 * axis, axis)) * (max(by_size, still_air_w / size) / size)

    airspeed_mps = norm(airflow) + 1e-9
    drag_bend = 2 * physics.body_drag / weight_n * max(dot(by_load, airflow), 0.0) / airspeed_mps
    # The work against drag grows with speed through the force and through the flow alike.
    work_bend = 2 * max(by_axial, 0.0) * (2 * physics.body_drag * airspeed_mps + physics.rotor_drag)
    induced_squared = thrust_n / physics.air_mass_kg_per_m
    flow_bend = 0.25 * physics.induced_share * still_air_w / (induced_squared + airspeed_mps**2)
    flow_bend += 2 * physics.profile * math.sqrt(thrust_n)
    airflow_bend = drag_bend + work_bend / thrust_n + flow_bend
    return (
        weight * draw.watts,
        weight * by_load,
        weight * bend,
        weight * by_airflow,
        weight * airflow_bend,
    )


@inlined
def local_merit(
    physics: Physics,
    span: Span,
    leg: Leg,
    motion: Stack,
    softness: Softness,
    power_weight: float,
    limit_weight: float,
) -> Local:
    """The load is `axis_force` over the weight. The body turns at about its change over itself."""
    per_weight, per_g = 1 / (physics.mass_kg * GRAVITY_MPS2), 1 / GRAVITY_MPS2
    acceleration, airflow = motion[2], air_velocity(physics, motion[1])
    airspeed_mps = norm(airflow)
    heading = airflow * (1 / (airspeed_mps + 1e-9))
    load = axis_force(physics, airflow, acceleration) * per_weight
    size = norm(load) + 1e-12
    axis = load * (1 / size)
    drag, speeding = physics.body_drag * per_weight, dot(heading, acceleration)
    damping = drag * airspeed_mps + physics.rotor_drag * per_weight
    load_by_velocity = isotropic(damping) + outer(drag * airflow, heading)

    power_value, by_load, load_bend, by_airflow, airflow_bend = _power(
        physics, airflow, size, axis, power_weight
    )
    place = _position_limits(span, leg, motion[0], softness, limit_weight)
    speed = _speed_limits(span, motion[1], softness, limit_weight)
    lean = _load_limits(span, load, size, axis, softness, limit_weight)

    per_rate = 1 / span.body_rate_rad_per_s
    change = (motion[3] * per_g + damping * acceleration + (drag * speeding) * airflow) * per_rate
    swing = math.sqrt(dot(change, change) + LIGHTEST_LOAD**2)
    unit = change * (1 / swing)
    rate = barrier(swing - size, softness, limit_weight)
    by_change = unit * per_rate
    change_bend = (isotropic(1.0) - outer(unit, unit)) * (rate.slope * per_rate**2 / swing)
    ahead = dot(by_change, heading)
    rate_by_v = (
        drag
        * (
            ahead * acceleration
            + (dot(by_change, acceleration) - speeding * ahead) * heading
            + speeding * by_change
        )
        - axis @ load_by_velocity
    )
    rate_by_a = by_change @ load_by_velocity - axis * per_g
    rate_by_j = by_change * per_g

    by_load += lean.slope
    load_bend += lean.bend
    load_cross, change_cross = load_bend @ load_by_velocity, change_bend @ load_by_velocity
    stiff_a, stiff_j = rate.bend * rate_by_a, rate.bend * rate_by_j
    slack = place.slack * speed.slack * lean.slack * rate.slack
    penalty = place.penalty + speed.penalty + lean.penalty + rate.penalty
    return Local(
        power_value + penalty - limit_weight * softness.mu * math.log(slack),
        power_value,
        (
            place.slope,
            by_load @ load_by_velocity + by_airflow + speed.slope + rate.slope * rate_by_v,
            by_load * per_g + rate.slope * rate_by_a,
            rate.slope * rate_by_j,
        ),
        place.bend,
        load_by_velocity @ load_cross
        + isotropic(airflow_bend)
        + speed.bend
        + outer(rate.bend * rate_by_v, rate_by_v),
        load_cross * per_g + outer(stiff_a, rate_by_v),
        load_bend * per_g**2 + load_by_velocity @ change_cross + outer(stiff_a, rate_by_a),
        outer(stiff_j, rate_by_v),
        change_cross * per_g + outer(stiff_j, rate_by_a),
        change_bend * per_g**2 + outer(stiff_j, rate_by_j),
    )
