"""Uploading a mission, and watching the autopilot fly it by itself."""

import math

import numpy as np

from mfrl_planner.autopilot.link.modes import FlightMode
from mfrl_planner.autopilot.parameters import PX4
from mfrl_planner.mission.mavlink.commands import NAVIGATION_COMMANDS, MavCommand
from mfrl_planner.mission.mavlink.items import Item
from mfrl_planner.mission.mission import Mission
from mfrl_planner.simulation.disturbances import Disturbances
from mfrl_planner.simulation.firmware.procedures import FlightProcedures
from mfrl_planner.simulation.firmware.recorder import FAILSAFE, FlightRecorder
from mfrl_planner.simulation.firmware.site import ground_ends
from mfrl_planner.simulation.result import FlightResult

END_M, END_MPS = 0.5, 0.2
RESTING_S = 3.0  # an autopilot that has rested this long after its last item comes no nearer
CHECK_S = 1.0  # for the autopilot to check a mission, or to report why it left one
UPLOAD_ITEM_S = 1.0
SLOWEST_MPS, SPARE_S, SPARE_ITEM_S = 0.3, 120.0, 20.0  # these bound a mission's duration


def fly_items(
    procedures: FlightProcedures, mission: Mission, items: list[Item], disturbances: Disturbances
) -> FlightResult:
    """Upload the items to a newly started firmware, and record its flight to the mission's end."""
    simulation, state, path_m = procedures.simulation, procedures.state, mission.positions_m
    recorder = FlightRecorder(procedures, disturbances)
    procedures.prepare()
    _upload(procedures, items)
    takes_off, _ = ground_ends(path_m, mission.on_ground)
    if takes_off:
        procedures.arm(FlightMode.HOLD if state.firmware == PX4 else FlightMode.OFFBOARD)
        _start(procedures)
        procedures.wait(lambda: not simulation.on_ground, "lift off", _time_limit_s(mission))
    else:
        hold = np.zeros((3, 4))
        hold[0] = *procedures.frame.from_mission(path_m[0]), simulation.site.yaw_rad
        procedures.lift_off()
        procedures.fly_to(hold)
        _start(procedures)

    recorder.begin()
    monitor = MissionEndMonitor(procedures, mission, items)
    limit_s, off_mode_s = _time_limit_s(mission), math.inf
    while not recorder.stopped:
        recorder.advance()
        if monitor.update(recorder.time_s):
            return recorder.result(end_s=monitor.end_s)
        off_mode_s = math.inf if monitor.on_mission() else min(off_mode_s, recorder.time_s)
        if recorder.time_s > off_mode_s + CHECK_S:
            recorder.fail(FAILSAFE)
        if recorder.time_s > limit_s:
            label = items[min(state.current_item, len(items) - 1)].label
            raise procedures.refusal(f"is still at {label} after {limit_s:.0f} s", 0.0)
    return recorder.result()


class MissionEndMonitor:
    """A mission ends at touch-down, or at rest on its last waypoint. `end_s` is that time."""

    def __init__(self, procedures: FlightProcedures, mission: Mission, items: list[Item]) -> None:
        self._simulation, self._state, self._items = procedures.simulation, procedures.state, items
        _, self._lands = ground_ends(mission.positions_m, mission.on_ground)
        self._goal_m = mission.positions_m[-1]
        self._estimated_goal_m = procedures.frame.from_mission(self._goal_m)
        moves = [number for number, item in enumerate(items) if item.command in NAVIGATION_COMMANDS]
        self._last = moves[-1]
        self._finished = self._returning = False
        self.end_s = math.inf

    def on_mission(self) -> bool:
        """Whether the autopilot is in a mode that the mission accounts for."""
        state = self._state
        if self._finished or (self._returning and state.mode is FlightMode.RETURN):
            return True
        return state.armed and state.mode is FlightMode.MISSION

    def update(self, now_s: float) -> bool:
        """Whether the flight is over. Call it in every period."""
        state, aircraft = self._state, self._simulation.aircraft
        command = self._items[min(state.current_item, len(self._items) - 1)].command
        self._returning |= command == MavCommand.RETURN_TO_LAUNCH
        if self._lands:
            self.end_s = min(self.end_s, now_s) if self._simulation.on_ground else math.inf
            return self._simulation.on_ground and not state.armed
        self._finished |= state.reached_item >= self._last or state.mission_complete
        if not (self._finished or command == MavCommand.LOITER_UNLIM):
            return False
        # Either the truth or the estimate ends it, so the estimator's error cannot lengthen it.
        views = (
            (math.dist(aircraft.position_m, self._goal_m), math.hypot(*aircraft.velocity_mps)),
            (math.dist(state.position_m, self._estimated_goal_m), math.hypot(*state.velocity_mps)),
        )
        resting = self._finished and min(speed_mps for _, speed_mps in views) < END_MPS
        self.end_s = min(self.end_s, now_s) if resting else math.inf
        if any(off_m < END_M and speed_mps < END_MPS for off_m, speed_mps in views):
            self.end_s = now_s
            return True
        return now_s > self.end_s + RESTING_S


def _upload(procedures: FlightProcedures, items: list[Item]) -> None:
    start_s, upload = procedures.simulation.time_s, procedures.link.upload_mission(items)
    procedures.wait(lambda: upload.done, "take the mission", SPARE_S + UPLOAD_ITEM_S * len(items))
    procedures.pause(CHECK_S)
    if upload.error:
        item = upload.item
        what = f"{item.label} (command {item.command})" if item else f"{len(items)} items"
        raise procedures.refusal(f"rejected {what} with {upload.error}", start_s)


def _start(procedures: FlightProcedures) -> None:
    """Return at the instant that the autopilot accepts."""
    start = procedures.link.start_mission()
    procedures.wait(lambda: start.done, "answer the mission's start")
    procedures.setpoint = None
    if start.error:
        procedures.pause(CHECK_S)
        raise procedures.refusal(f"rejected the mission with {start.error}", 0.0)


def _time_limit_s(mission: Mission) -> float:
    legs_m = np.linalg.norm(np.diff(mission.positions_m, axis=0), axis=1)
    flying_s = (legs_m / np.fmin(mission.speed_mps[1:] / 2, SLOWEST_MPS)).sum()
    return float(SPARE_S + SPARE_ITEM_S * len(mission) + mission.hold_s.sum() + flying_s)
