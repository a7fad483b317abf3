"""Reading cells as numbers, with either decimal mark and with or without thousands separators."""

import math
import re
from collections.abc import Collection

# Stricter than float(), which also takes "1_0" and "infinity". The mark is a point or a comma.
NUMBER = re.compile(r"[-+]?(?:\d+(?:[.,]\d*)?|[.,]\d+)(?:[eE][-+]?\d+)?", re.ASCII)
NOT_SET = frozenset({"", "-", "nan", "na", "n/a", "null", "none"})
_AMBIGUOUS = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")  # 1,200 may be 1.2 or 1200
_GROUPED = re.compile(r"[-+]?[1-9]\d{0,2}([.,'\u00a0\u202f])\d{3}(?:\1\d{3})*(?:(?!\1)[.,]\d+)?")


def find_decimal_mark(cells: Collection[str], separator: str) -> str | None:
    """Return the decimal mark of a table with these cells, or `None` if it is ambiguous."""
    if separator != ";" and not any("," in cell for cell in cells):  # the usual table, and quick
        return "."
    numbers = [number for number in map(ungrouped, cells) if NUMBER.fullmatch(number)]
    marks = ["." if "." in number else "," if "," in number else "" for number in numbers]
    pairs = zip(marks, numbers, strict=True)
    if certain := [mark for mark, number in pairs if mark and not _AMBIGUOUS.fullmatch(number)]:
        return max(".,", key=certain.count)
    if len(set(marks)) == 1 and marks[0]:  # every number is written with three decimals
        return marks[0]
    # Points group thousands only in the countries whose spreadsheets separate by semicolons.
    return None if separator == ";" or "," in marks else "."


def parse_number(cell: str, decimal_mark: str | None) -> float:
    """Return a cell's value. The table's `decimal_mark` decides only cells such as 1,200.

    Raises:
        ValueError: The cell is not a number, or is ambiguous. The message continues the sentence
            "x is 'cell', ...".
    """
    number = ungrouped(cell.replace("\N{MINUS SIGN}", "-"))
    decimal = number.replace(",", ".")
    if not NUMBER.fullmatch(number) or math.isinf(value := float(decimal)):
        raise ValueError("not a finite number")
    if number[-4:-3] == decimal_mark or not _AMBIGUOUS.fullmatch(number):
        return value
    whole = decimal.replace(".", "")
    if decimal_mark is None:
        raise ValueError(f"which may mean {decimal} or {whole}; write {number}0 or {whole}")
    return float(whole)


def ungrouped(cell: str) -> str:
    """Return a cell without the thousands separators that cannot be a decimal mark."""
    grouped = _GROUPED.fullmatch(cell)
    return cell.replace(grouped[1], "") if grouped and not _AMBIGUOUS.fullmatch(cell) else cell
