"""`ros2 launch mfrl_planner sim.launch.py firmware:=...`, and every way in which it ends."""

import pytest

pytest.importorskip("ros2launch")

import os
import signal
from contextlib import suppress

import psutil
from mfrl_planner.action import FlyMission
from mfrl_planner.msg import AutopilotStatus
from nav_msgs.msg import Odometry
from rcl_interfaces.srv import SetParameters
from rclpy.action import ActionClient
from rclpy.parameter import Parameter

from firmware.firmware_cases import each_firmware, processes_in, program_of
from mfrl_planner.nodes.client import START_TIMEOUT_S
from mfrl_planner.nodes.demo.run import DemoRecorder, fly
from mfrl_planner.nodes.sandbox import EXIT_TIMEOUT_S
from nodes.running import waypoints
from nodes.simulated_flight import POINTS_M
from support.launching import launched
from support.ports import free_port


def check_that_all_ends(launch, folder, stop):
    started = psutil.Process(launch.pid).children(recursive=True)
    stop()
    launch.wait(2 * EXIT_TIMEOUT_S)
    for process in psutil.wait_procs(started, EXIT_TIMEOUT_S)[1]:
        with suppress(psutil.NoSuchProcess):
            assert process.status() == psutil.STATUS_ZOMBIE
    assert processes_in(folder) == []
    assert list(folder.glob("mfrl-firmware-*")) == []


@pytest.mark.parametrize(
    ("firmware", "number"), [("px4", signal.SIGINT), ("ardupilot", signal.SIGTERM)]
)
def test_a_goal_is_flown_from_ground_to_ground_and_a_signal_ends_all(firmware, number, tmp_path):
    with launched(tmp_path, program_of(firmware)) as (launch, client):
        flown = fly(client, waypoints(POINTS_M), time_scale=5.0)
        print(f"{firmware}: {flown.tracking_m.max():.2f} m from the setpoint at most")
        assert flown.positions[-1, 1:] == pytest.approx(POINTS_M[-1], abs=0.5)
        assert flown.tracking_m.max() < 1.0
        check_that_all_ends(launch, tmp_path, lambda: launch.send_signal(number))


@each_firmware
def test_a_goal_is_flown_through_the_mavlink_bridge(firmware, tmp_path):
    with launched(tmp_path, program_of(firmware), f"mavlink_port:={free_port()}") as (
        launch,
        client,
    ):
        statuses, truths = [], []
        client.node.create_subscription(AutopilotStatus, "autopilot_status", statuses.append, 10)
        client.node.create_subscription(Odometry, "ground_truth", truths.append, 10)
        action = ActionClient(client.node, FlyMission, "fly_mission")
        client.wait_for(action.server_is_ready, START_TIMEOUT_S)
        client.wait_for(lambda: sum(one.ready for one in statuses) > 10 and truths, START_TIMEOUT_S)
        faster = Parameter("time_scale", value=5.0).to_parameter_msg()
        client.request(SetParameters, "simulator/set_parameters", parameters=[faster])
        mission = waypoints([(0.0, 0.0, 5.0), (20.0, 10.0, 5.0)])
        accepted = action.send_goal_async(FlyMission.Goal(mission=mission, arm=True, land=True))
        result = client.wait_for(client.wait_for(accepted.result).get_result_async().result).result
        assert result.error_code == FlyMission.Result.NONE, result.error_msg
        client.wait_for(lambda: statuses[-1].landed and not statuses[-1].armed)
        at = truths[-1].pose.pose.position
        assert (at.x, at.y, at.z) == pytest.approx((20, 10, 0), abs=0.8)
        check_that_all_ends(launch, tmp_path, lambda: launch.send_signal(signal.SIGINT))


@each_firmware
def test_a_firmware_that_dies_or_hangs_ends_the_launch(firmware, tmp_path):
    program = program_of(firmware)
    number, words = {
        "px4": (signal.SIGKILL, "died"),
        "ardupilot": (signal.SIGSTOP, "stopped answering"),
    }[firmware]
    with launched(tmp_path, program) as (launch, client):
        log = DemoRecorder(client)
        client.wait_for(lambda: log.positions, START_TIMEOUT_S)
        started = psutil.Process(launch.pid).children(recursive=True)
        running = next(one for one in started if one.exe() == os.path.realpath(program))
        check_that_all_ends(launch, tmp_path, lambda: running.send_signal(number))
    lines = (tmp_path / "launch.log").read_text().splitlines()
    assert any("FATAL" in line and words in line for line in lines)


def test_a_missing_firmware_ends_the_launch(tmp_path):
    with launched(tmp_path, tmp_path / "gone") as (launch, _):
        launch.wait(START_TIMEOUT_S)
    assert "gone does not exist" in (tmp_path / "launch.log").read_text()
