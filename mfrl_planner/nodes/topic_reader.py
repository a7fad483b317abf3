"""Reading a topic so that neither its rate nor the size of its messages can block the node."""

from collections.abc import Callable
from typing import Any

from rclpy.callback_groups import CallbackGroup
from rclpy.node import Node

from mfrl_planner.errors import MfrlError
from mfrl_planner.nodes.clock import received_s
from mfrl_planner.nodes.from_messages import decoded
from mfrl_planner.nodes.rclpy_internals import take_serialized
from mfrl_planner.nodes.topics import MAX_READING_BYTES, Topic


class _NeverExecuted(CallbackGroup):
    def can_execute(self, entity: object) -> bool:
        return False


class TopicReader:
    """Calls `receive` with each message and its arrival time, and logs any `MfrlError` from it.

    A `polled` reader delivers only in `poll`. That saves the tenth of a core that a callback for
    each odometry message would cost.
    """

    def __init__(
        self,
        node: Node,
        topic: Topic,
        receive: Callable[[Any, float], None],
        polled: bool,
        max_bytes: int = MAX_READING_BYTES,
    ) -> None:
        self._node, self._topic, self._receive, self._max_bytes = node, topic, receive, max_bytes
        deliver: Callable[..., None] = self._deliver  # rclpy's types omit the second argument
        group = _NeverExecuted() if polled else None
        self._subscription = node.create_subscription(
            topic.kind, topic.name, deliver, topic.qos, callback_group=group, raw=True
        )

    def has_publisher(self) -> bool:
        """Whether anyone offers the topic, though no message may have come yet."""
        return bool(self._subscription.get_publisher_count())

    def poll(self) -> None:
        """Deliver the queued messages: at most the queue's depth, however fast it refills."""
        for _ in range(self._topic.qos.depth):
            if not (taken := take_serialized(self._subscription)):
                return
            self._deliver(*taken)

    def _deliver(self, data: bytes, info: dict[str, Any]) -> None:
        try:
            message = decoded(data, self._topic.kind, self._max_bytes)
            self._receive(message, received_s(self._node, info))
        except MfrlError as error:
            text = f"{self._topic.name} ignored: {error}"
            self._node.get_logger().error(text, throttle_duration_sec=5.0)
