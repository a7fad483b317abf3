"""Recording the mission's part of a flight, with the gusts that blow during it."""

import math
from dataclasses import replace

import numpy as np

from mfrl_planner.arrays import Floats
from mfrl_planner.simulation.disturbances import Disturbances
from mfrl_planner.simulation.firmware.bridges.base import PERIOD_S
from mfrl_planner.simulation.firmware.procedures import FlightProcedures
from mfrl_planner.simulation.physics.state import Aircraft
from mfrl_planner.simulation.result import (
    CAUSES,
    CRASH,
    EMPTY_PACK,
    FlightResult,
    result_of,
    track_of,
)

FAILSAFE = "failsafe"  # the one cause that only real firmware has


class FlightRecorder:
    """Records a flight. Make it before take-off, so that the aircraft settles in the wind."""

    def __init__(self, procedures: FlightProcedures, disturbances: Disturbances) -> None:
        self._procedures, self._simulation = procedures, procedures.simulation
        self._disturbances = disturbances
        self._gusts_mps = np.zeros((0, 3))
        self._rows: list[bytes] = []
        self.cause: str | None = None
        self.failure_time_s: float | None = None
        self.stopped = False
        self._set_gust(0)

    @property
    def time_s(self) -> float:
        """The simulated time since `begin`."""
        return self._simulation.time_s - self._start_s

    def begin(self) -> None:
        """The mission starts now, on the charge that the simulation was given."""
        self._procedures.held_soc, self._start_s = None, self._simulation.time_s
        self._record()

    def advance(self) -> None:
        """Let one period pass, and add a row."""
        if self._disturbances.gust_mps:
            self._set_gust(len(self._rows) - 1)
        self._procedures.advance()
        self._record()
        if self._simulation.crashed:
            self.fail(CAUSES[CRASH])
        elif self._simulation.aircraft.soc <= 0:
            self.fail(CAUSES[EMPTY_PACK])

    def fail(self, cause: str | None) -> None:
        """Keep the first cause. Only an empty pack lets the flight go on."""
        if self.cause is None:
            self.cause, self.failure_time_s = cause, round(self.time_s, 6)
        self.stopped |= cause != CAUSES[EMPTY_PACK]

    def result(self, planned_m: Floats | None = None, end_s: float = math.inf) -> FlightResult:
        """Return the flight up to `end_s`. Tracking errors are measured from `planned_m`."""
        count = round(min(end_s / PERIOD_S + 1, len(self._rows)))
        history = np.frombuffer(b"".join(self._rows[:count]), Aircraft.dtype).copy()
        history["time_s"] = PERIOD_S * np.arange(count)
        history["energy_j"] -= history["energy_j"][0]
        steps = (count - 1) * round(PERIOD_S / self._simulation.step_s)
        soc, failure = float(history[0].soc), (self.cause, self.failure_time_s)
        result = result_of(history[-1], soc, track_of(history), planned_m, steps, failure, history)
        return replace(result, disarmed=not self._procedures.state.armed)

    def _record(self) -> None:
        self._rows.append(self._simulation.physics.table.tobytes())

    def _set_gust(self, row: int) -> None:
        if row >= len(self._gusts_mps):
            self._gusts_mps = self._disturbances.gusts_mps(4 * row + 1000, PERIOD_S)
        self._simulation.gust_mps = self._gusts_mps[row]
        self._simulation.physics.set_wind(self._simulation.wind_mps + self._gusts_mps[row])
