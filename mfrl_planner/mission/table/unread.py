"""The columns that are not read: listed, or refused where they would change the flight."""

import re

from mfrl_planner.errors import MissionError, quoted
from mfrl_planner.mission.table.layout import MissionTable
from mfrl_planner.mission.text import listed
from mfrl_planner.tables.cells import NOT_SET
from mfrl_planner.tables.headings import TableColumn, plain

# Headings, the values that say only what a table means anyway, and the advice for any other.
_BINDING = (
    (
        "(mav|coord|coordinate|ref|reference)?frame(id)?$|datum$|crs$"
        "|(alt|altitude|height|z)(mode|type|ref|reference|frame|datum)$",
        "3 6 rel relative home abovehome relativetohome relativetostartpoint globalrelativealt "
        "mavframeglobalrelativealt enu localenu map world odom wgs84 epsg4326",
        "a frame, and only east, north and heights above home are read; convert the positions",
    ),
    (
        "(mav)?(command|cmd)$",
        "16 wp waypoint navwaypoint mavcmdnavwaypoint",
        "a command, and every row is read as a waypoint; use a .plan or QGC WPL file",
    ),
    (
        "v?max|minimum|.*(limit|ceiling)|(climb|ascent|descent|sink|vertical|air)(speed|rate)"
        "|(climb|descent)(m/s|ms|mps)?$",
        "",
        "a limit, and only speed and corridor are read; give it by a flag or the vehicle file",
    ),
)
_SUMMARY = re.compile(r"((grand |sub)?totals?|sum|average|mean):?", re.IGNORECASE)


def unread_notes(table: MissionTable, columns: dict[str, TableColumn]) -> list[str]:
    """Return a note of the unread columns. Raise `MissionError` if one would affect the flight."""
    read = {column.place for column in columns.values()}
    unread = [place for place, title in enumerate(table.titles) if title and place not in read]
    for place in unread:
        _refuse_if_binding(table, place)
    for line, cells in table.rows:
        for cell in cells:
            if _SUMMARY.fullmatch(cell):
                raise MissionError(f"line {line}: {quoted(cell)} is no waypoint; remove the row")
    titles = [quoted(table.titles[place]) for place in unread]
    return [f"Columns not read: {listed(titles)}."] if titles else []


def _refuse_if_binding(table: MissionTable, place: int) -> None:
    title = table.titles[place]
    for headings, harmless, advice in _BINDING:
        if not re.match(headings, plain(title)):
            continue
        for line, cells in table.rows:
            value = cells[place].lower().removesuffix(".0")
            if value not in NOT_SET and plain(value) not in harmless.split():
                raise MissionError(
                    f"line {line}: {quoted(title)} is {quoted(cells[place])}, which looks like "
                    f"{advice}, or rename the column to have it ignored"
                )
