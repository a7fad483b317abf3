"""The executor's end of the autopilot interface."""

from collections.abc import Callable
from dataclasses import replace

from rclpy.node import Node

from mfrl_planner import msg
from mfrl_planner.autopilot.interface import (
    AutopilotCommand,
    AutopilotConfiguration,
    AutopilotStatus,
)
from mfrl_planner.nodes import topics
from mfrl_planner.nodes.conversions.autopilot_messages import (
    command_message,
    configuration_from,
    status_from,
)
from mfrl_planner.nodes.faults import logging_errors
from mfrl_planner.nodes.topic_reader import TopicReader

STATUS_TIMEOUT_S = 1.5
POLL_PERIOD_S = 0.03  # every second setpoint, which halves what an idle executor spends on it


class AutopilotClient:
    """Reads the status and sends commands. `on_configuration` runs in the node's thread."""

    def __init__(
        self, node: Node, on_configuration: Callable[[AutopilotConfiguration], None]
    ) -> None:
        self._node, self._on_configuration = node, on_configuration
        self._status: AutopilotStatus | None = None
        self._now_s = self._polled_s = self._silent_s = 0.0
        self._reader = TopicReader(node, topics.AUTOPILOT_STATUS, self._receive, polled=True)
        self._commands = node.create_publisher(*topics.AUTOPILOT_COMMAND)
        kind, name, qos = topics.AUTOPILOT_CONFIGURATION
        node.create_subscription(kind, name, self._configure, qos)

    def status(self, now_s: float) -> AutopilotStatus | None:
        """Return the latest status, or None until a bridge appears. Silence is a lost link."""
        # Counted in steps, so that a jump of the clock or a stall is not taken for silence.
        step_s, self._now_s = now_s - self._now_s, now_s
        self._silent_s += min(max(step_s, 0.0), STATUS_TIMEOUT_S / 5)
        if not 0 <= now_s - self._polled_s < POLL_PERIOD_S:
            self._polled_s = now_s
            self._reader.poll()
            if self._status is None and self._reader.has_publisher():
                self._status = AutopilotStatus()
        if self._status and self._status.connected and self._silent_s > STATUS_TIMEOUT_S:
            self._status = replace(self._status, connected=False)
        return self._status

    def command(self, command: AutopilotCommand) -> None:
        """Send a command to the bridge."""
        self._commands.publish(command_message(command))

    def _receive(self, message: msg.AutopilotStatus, _: float) -> None:
        self._status, self._silent_s = status_from(message), 0.0

    def _configure(self, message: msg.AutopilotConfiguration) -> None:
        with logging_errors(self._node, "autopilot_configuration ignored"):
            self._on_configuration(configuration_from(message))
