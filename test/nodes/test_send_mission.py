"""`send_mission` against a mock of the executor, which is a real action server."""

import json
import math
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest
import rclpy
from mfrl_planner.action import FlyMission
from rclpy.action import ActionServer, CancelResponse
from rclpy.executors import SingleThreadedExecutor
from rclpy.task import Future

from mfrl_planner import msg
from mfrl_planner.errors import OptionError
from mfrl_planner.mission.goal_file import read_goal_file
from mfrl_planner.nodes import topics
from mfrl_planner.nodes.sandbox import private_network
from mfrl_planner.nodes.send_mission.goal import goal_of
from mission.mission_files import RETURN, at, command, plan, takeoff, waypoint, wpl

PROGRAM = Path(__file__).resolve().parents[2] / "scripts" / "send_mission"
TABLE = "x,y,z\n0,0,0\n0,0,5\n20,0,5\n"
NAN = math.nan


def saved(folder, content):
    path = folder / "mission.txt"
    path.write_text(content if isinstance(content, str) else json.dumps(content))
    return path


def goal_from(folder, content, frame=None):
    return goal_of(read_goal_file(saved(folder, content), 30.0, False), frame)


def assert_points(goal, expected):
    points = [(at.position.x, at.position.y, at.position.z) for at in goal.mission.waypoints]
    np.testing.assert_allclose(points, expected, rtol=0, atol=1e-9)


def test_the_take_off_and_the_return_follow_the_real_home(tmp_path):
    rows = [command(178, 2, 1.5), takeoff(10), waypoint(20_000, 9_000, 40), waypoint(0, 0, 40)]
    document = plan([*rows, RETURN])
    fence = {"inclusion": False, "circle": {"center": at(70, -80), "radius": 9}}
    document["geoFence"] = {"circles": [fence]}
    goal = goal_from(tmp_path, document)
    far, planned_home = at(20_000, 9_000)[::-1], at(0, 0)[::-1]
    assert_points(goal, [(NAN, NAN, 10), (*far, 40), (*planned_home, 40), (0, 0, 40), (0, 0, 0)])
    assert (goal.mission.header.frame_id, goal.land) == ("wgs84", True)
    assert goal.mission.waypoints[0].speed_mps == 1.5
    (circle,) = goal.mission.fences
    assert (circle.centre.y, circle.centre.x) == pytest.approx(at(70, -80), abs=1e-9)
    assert (circle.kind, circle.radius_m) == (msg.Fence.EXCLUSION, 9)


def test_a_file_with_no_home_keeps_its_first_waypoint(tmp_path):
    rows = [takeoff(10), waypoint(30, 0, 10), waypoint(60, 0, 10)]
    goal = goal_from(tmp_path, wpl(rows, home=(0, 0, 0)))
    assert_points(goal, [(NAN, NAN, 10), (*at(30, 0)[::-1], 10), (*at(60, 0)[::-1], 10)])
    assert not goal.land


def test_tables(tmp_path):
    goal = goal_from(tmp_path, "lat,lon,alt\n47.1,8.1,10\n47.101,8.1,10\n47.1,8.1,0\n")
    assert_points(goal, [(8.1, 47.1, 10), (8.1, 47.101, 10), (8.1, 47.1, 0)])
    assert goal.land
    goal = goal_from(tmp_path, TABLE)
    assert_points(goal, [(0, 0, 5), (20, 0, 5)])
    assert goal.mission.header.frame_id == "home"
    assert len(goal_from(tmp_path, TABLE, "site").mission.waypoints) == 3
    with pytest.raises(OptionError, match="in metres"):
        goal_from(tmp_path, TABLE, "wgs84")


class MockExecutor:
    """Ends each goal with `code`. If that is CANCELLED, it waits for the cancel."""

    def __init__(self, context):
        self.code, self.goals = 0, []
        self._node = rclpy.create_node("executor", namespace="/drone", context=context)
        self._node.declare_parameter("vehicle", "crazyflie")
        self._events = self._node.create_publisher(*topics.FLIGHT_EVENTS)
        self._server = ActionServer(
            self._node,
            FlyMission,
            topics.FLY_ACTION,
            self._fly,
            cancel_callback=lambda _: CancelResponse.ACCEPT,
        )
        self._executor = SingleThreadedExecutor(context=context)
        self._executor.add_node(self._node)
        self._over = None

    def close(self):
        self._executor.shutdown()
        self._server.destroy()
        self._node.destroy_node()

    async def _fly(self, handle):
        self.goals.append(handle)
        if self.code == FlyMission.Result.CANCELLED:
            self._over = Future(executor=self._executor)
            await self._over
            handle.canceled()
        else:
            handle.abort() if self.code else handle.succeed()
        return FlyMission.Result(error_code=self.code, error_msg="the cause", soc_end=0.5)

    def run(self, path, *flags, namespace="/drone"):
        """Return the exit status and the output. A goal that waits gets Ctrl-C, twice over."""
        output = path.with_suffix(".log")
        words = [sys.executable, PROGRAM, path, *flags, "--ros-args", "-r", f"__ns:={namespace}"]
        give_up_s, is_interrupted = time.monotonic() + 60, False
        with output.open("w") as log, subprocess.Popen(words, stdout=log, stderr=log) as process:
            while process.poll() is None and time.monotonic() < give_up_s:
                self._executor.spin_once(0.05)
                if not self._over or self._over.done():
                    continue
                self._events.publish(msg.FlightEvent(text="an event"))
                self.goals[-1].publish_feedback(FlyMission.Feedback(phase=1, soc=0.9))
                if self.goals[-1].is_cancel_requested:
                    self._over.set_result(None)
                elif not is_interrupted and all(
                    text in output.read_text() for text in ("an event", "flying: 0 of 2")
                ):
                    is_interrupted = True
                    process.send_signal(signal.SIGINT)
                    time.sleep(0.1)
                    process.send_signal(signal.SIGINT)
            process.kill()
        return process.returncode, output.read_text()


@pytest.fixture
def executor():
    with private_network():
        context = rclpy.Context()
        rclpy.init(args=[], context=context)
        executor = MockExecutor(context)
        yield executor
        executor.close()
        context.shutdown()


def test_a_file_is_flown_with_the_executors_return_height(tmp_path, executor):
    path = saved(tmp_path, plan([takeoff(0.5), waypoint(9, 0, 0.5), command(211, 1), RETURN]))
    status, output = executor.run(path, "--arm", "--payload", "0.01", "--speed", "2")
    assert (status, "flown" in output, "Not triggered" in output) == (0, True, False), output
    goal = executor.goals[0].request
    assert [one.position.z for one in goal.mission.waypoints] == [0.5, 0.5, 1, 1, 0]
    assert (goal.arm, goal.land, goal.below_home) == (True, True, False)
    assert (goal.mission.options.payload_kg, goal.mission.options.speed_mps) == (0.01, 2)
    assert [(one.waypoint, one.mav_command) for one in goal.commands] == [(2, 211)]


@pytest.mark.parametrize(("name", "expected"), [("NOT_ARMED", 2), ("CANCELLED", 1)])
def test_a_refusal_and_ctrl_c_have_their_exit_status(tmp_path, executor, name, expected):
    executor.code = getattr(FlyMission.Result, name)
    status, output = executor.run(saved(tmp_path, TABLE))
    assert (status, f"{name}: the cause" in output) == (expected, True), output
    assert not executor.goals[0].request.arm


def test_no_executor_and_an_unreadable_file_are_named(tmp_path, executor):
    status, output = executor.run(saved(tmp_path, TABLE), "--timeout", "0.5", namespace="/other")
    assert (status, "no executor answered on /other/fly_mission" in output) == (2, True), output
    status, output = executor.run(saved(tmp_path, "x,y,z\n0,0,a\n"))
    assert (status, "line 2" in output, executor.goals) == (2, True, []), output
