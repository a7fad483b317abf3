"""The topics that the planner node reads only if it has a map."""

from rclpy.node import Node

from mfrl_planner import msg
from mfrl_planner.arrays import Floats
from mfrl_planner.nodes import topics
from mfrl_planner.nodes.clock import now_s
from mfrl_planner.nodes.conversions.autopilot_messages import status_from
from mfrl_planner.nodes.obstacles import ObstacleListener
from mfrl_planner.nodes.sensors import OdometryListener
from mfrl_planner.nodes.topic_reader import TopicReader
from mfrl_planner.onboard.health import Health
from mfrl_planner.onboard.mapping.files import MapOrigin
from mfrl_planner.onboard.mapping.planner_map import PlannerMap
from mfrl_planner.onboard.settings import PlannerSettings


class MapInputs:
    """Feeds `map` from `obstacles` and `autopilot_status`. It outlasts each `configure`."""

    def __init__(self, node: Node, odometry: OdometryListener, settings: PlannerSettings) -> None:
        self.map: PlannerMap | None = None
        self._node, self._odometry = node, odometry
        self._obstacles = ObstacleListener(node, settings, self._on_cloud)
        self._status = TopicReader(node, topics.AUTOPILOT_STATUS, self._on_status, polled=True)

    def configure(self, settings: PlannerSettings) -> PlannerMap:
        """Start a new map, and return it."""
        self._obstacles.settings = settings
        self.map = PlannerMap(settings, lambda: now_s(self._node))
        return self.map

    def poll(self) -> None:
        """Take the autopilot's newest status."""
        self._status.poll()

    def health(self) -> dict[str, Health]:
        """Return the map's part of the diagnostics."""
        return {"map": self._obstacles.health(self.map.health())} if self.map else {}

    def _on_cloud(self, points_m: Floats, age_s: float) -> None:
        if self.map:
            self.poll()
            self.map.add_cloud(points_m, age_s, self._odometry.latest())

    def _on_status(self, message: msg.AutopilotStatus, _: float) -> None:
        status = status_from(message)
        if self.map:
            origin = status.origin and MapOrigin(status.origin, status.firmware)
            self.map.follow_autopilot(origin, status.reset_count)
