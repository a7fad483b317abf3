"""The clearance from obstacles and terrain, and the ceiling. Each is a set of half-spaces."""

from mfrl_planner.arrays import Floats
from mfrl_planner.compiled.algebra import dot, isotropic, vector
from mfrl_planner.compiled.jit import inlined
from mfrl_planner.compiled.vectors import Vec3
from mfrl_planner.constraints.barrier import (
    POSITION,
    BarrierSums,
    MotionSample,
    add_barrier,
    add_value,
)
from mfrl_planner.constraints.bounds import Agility, Leg, Limits
from mfrl_planner.constraints.constraint import Constraint, SpanContext, Targets
from mfrl_planner.trajectory.flatness import FlatState
from mfrl_planner.vehicle.physics import Physics

MAX_SCALE_M = 1.0  # the length over which a barrier rises, unless the corridor is narrower
MARGIN_SHARE, MAX_REPAIR_SHARE = 0.015, 0.3  # of that length
FAR_EXCESS = -1.0


@inlined
def _beyond_m(plane: Floats, position: Vec3) -> float:
    return dot(vector(plane), position) - plane[3]


@inlined
def _scale_m(leg: Leg) -> float:
    return min(leg.corridor_m, MAX_SCALE_M)


@inlined
def _add_plane(
    plane: Floats, margin_m: float, leg: Leg, sample: MotionSample, sums: BarrierSums
) -> None:
    per_m = 1 / _scale_m(leg)
    excess, gradient = (_beyond_m(plane, sample.position) + margin_m) * per_m, vector(plane) * per_m
    if excess > FAR_EXCESS:
        add_barrier(sums, sample, POSITION, excess, gradient, isotropic(0.0))
    else:  # the added curvature of many distant planes would only shorten each step
        sums.gradients[POSITION] += add_value(sums, sample, excess).derivative * gradient


@inlined
def _clearance_usage(physics: Physics, limits: Limits, leg: Leg, flight: FlatState) -> float:
    beyond_m = -1e6
    for plane in range(leg.plane_count):
        beyond_m = max(beyond_m, _beyond_m(leg.planes[plane], flight.position))
    return 1 + beyond_m  # so that the excess is in metres


@inlined
def _set_clearance(targets: Targets, context: SpanContext) -> None:
    targets.clearance_margin_m = MARGIN_SHARE * _scale_m(context.leg)


@inlined
def _clearance_barrier(targets: Targets, leg: Leg, sample: MotionSample, sums: BarrierSums) -> None:
    for plane in range(leg.plane_count):
        _add_plane(leg.planes[plane], targets.clearance_margin_m, leg, sample, sums)


@inlined
def _repair_clearance(targets: Targets, leg: Leg, agility: Agility, excess: float) -> None:
    targets.clearance_margin_m += min(excess, MAX_REPAIR_SHARE * _scale_m(leg))


@inlined
def _ceiling_usage(physics: Physics, limits: Limits, leg: Leg, flight: FlatState) -> float:
    return 1 + _beyond_m(leg.ceiling, flight.position) if leg.ceiling[2] > 0 else 0.0


@inlined
def _set_ceiling(targets: Targets, context: SpanContext) -> None:
    targets.ceiling_margin_m = MARGIN_SHARE * _scale_m(context.leg)


@inlined
def _ceiling_barrier(targets: Targets, leg: Leg, sample: MotionSample, sums: BarrierSums) -> None:
    if leg.ceiling[2] > 0:
        _add_plane(leg.ceiling, targets.ceiling_margin_m, leg, sample, sums)


@inlined
def _repair_ceiling(targets: Targets, leg: Leg, agility: Agility, excess: float) -> None:
    targets.ceiling_margin_m += min(excess, MAX_REPAIR_SHARE * _scale_m(leg))


CLEARANCE_LIMIT = Constraint(
    "clearance",
    _clearance_usage,
    0.0,
    ("clearance_margin_m",),
    _set_clearance,
    _clearance_barrier,
    _repair_clearance,
)
CEILING_LIMIT = Constraint(
    "ceiling",
    _ceiling_usage,
    0.0,
    ("ceiling_margin_m",),
    _set_ceiling,
    _ceiling_barrier,
    _repair_ceiling,
)
