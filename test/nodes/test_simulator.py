"""The simulator node, in a process of its own."""

import math
import signal
import subprocess
from contextlib import contextmanager

import numpy as np
import pytest
from geometry_msgs.msg import Quaternion, Transform, Twist, Vector3
from mfrl_planner.msg import AutopilotStatus
from nav_msgs.msg import Odometry
from rcl_interfaces.srv import SetParameters
from rclpy.parameter import Parameter
from rosgraph_msgs.msg import Clock
from scipy.spatial.transform import Rotation
from sensor_msgs.msg import BatteryState
from trajectory_msgs.msg import MultiDOFJointTrajectory, MultiDOFJointTrajectoryPoint

from mfrl_planner.nodes.client import START_TIMEOUT_S
from mfrl_planner.nodes.from_messages import nanoseconds
from mfrl_planner.nodes.sandbox import node_process, private_network
from mfrl_planner.simulation.live.builtin_autopilot import TOUCHING_M
from support.planner_client import PlannerClient
from support.streams import HOP_S, SIMULATORS, hop


def setpoint(rows, stamp):
    (x, y, z, yaw), *slopes = rows.tolist()
    turn = Quaternion(z=math.sin(yaw / 2), w=math.cos(yaw / 2))
    twists = [
        [Twist(linear=Vector3(x=x, y=y, z=z), angular=Vector3(z=yaw))] for x, y, z, yaw in slopes
    ]
    point = MultiDOFJointTrajectoryPoint(
        transforms=[Transform(translation=Vector3(x=x, y=y, z=z), rotation=turn)],
        velocities=twists[0],
        accelerations=twists[1],
    )
    message = MultiDOFJointTrajectory(points=[point])
    message.header.stamp = stamp
    return message


def seconds(stamp):
    return nanoseconds(stamp) / 1e9


def xyz(vector):
    return np.array([vector.x, vector.y, vector.z])


def arguments(**parameters):
    return [word for name, value in parameters.items() for word in ("-p", f"{name}:={value}")]


@contextmanager
def running_simulator(**parameters):
    """A client that keeps every `odom` and `battery_state`. The node must then exit cleanly."""
    with (
        private_network(),
        node_process("simulator", *arguments(vehicle="reference", **parameters)) as process,
        PlannerClient(alive=lambda: process.poll() is None) as client,
    ):
        client.odometry, client.readings = [], []
        client.node.create_subscription(Odometry, "odom", client.odometry.append, 100)
        client.node.create_subscription(BatteryState, "battery_state", client.readings.append, 100)
        client.setpoints = client.node.create_publisher(MultiDOFJointTrajectory, "setpoint", 10)
        client.wait_for(
            lambda: (
                client.odometry and client.readings and client.setpoints.get_subscription_count()
            ),
            START_TIMEOUT_S,
        )
        yield client
        process.send_signal(signal.SIGINT)
        assert process.wait(60) == 0


@pytest.mark.parametrize("simulator", SIMULATORS)
def test_it_flies_a_stream_on_its_own_clock_and_reports_as_the_messages_define(simulator):
    with running_simulator(
        simulator=simulator, publish_clock=True, time_scale=4, soc=0.8
    ) as client:
        began = []

        def answer(message):
            if not began:
                began.append(seconds(message.clock) + 1.0)
            client.setpoints.publish(
                setpoint(hop(seconds(message.clock) - began[0]), message.clock)
            )

        client.node.create_subscription(Clock, "/clock", answer, 1)
        client.wait_for(
            lambda: began and seconds(client.odometry[-1].header.stamp) > began[0] + HOP_S + 1
        )

    for odometry in client.odometry:
        wanted, pose = hop(seconds(odometry.header.stamp) - began[0]), odometry.pose.pose
        attitude = Rotation.from_quat([*xyz(pose.orientation), pose.orientation.w])
        assert xyz(pose.position) == pytest.approx(wanted[0, :3], abs=0.1)
        assert attitude.as_euler("ZYX")[0] == pytest.approx(wanted[0, 3], abs=0.05)
        in_world = attitude.apply(xyz(odometry.twist.twist.linear))
        # The motors stop for the last centimetre, which the aircraft then falls.
        axes = 2 if wanted[0, 2] <= TOUCHING_M else 3
        assert in_world[:axes] == pytest.approx(wanted[1, :axes], abs=0.3)
    assert max(odometry.pose.pose.position.z for odometry in client.odometry) > 2.9

    times_s = [seconds(reading.header.stamp) for reading in client.readings]
    amps = np.array([reading.current for reading in client.readings])
    first, last = client.readings[0], client.readings[-1]
    assert (first.present, first.percentage) == (True, pytest.approx(0.8))
    assert first.voltage == pytest.approx(4 * 4.02)
    counted_ah = float(np.diff(times_s) @ amps[1:]) / 3600
    assert counted_ah < 0
    assert counted_ah == pytest.approx((last.percentage - 0.8) * last.design_capacity, rel=0.1)


def test_it_keeps_wall_time_survives_bad_setpoints_and_takes_a_new_wind():
    with running_simulator(start_up_m=5) as client:
        now = client.node.get_clock().now
        assert abs(seconds(client.odometry[-1].header.stamp) - now().nanoseconds / 1e9) < 60
        client.setpoints.publish(MultiDOFJointTrajectory())
        client.setpoints.publish(setpoint(np.full((3, 4), np.nan), now().to_msg()))
        changes = {"soc": 0.5, "time_scale": 2, "wind_north_mps": math.nan, "wind_east_mps": 5}
        parameters = [Parameter(name, value=to).to_parameter_msg() for name, to in changes.items()]
        service = "simulator/set_parameters"
        results = client.request(SetParameters, service, parameters=parameters).results
        assert [result.successful for result in results] == [False, False, False, True]
        client.wait_for(lambda: client.odometry[-1].pose.pose.orientation.y < -0.1)  # leans west
        assert xyz(client.odometry[-1].pose.pose.position) == pytest.approx([0, 0, 5], abs=0.5)


def test_it_reports_its_status_over_raised_ground_and_rehearses_faults():
    with running_simulator(
        start_up_m=3, ground_up_m=20, publish_clock=True, time_scale=4
    ) as client:
        statuses, truths = [], []
        client.node.create_subscription(AutopilotStatus, "autopilot_status", statuses.append, 100)
        client.node.create_subscription(Odometry, "ground_truth", truths.append, 100)

        def change(name, value):
            parameters = [Parameter(name, value=value).to_parameter_msg()]
            client.request(SetParameters, "simulator/set_parameters", parameters=parameters)

        client.wait_for(lambda: statuses and truths)
        status = statuses[-1]
        assert (status.armed, status.landed, status.home.z) == (True, False, 20)
        assert (status.origin_latitude_deg, status.origin_altitude_m) == (47.397742, -20)

        change("gnss_offset_east_m", 9.0)
        client.wait_for(
            lambda: statuses[-1].reset_count and client.odometry[-1].pose.pose.position.x > 8
        )
        assert xyz(truths[-1].pose.pose.position) == pytest.approx([0, 0, 23], abs=0.1)

        change("link_up", False)
        change("pilot_mode", "land")
        client.wait_for(lambda: truths[-1].pose.pose.position.z < 20.01)
        assert (statuses[-1].connected, statuses[-1].landed) == (False, False)
        assert client.odometry[-1].pose.pose.position.z > 22.9
        change("link_up", True)
        client.wait_for(lambda: statuses[-1].connected)
        assert (statuses[-1].armed, statuses[-1].landed) == (False, True)


def test_a_bad_parameter_ends_it_with_the_cause():
    words = arguments(vehicle="reference", soc=80)
    with private_network(), node_process("simulator", *words, stderr=subprocess.PIPE) as process:
        _, log = process.communicate(timeout=START_TIMEOUT_S)
    assert process.returncode == 2
    assert b"soc is 80" in log
    assert b"Traceback" not in log
