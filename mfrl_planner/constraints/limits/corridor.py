"""The limit on the distance from the leg being flown. It also keeps a plan clear of fences."""

import math

from mfrl_planner.compiled.algebra import dot, isotropic, norm, outer, vector
from mfrl_planner.compiled.jit import inlined
from mfrl_planner.constraints.barrier import POSITION, BarrierSums, MotionSample, add_barrier
from mfrl_planner.constraints.bounds import Leg, Limits, offset_from
from mfrl_planner.constraints.constraint import VERY_LONG_SPAN_S, Constraint, SpanContext, Targets
from mfrl_planner.trajectory.flatness import FlatState
from mfrl_planner.vehicle.physics import Physics

CORRIDOR_SHARE, VERY_LONG_SPAN_CORRIDOR_SHARE = 0.98, 0.9


@inlined
def _usage(physics: Physics, limits: Limits, leg: Leg, flight: FlatState) -> float:
    return norm(offset_from(leg, flight.position)) / leg.corridor_m


@inlined
def _set_targets(targets: Targets, context: SpanContext) -> None:
    very_long = context.scaled_duration_s > VERY_LONG_SPAN_S
    share = VERY_LONG_SPAN_CORRIDOR_SHARE if very_long else CORRIDOR_SHARE
    targets.corridor_m = share * context.leg.corridor_m


@inlined
def _barrier(targets: Targets, leg: Leg, sample: MotionSample, sums: BarrierSums) -> None:
    if targets.corridor_m < math.inf:
        per_m, along = 1 / targets.corridor_m, vector(leg.direction)
        offset = offset_from(leg, sample.position) * per_m
        size = math.sqrt(dot(offset, offset) + 1 / 16)  # rounded, so that it is smooth on the leg
        unit = offset * (1 / size)
        beside = 0 < dot(sample.position - vector(leg.start_m), along) < leg.length_m
        across = isotropic(1.0) - outer(along * (1.0 if beside else 0.0), along) - outer(unit, unit)
        excess = size - math.sqrt(17 / 16)
        add_barrier(sums, sample, POSITION, excess, unit * per_m, across * (per_m**2 / size))


CORRIDOR_LIMIT = Constraint("corridor", _usage, 0.0, ("corridor_m",), _set_targets, _barrier)
