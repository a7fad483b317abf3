"""Finding the table in the text: its separator, its header and its rows."""

import csv
import re
from collections.abc import Iterator
from typing import NamedTuple

from mfrl_planner.errors import MissionError
from mfrl_planner.mission.mission import MAX_WAYPOINTS
from mfrl_planner.mission.table.columns import POSITIONAL, recognise
from mfrl_planner.mission.text import NUMBER, quoted, split_lines

MAX_TITLE_LINES = 100
SPACES = " "
SEPARATORS = (";", "\t", "|", ",", SPACES)
_BLANK = ' \t,;|"\N{NO-BREAK SPACE}'
_SPACED_CELL = re.compile(r'"[^"]*"|[^\s(\[]+(?:\s*[(\[][^)\]]{0,40}[)\]])?|\S+')
_CRAZYSWARM_HEADER = re.compile(r"duration\W+x\^0", re.IGNORECASE)
_WHAT_IS_READ = "a table needs the header x, y, z or lat, lon, alt, or three columns of numbers"


class TextRow(NamedTuple):
    line: int
    cells: list[str]


class MissionTable(NamedTuple):
    """Every row has one cell for each title."""

    header_line: int
    titles: list[str]
    rows: list[TextRow]
    separator: str


def find_table(text: str) -> MissionTable:
    lines = split_lines(text)
    above: list[int] = []
    for index, line in enumerate(lines):
        if not line.strip(_BLANK):
            continue
        if _CRAZYSWARM_HEADER.search(line):
            raise MissionError(
                f"line {index + 1}: it is a Crazyswarm polynomial trajectory, not waypoints"
            )
        if separator := _numeric_separator(line):
            return _bare_table(lines, index, separator, above)
        # A title may name the coordinates too, and then the header follows it.
        if (separator := _header_separator(line)) and not _header_follows(lines, index):
            return _headed_table(lines, index, separator, above)
        above.append(index)
        if len(above) > MAX_TITLE_LINES:
            raise MissionError(f"no table starts within {MAX_TITLE_LINES} lines; {_WHAT_IS_READ}")
    if not above:
        raise MissionError("it is empty")
    raise _not_a_header(lines, _likeliest_header(lines, above))


def split_cells(line: str, separator: str) -> list[str]:
    if separator == SPACES:
        return [cell.strip('"') for cell in _SPACED_CELL.findall(line)]
    cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True))
    return [cell.strip() for cell in cells]


def _numeric_separator(line: str) -> str | None:
    for separator in SEPARATORS:
        if separator in line:
            cells = [cell for cell in split_cells(line, separator) if cell]
            if len(cells) > 1 and all(NUMBER.fullmatch(cell) for cell in cells):
                return separator
    return None


def _header_separator(line: str) -> str | None:
    """A header names two coordinates in cells of their own, which a title does not."""
    for separator in SEPARATORS:
        if separator not in line or (separator == SPACES and re.search("[,;:|=]", line)):
            continue
        titles = split_cells(line.lstrip("# "), separator)
        columns = [column for title in titles if (column := recognise(0, title))]
        named = {column.quantity for column in columns if column.scale} & set(POSITIONAL)
        if len(named) >= (3 if separator == SPACES else 2):
            return separator
    return None


def _header_follows(lines: list[str], index: int) -> bool:
    following = next((line for line in lines[index + 1 :] if line.strip(_BLANK)), "")
    return not _is_comment(following, ",") and _header_separator(following) is not None


def _headed_table(lines: list[str], index: int, separator: str, above: list[int]) -> MissionTable:
    for stray in above:
        numbers = [cell for cell in split_cells(lines[stray], separator) if NUMBER.fullmatch(cell)]
        if len(numbers) >= 3 and not _is_comment(lines[stray], separator):
            raise MissionError(f"line {stray + 1}: a waypoint above the header on line {index + 1}")
    # numpy puts "# " before a header, but "#" may also be the title of a column of numbers.
    titles = split_cells(re.sub(r"^\s*#\s*(?=[A-Za-z\"])", "", lines[index]), separator)
    rows = _rows(lines, index + 1, separator)
    uneven = len({len(row.cells) for row in rows}) > 1
    for line, cells in rows:
        # One decimal comma too many may push nothing but an empty cell off the end.
        too_long = any(cells[len(titles) :]) or (uneven and len(cells) > len(titles))
        if too_long or (separator == SPACES and len(cells) < len(titles)):
            raise _wrong_width(line, len(cells), f"the header has {len(titles)}", separator)
    padded = [TextRow(line, (cells + [""] * len(titles))[: len(titles)]) for line, cells in rows]
    return MissionTable(index + 1, titles, padded, separator)


def _bare_table(lines: list[str], index: int, separator: str, above: list[int]) -> MissionTable:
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
    """Not a mistyped first row, nor the header of columns that may be other than x, y, z."""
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
    return {word for word in words if word == "down" or recognise(0, word)}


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
