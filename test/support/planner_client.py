"""A client of the planner node's topics, for tests and benchmarks."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

from mfrl_planner import msg
from mfrl_planner.nodes import topics
from mfrl_planner.nodes.client import ANSWER_TIMEOUT_S, POLL_S, START_TIMEOUT_S, NodeClient

INPUTS = (
    topics.WAYPOINTS,
    topics.WAYPOINT_PATH,
    topics.BATTERY_STATE,
    topics.WIND,
    topics.WIND_ESTIMATE,
    topics.ODOM,
)


class PlannerClient(NodeClient):
    """`latest` holds the newest message of each output topic. It changes only during a wait."""

    def __init__(self, namespace: str = "", alive: Callable[[], bool] = lambda: True) -> None:
        super().__init__(namespace, alive)
        self._publishers = {topic.kind: self.node.create_publisher(*topic) for topic in INPUTS}
        self.latest: dict[str, Any] = {}
        for kind, name, qos in topics.OUTPUTS:
            self.node.create_subscription(kind, name, partial(self._keep, name), qos)

    def call(self, kind: Any, service: str, **fields: Any) -> Any:
        """Call one of the planner node's services, and return the response."""
        name = service if service == topics.PLAN_SERVICE else f"planner/{service}"
        return self.request(kind, name, **fields)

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
