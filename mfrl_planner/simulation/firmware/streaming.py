"""Flying a stream of setpoints, in PX4's offboard mode or ArduPilot's guided mode."""

import math

import numpy as np
from numpy.typing import ArrayLike

from mfrl_planner.arrays import Floats
from mfrl_planner.autopilot.link.modes import FlightMode
from mfrl_planner.errors import OptionError
from mfrl_planner.mission.mission import MAX_COORDINATE_M
from mfrl_planner.simulation.disturbances import Disturbances
from mfrl_planner.simulation.firmware.bridges.base import PERIOD_S
from mfrl_planner.simulation.firmware.procedures import FlightProcedures
from mfrl_planner.simulation.firmware.recorder import FAILSAFE, FlightRecorder
from mfrl_planner.simulation.firmware.site import ground_ends
from mfrl_planner.simulation.result import (
    CAUSES,
    CRASH,
    LOST_M,
    LOST_S,
    LOST_TRACKING,
    FlightResult,
)

LANDED_EARLY_M = 1.0  # an autopilot may detect the landing this far from the stream's end


def checked_setpoints(setpoints: ArrayLike) -> Floats:
    """Return the setpoints, or raise `OptionError` unless finite and of shape [n, 3, 4]."""
    rows = np.array(setpoints, np.float64)
    if rows.shape[1:] != (3, 4) or len(rows) == 0:
        raise OptionError(f"setpoints must have the shape [n, 3, 4], not {list(rows.shape)}")
    if not (np.abs(rows) <= MAX_COORDINATE_M).all():
        raise OptionError(f"setpoints must be finite numbers within {MAX_COORDINATE_M:g}")
    return rows


def fly_stream(
    procedures: FlightProcedures,
    setpoints: Floats,
    planned_m: Floats | None,
    disturbances: Disturbances,
) -> FlightResult:
    """Fly a newly started firmware to the stream's end, or to the disarming after a landing."""
    simulation, state, path_m = procedures.simulation, procedures.state, setpoints[:, 0, :3]
    recorder, (takes_off, lands) = FlightRecorder(procedures, disturbances), ground_ends(path_m)
    procedures.prepare()
    sent = setpoints.copy()
    sent[:, 0, :3] = procedures.frame.from_mission(path_m)
    procedures.lift_off()
    if not takes_off:
        procedures.fly_to(sent[0] * [[1], [0], [1]])

    recorder.begin()
    delay, lost_rows = round(disturbances.delay_s / PERIOD_S), 0
    for row, wanted_m in enumerate(path_m[1:].tolist()):
        procedures.setpoint = sent[max(row - delay, 0)]
        recorder.advance()
        near = math.dist(simulation.aircraft.position_m.tolist(), wanted_m) <= LOST_M
        lost_rows = 0 if near else lost_rows + 1
        if lost_rows * PERIOD_S > LOST_S:
            recorder.fail(CAUSES[LOST_TRACKING])
        if state.mode is not FlightMode.OFFBOARD or not state.armed:
            left_m = np.abs(path_m[row:] - path_m[-1]).max()
            if not (lands and simulation.on_ground and left_m < LANDED_EARLY_M):
                recorder.fail(FAILSAFE)
        if recorder.stopped:
            return recorder.result(planned_m)

    if lands:
        for setpoint in sent[max(len(sent) - 1 - delay, 0) :]:
            procedures.setpoint = setpoint
            procedures.advance()
        procedures.land()
        if simulation.crashed:
            recorder.fail(CAUSES[CRASH])
    return recorder.result(planned_m)
