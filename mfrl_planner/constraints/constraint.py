"""What the module of a limit provides. docs/adding_a_limit.md has an example.

The optimiser treats a limit as a soft barrier, and evaluates it only at quadrature points. So on
each span of its spline it works with a target: a bound that lies a little inside the limit.
"""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from numba import literal_unroll

from mfrl_planner.compiled.jit import inlined
from mfrl_planner.constraints.barrier import BarrierSums, MotionSample
from mfrl_planner.constraints.bounds import Agility, Leg, Limits
from mfrl_planner.trajectory.flatness import FlatState
from mfrl_planner.vehicle.description import Vehicle
from mfrl_planner.vehicle.physics import Physics

Targets = Any  # a span's record, which has the `target_fields` of every constraint
LONG_SPAN_S, VERY_LONG_SPAN_S = 0.8, 4.0  # for a body of sluggishness 1
MAX_TIGHTENING = 0.3  # of a target, in one repair


class SpanContext(NamedTuple):
    """What `Constraint.set_targets` knows about one span."""

    limits: Limits
    agility: Agility
    leg: Leg
    cruise_mps: float
    scaled_duration_s: float  # the span's duration over the sluggishness


@inlined
def no_barrier(targets: Targets, leg: Leg, sample: MotionSample, sums: BarrierSums) -> None:
    """Do nothing: the default for a limit that the optimiser does not see."""


@inlined
def tightened(target: float, excess: float) -> float:
    """Return `target / (1 + excess)`, with the excess capped at `MAX_TIGHTENING`."""
    return target * (1 / (1 + min(excess, MAX_TIGHTENING)))


class Constraint(NamedTuple):
    """One limit. Its functions, apart from those in `values`, are `@inlined` and run in kernels.

    Attributes:
        name: Appears in errors, as in "no trajectory was found that satisfies the tilt limit".
        usage: Returns the fraction of the limit that one instant uses. Above 1 is a violation.
        slowing_power: Flying k times more slowly divides the usage by about k to this power.
            It is 0 for a limit on the path, which no change of speed can satisfy.
        target_fields: The names of the numbers that this limit stores for each span.
        set_targets: Sets those numbers before the optimiser starts. By default, each is
            `target_share` times the field of `Limits` that has its name.
        barrier: Adds the barrier's value, gradient and Hessian at one quadrature point.
        repair: Tightens the targets of a span on which the checker found a usage of 1 + excess.
            By default each target is `tightened`, which suits an upper bound.
        values: The fields that this limit adds to `Limits`, each with a function that returns its
            value for a vehicle. They are infinite in an `unconstrained` plan.
        target_share: The fraction of the limit that the default `set_targets` aims for.
    """

    name: str
    usage: Callable[[Physics, Limits, Leg, FlatState], float]
    slowing_power: float
    target_fields: tuple[str, ...] = ()
    set_targets: Callable[[Targets, SpanContext], None] | None = None
    barrier: Callable[[Targets, Leg, MotionSample, BarrierSums], None] = no_barrier
    repair: Callable[[Targets, Leg, Agility, float], None] | None = None
    values: Mapping[str, Callable[[Vehicle], float]] = {}
    target_share: float = 0.98


def default_set_targets(fields: tuple[str, ...], share: float) -> Callable[..., None]:
    """Return a `set_targets` that sets each field to `share` times the limit of the same name."""

    @inlined
    def set_targets(targets: Targets, context: Any) -> None:
        for field in literal_unroll(fields):
            targets[field] = share * context.limits[field]

    return set_targets


def default_repair(fields: tuple[str, ...]) -> Callable[..., None]:
    """Return a `repair` that tightens each of these fields."""

    @inlined
    def repair(targets: Targets, leg: Leg, agility: Agility, excess: float) -> None:
        for field in literal_unroll(fields):
            targets[field] = tightened(targets[field], excess)

    return repair
