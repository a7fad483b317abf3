"""Getting the autopilot to follow setpoints: from the ground, or from another mode in the air."""

import numpy as np

from mfrl_planner.autopilot.interface import AutopilotStatus, CommandKind
from mfrl_planner.autopilot.link.modes import FlightMode
from mfrl_planner.executor.goals.goal import GoalError, ResultCode
from mfrl_planner.executor.monitors.inputs import InputMonitor
from mfrl_planner.executor.outbox import Outbox
from mfrl_planner.executor.trajectories.reference import ReferenceTrajectory
from mfrl_planner.trajectory.polynomial import State

TAKE_OFF_TIMEOUT_S, ENGAGE_TIMEOUT_S = 30.0, 5.0
LIFT_OFF_MPS, MAX_LIFT_OFF_M = 0.3, 1.5
JOIN_TIMES_S = np.arange(0.0, 8.0, 0.02)


class TakeOffAbortedError(GoalError):
    """The autopilot or the bridge has ended a take-off on the ground, and has the vehicle."""


class TakeOff:
    """Arms if that is allowed, and waits while the autopilot lifts the vehicle off `ground`."""

    def __init__(self, ground: State, arm: bool, outbox: Outbox) -> None:
        self._ground, self._outbox, self._elapsed_s = ground, outbox, 0.0
        self._arm, self._commanded, self._seen = arm, False, False

    def step(self, inputs: InputMonitor, status: AutopilotStatus) -> bool:
        """Whether the vehicle is in the air and following setpoints. Raises `GoalError`."""
        self._elapsed_s += inputs.step_s
        if inputs.switched and status.mode is FlightMode.OTHER:  # no arming asks for that mode
            raise mode_change(status)
        if not self._commanded:
            if status.armed or status.self_arming:
                self._commanded = True
                self._outbox.request(CommandKind.TAKE_OFF)
            elif self._arm:
                self._arm = False
                self._outbox.request(CommandKind.ARM)
        elif status.armed and not status.landed and status.mode is FlightMode.OFFBOARD:
            return True
        self._seen |= status.mode is FlightMode.TAKEOFF or not status.landed
        if self._seen and status.mode not in (FlightMode.TAKEOFF, FlightMode.OFFBOARD):
            # A pilot's change of mode leaves the vehicle armed, and comes with no message.
            if status.landed and not status.failsafe and (status.message or not status.armed):
                reason = f"the take-off was aborted on the ground{_quoted(status)}"
                raise TakeOffAbortedError(ResultCode.TAKE_OFF_FAILED, reason)
            raise mode_change(status)
        if self._elapsed_s > TAKE_OFF_TIMEOUT_S:
            failure = "lift off" if self._commanded else "arm"
            raise GoalError(
                ResultCode.TAKE_OFF_FAILED,
                f"the autopilot did not {failure} in {TAKE_OFF_TIMEOUT_S:.0f} s{_quoted(status)}",
            )
        return False

    def setpoint(self, inputs: InputMonitor) -> State | None:
        """Return a slow climb, so that the vehicle does not sink as it enters offboard mode."""
        if not self._commanded:
            return None
        position_m = np.array(self._ground.position_m, dtype=np.float64)
        position_m[2] += _height_gained_m(inputs, position_m[2])
        return State(position_m, (0.0, 0.0, LIFT_OFF_MPS), yaw_rad=self._ground.yaw_rad)


class Engagement:
    """Asks once for offboard mode. A change to any other mode counts as a takeover."""

    def __init__(self, status: AutopilotStatus | None, outbox: Outbox) -> None:
        self._first_mode, self._elapsed_s = status.mode if status else None, 0.0
        if status:
            outbox.request(CommandKind.OFFBOARD)

    def step(self, inputs: InputMonitor) -> bool:
        """Whether the autopilot follows setpoints. Raises `GoalError`."""
        status = inputs.status
        self._elapsed_s += inputs.step_s
        if status is None or status.mode is FlightMode.OFFBOARD:
            return True
        if status.mode is not self._first_mode:
            raise mode_change(status)
        if self._elapsed_s > ENGAGE_TIMEOUT_S:
            reason = f"the autopilot did not enter offboard mode{_quoted(status)}"
            raise GoalError(ResultCode.AUTOPILOT_NOT_READY, reason)
        return False


def mode_change(status: AutopilotStatus) -> GoalError:
    """The error for a mode that the executor did not ask for."""
    mode = "a manual" if status.mode is FlightMode.OTHER else status.mode.value
    if status.failsafe:
        reason = f"a failsafe switched to {mode} mode{_quoted(status)}"
        return GoalError(ResultCode.AUTOPILOT_FAILSAFE, reason)
    return GoalError(ResultCode.PILOT_TAKEOVER, f"the pilot switched to {mode} mode")


def climb_joined_s(reference: ReferenceTrajectory, begin_s: float, inputs: InputMonitor) -> float:
    """How long after `begin_s` the reference's climb reaches the height that the vehicle has."""
    path_m = reference.trajectory.sample(begin_s - reference.start_s + JOIN_TIMES_S)[:, :3]
    rising = np.append(np.diff(path_m[:, 2]) >= 0, False)
    vertical = np.hypot(*(path_m - path_m[0])[:, :2].T) < 0.1
    below = path_m[:, 2] < path_m[0, 2] + _height_gained_m(inputs, path_m[0, 2])
    return float(JOIN_TIMES_S[(rising & vertical & below).argmin()])


def _height_gained_m(inputs: InputMonitor, ground_m: float) -> float:
    if not inputs.sample:
        return 0.0
    return min(max(inputs.sample.position_m[2] - ground_m, 0.0), MAX_LIFT_OFF_M)


def _quoted(status: AutopilotStatus) -> str:
    return f". It says: {status.message}" if status.message else ""
