"""What the formats share: bounded text and lines, JSON, numbers, and quoting for messages."""

import json
import re
from pathlib import Path
from typing import Any

from mfrl_planner.errors import MissionError

MAX_FILE_CHARACTERS = 16_000_000
MAX_LINES = 100_000
MAX_LINE_CHARACTERS = 10_000

# Stricter than float(), which also takes "1_0" and "infinity". The mark is a point or a comma.
NUMBER = re.compile(r"[-+]?(?:\d+(?:[.,]\d*)?|[.,]\d+)(?:[eE][-+]?\d+)?", re.ASCII)


def read_text(path: Path, max_characters: int = MAX_FILE_CHARACTERS) -> str:
    try:
        with path.open(encoding="utf-8-sig") as file:
            text = file.read(max_characters + 1)
    except UnicodeDecodeError as error:
        raise MissionError(
            "it is not UTF-8 text; save it as UTF-8 (in a spreadsheet, as 'CSV UTF-8')"
        ) from error
    except (OSError, ValueError) as error:
        raise MissionError(f"cannot read it: {getattr(error, 'strerror', error)}") from error
    if len(text) > max_characters:
        raise MissionError(f"its size is past the limit of {max_characters // 10**6} MB")
    return text


def parse_json(text: str) -> Any:
    """With every number as a float."""
    try:
        return json.loads(text, parse_int=float)
    except json.JSONDecodeError as error:
        raise MissionError(f"line {error.lineno}: it is not valid JSON: {error.msg}") from error
    except RecursionError as error:
        raise MissionError("its JSON is nested too deeply to be a plan") from error


def split_lines(text: str) -> list[str]:
    """The lines as an editor numbers them, with a typeset minus made plain."""
    if text.count("\n") > MAX_LINES:
        raise MissionError(f"its length is past the limit of {MAX_LINES:,} lines")
    lines = text.replace("\N{MINUS SIGN}", "-").split("\n")
    for number, line in enumerate(lines, 1):
        if len(line) > MAX_LINE_CHARACTERS:
            raise MissionError(
                f"line {number} is past the limit of {MAX_LINE_CHARACTERS:,} characters"
            )
    return lines


def quoted(text: str) -> str:
    """A piece of the file, short and printable enough for a message."""
    return repr(text if len(text) <= 60 else text[:57] + "...")


def listed(names: list[str], most: int = 8) -> str:
    """Names joined by commas or semicolons, cut short where there are many."""
    rest = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ("; " if any("," in name for name in names) else ", ").join(names[:most]) + rest
