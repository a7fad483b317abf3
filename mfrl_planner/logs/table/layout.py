"""Loading a log table, and separating its header from its body."""

import gzip
import io
import re
import zlib
from pathlib import Path
from typing import NamedTuple

from mfrl_planner.errors import LogError, quoted
from mfrl_planner.logs.assemble import MAX_SAMPLES
from mfrl_planner.logs.table.columns import LOG_HEADINGS, choose_columns
from mfrl_planner.mission.text import MAX_LINE_CHARACTERS
from mfrl_planner.tables.cells import find_decimal_mark
from mfrl_planner.tables.header import MAX_TITLE_LINES, find_header, split_cells
from mfrl_planner.tables.headings import TableColumn

MAX_TABLE_BYTES = 256_000_000
_SAMPLE_BYTES = 20_000
_WHAT_IS_READ = "a log needs a header with time and some of vx, vy, vz, voltage and current"


class LogTable(NamedTuple):
    """A table whose `body` is not parsed yet. `mark` is the decimal mark, if it is known."""

    header_line: int
    titles: list[str]
    columns: dict[str, TableColumn | str]
    separator: str
    mark: str | None
    body: bytes


def find_table(path: Path) -> LogTable:
    """Load a table, which may be gzipped. Raise `LogError` if it is too large or has no header."""
    content = _content(path)
    if content.count(b"\n") > MAX_SAMPLES + MAX_TITLE_LINES:
        raise LogError(f"its length is past the limit of {MAX_SAMPLES:,} rows")
    file = io.BytesIO(content)
    head = [file.readline(MAX_LINE_CHARACTERS) for _ in range(MAX_TITLE_LINES + 1)]
    if (header := find_header(map(_decoded, head[:-1]), _names_time_and_more)) is None:
        raise _no_header(content)
    line, titles, separator = header.place + 1, header.titles, header.separator
    units = split_cells(_decoded(head[line]), separator)
    if len(units) == len(titles) and any(units) and not re.search(r"\d|#", "".join(units)):
        line, titles = line + 1, list(map(LOG_HEADINGS.with_unit, titles, units))
    body = content[sum(map(len, head[:line])) :]
    return LogTable(line, titles, choose_columns(titles), separator, _mark(body, separator), body)


def _content(path: Path) -> bytes:
    try:
        with gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb") as file:
            content = file.read(MAX_TABLE_BYTES + 1)
    except EOFError as error:
        raise LogError("it is truncated: its gzip stream ends early") from error
    except (gzip.BadGzipFile, zlib.error) as error:
        raise LogError(f"its gzip stream is corrupt: {error}") from error
    if len(content) > MAX_TABLE_BYTES:
        raise LogError(f"its size is past the limit of {MAX_TABLE_BYTES // 10**6} MB for a table")
    return content.replace(b"\r\n", b"\n").replace(b"\r", b"\n") if b"\r" in content else content


def _decoded(line: bytes) -> str:
    return line.decode("utf-8-sig", errors="replace").replace("\0", "\N{REPLACEMENT CHARACTER}")


def _names_time_and_more(titles: list[str], _separator: str) -> bool:
    quantities = {column.quantity for column in LOG_HEADINGS.columns(titles)}
    return "time" in quantities and len(quantities) > 1


def _no_header(content: bytes) -> LogError:
    sample = content[:_SAMPLE_BYTES]
    lines = [line for line in _decoded(sample).split("\n") if line.strip()]
    if not lines:
        return LogError("it is empty")
    if b"\0" in sample:
        return LogError(
            "it is not a ULog, an ArduPilot log, a ROS 2 bag, a MATLAB file or UTF-8 text; "
            "from a spreadsheet, save it as 'CSV UTF-8'"
        )
    if b"\n" not in content:
        return LogError(f"line 1: it is truncated, or is no table; {_WHAT_IS_READ}")
    return LogError(f"line 1: {quoted(lines[0])} is no header; {_WHAT_IS_READ}")


def _mark(body: bytes, separator: str) -> str | None:
    """Return the decimal mark of the numbers near the start of the body."""
    lines = _decoded(body[:_SAMPLE_BYTES]).split("\n")
    cells = [cell for line in lines[:-1] or lines for cell in split_cells(line, separator)]
    return find_decimal_mark(cells, separator)
