"""Recording the mission's part of a flight, with the gusts that blow during it."""

import math
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from mfrl_planner.arrays import Floats
from mfrl_planner.compiled.records import Table
from mfrl_planner.simulation.disturbances import Disturbances
from mfrl_planner.simulation.firmware.bridges.base import PERIOD_S
from mfrl_planner.simulation.firmware.procedures import FlightProcedures
from mfrl_planner.simulation.physics.state import Aircraft
from mfrl_planner.simulation.result import CAUSES, CRASH, EMPTY_PACK

FAILSAFE = "failsafe"  # the one cause that only real firmware has


@dataclass(frozen=True, eq=False)
class FirmwareFlight:
    """The record of a flight on firmware, over the mission alone."""

    history: Table  # the true `Aircraft` every 20 ms, with time and energy from 0
    estimates_m: Floats  # the autopilot's position at each row, in the mission's frame
    cause: str | None  # the first of lost_tracking, crash, empty_pack and failsafe, if any
    failure_time_s: float | None
    disarmed: bool
    steps: int  # of the physics, over `history`
    warnings: tuple[str, ...] = ()  # the autopilot's own words, from the mission's start
    log_file: Path | None = None


class FlightRecorder:
    """Records a flight. Make it before take-off, so that the aircraft settles in the wind."""

    def __init__(self, procedures: FlightProcedures, disturbances: Disturbances) -> None:
        self._procedures, self._simulation = procedures, procedures.simulation
        self._disturbances = disturbances
        self._winds_mps = np.zeros((0, 3))
        self._rows: list[bytes] = []
        self._estimates_m: list[list[float]] = []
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

    def result(self, end_s: float = math.inf) -> FirmwareFlight:
        """The flight up to `end_s`."""
        count = round(min(end_s / PERIOD_S + 1, len(self._rows)))
        history = np.frombuffer(b"".join(self._rows[:count]), Aircraft.dtype).copy()
        history["time_s"] = PERIOD_S * np.arange(count)
        history["energy_j"] -= history["energy_j"][0]
        state = self._procedures.state
        return FirmwareFlight(
            history=history,
            estimates_m=self._procedures.frame.to_mission(np.array(self._estimates_m[:count])),
            cause=self.cause,
            failure_time_s=self.failure_time_s,
            disarmed=not state.armed,
            steps=(count - 1) * round(PERIOD_S / self._simulation.step_s),
            warnings=tuple(state.warnings_since(self._start_s)),
        )

    def _record(self) -> None:
        state = self._procedures.state
        self._rows.append(self._simulation.physics.table.tobytes())
        self._estimates_m.append(state.position_at_m(self._simulation.time_s))

    def _set_gust(self, row: int) -> None:
        if row >= len(self._winds_mps):
            gusts_mps = self._disturbances.gusts_mps(4 * row + 1000, PERIOD_S)
            self._winds_mps = self._simulation.wind_mps + gusts_mps
        self._simulation.physics.set_wind(self._winds_mps[row])
