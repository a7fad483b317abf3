"""The options of a plan."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from numbers import Real
from typing import TypedDict

import numpy as np

from mfrl_planner.environment import Environment
from mfrl_planner.errors import OptionError
from mfrl_planner.mission.mission import MAX_COORDINATE_M, MIN_CORRIDOR_M, MIN_SPEED_MPS
from mfrl_planner.trajectory.polynomial import State

METHODS = ("shaped", "policy", "minsnap")
YAW_MODES = ("free", "path")

_RANGES = {
    "soc": (0.0, 1.0),
    "payload_kg": (0.0, 1e4),
    "corridor_m": (MIN_CORRIDOR_M, math.inf),
    "speed_mps": (MIN_SPEED_MPS, math.inf),
    "climb_mps": (MIN_SPEED_MPS, math.inf),
    "descent_mps": (MIN_SPEED_MPS, math.inf),
    "deadline_s": (0.0, math.inf),
    "budget_ms": (0.0, math.inf),
    "battery_temperature_c": (-60.0, 100.0),
}
_LIFTED_BY_UNCONSTRAINED = ("corridor_m", "speed_mps", "climb_mps", "descent_mps")


@dataclass(frozen=True, kw_only=True)
class Options:
    """The options of a plan. `None` leaves the choice to the vehicle file, or sets no limit.

    Attributes:
        method: "shaped", "policy" or "minsnap".
        soc: The state of charge at the start, from 0 to 1.
        wind_mps: The velocity of the air, the same at every height: east, north.
        payload_kg: A point mass at the centre of gravity.
        battery_temperature_c: Sets the pack's resistance.
        corridor_m: The allowed distance from a leg that has no corridor of its own.
        speed_mps: A cap on the speed over the ground.
        climb_mps: A cap on the rate of climb.
        descent_mps: A cap on the rate of descent.
        unconstrained: Keep only the limits of the rotors, the top speed and the fences.
        yaw: "free" turns only to meet given yaws; "path" faces along each leg.
        start: The state to start from. The default is the first waypoint, at rest.
        deadline_s: The time by which the plan must end, holds included.
        fastest: Minimise the duration in place of the energy.
        budget_ms: The wall time after which the optimiser stops.
        environment: The terrain and obstacles with their limits, a forecast's wind, and the air.
        reroute: Let a blocked leg leave its corridor, to go round or over what blocks it.

    Raises:
        OptionError: A value has the wrong type or is out of range.
    """

    method: str = "shaped"
    soc: float = 1.0
    wind_mps: tuple[float, float] = (0.0, 0.0)
    payload_kg: float = 0.0
    battery_temperature_c: float | None = None
    corridor_m: float | None = None
    speed_mps: float | None = None
    climb_mps: float | None = None
    descent_mps: float | None = None
    unconstrained: bool = False
    yaw: str = "free"
    start: State | None = None
    deadline_s: float | None = None
    fastest: bool = False
    budget_ms: float | None = None
    environment: Environment | None = None
    reroute: bool = False

    def __post_init__(self) -> None:
        for name, choices in (("method", METHODS), ("yaw", YAW_MODES)):
            if getattr(self, name) not in choices:
                given = getattr(self, name)
                raise OptionError(f"{name} is {given!r}, but must be one of {', '.join(choices)}")
        for name in ("unconstrained", "fastest", "reroute"):
            if not isinstance(getattr(self, name), bool | np.bool_):  # "no" would count as true
                raise OptionError(f"{name} is {getattr(self, name)!r}, but must be True or False")
        for name, (low, high) in _RANGES.items():
            value = getattr(self, name)
            if value is None and name not in ("soc", "payload_kg"):
                continue
            if not (_is_number(value) and low <= value <= high):
                allowed = f"at least {low:g}" if high == math.inf else f"from {low:g} to {high:g}"
                raise OptionError(f"{name} is {value!r}, but must be a number {allowed}")
            if self.unconstrained and name in _LIFTED_BY_UNCONSTRAINED:
                raise OptionError(f"{name} sets a limit that unconstrained lifts; choose one")
        if not isinstance(self.environment, Environment | None):
            raise OptionError(f"environment is {self.environment!r}, but must be an Environment")
        if self.unconstrained and (self.environment_with_limits or self.reroute):
            raise OptionError("an unconstrained plan has no corridor to fit to an environment")
        object.__setattr__(self, "wind_mps", _wind(self.wind_mps))
        if self.environment and self.environment.wind and any(self.wind_mps):
            raise OptionError("wind_mps is given, but the environment has a wind too; give one")
        if self.start is not None:
            _check_start(self.start)

    @property
    def environment_with_limits(self) -> Environment | None:
        """The environment, unless it holds only a wind and an air."""
        return self.environment if self.environment and self.environment.has_limits else None


class ReplanKeywords(TypedDict, total=False):
    """The fields of `Options` that `Planner.replan` may change, besides `soc`."""

    method: str
    wind_mps: tuple[float, float]
    payload_kg: float
    battery_temperature_c: float | None
    corridor_m: float | None
    speed_mps: float | None
    climb_mps: float | None
    descent_mps: float | None
    unconstrained: bool
    yaw: str
    deadline_s: float | None
    fastest: bool
    budget_ms: float | None
    environment: Environment | None
    reroute: bool


class StopKeywords(ReplanKeywords, total=False):
    """The fields of `Options` that `Planner.stop` takes as keywords: all except `start`."""

    soc: float


class PlanKeywords(StopKeywords, total=False):
    """The keywords of `Planner.plan`: every field of `Options`."""

    start: State | None


def refuse_unknown(names: Iterable[str]) -> None:
    """Raise an `OptionError` for the first name that is not a field of `Options`."""
    known = Options.__dataclass_fields__
    for name in names:
        if name not in known:
            raise OptionError(f"{name} is not an option; the options are {', '.join(known)}")


def _is_number(value: object) -> bool:
    return isinstance(value, (float, Real)) and not isinstance(value, bool)


def _wind(given: tuple[float, float]) -> tuple[float, float]:
    try:
        east, north = (float(part) if _is_number(part) else math.nan for part in given)
    except (TypeError, ValueError):
        east = north = math.nan
    if not math.hypot(east, north) < 1e3:
        raise OptionError(f"wind_mps is {given!r}, but must be two finite numbers: east, north")
    return east, north


def _check_start(start: State) -> None:
    try:
        derivatives = start.derivatives()
    except (AttributeError, TypeError, ValueError) as error:
        raise OptionError(f"start must be a State of east, north, up triples: {error}") from error
    if not (np.abs(derivatives) < MAX_COORDINATE_M).all():
        raise OptionError("start holds a value that is not a finite number")
