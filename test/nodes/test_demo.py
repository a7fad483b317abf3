"""The whole suite in Gazebo, each node in a process of its own."""

import re
import subprocess
import sys
from contextlib import ExitStack

import pytest

from mfrl_planner.nodes.client import START_TIMEOUT_S
from mfrl_planner.nodes.sandbox import node_process, private_network
from nodes.running import NAMESPACE
from nodes.simulated_flight import SOC, VEHICLE, check_that_it_flies_as_forecast
from support.planner_client import PlannerClient
from support.streams import needs_gazebo

pytestmark = needs_gazebo


def test_the_suite_flies_what_sim_launch_does():
    common = "-r", f"__ns:={NAMESPACE}", "-p", f"vehicle:={VEHICLE}", "-p"
    truth = "publish_clock:=true", "-p", "simulator:=gazebo", "-p", f"soc:={SOC}"
    nodes = {"planner": ["use_sim_time:=true"], "executor": ["use_sim_time:=true"]}
    with private_network(), ExitStack() as running:
        processes = [
            running.enter_context(node_process(name, *common, *own))
            for name, own in (nodes | {"simulator": truth}).items()
        ]
        with PlannerClient(
            NAMESPACE, lambda: all(one.poll() is None for one in processes)
        ) as client:
            check_that_it_flies_as_forecast(client)
    assert [process.returncode for process in processes] == [0, 0, 0]


def test_the_demo_prints_predicted_and_flown_charge_and_saves_a_plot(tmp_path):
    command = [sys.executable, "-m", "mfrl_planner.nodes.demo", "--plot", "flight.png"]
    done = subprocess.run(
        command, cwd=tmp_path, capture_output=True, text=True, timeout=2 * START_TIMEOUT_S
    )
    assert done.returncode == 0, done.stderr
    assert "Traceback" not in done.stderr
    predicted, flown = map(float, re.search(r"landing +(\S+)% +(\S+)%", done.stdout).groups())
    assert flown == pytest.approx(predicted, abs=2)
    assert flown < 80
    assert (tmp_path / "flight.png").read_bytes().startswith(b"\x89PNG")
