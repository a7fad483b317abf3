"""A whole day's work with the executor's process, on the built-in simulator."""

import math
from contextlib import ExitStack

import numpy as np
import pytest
from geometry_msgs.msg import Point
from mfrl_planner.action import FlyMission
from mfrl_planner.srv import SetFences, SetHome, TakeOff
from std_srvs.srv import Trigger

from mfrl_planner import msg
from mfrl_planner.nodes.sandbox import node_process
from nodes.flying import running_suite
from nodes.running import NAMESPACE, waypoints
from support.integrator import AT_THE_SURVEY, SURVEY_HEIGHT_M, Integrator, survey_file

EXECUTOR = {"vehicle": "x500", "use_sim_time": True}
SIMULATOR = {"vehicle": "x500", "publish_clock": True, "self_arming": False, "ground_up_m": 7.0}
ARGUMENTS = "-r", f"__ns:={NAMESPACE}", "-p", "vehicle:=x500", "-p", "use_sim_time:=true"


@pytest.fixture(autouse=True)
def own_ros_home(tmp_path, monkeypatch):
    monkeypatch.setenv("ROS_HOME", str(tmp_path))


def test_a_survey_file_is_flown_from_disarmed_to_disarmed_by_one_executor(tmp_path):
    simulator = SIMULATOR | AT_THE_SURVEY
    with running_suite(tmp_path, executor=EXECUTOR, simulator=simulator) as (flying, _):
        user, (path, corners_m) = Integrator(flying.client), survey_file(tmp_path, 1)
        with node_process("executor", *ARGUMENTS) as second:
            degrees = waypoints([(8.5004, 47.4003, 20.0)])
            assert "wgs84" in flying.result(flying.send(degrees)).error_msg
            assert user.code(user.send([(0, 0, 5)])) == "NOT_ARMED"
            user.simulate(time_scale=10.0)
            status, output = user.send_mission(path, "--arm")
            assert second.wait(60) == 2
        assert status == 0, output
        assert user.wait_until_down(1.0) and math.dist(user.position_m, (0, 0, 7)) < 0.3
        corners_m = np.insert(corners_m, 2, 7 + SURVEY_HEIGHT_M, axis=1)
        assert (
            np.linalg.norm(np.array(user.truths)[:, None, 1:4] - corners_m, axis=2)
            .min(axis=0)
            .max()
            < 1
        )
        kinds = [event.kind for event in user.events]
        assert kinds.count(msg.FlightEvent.PAYLOAD_COMMAND_SENT) == 2
        assert kinds.count(msg.FlightEvent.WAYPOINT_REACHED) >= len(corners_m) + 2


def test_the_services_and_a_restart_in_flight(tmp_path):
    with (
        running_suite(tmp_path, executor=EXECUTOR, simulator=SIMULATOR) as (flying, processes),
        ExitStack() as stack,
    ):
        user, request = Integrator(flying.client), flying.client.request
        assert "cannot pause while idle" in request(Trigger, "pause").message
        assert request(TakeOff, "take_off").error_code == FlyMission.Result.NOT_ARMED
        keep_out = msg.Fence(kind=msg.Fence.EXCLUSION, centre=Point(x=40.0), radius_m=10.0)
        assert request(SetFences, "set_fences", fences=[keep_out], ceiling_m=30.0).success
        assert "inside exclusion" in request(SetHome, "set_home", position=Point(x=40.0)).message
        assert request(SetHome, "set_home", position=Point(x=-5.0, z=7.0)).success
        user.simulate(time_scale=8.0)
        assert request(TakeOff, "take_off", height_m=5.0, arm=True).success
        assert user.wait(20.0, lambda: user.events and user.events[-1].text == "holding")
        assert user.position_m == pytest.approx([0, 0, 12], abs=0.5)

        handle = user.cruise([(45, 25, 8), (85, 0, 8)], 4.0)
        user.trigger("pause")
        assert user.wait(10.0, lambda: user.truths[-1][4] < 0.1)
        user.trigger("resume")
        assert user.code(handle) == "NONE"

        user.simulate(time_scale=1.0)
        flying.client._alive = lambda: True
        processes["executor"].kill()
        user.wait(1.0)
        user.flight = ""
        stack.enter_context(node_process("executor", *ARGUMENTS))
        assert user.wait(120.0, lambda: user.flight == "holding")
        user.simulate(time_scale=8.0)
        user.trigger("return_home")
        assert user.wait_until_down() and math.dist(user.position_m, (-5, 0, 7)) < 0.3
        assert np.hypot(*(np.array(user.truths)[:, 1:3] - (40, 0)).T).min() > 10
