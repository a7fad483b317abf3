"""Logs as one table of a cell's readings, thinned to the informative ones."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from mfrl_planner.arrays import Bools, Floats, Ints
from mfrl_planner.errors import LogError
from mfrl_planner.identification.battery.coulomb_counting import steps_of
from mfrl_planner.logs import FlightLog

SPACING_S = (1.0, 60.0)  # just after a change of load, and long after
SPACING_PER_AGE = 0.25
LOAD_STEP_C_RATE = 0.1
SENSOR_LAG_S = 0.5
MIN_READINGS = 10


class Readings(NamedTuple):
    """A row for each reading. A run is a part of a log through which the charge is counted."""

    log: Ints
    time_s: Floats
    step_s: Floats  # infinite where a run starts
    cell_v: Floats
    current_a: Floats
    mean_a: Floats  # over the step before
    change_a: Floats  # within the lag between the two sensors
    drawn_ah: Floats  # since the run began
    temperature_c: Floats  # NaN where the log has none

    @property
    def starts(self) -> Ints:
        """The first row of each run."""
        return np.flatnonzero(np.isinf(self.step_s))

    @property
    def run(self) -> Ints:
        """The index of each row's run."""
        return np.cumsum(np.isinf(self.step_s)) - 1

    def where(self, rows: Bools | Ints) -> "Readings":
        """Return the selected rows."""
        return Readings._make(column[rows] for column in self)

    def run_means(self, values: Floats) -> Floats:
        """Return each run's mean of a column."""
        return np.bincount(self.run, values) / np.bincount(self.run)


def readings_of(logs: Sequence[FlightLog], cells: int, capacity_ah: float) -> Readings:
    """Return the readings of logs of `cells` in series. Raises `LogError` if one is too short."""
    runs = [run for index, log in enumerate(logs) for run in _runs(log, index, cells, capacity_ah)]
    return Readings._make(np.concatenate(column) for column in zip(*runs, strict=True))


def _runs(log: FlightLog, index: int, cells: int, capacity_ah: float) -> list[Readings]:
    voltage_v, current_a = log.require("voltage_v", "current_a")
    time_s, steps = log.time_s, steps_of(log, capacity_ah)
    charge_as = np.append(0, np.cumsum(steps.mean_a * np.diff(time_s)))
    drawn_ah = np.append(0, np.cumsum(steps.drawn_ah))
    change_a = current_a - np.interp(time_s - SENSOR_LAG_S, time_s, current_a)
    temperature_c = np.full(len(log), np.nan) if log.temperature_c is None else log.temperature_c
    informative = _informative(time_s, current_a, max(capacity_ah, np.ptp(drawn_ah)))
    runs = []
    for rows in np.split(np.arange(len(log)), np.flatnonzero(steps.broken) + 1):
        kept = np.union1d(rows[informative[rows]], rows[[0, -1]])
        if len(kept) >= MIN_READINGS:
            step_s = np.diff(time_s[kept], prepend=-np.inf)
            runs.append(
                Readings(
                    np.full(len(kept), index),
                    time_s[kept],
                    step_s,
                    voltage_v[kept] / cells,
                    current_a[kept],
                    np.diff(charge_as[kept], prepend=0) / step_s,
                    change_a[kept],
                    drawn_ah[kept] - drawn_ah[kept[0]],
                    temperature_c[kept],
                )
            )
    if not runs:
        raise LogError(
            f"{log.name}: too short to fit a battery: it has no {MIN_READINGS} readings "
            f"that are {SPACING_S[0]:g} s apart with no gap between them"
        )
    return runs


def _informative(time_s: Floats, current_a: Floats, capacity_ah: float) -> Bools:
    """Select both sides of each large load step, and ever fewer rows as a load stays steady."""
    step_a = LOAD_STEP_C_RATE * capacity_ah
    changed = np.diff(np.round(current_a / step_a), prepend=np.inf) != 0
    age_s = time_s - np.maximum.accumulate(np.where(changed, time_s, 0))
    progress = np.diff(time_s, prepend=0) / (SPACING_PER_AGE * age_s).clip(*SPACING_S)
    informative = np.diff(np.floor(np.cumsum(progress.clip(max=1)) + 1e-6), prepend=0) > 0
    size_a = np.abs(current_a)
    large_a = np.maximum(np.maximum(size_a[1:], size_a[:-1]) / 2, 2 * step_a)
    jumps = np.abs(np.diff(current_a)) > large_a
    return informative | np.append(jumps, False) | np.append(False, jumps)
