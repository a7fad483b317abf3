"""The bridge nodes, each in a process of its own, with a mock autopilot and a mock of MAVROS."""

import socket
import struct
import subprocess
import time
from contextlib import ExitStack, suppress
from importlib.util import find_spec

import numpy as np
import pytest
from builtin_interfaces.msg import Time
from mfrl_planner.msg import AutopilotCommand, AutopilotStatus
from rclpy.qos import QoSProfile, ReliabilityPolicy

from mfrl_planner.nodes import topics
from mfrl_planner.nodes.sandbox import node_process, private_network
from nodes.test_simulator import arguments, seconds, setpoint, xyz
from support.mock_autopilot import MockAutopilot
from support.planner_client import PlannerClient
from support.ports import free_port

HEARD = (
    *(topics.ODOM, topics.BATTERY_STATE, topics.WIND_ESTIMATE),
    *(topics.AUTOPILOT_STATUS, topics.AUTOPILOT_CONFIGURATION),
)


def over_udp(node, stack, port):
    end = stack.enter_context(socket.socket(type=socket.SOCK_DGRAM))
    end.setblocking(False)
    mock = MockAutopilot("px4", lambda data: end.sendto(data, ("127.0.0.1", port)))

    def read():
        with suppress(BlockingIOError):
            while True:
                mock.take(end.recv(4096))

    node.create_timer(0.02, read)
    return mock


def over_mock_mavros(node, *_):
    """As its router does, it publishes each frame, and sends on each frame that it is given."""
    from mavros_msgs.msg import Mavlink

    qos = QoSProfile(depth=1000, reliability=ReliabilityPolicy.BEST_EFFORT)
    source = node.create_publisher(Mavlink, "/uas1/mavlink_source", qos)
    names = "magic", "len", "incompat_flags", "compat_flags", "seq", "sysid", "compid"

    def publish(data):
        *header, low, high = struct.unpack_from("<7BHB", data)
        # The router copies whole words, so the last may hold anything after the payload.
        padded = data[10:-2].ljust(-(-header[1] // 8) * 8, b"\xaa")
        fields = dict(zip(names, header, strict=True)) | {"msgid": low | high << 16}
        fields |= {"payload64": np.frombuffer(padded, "<u8").tolist(), "framing_status": 1}
        source.publish(Mavlink(**fields, checksum=struct.unpack("<H", data[-2:])[0]))

    def send(frame):
        header = [getattr(frame, name) for name in names]
        data = struct.pack("<7BHB", *header, frame.msgid & 0xFFFF, frame.msgid >> 16)
        data += np.array(frame.payload64, "<u8").tobytes()[: frame.len]
        mock.take(data + struct.pack("<H", frame.checksum))

    mock = MockAutopilot("px4", publish)
    node.create_subscription(Mavlink, "/uas1/mavlink_sink", send, qos)
    return mock


@pytest.mark.parametrize("name", ["mavlink_bridge", "mavros_bridge"])
def test_a_bridge_publishes_takes_commands_and_guards_the_stream(name):
    port = free_port()
    parameters, attach = {"connection": f"udpin:127.0.0.1:{port}"}, over_udp
    if name == "mavros_bridge":
        pytest.importorskip("mavros_msgs")
        parameters, attach = {}, over_mock_mavros
    with (
        private_network(),
        node_process(name, *arguments(watchdog_grace_s=1.0, **parameters)) as process,
        PlannerClient(alive=lambda: process.poll() is None) as client,
        ExitStack() as stack,
    ):
        node, heard, began_s = client.node, {}, time.monotonic()
        for kind, topic, qos in HEARD:
            node.create_subscription(kind, topic, lambda got, t=topic: heard.update({t: got}), qos)
        commands = node.create_publisher(*topics.AUTOPILOT_COMMAND)
        setpoints = node.create_publisher(*topics.SETPOINT)
        mock = attach(node, stack, port)
        mock.armed, mock.landed = True, False
        mock.position_m, mock.velocity_mps = [1, 2, -3], [4, 0, 0]
        node.create_timer(0.05, lambda: mock.stream(100 + time.monotonic() - began_s - mock.boot_s))

        client.wait_for(lambda: len(heard) == len(HEARD) and heard["autopilot_status"].ready)
        odometry, battery = heard["odom"], heard["battery_state"]
        assert xyz(odometry.pose.pose.position) == pytest.approx([2, 1, 3])
        assert xyz(odometry.twist.twist.linear) == pytest.approx([4, 0, 0], abs=1e-6)  # forward
        assert seconds(odometry.header.stamp) == pytest.approx(time.time(), abs=5)
        assert (battery.voltage, battery.current) == (16, -12.5)
        assert heard["wind_estimate"].twist.twist.linear.x == 4
        assert heard["autopilot_configuration"].id == heard["autopilot_status"].configuration_id

        hold = setpoint(np.array([[5.0, 6, 7, 0], [0] * 4, [0] * 4]), Time())
        stream = node.create_timer(0.05, lambda: setpoints.publish(hold))
        client.wait_for(
            lambda: commands.get_subscription_count() and setpoints.get_subscription_count()
        )
        commands.publish(AutopilotCommand(request=99))
        commands.publish(AutopilotCommand(request=AutopilotCommand.OFFBOARD))
        client.wait_for(lambda: heard["autopilot_status"].mode == AutopilotStatus.OFFBOARD)
        sent = client.wait_for(lambda: mock.got("SET_POSITION_TARGET_LOCAL_NED"))[0]
        assert (sent.x, sent.y, sent.z) == (6, 5, -7)
        stream.cancel()
        client.wait_for(lambda: heard["autopilot_status"].mode == AutopilotStatus.RETURN)
        assert heard["autopilot_status"].failsafe
    assert process.returncode == 0


@pytest.mark.parametrize(
    ("name", "parameters", "words"),
    [
        ("mavlink_bridge", {"connection": "COM3"}, "connection is 'COM3', but must be like"),
        ("mavros_bridge", {"frame_id": "map"}, "mavros_msgs is missing"),
    ],
)
def test_a_bridge_that_cannot_start_says_why(name, parameters, words):
    if name == "mavros_bridge" and find_spec("mavros_msgs"):
        pytest.skip("mavros_msgs is installed")
    with (
        private_network(),
        node_process(name, *arguments(**parameters), stderr=subprocess.PIPE, text=True) as process,
    ):
        assert words in process.communicate(timeout=120)[1]
        assert process.returncode == 2
