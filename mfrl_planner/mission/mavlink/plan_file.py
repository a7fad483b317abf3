"""QGroundControl's `.plan`: JSON, in which null stands for NaN."""

import math
from typing import Any, TypeVar

from mfrl_planner.errors import MissionError, quoted
from mfrl_planner.mission.mavlink.items import (
    FenceOutline,
    FirmwareKind,
    Item,
    MissionFile,
    stated_home,
    whole_number,
)

ARDUPILOT_FIRMWARE = 3
# MAV_TYPE: generic, the helicopters and the multirotors.
_ROTORCRAFT = (0, 2, 3, 4, 13, 14, 15, 29, 35, 43)
_KIND_NAMES = {
    dict: "an object",
    list: "a list",
    float: "a number",
    str: "text",
    bool: "true or false",
}
_UNEXPANDED_PATTERNS = {
    "structurescan": "a structure scan, whose waypoints the file does not hold",
    "fwlandingpattern": "a fixed-wing landing pattern",
    "vtollandingpattern": "a landing pattern for an aircraft with fixed-wing flight",
}

T = TypeVar("T")


def parse_plan(plan: Any) -> MissionFile:
    """Return the contents of a `.plan` from `parse_json`. Raise `MissionError` if it is invalid."""
    if not isinstance(plan, dict) or plan.get("fileType", "Plan") != "Plan":
        raise MissionError("it is JSON, but not a QGroundControl plan")
    mission = _field(plan, "mission", dict, "the plan")
    vehicle_type = _field(mission, "vehicleType", float, "the mission", 0.0)
    if vehicle_type not in _ROTORCRAFT:
        raise MissionError(
            f"vehicleType is {vehicle_type:g}: the plan is for a fixed-wing, VTOL or other "
            "vehicle that is not a multirotor"
        )
    firmware = _field(mission, "firmwareType", float, "the mission", 0.0)
    speed_mps = _field(mission, "hoverSpeed", float, "the mission", math.nan)
    home = _field(mission, "plannedHomePosition", list, "the mission", [None] * 3)
    rally = _field(plan, "rallyPoints", dict, "the plan", {})
    return MissionFile(
        items=_items(_field(mission, "items", list, "the mission")),
        autopilot=FirmwareKind.ARDUPILOT if firmware == ARDUPILOT_FIRMWARE else FirmwareKind.PX4,
        home=stated_home(*_numbers(home, 3, "plannedHomePosition")),
        fences=_fences(_field(plan, "geoFence", dict, "the plan", {})),
        has_rally_points=bool(rally.get("points")),
        autopilot_speed_mps=speed_mps if 0 < speed_mps < math.inf else None,
    )


def _items(entries: list[Any]) -> list[Item]:
    items: list[Item] = []
    for entry in entries:
        where = f"item {_next_number(items)}"
        is_pattern = _field(entry, "type", str, where, "SimpleItem") == "ComplexItem"
        for simple in _pattern_entries(entry, where) if is_pattern else [entry]:
            items.append(_item(simple, _next_number(items)))
    return _with_distinct_labels(items)


def _next_number(items: list[Item]) -> int:
    return items[-1].number + 1 if items else 1


def _pattern_entries(entry: dict[str, Any], where: str) -> list[Any]:
    name = _field(entry, "complexItemType", str, where)
    if name.lower() in _UNEXPANDED_PATTERNS:
        raise MissionError(f"{where}: {name} is {_UNEXPANDED_PATTERNS[name.lower()]}")
    if name.lower() not in ("survey", "corridorscan"):
        raise MissionError(f"{where}: the pattern {quoted(name)} is unknown")
    transects = _field(entry, "TransectStyleComplexItem", dict, where, {})
    if not (entries := _field(transects, "Items", list, where, [])):
        raise MissionError(
            f"{where}: the {name} holds no waypoints; open and save the plan in QGroundControl"
        )
    return entries


def _item(entry: Any, default_number: int) -> Item:
    where = f"item {default_number}"
    jump_id = _field(entry, "doJumpId", float, where, float(default_number))
    number = whole_number(jump_id, f"{where}: doJumpId")
    label = f"item {number}"
    params = _field(entry, "params", list, label)
    if len(params) == 4:  # older plans keep the position apart
        params = params + _field(entry, "coordinate", list, label)
    command = whole_number(_field(entry, "command", float, label), f"{label}: the command")
    frame = whole_number(_field(entry, "frame", float, label), f"{label}: the frame")
    p1, p2, p3, p4, latitude, longitude, altitude = _numbers(params, 7, f"{label}: params")
    autocontinue = _field(entry, "autoContinue", bool, label, True)
    return Item(
        number, label, command, frame, p1, p2, p3, p4, latitude, longitude, altitude, autocontinue
    )


def _with_distinct_labels(items: list[Item]) -> list[Item]:
    """Scripts that write plans often give every item the same doJumpId."""
    if len({item.number for item in items}) == len(items):
        return items
    return [item._replace(label=f"item {place}") for place, item in enumerate(items, 1)]


def _fences(geofence: dict[str, Any]) -> list[FenceOutline]:
    outlines = []
    if vertices := _field(geofence, "polygon", list, "geoFence", []):  # its first version
        outlines.append(FenceOutline("the fence", _coordinates(vertices, "the fence"), True))
    for number, entry in enumerate(_field(geofence, "polygons", list, "geoFence", []), 1):
        label = f"fence polygon {number}"
        coordinates = _coordinates(_field(entry, "polygon", list, label), label)
        outlines.append(FenceOutline(label, coordinates, _field(entry, "inclusion", bool, label)))
    for number, entry in enumerate(_field(geofence, "circles", list, "geoFence", []), 1):
        label = f"fence circle {number}"
        circle = _field(entry, "circle", dict, label)
        centre = _coordinates([_field(circle, "center", list, label)], label)
        inclusion = _field(entry, "inclusion", bool, label)
        radius_m = _field(circle, "radius", float, label)
        outlines.append(FenceOutline(label, centre, inclusion, radius_m))
    return outlines


def _coordinates(points: list[Any], where: str) -> list[tuple[float, float]]:
    pairs = (_numbers(point, 2, f"{where}: a latitude and longitude") for point in points)
    return [(latitude, longitude) for latitude, longitude in pairs]


def _field(parent: Any, key: str, kind: type[T], where: str, default: T | None = None) -> T:
    if not isinstance(parent, dict):
        raise MissionError(f"{where} must be a JSON object")
    value = default if parent.get(key) is None else parent[key]
    if value is None:
        raise MissionError(f"{where} has no '{key}'")
    if not isinstance(value, kind):
        raise MissionError(f"{where}: '{key}' must be {_KIND_NAMES[kind]}")
    return value


def _numbers(values: Any, count: int, what: str) -> list[float]:
    if isinstance(values, list) and len(values) == count:
        numbers = [math.nan if value is None else value for value in values]
        if all(isinstance(number, float) and not math.isinf(number) for number in numbers):
            return numbers
    raise MissionError(f"{what} must be a list of {count} finite numbers")
