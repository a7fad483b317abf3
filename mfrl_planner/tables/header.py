"""Finding the header line of a table, and the separator between its cells."""

import csv
import re
from collections.abc import Callable, Iterable
from typing import NamedTuple

from mfrl_planner.tables.cells import NUMBER

MAX_TITLE_LINES = 100
SPACES = " "
SEPARATORS = (";", "\t", "|", ",", SPACES)
# Between spaces, a unit in brackets belongs to the word before it, as in "alt (ft)".
_SPACED_CELL = re.compile(r'"[^"]*"|[^\s(\[]+(?:\s*[(\[][^)\]]{0,40}[)\]])?|\S+')
# numpy puts "# " before a header and MATLAB "% ", but a lone "#" may be a column's title.
_COMMENT_MARK = re.compile(r"^\s*[#%]\s*(?=[A-Za-z\"])")


class TableHeader(NamedTuple):
    """A header: its place among the lines searched, its column titles and its separator."""

    place: int
    titles: list[str]
    separator: str


def split_cells(line: str, separator: str) -> list[str]:
    """Return the cells of one line, without their quotes and surrounding spaces."""
    if separator == SPACES:
        return [cell.strip('"') for cell in _SPACED_CELL.findall(line)]
    cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True))
    return [cell.strip() for cell in cells]


def find_header(
    lines: Iterable[str], is_header: Callable[[list[str], str], bool]
) -> TableHeader | None:
    """Return the header among the first lines of a file, or `None` if there is none.

    A title may name the columns too, so the last candidate before the first row of data is taken.
    A comment does not replace a candidate that is not a comment.

    Args:
        lines: The lines to search.
        is_header: Tells whether these cells, split at this separator, name the required columns.
    """
    header, is_uncommented = None, False
    for place, line in enumerate(lines):
        text = _COMMENT_MARK.sub("", line)
        if is_uncommented and text != line:
            continue
        for separator in SEPARATORS:
            if separator not in text or (separator == SPACES and re.search("[,;:|=]", text)):
                continue
            if is_header(titles := split_cells(text, separator), separator):
                header, is_uncommented = TableHeader(place, titles, separator), text == line
                break
        if header and header.place != place and _is_data_row(line, header):
            break
    return header


def _is_data_row(line: str, header: TableHeader) -> bool:
    cells = split_cells(line, header.separator)
    return len(cells) >= min(len(header.titles) - 1, 3) and any(map(NUMBER.fullmatch, cells))
