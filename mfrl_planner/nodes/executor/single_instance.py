"""Only one executor may run in a namespace: two would both answer each goal, and both stream."""

import time

from rclpy.node import Node
from std_msgs.msg import Int64

from mfrl_planner.errors import MfrlError
from mfrl_planner.nodes.topic_reader import TopicReader
from mfrl_planner.nodes.topics import EXECUTOR_CLAIM

DISCOVERY_S = 1.0


class InstanceClaim:
    """Detects a second executor. Each latches its start time, which is withdrawn when it exits."""

    def __init__(self, node: Node) -> None:
        self._started_ns, self._made_s = time.time_ns(), time.monotonic()
        self._others: list[int] = []
        self._publisher = node.create_publisher(*EXECUTOR_CLAIM)
        self._reader = TopicReader(
            node, EXECUTOR_CLAIM, lambda got, _: self._others.append(got.data), polled=True
        )
        self._publisher.publish(Int64(data=self._started_ns))

    def confirm(self) -> None:
        """Raises `MfrlError` if another executor is running, or began to start before this one."""
        time.sleep(max(self._made_s + DISCOVERY_S - time.monotonic(), 0.0))
        self._reader.poll()
        if min(self._others, default=self._started_ns) < self._started_ns:
            raise MfrlError("another executor is running in this namespace")
        # A start time of 0 precedes every later claim, even one from a computer with a slow clock.
        self._publisher.publish(Int64(data=0))
