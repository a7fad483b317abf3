"""race.launch.py, under launch_testing."""

# ruff: noqa: E402 (the skip comes before the imports that would fail)
import pytest

launch_testing = pytest.importorskip("launch_testing")

import unittest
from contextlib import ExitStack

from ament_index_python import get_package_share_path
from launch.actions import IncludeLaunchDescription
from launch_testing.actions import ReadyToTest
from std_srvs.srv import SetBool

from launch import LaunchDescription
from mfrl_planner.nodes import topics
from mfrl_planner.nodes.client import START_TIMEOUT_S
from mfrl_planner.nodes.sandbox import private_network
from support.planner_client import PlannerClient

network = ExitStack()


@pytest.mark.launch_test
def generate_test_description():
    network.close()  # launch_testing may call this more than once
    network.enter_context(private_network())
    source = get_package_share_path("mfrl_planner") / "launch" / "race.launch.py"
    return LaunchDescription([IncludeLaunchDescription(str(source)), ReadyToTest()])


class TestRunning(unittest.TestCase):
    def test_the_aircraft_waits_where_a_race_may_start(self):
        self.addCleanup(network.close)
        with PlannerClient() as client:
            client.wait_for(
                lambda: client.request(SetBool, topics.RACE_SERVICE, data=True).success,
                START_TIMEOUT_S,
            )
