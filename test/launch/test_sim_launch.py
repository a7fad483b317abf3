"""sim.launch.py, under launch_testing."""

# ruff: noqa: E402 (the skips come before the imports that would fail)
import pytest

launch_testing = pytest.importorskip("launch_testing")
pytest.importorskip("gz.sim")

import unittest
from contextlib import ExitStack

from ament_index_python import get_package_share_path
from launch.actions import IncludeLaunchDescription
from launch_testing.actions import ReadyToTest
from launch_testing.asserts import assertExitCodes

from launch import LaunchDescription
from mfrl_planner.nodes.sandbox import private_network
from nodes.running import NAMESPACE
from nodes.simulated_flight import SOC, VEHICLE, check_that_it_flies_as_forecast
from support.planner_client import PlannerClient

network = ExitStack()


@pytest.mark.launch_test
def generate_test_description():
    network.close()  # launch_testing may call this more than once
    network.enter_context(private_network())
    source = get_package_share_path("mfrl_planner") / "launch" / "sim.launch.py"
    arguments = {"vehicle": VEHICLE, "soc": str(SOC), "namespace": NAMESPACE}
    suite = IncludeLaunchDescription(str(source), launch_arguments=arguments.items())
    return LaunchDescription([suite, ReadyToTest()])


class TestRunning(unittest.TestCase):
    def test_a_mission_is_flown_in_gazebo(self):
        with PlannerClient(NAMESPACE) as client:
            check_that_it_flies_as_forecast(client)


@launch_testing.post_shutdown_test()
class TestStopped(unittest.TestCase):
    def test_every_node_exits_cleanly(self, proc_info):
        network.close()
        assertExitCodes(proc_info)
