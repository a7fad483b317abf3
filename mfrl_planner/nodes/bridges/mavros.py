"""The node that talks to the autopilot through MAVROS. See docs/autopilot_bridges.md.

It joins MAVROS's router as MAVROS's own plugins do, on the two topics that carry MAVLink frames.
The plugins' topics lack the reset counter and fence changes, and their services block.
"""

import struct
from importlib.util import find_spec
from typing import Any

from pydantic import Field
from rclpy.node import Node
from rclpy.qos import QoSProfile, ReliabilityPolicy

from mfrl_planner.errors import OptionError
from mfrl_planner.nodes import topics
from mfrl_planner.nodes.bridges.base import AutopilotBridge, BridgeSettings
from mfrl_planner.nodes.bridges.mavlink import WARNING_PERIOD_S
from mfrl_planner.nodes.clock import steady_timer
from mfrl_planner.nodes.faults import exiting_on_error
from mfrl_planner.nodes.parameters import declare_settings, read_settings
from mfrl_planner.nodes.topic_reader import TopicReader

ROUTER_QOS = QoSProfile(depth=1000, reliability=ReliabilityPolicy.BEST_EFFORT)
_HEADER_FIELDS = "magic", "len", "incompat_flags", "compat_flags", "seq", "sysid", "compid"
_HEADER_BYTES = 10


class MavrosBridgeSettings(BridgeSettings):
    """The node's parameters."""

    uas_url: str = Field(
        "/uas1", description="MAVROS's: /uas and its tgt_system", pattern=r"^(/[A-Za-z]\w*)+$"
    )


class RouterTransport:
    """A `Transport` over `mavros_msgs/Mavlink`. It polls its topic at each `read`."""

    def __init__(self, node: Node, uas_url: str) -> None:
        from mavros_msgs.msg import Mavlink

        self._kind, self._arrived = Mavlink, bytearray()
        source = topics.Topic(Mavlink, f"{uas_url}/mavlink_source", ROUTER_QOS)
        self._source = TopicReader(node, source, self._receive, polled=True)
        self.sink = node.create_publisher(Mavlink, f"{uas_url}/mavlink_sink", ROUTER_QOS)

    def read(self) -> bytes:
        """Return the MAVLink frames that have arrived, as raw bytes."""
        self._source.poll()
        data = bytes(self._arrived)
        self._arrived.clear()
        return data

    def write(self, data: bytes) -> None:
        """Send one unsigned MAVLink 2 frame."""
        payload = data[_HEADER_BYTES:-2]
        payload += bytes(-len(payload) % 8)
        message = self._kind(
            **dict(zip(_HEADER_FIELDS, data, strict=False)),
            framing_status=self._kind.FRAMING_OK,
            msgid=int.from_bytes(data[7:_HEADER_BYTES], "little"),
            checksum=int.from_bytes(data[-2:], "little"),
            payload64=list(struct.unpack(f"<{len(payload) // 8}Q", payload)),
        )
        self.sink.publish(message)

    def _receive(self, message: Any, _: float) -> None:
        if message.framing_status != message.FRAMING_OK or message.msgid >= 2**24:
            return
        header = bytes(getattr(message, name) for name in _HEADER_FIELDS)
        header += message.msgid.to_bytes(3, "little")
        if message.magic == message.MAVLINK_V10:  # it has no flags, and one byte of id
            header = header[:2] + header[4:8]
        payload = struct.pack(f"<{len(message.payload64)}Q", *message.payload64)[: message.len]
        checksum = message.checksum.to_bytes(2, "little")
        self._arrived += header + payload + checksum + bytes(message.signature)


class MavrosBridgeNode(Node):
    """The `mavros_bridge` node. It exits with status 2 for a wrong parameter, or without MAVROS."""

    def __init__(self) -> None:
        super().__init__("mavros_bridge")
        declare_settings(self, MavrosBridgeSettings, read_only=True, shared=True)
        with exiting_on_error(self):
            settings = read_settings(self, MavrosBridgeSettings)
            if not find_spec("mavros_msgs"):
                raise OptionError("mavros_msgs is missing; install MAVROS, or use mavlink_bridge")
        self._transport = RouterTransport(self, settings.uas_url)
        self._bridge = AutopilotBridge(self, self._transport, settings)
        steady_timer(self, WARNING_PERIOD_S, self._warn_if_absent)
        self.get_logger().info(f"waiting for an autopilot on MAVROS's {settings.uas_url}")

    def _warn_if_absent(self) -> None:
        if not (sink := self._transport.sink).get_subscription_count():
            self.get_logger().warning(f"nothing reads {sink.topic_name}; is MAVROS running?")
