"""What the executor does when the map changes: go round in motion, or stop short and try again."""

import math
from concurrent.futures import Executor
from functools import partial

import numpy as np

from mfrl_planner.errors import MfrlError
from mfrl_planner.executor.flight_controller import FlightController
from mfrl_planner.executor.goals.goal import GoalError, GoalResult, ResultCode
from mfrl_planner.executor.goals.requests import remaining
from mfrl_planner.executor.monitors.mapping import MapMonitor
from mfrl_planner.executor.states import Phase
from mfrl_planner.executor.trajectories.async_plan import LEAD_S, AsyncPlan
from mfrl_planner.onboard.mapping.world_map import REACTION_S

DETOUR_RETRY_S, RESTART_RETRY_S = 0.2, 1.0
MAX_WAIT_S = 20.0  # in one place, before the way counts as closed
SAME_PLACE_M = 2.0
LAST_MOMENT_S = 1.0  # before the reference rests, in which no stop would be shorter
NEAR_WAYPOINT_S = 1.0  # there is too little room to change a plan just before a waypoint


class Avoidance:
    """Call `step` after each step of the controller.

    A goal waits in the phase PAUSED, and `resumes` says that it will go on by itself. A return
    waits in its own phase, on a reference that does not land.
    """

    def __init__(self, controller: FlightController, monitor: MapMonitor, worker: Executor) -> None:
        self.resumes = False
        self.reason = ""  # of the wait
        self._controller, self._monitor, self._worker = controller, monitor, worker
        self._inputs, self._trajectories = controller.inputs, controller.trajectories
        self._detour: AsyncPlan | None = None
        self._restart: AsyncPlan | None = None
        self._tried_s = -math.inf
        self._waited_s, self._waiting_at_m = 0.0, np.zeros(3)
        self._waiting_for: object = None  # a goal, or the result of a return

    @property
    def is_busy(self) -> bool:
        """Whether the reference is about to be replaced, so that no other replan is needed."""
        return self._detour is not None or self.is_waiting or self._trajectories.manoeuvring

    @property
    def is_waiting(self) -> bool:
        """Whether the aircraft has been stopped, and is to go on as soon as it can."""
        phase = self._controller.phase
        if phase is Phase.RETURNING:
            return not (self._trajectories.reference.lands or self._trajectories.manoeuvring)
        return phase is Phase.PAUSED and self.resumes

    def step(self) -> None:
        """Update the map, and act on it. Raises `GoalError` if the way home stays closed."""
        controller, trajectories = self._controller, self._trajectories
        self.resumes &= controller.phase is Phase.PAUSED
        under_way = controller.phase in (Phase.FLYING, Phase.RETURNING) and not self.is_waiting
        moving = under_way and not trajectories.manoeuvring
        parked = controller.phase is Phase.IDLE and bool(self._inputs.landed)
        self._monitor.follow_inputs(trajectories.mission.geofence.ceiling_m, parked)
        self._monitor.step(controller.snapshot(), controller.vehicle, moving, parked)
        if not moving:
            self._detour = None
        if not self.is_waiting:
            self._restart = None
        if moving:
            self._keep_clear()
        elif self.is_waiting and trajectories.at_rest(self._inputs.time_s + LEAD_S):
            self._go_on()

    def _keep_clear(self) -> None:
        controller, monitor, time_s = self._controller, self._monitor, self._inputs.time_s
        check, reference = monitor.check, self._trajectories.reference
        if self._try_detour() or time_s + LAST_MOMENT_S >= reference.end_s:
            return
        # A hold at a waypoint needs no sensor, and nor does the end of a landing.
        fault = monitor.fault
        if fault and reference.state_at(time_s + REACTION_S).derivatives()[1, :3].any():
            if not controller.on_final_descent():
                self._halt(fault)
        elif time_s + REACTION_S >= check.brake_s:
            self._halt(check.reason)

    def _try_detour(self) -> bool:
        """Plan the rest again while the path is blocked. Return whether a new plan was adopted."""
        controller, monitor, time_s = self._controller, self._monitor, self._inputs.time_s
        reference = self._trajectories.reference
        if self._detour is None:
            blocked = monitor.check.blocked_s < math.inf and monitor.checked is reference
            if not (blocked and reference.plan and time_s >= self._tried_s + DETOUR_RETRY_S):
                return False
            until_s = reference.plan.waypoint_times_s - reference.time_into_plan_s(time_s)
            if ((until_s > 0) & (until_s < NEAR_WAYPOINT_S)).any():
                return False
            self._detour = AsyncPlan(self._worker, controller.flight_planner.detour)
        try:
            if (change := self._detour.poll(controller.snapshot())) is None:
                return False
        except MfrlError:
            self._detour, self._tried_s = None, time_s
            return False
        # The forecast that is under way is kept, or frequent detours would leave none.
        self._trajectories.adopt(change, time_s)
        self._detour = None
        return True

    def _halt(self, reason: str) -> None:
        controller = self._controller
        self.reason, self._detour = reason, None
        controller.outbox.warn(f"stopping, because {reason}")
        if controller.phase is Phase.FLYING:
            controller.pause()
            self.resumes = True
        else:
            self._trajectories.plan_stop()

    def _go_on(self) -> None:
        controller, inputs = self._controller, self._inputs
        here_m = self._trajectories.reference.end_m
        purpose = controller.goal if controller.phase is Phase.PAUSED else controller.result
        if purpose is not self._waiting_for or math.dist(here_m, self._waiting_at_m) > SAME_PLACE_M:
            self._waiting_for, self._waiting_at_m = purpose, here_m
            self._waited_s, self._tried_s = 0.0, -math.inf
        self._waited_s += inputs.step_s
        if self._waited_s > MAX_WAIT_S:
            self._give_up()
        elif fault := self._monitor.fault:
            self.reason, self._restart = fault, None
        elif self._restart or inputs.time_s >= self._tried_s + RESTART_RETRY_S:
            try:
                self._try_restart()
            except MfrlError as error:
                self.reason, self._restart, self._tried_s = str(error), None, inputs.time_s

    def _try_restart(self) -> None:
        controller, planner = self._controller, self._controller.flight_planner
        goal = controller.goal if controller.phase is Phase.PAUSED else None
        request = goal and remaining(goal.request, goal.waypoints_passed)
        if self._restart is None:
            job = partial(planner.return_flight, own_landing=controller.own_landing)
            job = partial(planner.mission, request=request) if request else job
            self._restart = AsyncPlan(self._worker, job)
        if (change := self._restart.poll(controller.snapshot())) is None:
            return
        self._restart, self._tried_s, self.reason = None, self._inputs.time_s, ""
        if goal and request:
            goal.request = request
            controller.begin(goal, 0, change)
        else:
            self._trajectories.adopt(change, self._inputs.time_s)
            controller.battery.discard_pending()

    def _give_up(self) -> None:
        reason = f"could not go on for {MAX_WAIT_S:.0f} s: {self.reason}"
        if self._controller.phase is Phase.RETURNING:
            raise GoalError(ResultCode.NO_WAY_HOME, f"the return {reason}")
        self._controller.stop(GoalResult(ResultCode.INFEASIBLE, f"the goal {reason}"))
