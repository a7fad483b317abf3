"""Sending one goal to the executor, and following it to its end."""

import math
import time
from collections.abc import Callable
from threading import Event
from typing import Any

from rcl_interfaces.srv import GetParameters
from rclpy.action import ActionClient
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node

from mfrl_planner import msg
from mfrl_planner.action import FlyMission
from mfrl_planner.errors import MfrlError, OptionError
from mfrl_planner.nodes import topics
from mfrl_planner.vehicle.loading import load_vehicle

POLL_S, PROGRESS_PERIOD_S = 0.05, 10.0
DISCOVERY_S = 0.5  # a server may be seen before it sees its client, and its answer is then lost


class ExecutorLostError(MfrlError):
    """The executor went away after it was sent the goal."""


class MissionClient:
    """Prints a flight's events and progress. Setting `interrupt` cancels the goal."""

    def __init__(self, node: Node, timeout_s: float, interrupt: Event) -> None:
        self._node, self._timeout_s, self._interrupt = node, timeout_s, interrupt
        self._executor = SingleThreadedExecutor(context=node.context)
        self._executor.add_node(node)
        self._action = ActionClient(node, FlyMission, topics.FLY_ACTION)
        self._waypoint_count, self._next_progress_s = 0, 0.0
        kind, name, qos = topics.FLIGHT_EVENTS
        node.create_subscription(kind, name, self._print_event, qos)

    def wait_for_executor(self) -> None:
        """Raise `OptionError` if none answers in time."""
        if not self._wait(self._action.server_is_ready):
            name = self._node.resolve_topic_name(topics.FLY_ACTION)
            raise OptionError(
                f"no executor answered on {name} in {self._timeout_s:g} s. Check that it runs, "
                "and the ROS_DOMAIN_ID; give its namespace with --ros-args -r __ns:=/NAME"
            )

    def return_height_m(self) -> float:
        """Return the return height of the executor's vehicle. Raises `OptionError` if unknown.

        The vehicle's file must be on this computer too.
        """
        service = self._node.create_client(GetParameters, "executor/get_parameters")
        advice = "so the height of the return is unknown; give --return-height"
        if self._wait(service.service_is_ready):
            answer = service.call_async(GetParameters.Request(names=["vehicle"]))
            if self._wait(answer.done) and (values := answer.result().values):
                try:
                    return load_vehicle(values[0].string_value).limits.return_height_m
                except MfrlError as error:
                    text = f"the executor's vehicle cannot be read here ({error}), {advice}"
                    raise OptionError(text) from None
        raise OptionError(f"the executor did not name its vehicle, {advice}")

    def fly(self, goal: Any) -> Any:
        """Return the result. A first interrupt cancels, and a second stops the waiting."""
        time.sleep(DISCOVERY_S)
        if self._interrupt.is_set():
            raise KeyboardInterrupt
        self._waypoint_count = len(goal.mission.waypoints)
        sent = self._action.send_goal_async(goal, self._print_progress)
        # Not interrupted, since only a goal that has been accepted can be cancelled.
        if not self._wait(sent.done, interruptible=False):
            raise ExecutorLostError("the executor did not acknowledge the goal, but may fly it")
        if not (handle := sent.result()).accepted:
            raise OptionError("the executor rejected the goal, because it is flooded with goals")
        outcome = handle.get_result_async()
        is_cancelled, seen_s = False, time.monotonic()
        while not outcome.done():
            if self._interrupt.is_set():
                if is_cancelled:
                    raise ExecutorLostError("no longer following the flight, which may go on")
                is_cancelled = True
                self._interrupt.clear()
                handle.cancel_goal_async().add_done_callback(_print_cancellation)
            if self._action.server_is_ready():
                seen_s = time.monotonic()
            elif time.monotonic() - seen_s > self._timeout_s:
                raise ExecutorLostError("the executor no longer answers; the flight may go on")
            self._executor.spin_once(POLL_S)
        return outcome.result().result

    def _wait(self, is_done: Callable[[], bool], interruptible: bool = True) -> bool:
        give_up_s = time.monotonic() + self._timeout_s
        while not is_done() and time.monotonic() < give_up_s:
            if interruptible and self._interrupt.is_set():
                raise KeyboardInterrupt
            self._executor.spin_once(POLL_S)
        return is_done()

    def _print_event(self, event: msg.FlightEvent) -> None:
        print(event.text or constant_name(msg.FlightEvent, event.kind).lower(), flush=True)

    def _print_progress(self, message: Any) -> None:
        if time.monotonic() < self._next_progress_s:
            return
        self._next_progress_s = time.monotonic() + PROGRESS_PERIOD_S
        feedback = message.feedback
        print(
            f"{constant_name(FlyMission.Feedback, feedback.phase).lower()}: "
            f"{feedback.waypoints_passed} of {self._waypoint_count} waypoints, "
            f"{feedback.time_left_s:.0f} s left, charge {percent(feedback.soc)}",
            flush=True,
        )


def constant_name(kind: Any, value: int) -> str:
    """Return the name that a message type gives to a constant."""
    names = (name for name in dir(kind) if name.isupper() and getattr(kind, name) == value)
    return next(names, str(value))


def percent(fraction: float) -> str:
    """Format a charge, which may be unknown."""
    return "unknown" if math.isnan(fraction) else f"{100 * fraction:.0f} %"


def _print_cancellation(answer: Any) -> None:
    is_accepted = bool(answer.result().goals_canceling)
    state = "Cancelling" if is_accepted else "The executor refused to cancel"
    print(f"{state}. Press Ctrl-C again to stop waiting.", flush=True)
