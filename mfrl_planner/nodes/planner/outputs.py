"""What the planner node publishes."""

from rclpy.node import Node
from std_msgs.msg import Header

from mfrl_planner import msg
from mfrl_planner.battery.description import Battery
from mfrl_planner.energy.forecast import Forecast
from mfrl_planner.nodes import topics
from mfrl_planner.nodes.clock import header_now, steady_timer
from mfrl_planner.nodes.conversions import to_messages
from mfrl_planner.nodes.planner.markers import markers_message
from mfrl_planner.onboard.health import Health, HealthLevel, forecast_health
from mfrl_planner.onboard.plan_manager import PlanResponse
from mfrl_planner.onboard.soc_monitor import Charge, Unknown

# The path takes longer to build than the plan; it waits until the trajectory has been received.
DRAWING_DELAY_S = 0.05


class PlanPublisher:
    """The planner node's publishers. `verdict` is the health of the latest forecast."""

    def __init__(self, node: Node) -> None:
        self.verdict = Health(HealthLevel.OK, "no mission yet")
        self._node = node
        self._publishers = {topic.name: node.create_publisher(*topic) for topic in topics.OUTPUTS}
        self._undrawn_path: tuple[PlanResponse, Header] | None = None
        self._undrawn_markers: tuple[PlanResponse, Forecast | Unknown, Header] | None = None
        self._drawing_timer = steady_timer(node, DRAWING_DELAY_S, self._draw)
        self._drawing_timer.cancel()

    def publish_trajectory(self, answer: PlanResponse, frame_id: str) -> None:
        """Publish the trajectory now. Its path follows shortly after the next prediction."""
        header = header_now(self._node, frame_id)
        self._publish(topics.TRAJECTORY, to_messages.trajectory_message(answer, header))
        self._undrawn_path = answer, header

    def publish_prediction(
        self, answer: PlanResponse, forecast: Forecast | Unknown, message: msg.SocPrediction
    ) -> None:
        """Publish the prediction, and warn and redraw the markers if the verdict has changed."""
        self._publish(topics.PREDICTED_SOC, message)
        before, self.verdict = self.verdict, forecast_health(answer.plan, forecast)
        if self.verdict != before and self.verdict.level != HealthLevel.OK:
            self._node.get_logger().warning(self.verdict.summary)
        if self.verdict != before or self._undrawn_path:
            self._undrawn_markers = answer, forecast, message.header
            if self._drawing_timer.is_canceled():
                self._drawing_timer.reset()

    def publish_estimate(self, charge: Charge | Unknown, battery: Battery) -> None:
        """Publish the charge estimate on `battery_estimate`."""
        message = to_messages.estimate_message(charge, battery, header_now(self._node, ""))
        self._publish(topics.BATTERY_ESTIMATE, message)

    def destroy(self) -> None:
        """Destroy the publishers, which is the only way to withdraw their latched messages."""
        self._node.destroy_timer(self._drawing_timer)
        for publisher in self._publishers.values():
            self._node.destroy_publisher(publisher)

    def _draw(self) -> None:
        self._drawing_timer.cancel()
        if self._undrawn_path:
            (answer, header), self._undrawn_path = self._undrawn_path, None
            self._publish(topics.PATH, to_messages.path_message(answer.plan, header))
        if self._undrawn_markers:
            (answer, forecast, header), self._undrawn_markers = self._undrawn_markers, None
            self._publish(topics.MARKERS, markers_message(answer.plan, forecast, header))

    def _publish(self, topic: topics.Topic, message: object) -> None:
        self._publishers[topic.name].publish(message)
