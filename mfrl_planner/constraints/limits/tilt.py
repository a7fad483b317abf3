"""The limit on the angle between the body's z axis and the vertical."""

import math

from mfrl_planner.compiled.algebra import diagonal, dot, outer
from mfrl_planner.compiled.jit import inlined
from mfrl_planner.compiled.vectors import vec
from mfrl_planner.constraints.barrier import LOAD, ROUNDING, BarrierSums, MotionSample, add_barrier
from mfrl_planner.constraints.bounds import Leg, Limits
from mfrl_planner.constraints.constraint import LONG_SPAN_S, Constraint, SpanContext, Targets
from mfrl_planner.trajectory.flatness import FlatState
from mfrl_planner.vehicle.physics import Physics

TILT_SHARE, LONG_SPAN_TILT_SHARE = 0.987, 0.98


@inlined
def _usage(physics: Physics, limits: Limits, leg: Leg, flight: FlatState) -> float:
    return (1 - flight.up.z) / limits.tilt_versine


@inlined
def _set_targets(targets: Targets, context: SpanContext) -> None:
    share = LONG_SPAN_TILT_SHARE if context.scaled_duration_s > LONG_SPAN_S else TILT_SHARE
    targets.tilt_tangent = share * context.agility.tilt_tangent


@inlined
def _barrier(targets: Targets, leg: Leg, sample: MotionSample, sums: BarrierSums) -> None:
    """The load stays in a cone with a rounded tip, which also keeps it from vanishing."""
    load, per_tangent = sample.load, 1 / targets.tilt_tangent
    level = vec(load.x, load.y, 0.0) * per_tangent
    lean = math.sqrt(dot(level, level) + ROUNDING**2)
    unit = level * (1 / lean)
    hessian = (diagonal(1.0, 1.0, 0.0) - outer(unit, unit)) * (per_tangent**2 / lean)
    add_barrier(sums, sample, LOAD, lean - load.z, unit * per_tangent - vec(0.0, 0.0, 1.0), hessian)


TILT_LIMIT = Constraint(
    "tilt limit",
    _usage,
    slowing_power=3.0,
    values={"tilt_rad": lambda vehicle: math.radians(vehicle.limits.tilt_deg)},
    target_fields=("tilt_tangent",),
    set_targets=_set_targets,
    barrier=_barrier,
)
