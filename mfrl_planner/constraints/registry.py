"""The list of constraints, and the kernels' loops over it. To add a limit, list its module here."""

from collections.abc import Callable
from functools import reduce
from typing import Any

import numpy as np

from mfrl_planner.compiled.jit import expanded
from mfrl_planner.constraints.acceleration import ACCELERATION_LIMIT
from mfrl_planner.constraints.body_rate import BODY_RATE_LIMIT
from mfrl_planner.constraints.corridor import CORRIDOR_LIMIT
from mfrl_planner.constraints.drag_reserve import DRAG_RESERVE
from mfrl_planner.constraints.floor import FLOOR_LIMIT
from mfrl_planner.constraints.jerk import JERK_LIMIT
from mfrl_planner.constraints.rotor_thrust import HIGHEST_THRUST, LOWEST_THRUST
from mfrl_planner.constraints.speed import SPEED_LIMIT
from mfrl_planner.constraints.thrust_reserve import THRUST_RESERVE
from mfrl_planner.constraints.tilt import TILT_LIMIT
from mfrl_planner.constraints.vertical_speed import CLIMB_LIMIT, DESCENT_LIMIT
from mfrl_planner.constraints.yaw_rate import YAW_RATE_LIMIT

# In the order of the checker's columns. Limits on the path come last, from the corridor on.
CONSTRAINTS = (
    HIGHEST_THRUST,
    LOWEST_THRUST,
    SPEED_LIMIT,
    CLIMB_LIMIT,
    DESCENT_LIMIT,
    TILT_LIMIT,
    BODY_RATE_LIMIT,
    YAW_RATE_LIMIT,
    ACCELERATION_LIMIT,
    JERK_LIMIT,
    DRAG_RESERVE,
    THRUST_RESERVE,
    CORRIDOR_LIMIT,
    FLOOR_LIMIT,
)
KINDS = len(CONSTRAINTS)
ROTOR_HIGH, ROTOR_LOW, SPEED, DESCENT, YAW_RATE, CORRIDOR = map(
    CONSTRAINTS.index,
    (HIGHEST_THRUST, LOWEST_THRUST, SPEED_LIMIT, DESCENT_LIMIT, YAW_RATE_LIMIT, CORRIDOR_LIMIT),
)
SLOWING_POWERS = np.array([constraint.slowing_power for constraint in CONSTRAINTS[:CORRIDOR]])
AIM_FIELDS = tuple(name for constraint in CONSTRAINTS for name in constraint.aim_fields)

# A kernel cannot loop over functions, so each loop is a chain of calls that the compiler flattens.
Chain = Callable[..., None]


@expanded
def _start(arguments: tuple[Any, ...], values: Any) -> None:
    """The first link of each chain."""


def _then_measure(earlier: Chain, kind: int) -> Chain:
    usage: Any = CONSTRAINTS[kind].usage

    @expanded
    def link(arguments: tuple[Any, ...], row: Any) -> None:
        earlier(arguments, row)
        row[kind] = usage(*arguments)

    return link


def _then_call(earlier: Chain, function: Any) -> Chain:
    @expanded
    def link(arguments: tuple[Any, ...], last: Any) -> None:
        earlier(arguments, last)
        function(*arguments, last)

    return link


def _then_repair(earlier: Chain, kind: int) -> Chain:
    repair: Any = CONSTRAINTS[kind].repair

    @expanded
    def link(arguments: tuple[Any, ...], excesses: Any) -> None:
        earlier(arguments, excesses)
        if excesses[kind] > 0:
            repair(*arguments, excesses[kind])

    return link


# measure_all((physics, limits, leg, flight), row) writes each usage into its column.
measure_all = reduce(_then_measure, range(KINDS), _start)
# set_aims((aims,), context) sets every aim of a span.
set_aims = reduce(_then_call, [constraint.aim for constraint in CONSTRAINTS], _start)
# add_barriers((aims, leg, sample), sums) adds every barrier at one instant.
add_barriers = reduce(_then_call, [constraint.barrier for constraint in CONSTRAINTS], _start)
# repair_all((aims, leg, agility), excesses) repairs each limit whose excess is above 0.
repair_all = reduce(_then_repair, range(KINDS), _start)
