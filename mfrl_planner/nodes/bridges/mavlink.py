"""The node that talks to the autopilot over serial, UDP or TCP. See docs/autopilot_bridges.md."""

from pydantic import Field
from rclpy.node import Node

from mfrl_planner.autopilot.link.transports import open_transport
from mfrl_planner.nodes.bridges.base import AutopilotBridge, BridgeSettings
from mfrl_planner.nodes.clock import steady_timer
from mfrl_planner.nodes.faults import exiting_on_error
from mfrl_planner.nodes.parameters import declare_settings, read_settings

WARNING_PERIOD_S = 5.0


class MavlinkBridgeSettings(BridgeSettings):
    """The node's parameters."""

    connection: str = Field("", description="/dev/ttyACM0,921600, udpin:, udpout: or tcp:HOST:PORT")


class MavlinkBridgeNode(Node):
    """The `mavlink_bridge` node. It exits with status 2 if a parameter is wrong."""

    def __init__(self) -> None:
        super().__init__("mavlink_bridge")
        declare_settings(self, MavlinkBridgeSettings, read_only=True, shared=True)
        with exiting_on_error(self):
            settings = read_settings(self, MavlinkBridgeSettings)
            self._transport = open_transport(settings.connection)
        self._connection = settings.connection
        self._bridge = AutopilotBridge(self, self._transport, settings)
        steady_timer(self, WARNING_PERIOD_S, self._warn_if_closed)
        self.get_logger().info(f"waiting for an autopilot on {settings.connection}")

    def _warn_if_closed(self) -> None:
        if self._transport.error:
            self.get_logger().warning(f"{self._connection}: {self._transport.error}; trying again")
