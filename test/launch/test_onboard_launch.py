"""onboard.launch.py, under launch_testing."""

# ruff: noqa: E402 (the skip comes before the imports that would fail)
import pytest

launch_testing = pytest.importorskip("launch_testing")

import unittest
from contextlib import ExitStack
from functools import partial

from ament_index_python import get_package_share_path
from launch.actions import IncludeLaunchDescription
from launch_testing.actions import ReadyToTest
from launch_testing.asserts import assertExitCodes
from nav_msgs.msg import Odometry
from rcl_interfaces.srv import GetParameters

from launch import LaunchDescription
from mfrl_planner.nodes.sandbox import private_network
from nodes.flying import Flying, Result
from nodes.running import NAMESPACE, battery, waypoints
from support.planner_client import PlannerClient

network = ExitStack()


@pytest.mark.launch_test
def generate_test_description():
    network.close()  # launch_testing may call this more than once
    network.enter_context(private_network())
    source = get_package_share_path("mfrl_planner") / "launch" / "onboard.launch.py"
    arguments = {"vehicle": "x500", "namespace": NAMESPACE, "odom_topic": "estimator/odom"}
    onboard = IncludeLaunchDescription(str(source), launch_arguments=arguments.items())
    return LaunchDescription([onboard, ReadyToTest()])


class TestRunning(unittest.TestCase):
    def test_the_planner_is_active_in_its_namespace_and_forecasts(self):
        with PlannerClient(NAMESPACE) as client:
            assert client.state() == "active"
            (vehicle,) = client.call(GetParameters, "get_parameters", names=["vehicle"]).values
            assert vehicle.string_value == "x500"
            answer = client.plan(waypoints())
            prediction = client.report(battery(0.9), lambda got: got.known)
            assert (prediction.trajectory_id, prediction.enough_charge) == (answer.id, True)

    def test_the_executor_flies_from_the_odometry_that_it_is_given(self):
        with PlannerClient(NAMESPACE) as client:
            flying, odometry = Flying(client), Odometry()
            odometry.pose.pose.position.x = 7.0
            for name, message in (("estimator/odom", odometry), ("battery_state", battery(0.9))):
                publisher = client.node.create_publisher(type(message), name, 1)
                client.node.create_timer(0.05, partial(publisher.publish, message))
            handle = flying.start([(7.0, 0.0, 0.5)])
            assert flying.result(handle).error_code == Result.NONE
            assert flying.setpoints[0][0, :3] == pytest.approx([7, 0, 0], abs=0.1)
            assert flying.more_setpoints(5)[-1, 0, :3] == pytest.approx([7, 0, 0.5], abs=1e-3)


@launch_testing.post_shutdown_test()
class TestStopped(unittest.TestCase):
    def test_the_nodes_exit_cleanly(self, proc_info):
        network.close()
        assertExitCodes(proc_info)
