"""Finding the number of cells in series from the logged voltage."""

from collections.abc import Sequence

import numpy as np

from mfrl_planner.battery.description import Battery
from mfrl_planner.errors import LogError, OptionError
from mfrl_planner.identification.battery.initial_guess import SETTLED_OVER_INSTANT, instant_ohm
from mfrl_planner.logs import FlightLog
from mfrl_planner.logs.battery import MAX_CELLS, possible_cells, top_voltage_v, wrong_cells

MIN_PEAK_SOC = 0.2  # else one cell too many would pass for a pack that is always empty


def logged_cells(logs: Sequence[FlightLog], base: Battery, cells: int | None) -> int:
    """Return `cells` if given, else 1 for tests of a single cell, else the base's count.

    Raises `OptionError` if `cells` is out of range, and `LogError` if the voltage contradicts it.
    """
    if cells is not None and not 1 <= cells <= MAX_CELLS:
        raise OptionError(f"--cells is {cells}, but must be from 1 to {MAX_CELLS}")
    tops_v = [top_voltage_v(*log.require("voltage_v")) for log in logs]
    is_single = possible_cells(base, max(tops_v)) == [1]
    count = cells or (1 if is_single else base.cells)
    advice = "" if cells else "; give the number of cells in series with --cells"
    for log, top_v in zip(logs, tops_v, strict=True):
        if count not in (possible := possible_cells(base, top_v)):
            raise LogError(f"{log.name}: {wrong_cells(top_v, count, possible)}{advice}")
    low_v = float(np.interp(MIN_PEAK_SOC, base.soc_points, base.cell_open_circuit_v))
    rested_v = max(*tops_v, *(_rested_v(log, base, count) for log in logs))
    if rested_v < count * low_v:
        cause = wrong_cells(rested_v, count, possible_cells(base, rested_v, low_v))
        raise LogError(f"every log would be of a nearly empty pack: {cause}{advice}")
    return count


def _rested_v(log: FlightLog, base: Battery, cells: int) -> float:
    """Return roughly the log's highest open-circuit voltage."""
    voltage_v, current_a = log.require("voltage_v", "current_a")
    seen_ohm = instant_ohm(np.diff(log.time_s, prepend=0), voltage_v, current_a)
    ohms = cells * base.cell_resistance_ohm[-1] if seen_ohm is None else seen_ohm
    return float(np.percentile(voltage_v + SETTLED_OVER_INSTANT * ohms * current_a, 90))
