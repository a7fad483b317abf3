"""A sensor's topic, read so that neither its rate nor its size can hold up the node."""

from collections.abc import Callable
from typing import Any

from rclpy.callback_groups import CallbackGroup
from rclpy.node import Node

from mfrl_planner.errors import MfrlError
from mfrl_planner.nodes.clock import received_s
from mfrl_planner.nodes.conversions.from_messages import decoded
from mfrl_planner.nodes.rclpy_internals import take_serialized
from mfrl_planner.nodes.topics import MAX_READING_BYTES, Topic


class _NeverExecuted(CallbackGroup):
    def can_execute(self, entity: object) -> bool:
        return False


class TopicReader:
    """Gives `receive` each message and its time of arrival, and logs what that refuses.

    A `polled` one wakes nobody: waking Python for each odometry message costs a tenth of a core.
    """

    def __init__(
        self, node: Node, topic: Topic, receive: Callable[[Any, float], None], polled: bool
    ) -> None:
        self._node, self._topic, self._receive = node, topic, receive
        deliver: Callable[..., None] = self._deliver  # rclpy's types omit the second argument
        group = _NeverExecuted() if polled else None
        self._subscription = node.create_subscription(
            topic.kind, topic.name, deliver, topic.qos, callback_group=group, raw=True
        )

    def has_publisher(self) -> bool:
        """Whether anyone offers the topic, though no message may have come yet."""
        return bool(self._subscription.get_publisher_count())

    def poll(self) -> None:
        """At most one queue's worth, however fast it fills."""
        for _ in range(self._topic.qos.depth):
            if not (taken := take_serialized(self._subscription)):
                return
            self._deliver(*taken)

    def _deliver(self, data: bytes, info: dict[str, Any]) -> None:
        try:
            message = decoded(data, self._topic.kind, MAX_READING_BYTES)
            self._receive(message, received_s(self._node, info))
        except MfrlError as error:
            text = f"{self._topic.name} ignored: {error}"
            self._node.get_logger().error(text, throttle_duration_sec=5.0)
