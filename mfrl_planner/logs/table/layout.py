"""Finding the table in a file: its header, its separator and its decimal mark."""

import gzip
import io
import re
import zlib
from pathlib import Path
from typing import NamedTuple

from mfrl_planner.errors import LogError
from mfrl_planner.logs.assemble import MAX_SAMPLES
from mfrl_planner.logs.table.columns import LogColumn, recognise
from mfrl_planner.mission.table.layout import MAX_TITLE_LINES, SEPARATORS, SPACES, split_cells
from mfrl_planner.mission.text import MAX_LINE_CHARACTERS, NUMBER, quoted

MAX_TABLE_BYTES = 256_000_000
_SAMPLE_BYTES = 20_000
_WHAT_IS_READ = "a log needs a header with time and some of vx, vy, vz, voltage and current"
# A number whose mark cannot be one between thousands.
PROOF_OF_MARK = re.compile(
    r"[-+]?(?:(?:0?|\d{4,})([.,])\d+|[\d.,' ]+([.,])(?:\d{1,2}|\d{4,}|\d+[eE].*))"
    r"|[\d,]+,\d{3}(\.)\d+|[\d.]+\.\d{3}(,)\d+"
)


class LogTable(NamedTuple):
    """`body` is the text after the header. `mark` is None where no number proves which it is."""

    header_line: int
    titles: list[str]
    columns: dict[str, LogColumn | str]
    separator: str
    mark: str | None
    body: bytes


def find_table(path: Path) -> LogTable:
    content = _content(path)
    if content.count(b"\n") > MAX_SAMPLES + MAX_TITLE_LINES:
        raise LogError(f"its length is past the limit of {MAX_SAMPLES:,} rows")
    lines = io.BytesIO(content)
    candidate = None
    for number in range(1, MAX_TITLE_LINES + 1):
        line = _decoded(lines.readline(MAX_LINE_CHARACTERS))
        # A title may name the columns too, and then the header follows it.
        if header := _header(line):
            candidate = (number, *header, lines.tell())
        elif candidate and _is_row(line, *candidate[1:3]):
            break
    if candidate is None:
        raise _no_header(content)
    number, titles, separator, start = candidate
    lines.seek(start)
    units = split_cells(_decoded(lines.readline(MAX_LINE_CHARACTERS)), separator)
    if len(units) == len(titles) and any(units) and not re.search(r"\d|#", "".join(units)):
        titles = [f"{t} {unit}".strip(" -") for t, unit in zip(titles, units, strict=True)]
        number, start = number + 1, lines.tell()
    body = content[start:]
    return LogTable(number, titles, recognise(titles), separator, _mark(body, separator), body)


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


def _header(line: str) -> tuple[list[str], str] | None:
    # numpy puts "# " before a header, but "#" may also be the title of a column.
    line = re.sub(r"^\s*[#%]\s*(?=[A-Za-z\"])", "", line)
    for separator in SEPARATORS:
        if separator in line and not (separator == SPACES and re.search("[,;:|=]", line)):
            titles = split_cells(line, separator)
            columns = recognise(titles)
            if "time" in columns and len(columns) > 1:
                return titles, separator
    return None


def _is_row(line: str, titles: list[str], separator: str) -> bool:
    cells = split_cells(line, separator)
    return len(cells) >= len(titles) - 1 and any(NUMBER.fullmatch(cell) for cell in cells)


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
    """The decimal mark that most of the numbers near the start prove."""
    if separator == "," and b'"' not in body[:_SAMPLE_BYTES]:
        return "."
    lines = _decoded(body[:_SAMPLE_BYTES]).split("\n")
    cells = (cell for line in lines[:-1] or lines for cell in split_cells(line, separator))
    proofs = (PROOF_OF_MARK.fullmatch(cell) for cell in cells if len(cell) < 40)
    marks = [proof[proof.lastindex or 0] for proof in proofs if proof]
    if marks:
        return max(".,", key=marks.count)
    # Points group thousands only in the countries whose spreadsheets separate by semicolons.
    return None if separator == ";" else "."
