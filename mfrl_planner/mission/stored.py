"""A mission as plain lists and numbers: the `route` of a stored plan."""

import math
from typing import Any, Literal, TypeVar

import numpy as np
from pydantic import BaseModel, ConfigDict, ValidationError

from mfrl_planner.errors import MissionError
from mfrl_planner.mission.fence import CircleFence, Fence, PolygonFence
from mfrl_planner.mission.geodesy import Home
from mfrl_planner.mission.mission import MIN_SPEED_MPS, UNSET_ORDERS, Mission, Orders

PLAN_FORMAT_VERSION = 1
_COLUMNS = ("yaw_rad", "hold_s", "speed_mps", "corridor_m", "radius_m")
_NOTE = "Only the route of a stored plan is read; the vehicle and conditions are those given now."

Column = list[float | None]


class Stored(BaseModel):
    """The base of the models in a stored plan, which reject unknown keys."""

    model_config = ConfigDict(extra="forbid", defer_build=True)


Model = TypeVar("Model", bound=BaseModel)


class _Fence(Stored):
    """A polygon's vertices, or with `radius_m` a circle's centre."""

    points_m: list[tuple[float, float]]
    radius_m: float | None
    inclusion: bool


class _Orders(Stored):
    firmware: Literal["PX4", "ArduPilot"]
    level_mps: list[float]
    climb_mps: list[float]
    descent_mps: list[float]
    lands: list[bool]
    # Plans of earlier releases lack the rest.
    commands: list[int] | None = None
    radius_m: list[float] | None = None
    stops: list[bool] | None = None
    late_speed: list[bool] | None = None
    above_ground: list[bool] | None = None
    rejection: str | None = None


class StoredRoute(Stored):
    """The `route` key of a stored plan. Its fields are the arguments of `Mission`."""

    positions_m: list[tuple[float, float, float]]
    yaw_rad: Column
    hold_s: Column
    speed_mps: Column
    corridor_m: Column
    radius_m: Column | None = None  # plans of earlier releases lack it
    fences: list[_Fence]
    labels: list[str]
    notes: list[str]
    home: tuple[float, float, float | None] | None
    autopilot_speed_mps: float | None
    orders: _Orders | None

    def mission(self, *first_notes: str) -> Mission:
        """Return the mission, with `first_notes` before its own notes."""
        home = None
        if self.home is not None:
            home = Home(*self.home[:2], math.nan if self.home[2] is None else self.home[2])
        return Mission(
            self.positions_m,
            **{name: getattr(self, name) for name in _COLUMNS},
            fences=[_fence(fence) for fence in self.fences],
            labels=self.labels,
            notes=list(dict.fromkeys([*first_notes, *self.notes])),
            home=home,
            autopilot_speed_mps=self.autopilot_speed_mps,
            orders=None if self.orders is None else _orders(self.orders, len(self.positions_m)),
        )


class _RouteOnly(BaseModel):
    model_config = ConfigDict(defer_build=True)
    route: StoredRoute


def stored_route(mission: Mission) -> dict[str, Any]:
    """Return a mission as the JSON-ready `route` of a stored plan."""
    route = {
        "positions_m": mission.positions_m,
        **{name: getattr(mission, name) for name in _COLUMNS},
        "fences": [_stored_fence(fence) for fence in mission.fences],
        "labels": mission.labels,
        "notes": mission.notes,
        "home": mission.home,
        "autopilot_speed_mps": mission.autopilot_speed_mps,
        "orders": mission.orders and mission.orders._asdict(),
    }
    return {key: plain(value) for key, value in route.items()}


def plain(value: Any) -> Any:
    """Convert a value to JSON types: NaN becomes null, and infinity the text "inf"."""
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, dict):
        return {key: plain(part) for key, part in value.items()}
    if isinstance(value, list | tuple):
        return [plain(part) for part in value]
    if isinstance(value, float) and not math.isfinite(value):
        return None if math.isnan(value) else str(value)
    return value


def is_stored_plan(document: Any) -> bool:
    """Return whether a JSON document is a plan that this package wrote."""
    return isinstance(document, dict) and not {"format_version", "pieces"}.isdisjoint(document)


def route_of_stored_plan(document: dict[str, Any]) -> Mission:
    """Return the mission in a stored plan. Raise `MissionError` if it is invalid."""
    return validated(_RouteOnly, document).route.mission(_NOTE)


def is_from_stored_plan(mission: Mission) -> bool:
    """Return whether a mission was read from a stored plan, which no autopilot can load."""
    return _NOTE in mission.notes


def validated(model: type[Model], document: dict[str, Any]) -> Model:
    """Validate a stored plan against `model`. Raise `MissionError` with the first bad key."""
    version = document.get("format_version")
    if version != PLAN_FORMAT_VERSION:
        shown = f"{version:g}" if isinstance(version, float) else repr(version)
        raise MissionError(
            f"its format_version is {shown}, and this release opens {PLAN_FORMAT_VERSION}"
        )
    if "route" not in document:
        raise MissionError("it is a plan without its route; write one with --export FILE.json")
    try:
        return model.model_validate(document)
    except ValidationError as error:
        fault = error.errors()[0]
        raise MissionError(f"{'.'.join(map(str, fault['loc']))}: {fault['msg']}") from None


def _stored_fence(fence: Fence) -> dict[str, Any]:
    if isinstance(fence, CircleFence):
        shape: dict[str, Any] = {"points_m": [fence.centre_m], "radius_m": fence.radius_m}
    else:
        shape = {"points_m": fence.vertices_m, "radius_m": None}
    return shape | {"inclusion": fence.inclusion}


def _fence(stored: _Fence) -> Fence:
    if stored.radius_m is None:
        return PolygonFence(stored.points_m, stored.inclusion)
    return CircleFence(np.ravel(stored.points_m), stored.radius_m, stored.inclusion)


def _orders(stored: _Orders, count: int) -> Orders:
    columns = {
        name: np.array(column)
        for name in UNSET_ORDERS
        if (column := getattr(stored, name)) is not None
    }
    speeds_mps = stored.level_mps + stored.climb_mps + stored.descent_mps
    if {*map(len, columns.values())} != {count} or not np.min(speeds_mps) >= MIN_SPEED_MPS:
        raise MissionError("route.orders must hold positive speeds, and a value for each waypoint")
    return Orders.of(stored.firmware, count, rejection=stored.rejection, **columns)
