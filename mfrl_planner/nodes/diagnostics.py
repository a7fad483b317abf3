"""A node's health on /diagnostics, laid out as diagnostic_updater does."""

from collections.abc import Callable, Mapping

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue
from rclpy.node import Node

from mfrl_planner.nodes import topics
from mfrl_planner.nodes.clock import header_now, steady_timer
from mfrl_planner.onboard.health import Health

PERIOD_S = 1.0


def publish_diagnostics(node: Node, diagnose: Callable[[], Mapping[str, Health]]) -> None:
    """Each second from now on, publish the health that `diagnose` returns for each part."""
    publisher = node.create_publisher(*topics.DIAGNOSTICS)
    name = node.get_fully_qualified_name().lstrip("/")

    def publish() -> None:
        statuses = [
            DiagnosticStatus(
                level=bytes([health.level]),
                name=f"{name}: {part}",
                message=health.summary,
                hardware_id=node.get_namespace(),
                values=[KeyValue(key=key, value=text) for key, text in health.values.items()],
            )
            for part, health in diagnose().items()
        ]
        publisher.publish(DiagnosticArray(header=header_now(node, ""), status=statuses))

    steady_timer(node, PERIOD_S, publish)
