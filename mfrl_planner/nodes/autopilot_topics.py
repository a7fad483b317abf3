"""Publishing an autopilot's status and configuration, for the bridges and the simulator."""

import math
from collections.abc import Callable
from dataclasses import replace

from builtin_interfaces.msg import Time
from rclpy.node import Node
from std_msgs.msg import Header

from mfrl_planner import msg
from mfrl_planner.autopilot.interface import AutopilotInterface, AutopilotStatus
from mfrl_planner.errors import MfrlError
from mfrl_planner.nodes import topics
from mfrl_planner.nodes.conversions.autopilot_messages import (
    command_from,
    configuration_message,
    status_message,
)

STATUS_PERIOD_S = 0.09  # just under five ticks of 20 ms


class AutopilotTopics:
    """Puts an `AutopilotInterface` on its three topics, and logs what changes."""

    def __init__(self, node: Node, autopilot: AutopilotInterface, frame_id: str) -> None:
        self._logger, self._autopilot, self._frame_id = node.get_logger(), autopilot, frame_id
        self._status, self._status_s, self._configuration_id = AutopilotStatus(), -math.inf, 0
        # Reliable, which serves subscribers of either kind.
        self._status_out = node.create_publisher(*topics.AUTOPILOT_STATUS[:2], topics.RELIABLE)
        self._configuration_out = node.create_publisher(*topics.AUTOPILOT_CONFIGURATION)
        command = topics.AUTOPILOT_COMMAND
        node.create_subscription(command.kind, command.name, self._on_command, command.qos)

    def publish(self, now_s: float, stamp: Callable[[], Time]) -> AutopilotStatus:
        """Publish the status if it has changed or is due, and return it.

        Call it before publishing odometry, so that an estimator reset is announced before its jump.
        """
        before, status = self._status, self._autopilot.status()
        changed = replace(status, uptime_s=before.uptime_s, home_m=before.home_m) != before
        if not changed and 0 <= now_s - self._status_s < STATUS_PERIOD_S:
            return status
        self._status, self._status_s = status, now_s
        header = Header(stamp=stamp(), frame_id=self._frame_id)
        if status.configuration_id != self._configuration_id:
            self._configuration_id = status.configuration_id
            if configuration := self._autopilot.configuration():
                self._configuration_out.publish(configuration_message(configuration, header))
        self._status_out.publish(status_message(status, header))
        if (text := _summary(status)) != _summary(before):
            self._logger.info(text)
        if status.message and status.message != before.message:
            self._logger.warning(status.message)
        return status

    def _on_command(self, message: msg.AutopilotCommand) -> None:
        try:
            self._autopilot.command(command_from(message))
        except MfrlError as error:
            self._logger.error(f"command ignored: {error}", throttle_duration_sec=5.0)


def _summary(status: AutopilotStatus) -> str:
    if not status.connected:
        return "the autopilot is not connected"
    return (
        f"{status.firmware or 'the autopilot'} is {'armed' if status.armed else 'disarmed'} "
        f"{'on the ground' if status.landed else 'in the air'}, in {status.mode.value} mode"
        f"{' by a failsafe' if status.failsafe else ''}"
        f"{'' if status.ready else '; reading its parameters and fences'}"
    )
