"""The parameter files of ground stations.

A row of QGroundControl's is SYSTEM COMPONENT NAME VALUE TYPE. A row of Mission Planner's or
MAVProxy's is NAME VALUE.
"""

import math
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from mfrl_planner.autopilot.other_names import FIRMWARE_OF
from mfrl_planner.autopilot.parameter_list import ParameterEntry, ParameterList
from mfrl_planner.autopilot.parameters import ARDUPILOT, PX4
from mfrl_planner.errors import VehicleError, quoted
from mfrl_planner.files import write_atomically
from mfrl_planner.mission.text import read_text, split_lines
from mfrl_planner.tables.cells import NUMBER

MAX_FILE_CHARACTERS = 2_000_000


_AUTOPILOT_COMPONENT = "1"
# 9 is MAV_PARAM_TYPE_REAL32, the type of every PX4 parameter that we know.
_ROW_FORMATS = {PX4: "1\t1\t{}\t{:.7g}\t9", ARDUPILOT: "{},{:.7g}"}
_COMMENT = re.compile(r"#|//|@READONLY")
_GROUPED_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")


class _ParameterRow(NamedTuple):
    line: int
    component: str
    name: str
    value: str


def read_parameters(path: Path) -> ParameterList:
    """The autopilot's parameters in a file of either layout."""
    lines = split_lines(read_text(path, MAX_FILE_CHARACTERS))
    rows = [row for number, line in enumerate(lines, 1) if (row := _row(number, line))]
    # Gimbals and cameras have parameters too.
    if any(row.component == _AUTOPILOT_COMPONENT for row in rows):
        rows = [row for row in rows if row.component in ("", _AUTOPILOT_COMPONENT)]
    has_decimal_commas = any(
        "," in row.value and not _GROUPED_THOUSANDS.fullmatch(row.value) for row in rows
    )
    return ParameterList([_entry(row, has_decimal_commas) for row in rows])


def write_parameters(
    path: str | Path, firmware: str, values: Mapping[str, float], comments: Sequence[str] = ()
) -> None:
    """Write a partial file for QGroundControl (PX4) or Mission Planner (ArduPilot) to load.

    Names are written as given. Raises `VehicleError` for one that `read_autopilot` would not read.
    """
    if firmware not in _ROW_FORMATS:
        raise VehicleError(f"{path}: the {firmware} autopilot has no parameter file")
    for name, value in values.items():
        if FIRMWARE_OF.get(name) != firmware or not math.isfinite(value):
            raise VehicleError(f"{path}: cannot write {name} = {value:g} for {firmware}")
    # Mission Planner skips a row that ends in a comment, so comments have their own lines.
    lines = [f"# {line}".rstrip() for line in "\n".join(comments).splitlines()]
    lines += [_ROW_FORMATS[firmware].format(name, value) for name, value in values.items()]
    try:
        write_atomically(Path(path), "\n".join(lines) + "\n")
    except OSError as error:
        raise VehicleError(f"{path}: cannot write it: {error.strerror or error}") from error


def _row(number: int, line: str) -> _ParameterRow | None:
    """None for a title, a header or anything else that names no parameter that we use."""
    text = _COMMENT.split(line, maxsplit=1)[0].upper()
    # A comma separates cells only if one ends the first cell. Otherwise it is a decimal mark.
    comma = "," if re.match(r'\W*+\w++["\s]*+,', text) else ""
    cells = [cell.strip('" ') for cell in re.findall(rf'"[^"]+"|[^\s;="{comma}]+', text)]
    cells, component = list(filter(None, cells)), ""
    if len(cells) == 5 and all(cells[column].isdecimal() for column in (0, 1, 4)):
        cells, component = cells[2:4], cells[1]
    if len(cells) == 2 and re.fullmatch(r"\w+", cells[0]) and NUMBER.fullmatch(cells[1]):
        return _ParameterRow(number, component, *cells)
    for name in filter(FIRMWARE_OF.__contains__, re.findall(r"\w+", text)):
        raise VehicleError(
            f"line {number}: {name} must be followed by one number, with a decimal point and no "
            f"unit, in a row like the ground station's own; found {quoted(line.strip())}"
        )
    return None


def _entry(row: _ParameterRow, has_decimal_commas: bool) -> ParameterEntry:
    other_mark = "." if has_decimal_commas else ","
    if (
        row.name in FIRMWARE_OF
        and other_mark in row.value
        and _GROUPED_THOUSANDS.fullmatch(row.value)
    ):
        raise VehicleError(
            f"line {row.line}: {row.name} is {row.value}, where {other_mark!r} may mark decimals "
            "or thousands; write every number with a decimal point and no thousands separator"
        )
    return ParameterEntry(row.name, float(row.value.replace(",", ".")), row.line)
