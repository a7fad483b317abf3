from contextlib import ExitStack
from importlib.util import find_spec

import pytest

# An installation by pip has no ROS. Where ROS is, unbuilt messages are a failure and not a skip.
collect_ignore_glob = [] if find_spec("rclpy") else ["*.py"]


@pytest.fixture
def start(tmp_path):
    """Starts a planner process with these parameters, for one test."""
    from nodes.running import running_planner

    with ExitStack() as stack:
        yield lambda **parameters: stack.enter_context(running_planner(tmp_path, **parameters))


@pytest.fixture(scope="module")
def configured(tmp_path_factory):
    """Configures one planner process afresh with these parameters, which saves starting another."""
    from nodes.running import running_planner

    with running_planner(tmp_path_factory.mktemp("planner"), autostart="false") as node:
        yield node.reconfigured
