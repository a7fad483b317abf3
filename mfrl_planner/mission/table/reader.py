"""From a table to a mission."""

import math

import numpy as np

from mfrl_planner.arrays import Floats
from mfrl_planner.errors import MissionError, quoted
from mfrl_planner.mission.above_ground import NEEDS_TERRAIN, NO_DATA, TerrainLoader
from mfrl_planner.mission.degrees import spans_like_degrees
from mfrl_planner.mission.geodesy import Home, east_north_m, yaw_from_heading
from mfrl_planner.mission.mission import Mission
from mfrl_planner.mission.table.cells import read_numbers
from mfrl_planner.mission.table.columns import (
    MISSION_HEADINGS,
    OPTIONAL,
    POSITIONAL,
    choose_columns,
)
from mfrl_planner.mission.table.layout import MissionTable, find_table
from mfrl_planner.mission.table.litchi import apply_litchi, is_litchi
from mfrl_planner.mission.table.unread import unread_notes
from mfrl_planner.tables.headings import TableColumn

_GEODETIC_NOTE = "The origin is on the ground under the first row, and alt is the height above it."
OWN_HEIGHTS_NOTE = "The file has its own heights, so --height is not used."


def parse_table(
    text: str, terrain: TerrainLoader | None = None, height_m: float | None = None
) -> Mission:
    """Return the mission in a table's text. The options are those of `read_mission`.

    Raises `MissionError` with the line at fault.
    """
    table, columns = _with_columns(find_table(text), needs_height=height_m is None)
    if not table.rows:
        raise MissionError(f"it has no waypoints under the header on line {table.header_line}")
    values = _si_values(table, columns)
    labels = [f"line {row.line}" for row in table.rows]
    notes = apply_litchi(table, values) if is_litchi(table.titles) else unread_notes(table, columns)

    above_ground = values.get("above_ground", np.zeros(len(labels))) != 0
    if height_m is not None and {"z", "alt"}.isdisjoint(values):
        values["z"] = values["alt"] = np.full(len(labels), height_m)
        above_ground[:] = terrain is not None
    elif height_m is not None:
        notes.append(OWN_HEIGHTS_NOTE)

    home = None
    if "lat" in values:
        home = Home(float(values["lat"][0]), float(values["lon"][0]))
        ground_m = east_north_m(home, np.column_stack([values["lat"], values["lon"]]), labels)
        positions_m = np.column_stack([ground_m, values["alt"]])
        notes.append(_GEODETIC_NOTE)
    else:
        positions_m = np.column_stack([values["x"], values["y"], values["z"]])
        if not columns["x"].unit:
            _check_not_coordinates(positions_m[:, :2])
    if above_ground.any():
        lines = [labels[row] for row in np.flatnonzero(above_ground)]
        positions_m[above_ground, 2] += _ground_m(terrain, home, positions_m[above_ground], lines)
    if "heading" in values:
        values["yaw"] = np.array([yaw_from_heading(h) for h in values["heading"].tolist()])
    elif "yaw" in values and not columns["yaw"].unit:
        _check_not_degrees(values["yaw"], labels)
    return Mission(
        positions_m,
        yaw_rad=values.get("yaw"),
        hold_s=values.get("hold"),
        speed_mps=values.get("speed"),
        corridor_m=values.get("corridor"),
        radius_m=values.get("radius"),
        labels=labels,
        notes=notes,
        home=home,
    )


def _ground_m(
    terrain: TerrainLoader | None, home: Home | None, positions_m: Floats, labels: list[str]
) -> Floats:
    if terrain is None:
        raise MissionError(f"{labels[0]}: Litchi's altitudemode is above terrain{NEEDS_TERRAIN}")
    ground_m = terrain(home, positions_m)(positions_m)
    for row in np.flatnonzero(np.isnan(ground_m))[:1]:
        raise MissionError(f"{labels[row]}: {NO_DATA}")
    return ground_m


def _with_columns(
    table: MissionTable, needs_height: bool
) -> tuple[MissionTable, dict[str, TableColumn]]:
    """Choose the columns, joining a row of units under the header to their titles."""
    try:
        columns = choose_columns(table.titles, needs_height)
        if table.rows and _is_units(table.rows[0].cells, columns):
            pairs = zip(table.titles, table.rows[0].cells, strict=True)
            titles = [_with_unit(title, unit) for title, unit in pairs]
            table = table._replace(titles=titles, rows=table.rows[1:])
            columns = choose_columns(titles, needs_height)
    except MissionError as error:
        raise MissionError(f"line {table.header_line}: {error}") from error
    return table, columns


def _with_unit(title: str, unit: str) -> str:
    column, joined = MISSION_HEADINGS.recognise(title), MISSION_HEADINGS.with_unit(title, unit)
    if column and column.unit and joined != title:
        raise MissionError(f"{quoted(title)} has the unit {quoted(unit)} under it; keep one")
    return joined


def _is_units(cells: list[str], columns: dict[str, TableColumn]) -> bool:
    units = [cells[columns[name].place].strip("()[]") for name in POSITIONAL if name in columns]
    return all(unit in ("°", "-") or (unit.isalpha() and unit.lower() != "nan") for unit in units)


def _si_values(table: MissionTable, columns: dict[str, TableColumn]) -> dict[str, Floats]:
    required = [columns[name].place for name in POSITIONAL if name in columns]
    optional = [columns[name].place for name in OPTIONAL if name in columns]
    by_place = read_numbers(table, required, optional)
    with np.errstate(over="ignore"):  # the mission refuses what overflows
        return {name: c.to_si(by_place[c.place]) for name, c in columns.items()}


def _check_not_coordinates(ground_m: Floats) -> None:
    """Mapping tools call longitude and latitude X and Y."""
    if spans_like_degrees(ground_m):
        span_cm = 100 * np.ptp(ground_m, axis=0).max()
        raise MissionError(
            f"x and y look like degrees, since as metres they span {span_cm:.2g} cm; "
            "head the columns lat, lon, alt, or x (m), y (m), z (m)"
        )


def _check_not_degrees(yaw_rad: Floats, labels: list[str]) -> None:
    """Refuse a yaw beyond a full turn that is a whole number or a jump: it is likely degrees."""
    previous_rad = 0.0
    for yaw, label in zip(yaw_rad.tolist(), labels, strict=True):
        if abs(yaw) > 6.3 and (yaw.is_integer() or abs(yaw - previous_rad) > math.tau):
            raise MissionError(
                f"{label}: yaw is {yaw:g}, which looks like degrees; "
                "head the column yaw_deg, or yaw_rad if it is in radians"
            )
        previous_rad = previous_rad if math.isnan(yaw) else yaw
