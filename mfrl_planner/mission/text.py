"""What the line-by-line formats share: bounded lines, numbers, and quoting for messages."""

import re

from mfrl_planner.errors import MissionError

MAX_LINES = 100_000
MAX_LINE_CHARACTERS = 10_000

# Stricter than float(), which also takes "1_0" and "infinity". The mark is a point or a comma.
NUMBER = re.compile(r"[-+]?(?:\d+(?:[.,]\d*)?|[.,]\d+)(?:[eE][-+]?\d+)?", re.ASCII)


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
    """Names joined by commas, cut short where there are many."""
    rest = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(names[:most]) + rest
