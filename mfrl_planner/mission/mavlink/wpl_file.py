"""The `QGC WPL` text file of Mission Planner and MAVProxy: a heading, then 12 numbers a line."""

import math
import re
from itertools import groupby

from mfrl_planner.errors import MissionError, quoted
from mfrl_planner.mission.geodesy import Home
from mfrl_planner.mission.mavlink.commands import SEA_LEVEL_FRAMES, MavCommand
from mfrl_planner.mission.mavlink.items import (
    FenceOutline,
    FirmwareKind,
    Item,
    MissionFile,
    is_stated,
    stated_home,
    whole_number,
)
from mfrl_planner.mission.text import split_lines
from mfrl_planner.tables.cells import NUMBER

_HEADING = re.compile(r'^"?[ \t]*QGC[ \t]+WPL[ \t]*(\d*)', re.IGNORECASE | re.MULTILINE)
_HOME_COMMANDS = (0, MavCommand.WAYPOINT, 179)
_INCLUSION_BY_POLYGON_COMMAND = {5001: True, 5002: False}
_INCLUSION_BY_CIRCLE_COMMAND = {5003: True, 5004: False}
_FENCE_COMMANDS = range(5000, 5005)
_RALLY_COMMAND = 5100


def is_wpl(text: str) -> bool:
    """Return whether a text has the `QGC WPL` heading near its start."""
    return _HEADING.search(text, 0, 4096) is not None


def parse_wpl(text: str) -> MissionFile:
    """Return the contents of a WPL file. Raise `MissionError` with the line at fault."""
    version, rows = _rows(text)
    _check_numbering(rows)
    has_home = version == "110" and any(
        row.number == 0 and row.command in _HOME_COMMANDS for row in rows[:1]
    )
    file = MissionFile(
        items=[row for row in rows if row.command not in (*_FENCE_COMMANDS, _RALLY_COMMAND)],
        autopilot=FirmwareKind.UNSTATED,
        home=None,
        fences=_fences(rows),
        has_rally_points=any(row.command == _RALLY_COMMAND for row in rows),
        rows=rows if has_home else [home_row(None), *rows],
    )
    if version == "110" and file.items and not has_home:
        file.notes.append(
            "The first row is read as a command, but ground stations take it as home and do not "
            f"fly it; an export puts a home row above it: {rows[0].label}."
        )
    if has_home:
        row = file.items.pop(0)
        altitude_m = row.altitude_m if row.frame in SEA_LEVEL_FRAMES else math.nan
        file.home = stated_home(row.latitude_deg, row.longitude_deg, altitude_m)
        if row.frame not in SEA_LEVEL_FRAMES and is_stated(row.altitude_m):
            file.notes.append(f"Row 0 is read as home and not as a waypoint: {row.label}.")
    return file


def home_row(home: Home | None) -> Item:
    """Return row 0 of a version 110 file, with zeros for what is unknown."""
    place = [0.0 if math.isnan(value) else value for value in home or (0.0, 0.0, 0.0)]
    return Item(0, "home", MavCommand.WAYPOINT, 0, 0, 0, 0, 0, place[0], place[1], place[2], True)


def _rows(text: str) -> tuple[str, list[Item]]:
    version = None
    rows: list[Item] = []
    comments = []
    for number, line in enumerate(split_lines(text), 1):
        line, mark, comment = line.partition("#")
        comments += [comment] if mark else []
        if version is None and (heading := _HEADING.match(line)):
            version = heading[1]
            if version not in ("110", "120"):
                raise MissionError(f"line {number}: {quoted(line)} is not version 110 or 120")
        elif cells := _cells(line):
            if version is not None:
                rows.append(_item(cells, number)._replace(comment="\n".join(comments)))
                comments = []
            elif NUMBER.fullmatch(cells[0]):
                raise MissionError(f"line {number}: an item above the 'QGC WPL' heading")
    return version or "", rows


def _cells(line: str) -> list[str]:
    """Split a line at tabs or spaces, or at the commas or semicolons of a spreadsheet."""
    cells = line.replace(";", " ").replace('"', " ").split()
    if len(cells) == 1 or any(cell.endswith(",") for cell in cells):
        return " ".join(cells).replace(",", " ").split()
    return cells


def _item(cells: list[str], line: int) -> Item:
    if len(cells) != 12:
        raise MissionError(f"line {line} has {len(cells)} values, but a QGC WPL item has 12")
    values = [_number(cell, line) for cell in cells]
    number = whole_number(values[0], f"line {line}: the index")
    label = f"item {number}, line {line}"
    frame = whole_number(values[2], f"{label}: the frame")
    command = whole_number(values[3], f"{label}: the command")
    p1, p2, p3, p4, latitude, longitude, altitude, proceeds = values[4:]
    item = Item(
        number, label, command, frame, p1, p2, p3, p4, latitude, longitude, altitude, proceeds != 0
    )
    return item._replace(current=values[1] != 0)


def _number(cell: str, line: int) -> float:
    if cell.lower() == "nan":
        return math.nan
    if NUMBER.fullmatch(cell) and math.isfinite(value := float(cell.replace(",", "."))):
        return value
    raise MissionError(f"line {line}: {quoted(cell)} is not a finite number")


def _check_numbering(rows: list[Item]) -> None:
    """Ground stations go by the order of the lines, so only a jump needs the indices right."""
    if not any(row.command == MavCommand.DO_JUMP for row in rows):
        return
    first = min(max(rows[0].number, 0), 1)
    for expected, row in enumerate(rows, first):
        if row.number != expected:
            raise row.refusal(f"its index should be {expected}, so the jumps' targets are unclear")


def _fences(rows: list[Item]) -> list[FenceOutline]:
    outlines = []
    for (command, param1), group in groupby(rows, lambda row: (row.command, row.param1)):
        run = list(group)
        points = [(row.latitude_deg, row.longitude_deg) for row in run]
        if command in _INCLUSION_BY_CIRCLE_COMMAND:
            inclusion = _INCLUSION_BY_CIRCLE_COMMAND[command]
            for row, centre in zip(run, points, strict=True):
                outlines.append(FenceOutline(row.label, [centre], inclusion, param1))
        elif command in _INCLUSION_BY_POLYGON_COMMAND:
            inclusion = _INCLUSION_BY_POLYGON_COMMAND[command]
            size = whole_number(param1, f"{run[0].label}: the fence's vertex count")
            if size < 3 or len(run) % size:
                raise run[0].refusal(f"a fence of {size} vertices has {len(run)} rows")
            for start in range(0, len(run), size):
                vertices = points[start : start + size]
                outlines.append(FenceOutline(run[start].label, vertices, inclusion))
    return outlines
