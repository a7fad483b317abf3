"""A client of the planner node's topics and services, for the demo, tests and benchmarks."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any, Self, TypeVar

import rclpy
from lifecycle_msgs.srv import GetState
from rclpy.executors import SingleThreadedExecutor

from mfrl_planner import msg
from mfrl_planner.nodes import topics

Found = TypeVar("Found")

START_TIMEOUT_S = 600.0  # a first start compiles the planner, perhaps on a small, busy computer
ANSWER_TIMEOUT_S = 120.0
POLL_S = 0.05


class PlannerClient:
    """Talks to the nodes of one namespace. A wait ends with an error once `alive` returns False.

    `latest` holds the newest message of each output topic. It changes only during a wait.
    """

    def __init__(self, namespace: str = "", alive: Callable[[], bool] = lambda: True) -> None:
        self._alive = alive
        self._context = rclpy.Context()
        rclpy.init(args=[], context=self._context)
        self.node = rclpy.create_node("planner_client", namespace=namespace, context=self._context)
        self._executor = SingleThreadedExecutor(context=self._context)
        self._executor.add_node(self.node)
        self._publishers = {
            topic.kind: self.node.create_publisher(*topic) for topic in topics.INPUTS
        }
        self._services: dict[str, Any] = {}
        self.latest: dict[str, Any] = {}
        for kind, name, qos in topics.OUTPUTS:
            self.node.create_subscription(kind, name, partial(self._keep, name), qos)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._executor.shutdown()
        self.node.destroy_node()
        self._context.try_shutdown()

    def wait_for(
        self, find: Callable[[], Found | None], timeout_s: float = ANSWER_TIMEOUT_S
    ) -> Found:
        """Receive messages until `find` returns a true value, and return that value.

        Raises `TimeoutError` after `timeout_s`, and `ChildProcessError` if a node has exited.
        """
        give_up_at = time.monotonic() + timeout_s
        while not (found := find()):
            if not self._alive():
                raise ChildProcessError("a node has exited; its log says why")
            if time.monotonic() > give_up_at:
                raise TimeoutError(f"the planner node gave no answer in {timeout_s:g} s")
            self._executor.spin_once(POLL_S)
        return found

    def call(self, kind: Any, service: str, **fields: Any) -> Any:
        """Call one of the planner node's services, and return the response."""
        name = service if service == topics.PLAN_SERVICE else f"planner/{service}"
        return self.request(kind, name, **fields)

    def request(self, kind: Any, name: str, **fields: Any) -> Any:
        """Call any service of the namespace with those request fields, and return the response."""
        if name not in self._services:
            self._services[name] = self.node.create_client(kind, name)
        self.wait_for(self._services[name].service_is_ready, START_TIMEOUT_S)
        future = self._services[name].call_async(kind.Request(**fields))
        return self.wait_for(future.result, START_TIMEOUT_S)

    def state(self) -> str:
        """Return the planner node's lifecycle state, such as "active"."""
        return self.call(GetState, "get_state").current_state.label

    def send(self, message: Any) -> None:
        """Publish on the input of the message's type, once the node listens to it."""
        publisher = self._publishers[type(message)]
        self.wait_for(publisher.get_subscription_count, START_TIMEOUT_S)
        publisher.publish(message)

    def plan(self, mission: Any, timeout_s: float = ANSWER_TIMEOUT_S) -> msg.PolynomialTrajectory:
        """Stamp and send a `Waypoints` or a `Path`, and wait for the trajectory that answers it."""
        mission.header.stamp = stamp = self.node.get_clock().now().to_msg()
        self.send(mission)
        return self.receive(topics.TRAJECTORY, lambda got: got.mission_stamp == stamp, timeout_s)

    def receive(
        self,
        topic: topics.Topic,
        wanted: Callable[[Any], bool],
        timeout_s: float = ANSWER_TIMEOUT_S,
    ) -> Any:
        """Wait until the newest message on an output topic satisfies `wanted`, and return it."""
        self.wait_for(
            lambda: topic.name in self.latest and wanted(self.latest[topic.name]), timeout_s
        )
        return self.latest[topic.name]

    def report(self, reading: Any, wanted: Callable[[Any], bool]) -> msg.SocPrediction:
        """Publish a reading repeatedly until a prediction satisfies `wanted`, and return that."""
        with self.repeating(reading):
            return self.receive(topics.PREDICTED_SOC, wanted)

    @contextmanager
    def repeating(self, reading: Any, period_s: float = 2 * POLL_S) -> Iterator[None]:
        """Publish a best-effort message during every wait, as a sensor does."""
        repeat = self.node.create_timer(
            period_s, partial(self._publishers[type(reading)].publish, reading)
        )
        try:
            yield
        finally:
            self.node.destroy_timer(repeat)

    def _keep(self, name: str, message: Any) -> None:
        self.latest[name] = message
