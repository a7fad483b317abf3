"""The `fly_mission` action, between its clients and the executor."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from threading import Lock
from typing import Any

from rclpy.action import ActionServer, CancelResponse, GoalResponse
from rclpy.action.server import ServerGoalHandle
from rclpy.node import Node
from rclpy.task import Future

from mfrl_planner import msg
from mfrl_planner.action import FlyMission
from mfrl_planner.executor.goals.goal import FlightRequest, Goal, GoalResult, ResultCode, result_of
from mfrl_planner.executor.mission_executor import MissionExecutor
from mfrl_planner.nodes import topics
from mfrl_planner.nodes.conversions.from_messages import order_from_waypoints, payload_commands_from
from mfrl_planner.nodes.executor.messages import feedback_message, result_message
from mfrl_planner.onboard.settings import FlightSettings

# Each goal publishes the status of every result that is kept, so a flood must be forgotten soon.
RESULT_KEPT_S, MAX_RESULTS = 30, 500
MAX_AWAITING = 100  # requests for one goal's result, which rclpy holds until it ends


@dataclass
class _UnderWay:
    handle: ServerGoalHandle
    goal: Goal
    over: Future
    awaiting: int = 0


class FlightServer(ActionServer):
    """`lock` guards the executor. Hold it to call `has_news` and `report`."""

    def __init__(
        self,
        node: Node,
        settings: FlightSettings,
        executor: MissionExecutor,
        lock: Lock,
        convert: Callable[[msg.Waypoints], msg.Waypoints],
    ) -> None:
        self._settings, self._flight, self._guard = settings, executor, lock
        self._convert = convert
        self._under_way: dict[bytes, _UnderWay] = {}
        super().__init__(
            node,
            FlyMission,
            topics.FLY_ACTION,
            self._fly,
            goal_callback=self._on_goal,
            cancel_callback=self._on_cancel,
            result_timeout=RESULT_KEPT_S,
        )

    def has_news(self) -> bool:
        return any(one.goal.result for one in self._under_way.values())

    def report(self, feedback: bool) -> None:
        for one in self._under_way.values():
            if one.goal.result and not one.over.done():
                one.over.set_result(one.goal.result)
            elif feedback and one.goal is self._flight.flight.goal:
                one.handle.publish_feedback(feedback_message(self._flight, one.goal))

    def take_data(self) -> Any:
        data = super().take_data()
        if "result" in data and (one := self._under_way.get(_key(data["result"][1]))):
            one.awaiting += 1
            if one.awaiting > MAX_AWAITING:
                del data["result"]
        return data

    def _on_goal(self, _: object) -> GoalResponse:
        if len(self._goal_handles) < MAX_RESULTS:
            return GoalResponse.ACCEPT
        text = f"goals are rejected: {MAX_RESULTS} have come in {RESULT_KEPT_S} s"
        self._node.get_logger().error(text, throttle_duration_sec=5.0)
        return GoalResponse.REJECT

    def _on_cancel(self, handle: ServerGoalHandle) -> CancelResponse:
        with self._guard:
            known = self._under_way.get(_key(handle))
            allowed = known is None or self._flight.cancel(known.goal)
        return CancelResponse.ACCEPT if allowed else CancelResponse.REJECT

    async def _fly(self, handle: ServerGoalHandle) -> Any:
        predicted_soc_end = math.nan
        try:
            one = self._begin(handle)
        except Exception as error:
            result = result_of(error, ResultCode.INVALID_MISSION)
        else:
            result = one.goal.result or await one.over
            predicted_soc_end = one.goal.predicted_soc_end
            with self._guard:
                del self._under_way[_key(handle)]
        self._conclude(handle, result)
        return result_message(result, predicted_soc_end, self._flight.inputs.charge)

    def _begin(self, handle: ServerGoalHandle) -> _UnderWay:
        # Taken out, because the server keeps each request for as long as its result.
        mission, handle.request.mission = handle.request.mission, msg.Waypoints()
        given, listed, handle.request.commands = handle.request, handle.request.commands, []
        order = order_from_waypoints(self._convert(mission), self._settings)
        request = FlightRequest(
            order.mission,
            order.options,
            payload_commands_from(listed, len(order.mission)),
            given.arm,
            given.land,
            given.below_home,
            lands_at_zero=mission.header.frame_id.lstrip("/")
            in ("", self._settings.frame_id.lstrip("/")),
        )
        with self._guard:
            one = _UnderWay(handle, self._flight.fly(request), Future(executor=self._node.executor))
            if handle.is_cancel_requested:
                self._flight.cancel(one.goal)
            self._under_way[_key(handle)] = one
        return one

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
