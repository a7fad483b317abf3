"""Goals wait here to be checked and planned, in turn. Until one passes, the flight goes on."""

from collections import deque
from functools import partial
from typing import NamedTuple

from mfrl_planner.autopilot.link.modes import FlightMode
from mfrl_planner.executor.flight_controller import FlightController
from mfrl_planner.executor.goals.goal import Goal, GoalError, GoalResult, ResultCode, result_of
from mfrl_planner.executor.states import Phase
from mfrl_planner.executor.take_off import mode_change
from mfrl_planner.executor.trajectories.async_plan import AsyncPlan, Workers
from mfrl_planner.onboard.odometry import OdometrySample
from mfrl_planner.onboard.soc_monitor import Unknown

MAX_WAITING, MAX_ATTEMPTS = 8, 10
MAX_START_MPS = 1.0


class WaitingGoal(NamedTuple):
    """A goal that is being planned, with the number of waypoints that the client gave."""

    goal: Goal
    waypoint_count: int
    plan: AsyncPlan


class GoalQueue:
    """Plans goals in turn. `configuration_id` names the autopilot configuration that is in use."""

    def __init__(self, controller: FlightController, workers: Workers) -> None:
        self.configuration_id, self.configuration_error = 0, ""
        self._controller, self._worker = controller, workers.missions
        self._waiting: deque[WaitingGoal] = deque()

    def __len__(self) -> int:
        return len(self._waiting)

    def __contains__(self, goal: Goal) -> bool:
        return any(one.goal is goal for one in self._waiting)

    def add(self, goal: Goal, waypoint_count: int) -> None:
        """Queue a goal that is in the flight frame. Raises `GoalError` if the queue is full."""
        if len(self._waiting) == MAX_WAITING:
            raise GoalError(ResultCode.BUSY, f"{MAX_WAITING} goals are waiting to be planned")
        job = partial(self._controller.policy.admit, request=goal.request)
        self._waiting.append(WaitingGoal(goal, waypoint_count, AsyncPlan(self._worker, job)))

    def remove(self, goal: Goal) -> None:
        """Take a goal out, if it is waiting."""
        self._waiting = deque(one for one in self._waiting if one.goal is not goal)

    def refuse_all(self, result: GoalResult) -> None:
        """End every waiting goal."""
        while self._waiting:
            goal = self._waiting.pop().goal
            goal.result = goal.result or result

    def step(self) -> None:
        """Begin or refuse the first goal, if its plan is ready."""
        controller, status = self._controller, self._controller.inputs.status
        overruled = controller.phase is Phase.IDLE and controller.inputs.switched
        if overruled and status and status.mode is not FlightMode.OFFBOARD:
            self.refuse_all(mode_change(status).result)  # they were sent before the pilot acted
        if not self._waiting or controller.phase in (Phase.TAKING_OFF, Phase.ENGAGING):
            return
        goal, waypoint_count, plan = self._waiting[0]
        resumes = goal.accepted
        try:
            if not resumes or (goal is controller.goal and controller.phase is Phase.PAUSED):
                self.check_ready(goal.request.arm)
                if plan.attempts > MAX_ATTEMPTS:
                    raise _moving()
                if (change := plan.poll(controller.snapshot())) is None:
                    return
                controller.begin(goal, waypoint_count, change)
        except Exception as error:
            result = result_of(error, ResultCode.INVALID_MISSION)
            if resumes:
                controller.stop(result)
            else:
                goal.result = result
        self._waiting.popleft()

    def check_ready(self, arm: bool, for_goal: bool = True) -> OdometrySample:
        """Return the vehicle's odometry. Raises `GoalError` unless a flight could begin now."""
        controller, inputs = self._controller, self._controller.inputs
        if controller.phase in (Phase.RETURNING, Phase.LANDING):
            cause = f": {controller.result.reason}" if controller.result.reason else ""
            reason = f"the vehicle is {controller.phase.name.lower()}{cause}"
            raise GoalError(ResultCode.RETURNING_HOME, reason)
        self._check_autopilot(arm)
        if isinstance(inputs.odometry, Unknown):
            raise GoalError(ResultCode.NO_ODOMETRY, inputs.odometry.reason)
        if for_goal and isinstance(inputs.charge, Unknown):
            reason = f"the charge is unknown: {inputs.charge.reason}"
            raise GoalError(ResultCode.CHARGE_UNKNOWN, reason)
        if for_goal and controller.mapping and (fault := controller.mapping.fault):
            raise GoalError(ResultCode.INFEASIBLE, fault)
        if inputs.tracking_error_m > inputs.tracking_limit_m:
            raise GoalError(ResultCode.NOT_AT_START, "the vehicle is not following its setpoint")
        if controller.phase is Phase.IDLE and inputs.odometry.speed_mps > MAX_START_MPS:
            raise _moving()
        return inputs.odometry

    def _check_autopilot(self, arm: bool) -> None:
        if (status := self._controller.inputs.status) is None:
            return
        if not status.connected or self._controller.phase is Phase.DISCONNECTED:
            raise GoalError(ResultCode.AUTOPILOT_NOT_READY, "the autopilot is silent")
        if self.configuration_error:
            raise GoalError(ResultCode.AUTOPILOT_NOT_READY, self.configuration_error)
        if not status.ready or status.configuration_id != self.configuration_id:
            reason = "the autopilot's parameters and fences have not been read yet"
            raise GoalError(ResultCode.AUTOPILOT_NOT_READY, reason)
        if not (status.armed or (status.landed and (arm or status.self_arming))):
            raise GoalError(ResultCode.NOT_ARMED, "the vehicle is disarmed; arm it, or set arm")


def _moving() -> GoalError:
    return GoalError(ResultCode.NOT_AT_START, "the vehicle is moving; hold it still first")
