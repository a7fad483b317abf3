"""The `fly_mission` action, between its clients and the executor."""

import math
from dataclasses import dataclass
from threading import Lock
from typing import Any

from rclpy.action import CancelResponse, GoalResponse
from rclpy.action.server import ServerGoalHandle
from rclpy.node import Node
from rclpy.task import Future

from mfrl_planner import msg
from mfrl_planner.action import FlyMission
from mfrl_planner.executor.goals.goal import FlightRequest, Goal, GoalResult, ResultCode, result_of
from mfrl_planner.executor.mission_executor import MissionExecutor
from mfrl_planner.nodes import from_messages, topics
from mfrl_planner.nodes.executor.frames import Convert
from mfrl_planner.nodes.executor.messages import feedback_message, result_message
from mfrl_planner.nodes.rclpy_internals import BoundedActionServer

# Each new goal republishes the status of every stored result, so results must expire soon.
RESULT_KEPT_S, MAX_RESULTS = 30, 500
MAX_RESULT_REQUESTS = 100  # requests for one goal's result, which rclpy holds until it ends


@dataclass
class _ActiveGoal:
    handle: ServerGoalHandle
    goal: Goal
    finished: Future
    result_requests: int = 0


class FlightServer:
    """Serves `fly_mission`. Hold `lock`, which guards the executor, to call either method."""

    def __init__(self, node: Node, executor: MissionExecutor, lock: Lock, convert: Convert) -> None:
        self._node, self._settings, self._executor = node, executor.settings, executor
        self._lock, self._convert = lock, convert
        self._active: dict[bytes, _ActiveGoal] = {}
        self._server = BoundedActionServer(
            node,
            FlyMission,
            topics.FLY_ACTION,
            self._fly,
            goal_callback=self._on_goal,
            cancel_callback=self._on_cancel,
            accepts_result_request=self._on_result_request,
            result_timeout=RESULT_KEPT_S,
        )

    def has_results(self) -> bool:
        """Return whether a goal has ended and its result has not been sent yet."""
        return any(active.goal.result for active in self._active.values())

    def report(self, feedback: bool) -> None:
        """Send the result of each goal that has ended, and with `feedback` the progress too."""
        for active in self._active.values():
            if active.goal.result and not active.finished.done():
                active.finished.set_result(active.goal.result)
            elif feedback and active.goal is self._executor.controller.goal:
                active.handle.publish_feedback(feedback_message(self._executor, active.goal))

    def _on_result_request(self, request: Any) -> bool:
        if (active := self._active.get(_key(request))) is None:
            return True
        active.result_requests += 1
        return active.result_requests <= MAX_RESULT_REQUESTS

    def _on_goal(self, _: object) -> GoalResponse:
        if self._server.goal_count < MAX_RESULTS:
            return GoalResponse.ACCEPT
        text = f"goals are rejected: {MAX_RESULTS} have come in {RESULT_KEPT_S} s"
        self._node.get_logger().error(text, throttle_duration_sec=5.0)
        return GoalResponse.REJECT

    def _on_cancel(self, handle: ServerGoalHandle) -> CancelResponse:
        with self._lock:
            known = self._active.get(_key(handle))
            allowed = known is None or self._executor.cancel(known.goal)
        return CancelResponse.ACCEPT if allowed else CancelResponse.REJECT

    async def _fly(self, handle: ServerGoalHandle) -> Any:
        predicted_soc_end = math.nan
        try:
            active = self._begin(handle)
        except Exception as error:
            result = result_of(error, ResultCode.INVALID_MISSION)
        else:
            result = active.goal.result or await active.finished
            predicted_soc_end = active.goal.predicted_soc_end
            with self._lock:
                del self._active[_key(handle)]
        self._conclude(handle, result)
        return result_message(result, predicted_soc_end, self._executor.inputs.charge)

    def _begin(self, handle: ServerGoalHandle) -> _ActiveGoal:
        # The large fields are removed, because the server keeps a request as long as its result.
        mission, handle.request.mission = handle.request.mission, msg.Waypoints()
        given, commands, handle.request.commands = handle.request, handle.request.commands, []
        parsed = from_messages.request_from_waypoints(self._convert(mission), self._settings)
        frame = mission.header.frame_id.lstrip("/")
        request = FlightRequest(
            parsed.mission,
            parsed.options,
            from_messages.payload_commands_from(commands, len(parsed.mission)),
            given.arm,
            given.land,
            given.below_home,
            lands_at_zero=frame in ("", self._settings.frame_id.lstrip("/")),
        )
        finished = Future(executor=self._node.executor)
        with self._lock:
            active = _ActiveGoal(handle, self._executor.fly(request), finished)
            if handle.is_cancel_requested:
                self._executor.cancel(active.goal)
            self._active[_key(handle)] = active
        return active

    def _conclude(self, handle: ServerGoalHandle, result: GoalResult) -> None:
        if result.code is ResultCode.NONE:
            self._node.get_logger().info("the mission is flown")
            handle.succeed()
        elif result.code is ResultCode.CANCELLED:
            handle.canceled()
        else:
            self._node.get_logger().warning(f"{result.code.name}: {result.reason}")
            handle.abort()


def _key(of_goal: Any) -> bytes:
    return bytes(of_goal.goal_id.uuid)
