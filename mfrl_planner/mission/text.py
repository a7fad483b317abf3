"""Reading text, lines and JSON within size limits, for all mission formats."""

import json
from pathlib import Path
from typing import Any

from mfrl_planner.errors import MissionError

MAX_FILE_CHARACTERS = 16_000_000
MAX_LINES = 100_000
MAX_LINE_CHARACTERS = 10_000


def read_text(path: Path, max_characters: int = MAX_FILE_CHARACTERS) -> str:
    """Return a UTF-8 file's text. Raise `MissionError` if it is unreadable or too large."""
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
    """Parse JSON, with every number as a float. Raise `MissionError` if it is invalid."""
    try:
        return json.loads(text, parse_int=float)
    except json.JSONDecodeError as error:
        raise MissionError(f"line {error.lineno}: it is not valid JSON: {error.msg}") from error
    except RecursionError as error:
        raise MissionError("its JSON is nested too deeply to be a plan") from error


def split_lines(text: str) -> list[str]:
    """Return the lines, with a Unicode minus as "-". Raise `MissionError` past the size limits."""
    if text.count("\n") > MAX_LINES:
        raise MissionError(f"its length is past the limit of {MAX_LINES:,} lines")
    lines = text.replace("\N{MINUS SIGN}", "-").split("\n")
    for number, line in enumerate(lines, 1):
        if len(line) > MAX_LINE_CHARACTERS:
            raise MissionError(
                f"line {number} is past the limit of {MAX_LINE_CHARACTERS:,} characters"
            )
    return lines


def listed(names: list[str], most: int = 8) -> str:
    """Join at most `most` names with commas or semicolons, and count the rest."""
    rest = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ("; " if any("," in name for name in names) else ", ").join(names[:most]) + rest
