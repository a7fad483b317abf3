"""Cells as numbers, under one decimal mark for the whole table."""

import math
import re

import numpy as np

from mfrl_planner.arrays import Floats
from mfrl_planner.errors import MissionError
from mfrl_planner.mission.table.layout import MissionTable
from mfrl_planner.mission.text import NUMBER, quoted

NOT_SET = frozenset({"", "-", "nan", "na", "n/a", "null", "none"})
_MAY_BE_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")
GROUPED = re.compile(r"[-+]?[1-9]\d{0,2}([.,'\u00a0\u202f])\d{3}(?:\1\d{3})*(?:(?!\1)[.,]\d+)?")


def read_numbers(
    table: MissionTable, required: list[int], optional: list[int]
) -> dict[int, Floats]:
    """The columns at these places. An optional cell that is not set gives NaN."""
    places = required + optional
    values = np.full((len(places), len(table.rows)), np.nan)
    marked: dict[str, list[tuple[int, str]]] = {".": [], ",": []}
    for row, (line, cells) in enumerate(table.rows):
        for column, place in enumerate(places):
            cell = _ungrouped(cells[place])
            if column >= len(required) and cell.lower() in NOT_SET:
                continue
            values[column, row] = _number(cell, line, table.titles[place])
            if "." in cell or "," in cell:
                marked["." if "." in cell else ","].append((line, cell))
    _check_decimal_mark(marked, int(np.isfinite(values).sum()), table.separator)
    return dict(zip(places, values, strict=True))


def _ungrouped(cell: str) -> str:
    """Drop the marks between thousands, where they cannot be the decimal mark."""
    grouped = GROUPED.fullmatch(cell)
    if grouped is None or _MAY_BE_THOUSANDS.fullmatch(cell):
        return cell
    return cell.replace(grouped[1], "")


def _number(cell: str, line: int, title: str) -> float:
    if NUMBER.fullmatch(cell) and math.isfinite(value := float(cell.replace(",", "."))):
        return value
    if not cell:
        raise MissionError(f"line {line}: {title} is empty")
    raise MissionError(f"line {line}: {title} is {quoted(cell)}, not a finite number")


def _check_decimal_mark(
    marked: dict[str, list[tuple[int, str]]], count: int, separator: str
) -> None:
    """Refuse a table in which a point or a comma might group thousands."""
    points, commas = marked["."], marked[","]
    if points and commas:
        raise MissionError(
            f"line {commas[0][0]} has {quoted(commas[0][1])} but line {points[0][0]} has "
            f"{quoted(points[0][1])}; use one decimal mark, and no thousands separator"
        )
    # Points group thousands only in the countries whose spreadsheets separate by semicolons.
    doubtful = commas or (points if separator == ";" else [])
    if 0 < len(doubtful) < count and all(_MAY_BE_THOUSANDS.fullmatch(c) for _, c in doubtful):
        line, cell = doubtful[0]
        whole = re.sub("[.,]", "", cell)
        raise MissionError(
            f"line {line}: {quoted(cell)} may mean {cell.replace(',', '.')} or {whole}; "
            f"write {cell}0 or {whole}"
        )
