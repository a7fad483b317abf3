"""Finds the constraints in `limits/`, and builds the kernels' loops over them."""

import math
from collections.abc import Callable
from functools import reduce
from importlib import import_module
from pkgutil import iter_modules
from typing import Any

import numpy as np

from mfrl_planner.compiled.jit import expanded
from mfrl_planner.compiled.records import Record
from mfrl_planner.constraints import limits as package
from mfrl_planner.constraints.bounds import Limits
from mfrl_planner.constraints.constraint import Constraint, default_repair, default_set_targets

# The next line is read by `compiled/jit.py`, so that a new or changed limit recompiles the kernels.
# kernel-sources: limits/*.py

# Rounding depends on the order in which barriers are summed, so a fixed order keeps plans
# reproducible. A module that is not named here follows these, in alphabetical order.
_FIRST_MODULES = (
    "rotor_thrust",
    "speed",
    "vertical_speed",
    "tilt",
    "body_rate",
    "yaw_rate",
    "acceleration",
    "jerk",
    "drag_reserve",
    "thrust_reserve",
    "corridor",
)


def _find_constraints() -> list[Constraint]:
    """Return every `Constraint` in `limits/` once, with the limits on the path last."""
    names = [*_FIRST_MODULES, *sorted(module.name for module in iter_modules(package.__path__))]
    found = {
        id(value): value
        for name in names
        for value in vars(import_module(f"{package.__name__}.{name}")).values()
        if isinstance(value, Constraint)
    }
    return sorted(found.values(), key=lambda constraint: constraint.slowing_power == 0)


CONSTRAINTS = _find_constraints()  # in the order of the checker's columns
KINDS = len(CONSTRAINTS)
_column = [constraint.name for constraint in CONSTRAINTS].index
ROTOR_HIGH, ROTOR_LOW = _column("highest rotor thrust"), _column("lowest rotor thrust")
SPEED, DESCENT, YAW_RATE = map(_column, ("speed limit", "descent limit", "yaw-rate limit"))
SLOWING_POWERS = np.array([each.slowing_power for each in CONSTRAINTS if each.slowing_power != 0])
FIRST_PATH_LIMIT = len(SLOWING_POWERS)
TARGET_FIELDS = tuple(name for constraint in CONSTRAINTS for name in constraint.target_fields)
VALUE_FUNCTIONS = [entry for constraint in CONSTRAINTS for entry in constraint.values.items()]
_LIMIT_FIELDS = (*Limits.__annotations__, *(name for name, _ in VALUE_FUNCTIONS))


class _LimitsRecord(Record, more_floats=_LIMIT_FIELDS):
    """The memory layout of `Limits`. numpy refuses a field that two limits define."""


def limits_of(**given: float) -> Limits:
    """Return `Limits` from values by field name. A limit that is not given is infinite."""
    values = dict.fromkeys(_LIMIT_FIELDS, math.inf) | given
    if values["tilt_rad"] < math.pi:
        values["tilt_versine"] = 1 - math.cos(values["tilt_rad"])
    return np.array([tuple(values[name] for name in _LIMIT_FIELDS)], _LimitsRecord.dtype)[0]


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
    repair: Any = CONSTRAINTS[kind].repair or default_repair(CONSTRAINTS[kind].target_fields)

    @expanded
    def link(arguments: tuple[Any, ...], excesses: Any) -> None:
        earlier(arguments, excesses)
        if excesses[kind] > 0:
            repair(*arguments, excesses[kind])

    return link


_TARGET_SETTERS = [
    limit.set_targets or default_set_targets(limit.target_fields, limit.target_share)
    for limit in CONSTRAINTS
    if limit.target_fields
]
_REPAIRABLE = [kind for kind, one in enumerate(CONSTRAINTS) if one.repair or one.target_fields]

# measure_all((physics, limits, leg, flight), row) writes each usage into its column.
measure_all = reduce(_then_measure, range(KINDS), _start)
# set_all_targets((targets,), context) sets every target of a span.
set_all_targets = reduce(_then_call, _TARGET_SETTERS, _start)
# add_barriers((targets, leg, sample), sums) adds every barrier at one instant.
add_barriers = reduce(_then_call, [constraint.barrier for constraint in CONSTRAINTS], _start)
# repair_all((targets, leg, agility), excesses) repairs each limit whose excess is above 0.
repair_all = reduce(_then_repair, _REPAIRABLE, _start)
