"""A table as a flight log."""

from pathlib import Path

import numpy as np

from mfrl_planner.arrays import Floats
from mfrl_planner.errors import LogError, quoted
from mfrl_planner.logs.assemble import UNIX_S, assemble
from mfrl_planner.logs.formats import neurobem
from mfrl_planner.logs.log import FlightLog
from mfrl_planner.logs.series import Series
from mfrl_planner.logs.table.cells import read_numbers
from mfrl_planner.logs.table.columns import HEADINGS, columns_of
from mfrl_planner.logs.table.layout import find_table
from mfrl_planner.tables.headings import TableColumn

_MAX_FLIGHT_S, _MAX_USUAL_STEP_S = 6 * 3600.0, 2.0


def read_table(name: str) -> FlightLog:
    """Read a table with a time column. Raise `LogError` with the line at fault."""
    table = find_table(Path(name))
    if neurobem.is_neurobem_header(table.titles):
        numbers = read_numbers(table, list(range(neurobem.COLUMNS)), 0)
        return neurobem.neurobem_log(
            name, np.column_stack([_values_or_raise(n) for n in numbers.values()])
        )
    if isinstance(clock := table.columns.get("time", "it has no time column"), str):
        raise LogError(f"line {table.header_line}: {clock}")

    found: dict[str, Series | str] = {}
    wanted: dict[str, list[TableColumn]] = {}
    for field in HEADINGS:
        try:
            wanted[field] = columns_of(field, table.columns)
        except LogError as reason:
            found[field] = str(reason)
    places = [clock.place, *(column.place for columns in wanted.values() for column in columns)]
    numbers = read_numbers(table, places, clock.place)
    time_s = _seconds(_values_or_raise(numbers[clock.place]), clock)
    if not clock.unit and wanted.keys() & {"velocity_mps", "position_m"}:
        _check_time_unit(time_s, clock)
    for field, columns in wanted.items():
        try:
            found[field] = _series(columns, numbers, time_s)
        except LogError as reason:
            found[field] = str(reason)
    return assemble(name, found, time_s, 0.0 if _is_unix(time_s) else None)


def _values_or_raise(column: Floats | str) -> Floats:
    if isinstance(column, str):
        raise LogError(column)
    return column


def _series(columns: list[TableColumn], numbers: dict[int, Floats | str], time_s: Floats) -> Series:
    values = [c.to_si(_values_or_raise(numbers[c.place])) for c in columns]
    source = "its column " + ", ".join(quoted(column.title) for column in columns)
    return Series(source, time_s, values[0] if len(values) == 1 else np.column_stack(values))


def _check_time_unit(time_s: Floats, clock: TableColumn) -> None:
    """Milliseconds under a bare heading would read as a flight of days."""
    steps_s = np.diff(np.unique(time_s))
    if steps_s.sum() > _MAX_FLIGHT_S and np.median(steps_s) > _MAX_USUAL_STEP_S:
        raise LogError(
            f"{quoted(clock.title)} rises by {np.median(steps_s):g} a row, too slow for a flight "
            "in seconds; name its unit, as in time_ms or time_us"
        )


def _is_unix(time_s: Floats) -> bool:
    return len(time_s) > 0 and bool(UNIX_S[0] < time_s.min() and time_s.max() < UNIX_S[1])


def _seconds(times: Floats, clock: TableColumn) -> Floats:
    if clock.unit:
        return clock.to_si(times)
    for scale in (1e-3, 1e-6, 1e-9):
        if _is_unix(times * scale):
            return times * scale
    return times
