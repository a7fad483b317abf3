"""The `obstacles` topic, as points in the odometry's frame."""

from collections import deque
from collections.abc import Callable
from contextlib import suppress

from rclpy.node import Node
from sensor_msgs.msg import PointCloud2

from mfrl_planner.arrays import Floats
from mfrl_planner.errors import OptionError
from mfrl_planner.nodes import topics
from mfrl_planner.nodes.clock import now_s, steady_timer
from mfrl_planner.nodes.conversions.cloud_messages import points_from
from mfrl_planner.nodes.executor.transforms import TransformSource
from mfrl_planner.nodes.from_messages import measured_s
from mfrl_planner.nodes.topic_reader import TopicReader
from mfrl_planner.onboard.health import Health, HealthLevel
from mfrl_planner.onboard.settings import PlanningSettings

MAX_WAITING, RETRY_S = 4, 0.02  # clouds that wait for their transform
MAX_TRANSFORM_WAIT_S = 0.3


class ObstacleListener:
    """Calls `on_cloud` with each cloud's points and their age, in the node's thread."""

    def __init__(
        self, node: Node, settings: PlanningSettings, on_cloud: Callable[[Floats, float], None]
    ) -> None:
        self._node, self.settings, self._on_cloud = node, settings, on_cloud
        self._transforms = TransformSource(node, keeps_history=True)
        self._waiting: deque[tuple[PointCloud2, float]] = deque(maxlen=MAX_WAITING)
        self._retry = steady_timer(node, RETRY_S, self._deliver)
        self._retry.cancel()
        self._refusal = ""  # of the newest cloud
        TopicReader(node, topics.OBSTACLES, self._receive, False, topics.MAX_CLOUD_BYTES)

    def health(self, of_map: Health) -> Health:
        """Return the map's health, or the reason why the newest cloud was ignored."""
        return Health(HealthLevel.ERROR, self._refusal, of_map.values) if self._refusal else of_map

    def _receive(self, message: PointCloud2, at_s: float) -> None:
        self._waiting.append((message, at_s))
        self._deliver()

    def _deliver(self) -> None:
        self._retry.cancel()
        while self._waiting:
            message, at_s = self._waiting.popleft()
            try:
                points_m = self._in_odometry_frame(message, at_s)
            except OptionError as error:
                self._refusal = f"{topics.OBSTACLES.name} ignored: {error}"
                self._node.get_logger().error(self._refusal, throttle_duration_sec=5.0)
                continue
            if points_m is None:
                self._waiting.appendleft((message, at_s))
                self._retry.reset()
                return
            time_s = measured_s(message.header, at_s, self.settings.odom_use_stamp)
            self._refusal = ""
            self._on_cloud(points_m, max(now_s(self._node) - time_s, 0.0))

    def _in_odometry_frame(self, message: PointCloud2, at_s: float) -> Floats | None:
        """None while the transform at the cloud's stamp may yet come."""
        frame, own = message.header.frame_id.lstrip("/"), self.settings.frame_id.lstrip("/")
        if frame in ("", own):
            return points_from(message)
        may_wait = len(self._waiting) < MAX_WAITING - 1
        may_wait &= 0 <= now_s(self._node) - at_s < MAX_TRANSFORM_WAIT_S
        with suppress(*[OptionError] * may_wait):
            rotation, shift_m = self._transforms.lookup_at(own, frame, message.header.stamp)
            return points_from(message) @ rotation.as_matrix().T + shift_m
        return None


def unheard_obstacles(node: Node) -> dict[str, Health]:
    """Return a warning for a node with no map, if someone publishes obstacles for it."""
    if not node.count_publishers(node.resolve_topic_name(topics.OBSTACLES.name)):
        return {}
    summary = "the obstacles topic is ignored; set clearance_m or sensor_range_m"
    return {"map": Health(HealthLevel.WARN, summary)}
