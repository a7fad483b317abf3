"""What the planner node publishes."""

from rclpy.clock import Clock, ClockType
from rclpy.node import Node
from std_msgs.msg import Header

from mfrl_planner import msg
from mfrl_planner.nodes import topics
from mfrl_planner.nodes.to_messages import path_message, prediction_message, trajectory_message
from mfrl_planner.onboard.gauge import Unknown
from mfrl_planner.onboard.keeper import Answer
from mfrl_planner.planning.forecast import Forecast

# The path takes longer to build than the plan; it waits until the trajectory has been received.
PATH_DELAY_S = 0.05


class Outputs:
    def __init__(self, node: Node) -> None:
        self._node = node
        self._publishers = {topic.name: node.create_publisher(*topic) for topic in topics.OUTPUTS}
        self._undrawn: tuple[Answer, Header] | None = None
        self._path_timer = node.create_timer(
            PATH_DELAY_S, self._publish_path, clock=Clock(clock_type=ClockType.STEADY_TIME)
        )
        self._path_timer.cancel()
        self._spent: list[msg.PolynomialSegment] = []
        self._doubt = ""

    def publish_trajectory(self, answer: Answer, frame_id: str) -> None:
        header = self._header(frame_id)
        message = trajectory_message(answer, header, self._spent)
        self._publishers[topics.TRAJECTORY.name].publish(message)
        self._spent = message.segments  # the middleware latches its own copy
        self._undrawn = answer, header
        if self._path_timer.is_canceled():
            self._path_timer.reset()

    def publish_prediction(
        self, answer: Answer, forecast: Forecast | Unknown, reserve_soc: float, frame_id: str
    ) -> None:
        message = prediction_message(answer, forecast, reserve_soc, self._header(frame_id))
        self._publishers[topics.PREDICTED_SOC.name].publish(message)
        doubt = ""
        if isinstance(forecast, Unknown):
            doubt = f"the charge is unknown: {forecast.reason}"
        elif not forecast.enough_charge:
            waypoint = answer.plan.mission.describe(message.shortfall_waypoint)
            doubt = f"not enough charge: the {forecast.shortfall} limit is reached by {waypoint}"
        if doubt and doubt != self._doubt:
            self._node.get_logger().warning(doubt)
        self._doubt = doubt

    def destroy(self) -> None:
        """Nothing else withdraws a latched message."""
        self._node.destroy_timer(self._path_timer)
        for publisher in self._publishers.values():
            self._node.destroy_publisher(publisher)

    def _publish_path(self) -> None:
        self._path_timer.cancel()
        if self._undrawn:
            (answer, header), self._undrawn = self._undrawn, None
            self._publishers[topics.PATH.name].publish(path_message(answer.plan, header))

    def _header(self, frame_id: str) -> Header:
        return Header(stamp=self._node.get_clock().now().to_msg(), frame_id=frame_id)
