"""The body of a log table as numbers: by numpy if it is clean, and otherwise row by row."""

import csv
import io
import math
import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime
from itertools import islice

import numpy as np

from mfrl_planner.arrays import Floats
from mfrl_planner.errors import LogError, quoted
from mfrl_planner.logs.table.layout import LogTable
from mfrl_planner.tables.cells import NOT_SET, NUMBER, parse_number
from mfrl_planner.tables.header import SPACES

_ROWS_AT_ONCE = 5_000
_MISSING = NOT_SET | {"inf", "#n/a"}
_ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d[T ]\d")
_CLOCK = re.compile(r"(?:(\d{1,4}):)?(\d\d?):(\d\d(?:[.,]\d+)?)", re.ASCII)


def read_numbers(table: LogTable, places: list[int], time_place: int) -> dict[int, Floats | str]:
    """Return the columns by place: the values, with NaN where unset, or the first fault.

    Raises:
        LogError: The table is truncated, a row is malformed, or a time is invalid.
    """
    if not re.search(rb"\d", table.body):
        raise LogError(f"line {table.header_line}: it is truncated: no rows follow the header")
    _check_last_row(table)
    with suppress(ValueError):
        return _read_clean(table, places, time_place)
    return _read_by_row(table, places, time_place)


def _check_last_row(table: LogTable) -> None:
    """Refuse a last row that is cut short, judged by the rows before it."""
    *before, last = [_cells(line, table) for line in table.body[-20_000:].split(b"\n")[-50:]]
    before = [cells for cells in before[1:] if cells]
    if not before or not NUMBER.search("".join(last)) or last[0].startswith("#"):
        return
    is_cut = len(last) < min(len(cells) for cells in before)
    if len(last) == len(before[-1]) and len(before) > 5:
        *tails, tail = (re.sub(r"^[^.,]*", "", cells[-1]) for cells in [*before, last])
        # Only a writer that keeps trailing zeros gives every number as many decimals.
        is_padded = len(set(map(len, tails))) == 1 and any(t.endswith("0") for t in tails)
        is_cut = is_padded and len(tail) < len(tails[0])
        is_cut |= not last[-1] and all(cells[-1] for cells in before)
    if is_cut:
        line = table.header_line + table.body.count(b"\n") + 1
        raise LogError(f"line {line}: it is truncated in the middle of this row")


def _cells(line: bytes, table: LogTable) -> list[str]:
    return line.decode(errors="replace").split(_delimiter(table)) if line else []


def _delimiter(table: LogTable) -> str | None:
    return None if table.separator == SPACES else table.separator


def _read_clean(table: LogTable, places: list[int], time_place: int) -> dict[int, Floats | str]:
    body = table.body
    if table.mark != ".":
        if b"." in body or table.separator == "," or (table.mark is None and b"," in body):
            raise ValueError("a mark may group thousands")
        body = body.replace(b",", b".")
    # With a type for every column, numpy checks each row's width as well.
    types = [(str(place), "f8" if place in places else "U1") for place in range(len(table.titles))]
    rows = np.loadtxt(
        io.BytesIO(body),
        types,
        comments=None,
        delimiter=_delimiter(table),
        quotechar='"',
        ndmin=1,
        encoding="utf-8",
    )
    if not np.isfinite(rows[str(time_place)]).all():
        raise ValueError("a time is missing")
    return {place: rows[str(place)] for place in places}


def _read_by_row(table: LogTable, places: list[int], time_place: int) -> dict[int, Floats | str]:
    blocks: dict[int, list[Floats]] = {place: [np.zeros(0)] for place in places}
    faults: dict[int, str] = {}
    rows = _rows(table, places, time_place)
    while block := list(islice(rows, _ROWS_AT_ONCE)):
        lines = [line for line, _ in block]
        columns = list(zip(*(cells for _, cells in block), strict=True))
        for place in set(places) - faults.keys():
            try:
                blocks[place].append(
                    _column(columns[place], lines, table, place, place == time_place)
                )
            except LogError as fault:
                if place == time_place:
                    raise
                faults[place] = str(fault)
    return {place: faults.get(place) or np.concatenate(blocks[place]) for place in places}


def _rows(table: LogTable, places: list[int], time_place: int) -> Iterator[tuple[int, list[str]]]:
    """Line numbers and cells, less blank rows, comments and repeats of the header."""
    width = len(table.titles)
    # A header may end with a separator that the rows lack.
    least = max(place for place, title in enumerate(table.titles) if title) + 1
    text = io.TextIOWrapper(io.BytesIO(table.body), encoding="utf-8", errors="replace")
    lines = (line.strip() for line in text) if table.separator == SPACES else text
    reader = csv.reader(lines, delimiter=table.separator, skipinitialspace=True)
    try:
        for cells in reader:
            line = table.header_line + reader.line_num
            joined = "".join(cells).strip()
            if not joined or joined.startswith("#") or cells == table.titles:
                continue
            if len(cells) < least or any(cells[width:]):
                is_last = (
                    next(reader, None) is None and len(cells) < least and NUMBER.search(joined)
                )
                cause = "it is truncated: " if is_last else ""
                raise LogError(
                    f"line {line}: {cause}this row has {len(cells)} cells, and the header {width}"
                )
            if cells[time_place].strip() or any(cells[place].strip() for place in places):
                yield line, cells[:least]
    except csv.Error as error:
        raise LogError(f"line {table.header_line + reader.line_num}: {error}") from error


def _column(
    cells: tuple[str, ...], lines: list[int], table: LogTable, place: int, is_time: bool
) -> Floats:
    joined = "\n".join(cells)
    if table.mark == "," and "." not in joined:
        joined = joined.replace(",", ".")
    elif table.mark != "." and "." in joined:
        joined = "_"
    if "_" not in joined:
        with suppress(ValueError):
            values = np.array([cell or "nan" for cell in joined.split("\n")], float)
            if len(values) == len(cells) and (not is_time or np.isfinite(values).all()):
                return values
    values = np.empty(len(cells))
    for row, cell in enumerate(cells):
        try:
            values[row] = (_time if is_time else _number)(cell.strip(), table.mark)
        except ValueError as error:
            title = table.titles[place]
            raise LogError(f"line {lines[row]}: {title} is {quoted(cell)}, {error}") from error
    return values


def _number(cell: str, mark: str | None) -> float:
    return math.nan if cell.lower().lstrip("+-") in _MISSING else parse_number(cell, mark)


def _time(cell: str, mark: str | None) -> float:
    """A number, a clock's reading, or an ISO date and time, which is UTC unless it says."""
    if _ISO_DATE.match(cell):
        with suppress(ValueError, OverflowError):
            moment = datetime.fromisoformat(cell)
            return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
    # 12:30 may be hours and minutes, but 12:30.5 may not.
    if (clock := _CLOCK.fullmatch(cell)) and (clock[1] or not clock[3].isdigit()):
        return int(clock[1] or 0) * 3600 + int(clock[2]) * 60 + float(clock[3].replace(",", "."))
    if re.search(r"\d[/:]\d", cell) or not math.isfinite(value := _number(cell, mark)):
        raise ValueError("not seconds or an ISO date and time such as 2024-01-31T12:00:00.5")
    return value
