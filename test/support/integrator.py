"""What an integrator does with the running nodes, and what the simulator's truth then shows."""

import json
import math
import subprocess
import sys
from pathlib import Path

import numpy as np
from ament_index_python import get_package_prefix
from mfrl_planner.action import FlyMission
from rcl_interfaces.srv import SetParameters
from rclpy.action import ActionClient
from rclpy.parameter import Parameter
from std_srvs.srv import Trigger

from mfrl_planner.executor.goals.goal import ResultCode
from mfrl_planner.nodes import topics
from mfrl_planner.nodes.client import START_TIMEOUT_S
from mfrl_planner.nodes.from_messages import nanoseconds
from mission.mission_files import HOME, RETURN, at, command, plan, plan_item, takeoff, waypoint
from nodes.running import waypoints

CODE_NAMES = {getattr(FlyMission.Result, code.name): code.name for code in ResultCode}
UNREADY = ("NO_ODOMETRY", "CHARGE_UNKNOWN", "AUTOPILOT_NOT_READY")
AT_THE_SURVEY = {"origin_latitude_deg": HOME[0], "origin_longitude_deg": HOME[1]}
SURVEY_HEIGHT_M, TRIGGER_DISTANCE = 15.0, 206


def survey_file(folder, seed):
    """A QGroundControl plan with a survey of three lines, a fence and a return; and its corners."""
    turn = np.exp(1j * np.random.default_rng(seed).uniform(0, math.tau))
    lines = [(15, -15), (65, -15), (65, 0), (15, 0), (15, 15), (65, 15)]
    corners_m = [(corner.real, corner.imag) for corner in (turn * complex(*xy) for xy in lines)]
    rows = [waypoint(x, y, SURVEY_HEIGHT_M) for x, y in corners_m]
    rows = [rows[0], command(TRIGGER_DISTANCE, 10, 0, 1), *rows[1:], command(TRIGGER_DISTANCE, 0)]
    content = plan([takeoff(SURVEY_HEIGHT_M, at(0, 0))])
    items = [plan_item(number, row) for number, row in enumerate(rows, 2)]
    survey = {
        "type": "ComplexItem",
        "complexItemType": "survey",
        "TransectStyleComplexItem": {"Items": items},
    }
    content["mission"]["items"] += [survey, plan_item(len(items) + 2, RETURN)]
    circle = {"inclusion": True, "circle": {"center": list(at(0, 0)), "radius": 90}}
    content["geoFence"] = {"circles": [circle], "polygons": []}
    path = folder / "survey.plan"
    path.write_text(json.dumps(content))
    return path, np.array(corners_m)


class Integrator:
    """`truths` are rows of time, position and speed."""

    def __init__(self, client):
        self.client, self.truths, self.events, self.status = client, [], [], None
        self.flight = ""  # the executor's last word on /diagnostics
        self.action = ActionClient(client.node, FlyMission, topics.FLY_ACTION)
        for (kind, name, qos), keep in (
            (topics.GROUND_TRUTH, self._on_truth),
            (topics.FLIGHT_EVENTS, self.events.append),
            (topics.AUTOPILOT_STATUS, lambda status: setattr(self, "status", status)),
            (topics.DIAGNOSTICS, self._on_diagnostics),
            (topics.BATTERY_STATE, lambda reading: setattr(self, "soc", reading.percentage)),
        ):
            client.node.create_subscription(kind, name, keep, qos)
        client.wait_for(self.action.server_is_ready, START_TIMEOUT_S)
        client.wait_for(lambda: self.truths and self.status and self.status.ready, START_TIMEOUT_S)
        self.wait(2.0)

    @property
    def position_m(self):
        return np.array(self.truths[-1][1:4])

    def wait(self, duration_s, until=lambda: False):
        """In simulated time. Whether `until` came true."""
        end_s = self.truths[-1][0] + duration_s
        self.client.wait_for(lambda: until() or self.truths[-1][0] >= end_s, START_TIMEOUT_S)
        return bool(until())

    def wait_until_down(self, duration_s=240.0):
        return self.wait(duration_s, lambda: self.status.landed and not self.status.armed)

    def simulate(self, **values):
        parameters = [
            Parameter(name, value=value).to_parameter_msg() for name, value in values.items()
        ]
        answer = self.client.request(
            SetParameters, "simulator/set_parameters", parameters=parameters
        )
        assert all(one.successful for one in answer.results), answer

    def trigger(self, name):
        answer = self.client.request(Trigger, name)
        assert answer.success, answer.message

    def send(self, points_m, **fields):
        """The points count from home."""
        mission = waypoints([tuple(map(float, point)) for point in points_m])
        mission.header.frame_id = topics.HOME_FRAME
        sent = self.action.send_goal_async(FlyMission.Goal(mission=mission, **fields))
        handle = self.client.wait_for(sent.result)
        handle.outcome = handle.get_result_async()
        return handle

    def cruise(self, points_m, speed_mps=8.0):
        """Arm and fly, and return at that speed, or when the goal ends."""
        handle = self.send(points_m, arm=True)
        self.wait(120.0, lambda: self.truths[-1][4] > speed_mps or handle.outcome.done())
        return handle

    def code(self, handle):
        self.wait(1200.0, handle.outcome.done)
        return CODE_NAMES[handle.outcome.result().result.error_code]

    def send_mission(self, path, *words):
        """Run the command to its end, and give its exit status and output."""
        program = Path(get_package_prefix("mfrl_planner"), "lib/mfrl_planner/send_mission")
        namespace = "--ros-args", "-r", f"__ns:={self.client.node.get_namespace()}"
        output = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
        with subprocess.Popen(
            [sys.executable, program, path, *words, *namespace], **output
        ) as sender:
            try:
                self.client.wait_for(lambda: sender.poll() is not None, START_TIMEOUT_S)
            finally:
                sender.kill()
            return sender.returncode, sender.stdout.read()

    def _on_diagnostics(self, message):
        for status in message.status:
            if status.name.endswith("executor: flight"):
                self.flight = status.message

    def _on_truth(self, message):
        at_m, linear = message.pose.pose.position, message.twist.twist.linear
        speed_mps = math.hypot(linear.x, linear.y, linear.z)
        self.truths.append(
            (nanoseconds(message.header.stamp) / 1e9, at_m.x, at_m.y, at_m.z, speed_mps)
        )
