"""The columns of a mission table as numbers. The whole table must use one decimal mark."""

import numpy as np

from mfrl_planner.arrays import Floats
from mfrl_planner.errors import MissionError, quoted
from mfrl_planner.mission.table.layout import MissionTable
from mfrl_planner.tables.cells import NOT_SET, NUMBER, find_decimal_mark, parse_number, ungrouped


def read_numbers(
    table: MissionTable, required: list[int], optional: list[int]
) -> dict[int, Floats]:
    """Return the columns at these places, by place. An optional cell that is not set gives NaN.

    Raises:
        MissionError: A cell is not a finite number, or its decimal mark is ambiguous.
    """
    filled = [
        (row, line, place, ungrouped(cells[place]))
        for row, (line, cells) in enumerate(table.rows)
        for place in required + optional
        if place in required or cells[place].lower() not in NOT_SET
    ]

    def first_with(mark: str) -> str:
        found = ((n, cell) for _, n, _, cell in filled if mark in cell and NUMBER.fullmatch(cell))
        return next((f"line {line} has {quoted(cell)}" for line, cell in found), "")

    if (comma := first_with(",")) and (point := first_with(".")):
        raise MissionError(f"{comma} but {point}; use one decimal mark, and no thousands separator")
    mark = find_decimal_mark([cell for _, _, _, cell in filled], table.separator)
    columns = {place: np.full(len(table.rows), np.nan) for place in required + optional}
    for row, line, place, cell in filled:
        try:
            columns[place][row] = parse_number(cell, mark)
        except ValueError as error:
            fault = f"{quoted(cell)}, {error}" if cell else "empty"
            raise MissionError(f"line {line}: {table.titles[place]} is {fault}") from error
    return columns
