"""What a column's heading says: its quantity and its unit."""

import math
import re
from typing import NamedTuple

from mfrl_planner.errors import MissionError
from mfrl_planner.mission.text import quoted


def spellings(meanings: dict[str, float]) -> dict[str, float]:
    return {word: scale for words, scale in meanings.items() for word in words.split()}


LENGTH_UNITS = spellings(
    {
        "m meter meters metre metres": 1.0,
        "mm": 0.001,
        "cm": 0.01,
        "km": 1000.0,
        "ft foot feet": 0.3048,
    }
)
_DEGREES = spellings({"deg degs degree degrees ° dd decimaldegrees wgs84": 1.0})
_ANGLE = spellings({"rad rads radian radians": 1.0, "deg degs degree degrees °": math.pi / 180})
TIME_UNITS = spellings({"s sec secs second seconds": 1.0, "ms": 0.001, "min mins minutes": 60.0})
SPEED_UNITS = spellings(
    {
        "m/s m/sec ms mps ms1": 1.0,
        "cm/s": 0.01,
        "km/h kmh kph kmph": 1 / 3.6,
        "mph": 0.44704,
        "kn kt kts knots": 1852 / 3600,
        "ft/s fps": 0.3048,
    }
)

# Each quantity's names, and its units as multiples of the SI one (degrees for lat and lon).
_QUANTITIES = {
    "x": ("x posx positionx xpos east easting", LENGTH_UNITS),
    "y": ("y posy positiony ypos north northing", LENGTH_UNITS),
    "z": ("z posz positionz zpos up", LENGTH_UNITS),
    "lat": ("lat latitude", _DEGREES),
    "lon": ("lon lng long longitude", _DEGREES),
    "alt": ("alt altitude height relalt altrel relativealt relativealtitude", LENGTH_UNITS),
    "yaw": ("yaw yawangle", _ANGLE),
    "heading": ("heading", _ANGLE),
    "hold": (
        "hold holdtime wait waittime delay dwell dwelltime hover hovertime "
        "pause pausetime loiter loitertime stay staytime stoptime",
        TIME_UNITS,
    ),
    "speed": (
        "speed maxspeed speedmax speedlimit speedcap groundspeed cruisespeed flightspeed "
        "targetspeed velocity maxvelocity vel maxvel vmax",
        SPEED_UNITS,
    ),
    "corridor": ("corridor", LENGTH_UNITS),
}
_QUANTITY_BY_NAME = {
    name: quantity for quantity, (names, _) in _QUANTITIES.items() for name in names.split()
}
_UNIT_TITLES = {name + word for name in ("", "alt", "altitude") for word in ("unit", "units")}
_DERIVED = re.compile("rate|^([xyz]|east|north|up|down)")  # "yaw rate" and "velocity x"
OPTIONAL = ("yaw", "heading", "hold", "speed", "corridor")
POSITIONAL = ("x", "y", "z", "lat", "lon", "alt")


class MissionColumn(NamedTuple):
    """`scale` turns a cell into SI; it is None where the unit is not one that we know."""

    place: int
    title: str
    quantity: str
    unit: str
    scale: float | None


def plain(title: str) -> str:
    """A heading without its case, spaces and punctuation."""
    return "".join(words_of(title))


def recognise(place: int, title: str) -> MissionColumn | None:
    if (named := name_and_unit(title, _QUANTITY_BY_NAME)) is None:
        return None
    quantity, unit = named
    default = math.pi / 180 if quantity == "heading" else 1.0
    scale = _QUANTITIES[quantity][1].get(unit) if unit else default
    return MissionColumn(place, title, quantity, unit, scale)


def name_and_unit(title: str, quantity_by_name: dict[str, str]) -> tuple[str, str] | None:
    """Split a heading into the quantity of the longest known name, and the unit after it."""
    words = words_of(title)
    for count in (3, 2, 1):
        if quantity := quantity_by_name.get("".join(words[:count])):
            return quantity, "".join(word for word in words[count:] if word != "in").lstrip("/")
    return None


def choose_columns(titles: list[str]) -> dict[str, MissionColumn]:
    """The columns to read, by quantity: x, y, z or lat, lon, alt, and the optional ones."""
    named = [column for place, title in enumerate(titles) if (column := recognise(place, title))]
    usable = {column.quantity for column in named if column.scale is not None}
    if {"x", "y", "lat", "lon"} <= usable:
        raise MissionError("it has both x, y and lat, lon columns; keep one pair")
    is_local = {"x", "y"} <= usable or not any(c.quantity in ("lat", "lon") for c in named)
    required, other_height = (("x", "y", "z"), "alt") if is_local else (("lat", "lon", "alt"), "z")

    chosen = {}
    for quantity in required + OPTIONAL:
        found = [column for column in named if column.quantity == quantity]
        if not found and quantity == required[2]:
            found = [column for column in named if column.quantity == other_height]
        found = [column for column in found if column.scale or not _DERIVED.search(column.unit)]
        if column := _only_column(found):
            chosen[quantity] = column
        elif quantity in required:
            raise MissionError(f"it has no {quantity} column; it needs x, y, z or lat, lon, alt")
    if "heading" in chosen and (is_local or "yaw" in chosen):
        if "yaw" not in chosen:
            raise MissionError(
                f"{quoted(chosen['heading'].title)} could count from north or from east; "
                "give yaw or yaw_deg, counter-clockwise from east"
            )
        del chosen["heading"]
    _check_units_in_headings(titles, [chosen[axis] for axis in required if axis in "xyz"])
    return chosen


def _check_units_in_headings(titles: list[str], axes: list[MissionColumn]) -> None:
    """A unit that is given once, or in a column of its own, may be meant for the others."""
    for title in titles:
        if plain(title) in _UNIT_TITLES:
            raise MissionError(
                f"the column {quoted(title)} is not read; put units in the headings, "
                "as in alt (ft), and remove it"
            )
    bare, scaled = [c for c in axes if not c.unit], [c for c in axes if c.scale != 1]
    if bare and scaled:
        raise MissionError(
            f"{quoted(scaled[0].title)} has a unit but {quoted(bare[0].title)} has none; "
            "give each its own"
        )


def _only_column(found: list[MissionColumn]) -> MissionColumn | None:
    usable = [column for column in found if column.scale is not None]
    if len(usable) > 1:
        raise MissionError(
            f"{quoted(usable[0].title)} and {quoted(usable[1].title)} both give "
            f"{usable[0].quantity}; keep one"
        )
    if usable or not found:
        return usable[0] if usable else None
    title, quantity, unit = found[0][1:4]
    if quantity in ("z", "alt") and re.search("sl|agl|sea|ground|terrain|abs|ellips", unit):
        raise MissionError(
            f"{quoted(title)} is measured from sea level or terrain; give heights above home"
        )
    raise MissionError(
        f"{quoted(title)} looks like {quantity}, but its unit {quoted(unit)} is unknown; "
        "use an SI unit, or rename the column to have it ignored"
    )


def words_of(title: str) -> list[str]:
    title = re.sub("[(\\[]['\N{PRIME}\N{RIGHT SINGLE QUOTATION MARK}][)\\]]", " ft", title)
    return re.findall(r"[^\W_]+|[/°%]", title.lower())
