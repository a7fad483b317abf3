"""What a limit's module must provide. `registry` lists the modules.

The optimiser works on the spans of a spline. On each span it aims a little inside each limit,
because it meets a limit only softly and only at quadrature points.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

from mfrl_planner.compiled.jit import inlined
from mfrl_planner.constraints.barrier import BarrierSums, MotionSample
from mfrl_planner.constraints.bounds import Agility, Leg, Limits
from mfrl_planner.trajectory.flatness import FlatState
from mfrl_planner.vehicle.physics import Physics

Aims = Any  # a span's record, which has the `aim_fields` of every constraint
LONG_SPAN_S, VERY_LONG_SPAN_S = 0.8, 4.0  # for a body of sluggishness 1
GREATEST_TIGHTENING = 0.3  # of an aim, in one repair


class SpanContext(NamedTuple):
    """What the aims on one span follow from."""

    limits: Limits
    agility: Agility
    leg: Leg
    cruise_mps: float
    scaled_duration_s: float  # the span's duration over the sluggishness


@inlined
def no_aim(aims: Aims, context: SpanContext) -> None:
    """For a limit that the optimiser does not see."""


@inlined
def no_barrier(aims: Aims, leg: Leg, sample: MotionSample, sums: BarrierSums) -> None:
    """For a limit that the optimiser does not see."""


@inlined
def no_repair(aims: Aims, leg: Leg, agility: Agility, excess: float) -> None:
    """For a limit that no tighter aim can restore."""


@inlined
def tightened(aim: float, excess: float) -> float:
    """An upper bound, lowered by about the share `excess` by which its limit was broken."""
    return aim * (1 / (1 + min(excess, GREATEST_TIGHTENING)))


class Constraint(NamedTuple):
    """One limit. Its four functions are `@inlined`, and run inside kernels."""

    name: str  # as in "no plan was found that keeps the tilt limit"
    # The check: the share of the limit that an instant uses. Above 1 is a breach.
    usage: Callable[[Physics, Limits, Leg, FlatState], float]
    # Flying k times slower divides the usage by about k to this power. 0 for a limit on the path.
    slowing_power: float
    aim_fields: tuple[str, ...] = ()
    aim: Callable[[Aims, SpanContext], None] = no_aim  # sets the `aim_fields`
    barrier: Callable[[Aims, Leg, MotionSample, BarrierSums], None] = no_barrier
    # Tightens the aims of a span whose usage was `1 + excess`.
    repair: Callable[[Aims, Leg, Agility, float], None] = no_repair
