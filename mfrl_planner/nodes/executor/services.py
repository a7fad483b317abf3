"""The executor's services: take off, land, return, pause, resume, home and fences."""

import math
from collections.abc import Callable
from functools import partial
from threading import Lock
from typing import Any

from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.node import Node
from rclpy.task import Future
from std_srvs.srv import Trigger

from mfrl_planner import msg
from mfrl_planner.action import FlyMission
from mfrl_planner.errors import OptionError
from mfrl_planner.executor.goals.goal import SUCCESS, Goal, GoalResult, ResultCode, result_of
from mfrl_planner.executor.mission_executor import MissionExecutor
from mfrl_planner.nodes.executor.frames import Convert
from mfrl_planner.nodes.from_messages import fences_from, xyz
from mfrl_planner.planning.problem.via_points import VERTICAL_HEIGHT_M
from mfrl_planner.srv import SetFences, SetHome, TakeOff


class FlightServices:
    """Serves the executor's services. Hold `lock`, which guards the executor, to call `report`."""

    def __init__(self, node: Node, executor: MissionExecutor, lock: Lock, convert: Convert) -> None:
        self._node, self._settings, self._executor = node, executor.settings, executor
        self._lock, self._convert = lock, convert
        self._take_offs: list[tuple[Goal, Future]] = []
        for action in (executor.land, executor.return_home, executor.pause, executor.resume):
            node.create_service(
                Trigger, action.__name__, partial(self._answer, partial(self._trigger, action))
            )
        node.create_service(SetHome, "set_home", partial(self._answer, self._set_home))
        node.create_service(SetFences, "set_fences", partial(self._answer, self._set_fences))
        # It waits for its plan, and must not hold up the node's other callbacks meanwhile.
        node.create_service(
            TakeOff, "take_off", self._take_off, callback_group=ReentrantCallbackGroup()
        )

    def report(self) -> None:
        """Answer each take-off that has been accepted or refused."""
        for goal, answer in self._take_offs:
            if goal.accepted or goal.result:
                answer.set_result(SUCCESS if goal.accepted else goal.result)
        self._take_offs = [one for one in self._take_offs if not one[1].done()]

    def _answer(self, serve: Callable[[Any], None], request: Any, response: Any) -> Any:
        try:
            serve(request)
        except Exception as error:
            response.message = result_of(error, ResultCode.INVALID_MISSION).reason
        else:
            response.success = True
        return response

    def _trigger(self, action: Callable[[], None], _: object) -> None:
        with self._lock:
            action()

    def _set_home(self, request: Any) -> None:
        position_m = None
        if not request.clear:
            points = [msg.Waypoint(position=request.position)]
            converted = self._convert(msg.Waypoints(header=request.header, waypoints=points))
            position_m = xyz(converted.waypoints[0].position)
        with self._lock:
            self._executor.area.set_home(position_m)

    def _set_fences(self, request: Any) -> None:
        if not request.ceiling_m >= 0:
            raise OptionError(f"ceiling_m is {request.ceiling_m:g}, but must be 0 or more")
        converted = self._convert(msg.Waypoints(header=request.header, fences=request.fences))
        fences = fences_from(converted.fences)
        with self._lock:
            self._executor.area.set_fences(
                fences, request.ceiling_m or self._settings.ceiling_m or math.inf
            )

    async def _take_off(self, request: Any, response: Any) -> Any:
        if 0 <= request.height_m < 1e4:
            answer = Future(executor=self._node.executor)
            with self._lock:
                goal = self._executor.take_off(request.height_m or VERTICAL_HEIGHT_M, request.arm)
                self._take_offs.append((goal, answer))
            result = await answer
        else:
            reason = f"height_m is {request.height_m:g}, but must be from 0 to 10,000"
            result = GoalResult(ResultCode.INVALID_MISSION, reason)
        response.success, response.message = result is SUCCESS, result.reason
        response.error_code = getattr(FlyMission.Result, result.code.name)
        return response
