"""Locating a mission table in a text, with or without a header, and splitting its rows."""

import csv
import re
from collections.abc import Iterator
from itertools import takewhile
from typing import NamedTuple

from mfrl_planner.errors import MissionError, quoted
from mfrl_planner.mission.mission import MAX_WAYPOINTS
from mfrl_planner.mission.table.columns import MISSION_HEADINGS, POSITIONAL
from mfrl_planner.mission.text import split_lines
from mfrl_planner.tables.cells import NUMBER
from mfrl_planner.tables.header import (
    MAX_TITLE_LINES,
    SEPARATORS,
    SPACES,
    TableHeader,
    find_header,
    split_cells,
)

_BLANK = ' \t,;|"\N{NO-BREAK SPACE}'
_CRAZYSWARM_HEADER = re.compile(r"duration\W+x\^0", re.IGNORECASE)
_WHAT_IS_READ = "a table needs the header x, y, z or lat, lon, alt, or three columns of numbers"


class TextRow(NamedTuple):
    """The cells of one row, and its line number from 1."""

    line: int
    cells: list[str]


class MissionTable(NamedTuple):
    """A table as text, in which every row has one cell for each title."""

    header_line: int
    titles: list[str]
    rows: list[TextRow]
    separator: str


def find_table(text: str) -> MissionTable:
    """Return the table in a text. Raise `MissionError` if there is none, or a row is malformed."""
    lines = split_lines(text)
    if not (filled := [index for index, line in enumerate(lines) if line.strip(_BLANK)]):
        raise MissionError("it is empty")
    searched = filled[: MAX_TITLE_LINES + 2]
    above = list(takewhile(lambda index: not _numeric_separator(lines[index]), searched))
    for index in above:
        if _CRAZYSWARM_HEADER.search(lines[index]):
            raise MissionError(
                f"line {index + 1}: it is a Crazyswarm polynomial trajectory, not waypoints"
            )
    header = find_header((lines[index] for index in above), _names_coordinates)
    if header and header.place <= MAX_TITLE_LINES:
        return _headed_table(lines, above[header.place], header, above[: header.place])
    if len(above) > MAX_TITLE_LINES:
        raise MissionError(f"no table starts within {MAX_TITLE_LINES} lines; {_WHAT_IS_READ}")
    if above == filled:
        raise _not_a_header(lines, _likeliest_header(lines, above))
    return _bare_table(lines, filled[len(above)], above)


def _numeric_separator(line: str) -> str:
    """Return the separator at which a line splits into numbers only, or "" if there is none."""
    for separator in filter(line.__contains__, SEPARATORS):
        cells = [cell for cell in split_cells(line, separator) if cell]
        if len(cells) > 1 and all(NUMBER.fullmatch(cell) for cell in cells):
            return separator
    return ""


def _names_coordinates(titles: list[str], separator: str) -> bool:
    """A header has two coordinates in cells of their own, or three if spaces separate them."""
    named = {column.quantity for column in MISSION_HEADINGS.columns(titles) if column.scale}
    return len(named & set(POSITIONAL)) >= (3 if separator == SPACES else 2)


def _headed_table(
    lines: list[str], index: int, header: TableHeader, above: list[int]
) -> MissionTable:
    _, titles, separator = header
    for earlier in above:
        numbers = [
            cell for cell in split_cells(lines[earlier], separator) if NUMBER.fullmatch(cell)
        ]
        if len(numbers) >= 3 and not _is_comment(lines[earlier], separator):
            raise MissionError(
                f"line {earlier + 1}: a waypoint above the header on line {index + 1}"
            )
    rows = _rows(lines, index + 1, separator)
    uneven = len({len(row.cells) for row in rows}) > 1
    for line, cells in rows:
        # One decimal comma too many may push nothing but an empty cell off the end.
        too_long = any(cells[len(titles) :]) or (uneven and len(cells) > len(titles))
        if too_long or (separator == SPACES and len(cells) < len(titles)):
            raise _wrong_width(line, len(cells), f"the header has {len(titles)}", separator)
    padded = [TextRow(line, (cells + [""] * len(titles))[: len(titles)]) for line, cells in rows]
    return MissionTable(index + 1, titles, padded, separator)


def _bare_table(lines: list[str], index: int, above: list[int]) -> MissionTable:
    separator = _numeric_separator(lines[index])
    for title_index in above:
        if not _is_title(lines[title_index], separator):
            raise _not_a_header(lines, _likeliest_header(lines, above, title_index))
    rows = _rows(lines, index, separator)
    margin = min(next(place for place, cell in enumerate(row.cells) if cell) for row in rows)
    for line, cells in rows:
        width = max(place for place, cell in enumerate(cells) if cell) + 1 - margin
        if width != 3:
            raise _wrong_width(line, width, "a table with no header must be x, y, z", separator)
    trimmed = [TextRow(line, cells[margin : margin + 3]) for line, cells in rows]
    return MissionTable(index + 1, ["x", "y", "z"], trimmed, separator)


def _is_title(line: str, separator: str) -> bool:
    """A title is neither a mistyped first row, nor a header of columns other than x, y, z."""
    if len(_coordinate_words(line)) > 1:
        return False
    if line.lstrip().startswith("#"):
        return not _is_hash_cell(line)
    cells = [cell for cell in split_cells(line, separator) if cell]
    if separator == SPACES:
        return len(cells) != 3 and line.lstrip(_BLANK)[0].isalpha()
    return len(cells) == 1 and cells[0][0].isalpha()


def _coordinate_words(line: str) -> set[str]:
    words = set(re.findall("[a-z]+", line.lower()))
    return {word for word in words if word == "down" or MISSION_HEADINGS.recognise(word)}


def _likeliest_header(lines: list[str], above: list[int], default: int | None = None) -> int:
    best = max(above, key=lambda index: len(_coordinate_words(lines[index])))
    return best if default is None or _coordinate_words(lines[best]) else default


def _is_hash_cell(line: str) -> bool:
    """A spreadsheet's error, such as #N/A or #REF!, which is a value and not a comment."""
    return re.match(r"\s*#(N/A|NV|[A-Z/0]+[!?]|#+[,;\t|])", line) is not None


def _rows(lines: list[str], start: int, separator: str) -> list[TextRow]:
    rows = []
    for row in _records(lines, start, separator):
        if any(row.cells):
            rows.append(row)
        if len(rows) > MAX_WAYPOINTS + 1:  # the one more may be a row of units
            raise MissionError(f"line {row.line}: past the limit of {MAX_WAYPOINTS:,} waypoints")
    hashed = [row for row in rows if row.cells[0][:1] == "#" and not _is_hash_cell(row.cells[0])]
    if 0 < len(hashed) < len(rows):
        raise MissionError(
            f"line {hashed[0].line}: {quoted(hashed[0].cells[0])} may be a value or begin a "
            "comment; a comment begins with '#' and a space"
        )
    return rows


def _records(lines: list[str], start: int, separator: str) -> Iterator[TextRow]:
    kept = ["" if _is_comment(line, separator) else line for line in lines[start:]]
    if separator == SPACES:
        yield from (
            TextRow(n, split_cells(line, separator)) for n, line in enumerate(kept, start + 1)
        )
        return
    # Strict, or a quote that never closes would swallow the rows after it.
    reader = csv.reader(kept, delimiter=separator, skipinitialspace=True, strict=True)
    line = start + 1
    try:
        for cells in reader:
            yield TextRow(line, [cell.strip() for cell in cells])
            line = start + reader.line_num + 1
    except csv.Error as error:
        raise MissionError(f"line {line}: a quote is out of place: {error}") from error


def _is_comment(line: str, separator: str) -> bool:
    line = line.strip()
    if not line.startswith("#") or _is_hash_cell(line):
        return False
    return line.lstrip("#")[:1] in ("", " ") or separator not in line


def _not_a_header(lines: list[str], index: int) -> MissionError:
    return MissionError(
        f"line {index + 1}: {quoted(lines[index])} is neither a known header nor a row of "
        f"numbers; {_WHAT_IS_READ}"
    )


def _wrong_width(line: int, width: int, rule: str, separator: str) -> MissionError:
    hint = "; with decimal commas, separate by semicolons" if separator == "," and width > 3 else ""
    return MissionError(f"line {line} has {width} values, but {rule}{hint}")
