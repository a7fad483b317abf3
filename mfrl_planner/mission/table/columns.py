"""The columns that a mission table may have, and the choice among them."""

import re

from mfrl_planner.errors import MissionError, quoted
from mfrl_planner.tables import units
from mfrl_planner.tables.headings import (
    KnownHeadings,
    TableColumn,
    mixed_units_fault,
    only_column,
    plain,
)

# Each quantity's names and units.
_QUANTITIES = {
    "x": ("x posx positionx xpos east easting", units.LENGTH),
    "y": ("y posy positiony ypos north northing", units.LENGTH),
    "z": ("z posz positionz zpos up", units.LENGTH),
    "lat": ("lat latitude", units.GEODETIC_DEGREES),
    "lon": ("lon lng long longitude", units.GEODETIC_DEGREES),
    "alt": ("alt altitude height relalt altrel relativealt relativealtitude", units.LENGTH),
    "yaw": ("yaw yawangle", units.ANGLE),
    "heading": ("heading", units.ANGLE | {"": units.ANGLE["deg"]}),
    "hold": (
        "hold holdtime wait waittime delay dwell dwelltime hover hovertime "
        "pause pausetime loiter loitertime stay staytime stoptime",
        units.DURATION,
    ),
    "speed": (
        "speed maxspeed speedmax speedlimit speedcap groundspeed cruisespeed flightspeed "
        "targetspeed velocity maxvelocity vel maxvel vmax",
        units.SPEED,
    ),
    "corridor": ("corridor", units.LENGTH),
    "radius": ("radius acceptanceradius acceptradius accradius wpradius", units.LENGTH),
}
MISSION_HEADINGS = KnownHeadings(_QUANTITIES)
_UNIT_TITLES = {name + word for name in ("", "alt", "altitude") for word in ("unit", "units")}
_DERIVED = re.compile("rate|^([xyz]|east|north|up|down)")  # "yaw rate" and "velocity x"
OPTIONAL = ("yaw", "heading", "hold", "speed", "corridor", "radius")
POSITIONAL = ("x", "y", "z", "lat", "lon", "alt")


def choose_columns(titles: list[str], needs_height: bool = True) -> dict[str, TableColumn]:
    """Return the columns by quantity: x, y, z or lat, lon, alt, and the optional ones.

    Raises:
        MissionError: A required column is missing, or a column or its unit is ambiguous.
    """
    named = MISSION_HEADINGS.columns(titles)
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
        if found:
            chosen[quantity] = _only_column(found)
        elif quantity == required[2] and needs_height:
            raise MissionError(
                f"it has no {quantity} column; add one, or give every row a height with --height M"
            )
        elif quantity in required[:2]:
            raise MissionError(f"it has no {quantity} column; it needs x, y, z or lat, lon, alt")
    if "heading" in chosen and (is_local or "yaw" in chosen):
        if "yaw" not in chosen:
            raise MissionError(
                f"{quoted(chosen['heading'].title)} could count from north or from east; "
                "give yaw or yaw_deg, counter-clockwise from east"
            )
        del chosen["heading"]
    _check_units_in_headings(titles, [chosen[axis] for axis in "xyz" if axis in chosen])
    return chosen


def _check_units_in_headings(titles: list[str], axes: list[TableColumn]) -> None:
    """Refuse a column of units, and a unit that is given for only some of x, y, z."""
    for title in titles:
        if plain(title) in _UNIT_TITLES:
            raise MissionError(
                f"the column {quoted(title)} is not read; put units in the headings, "
                "as in alt (ft), and remove it"
            )
    if fault := mixed_units_fault(axes):
        raise MissionError(fault)


def _only_column(found: list[TableColumn]) -> TableColumn:
    if not isinstance(chosen := only_column(found), str):
        return chosen
    if any(column.scale for column in found):
        raise MissionError(chosen)
    title, quantity, unit = found[0][1:4]
    if quantity in ("z", "alt") and re.search("sl|agl|sea|ground|terrain|abs|ellips", unit):
        raise MissionError(
            f"{quoted(title)} is measured from sea level or terrain; give heights above home"
        )
    raise MissionError(f"{chosen}; use an SI unit, or rename the column to have it ignored")
