"""Real executor and simulator processes, and a client that records the setpoints."""

import time
from contextlib import ExitStack, contextmanager

import numpy as np
from mfrl_planner.action import FlyMission
from rclpy.action import ActionClient
from rclpy.qos import QoSProfile

from mfrl_planner.nodes import topics
from mfrl_planner.nodes.client import START_TIMEOUT_S
from mfrl_planner.nodes.conversions.motion_messages import setpoint_from
from mfrl_planner.nodes.from_messages import nanoseconds
from mfrl_planner.nodes.sandbox import node_process, private_network
from nodes.running import NAMESPACE, waypoints
from support.planner_client import PlannerClient

Result, Feedback = FlyMission.Result, FlyMission.Feedback
UNREADY = (Result.NO_ODOMETRY, Result.CHARGE_UNKNOWN)


class Flying:
    def __init__(self, client: PlannerClient) -> None:
        self.client, self.feedback = client, None
        self.setpoints, self.stamps_s, self.arrivals_s = [], [], []
        self.action = ActionClient(client.node, FlyMission, topics.FLY_ACTION)
        kind, name, _ = topics.SETPOINT
        client.node.create_subscription(kind, name, self._on_setpoint, QoSProfile(depth=1000))
        for kind, name, qos in (topics.FLIGHT_PATH, topics.FLIGHT_SOC, topics.ODOM):
            client.node.create_subscription(
                kind, name, lambda got, name=name: client.latest.update({name: got}), qos
            )
        client.wait_for(self.action.server_is_ready, START_TIMEOUT_S)

    def send(self, mission):
        mission = waypoints(mission) if isinstance(mission, list) else mission
        sent = self.action.send_goal_async(FlyMission.Goal(mission=mission), self._on_feedback)
        handle = self.client.wait_for(sent.result)
        handle.outcome = handle.get_result_async()
        return handle

    def start(self, mission):
        """Send it until the sensors have been heard and it is being flown."""
        give_up_at = time.monotonic() + START_TIMEOUT_S
        while True:
            handle = self.send(mission)
            self.client.wait_for(lambda sent=handle: sent.outcome.done() or self.flies(sent))
            if self.flies(handle):
                return handle
            assert self.result(handle).error_code in UNREADY, self.result(handle)
            assert time.monotonic() < give_up_at
            self.pause(0.2)

    def flies(self, handle):
        return self.feedback is not None and self.feedback.goal_id == handle.goal_id

    def result(self, handle):
        return self.client.wait_for(handle.outcome.result).result

    def until_speed(self, min_mps):
        self.client.wait_for(
            lambda: self.setpoints and np.linalg.norm(self.setpoints[-1][1, :3]) > min_mps
        )

    def more_setpoints(self, count):
        wanted = len(self.setpoints) + count
        self.client.wait_for(lambda: len(self.setpoints) >= wanted)
        return np.array(self.setpoints[-count:])

    def pause(self, duration_s):
        until = time.monotonic() + duration_s
        self.client.wait_for(lambda: time.monotonic() > until)

    def _on_feedback(self, message):
        self.feedback = message

    def _on_setpoint(self, message, info):
        self.setpoints.append(setpoint_from(message, "map"))
        self.stamps_s.append(nanoseconds(message.header.stamp) / 1e9)
        self.arrivals_s.append(info["received_timestamp"] / 1e9)


@contextmanager
def running_suite(folder, **nodes):
    """Each keyword is a node's name and its parameters. Gives a `Flying`, and the processes."""
    log = folder / "suite.log"
    with ExitStack() as stack:
        stack.enter_context(private_network())
        output, processes = stack.enter_context(log.open("w")), {}
        stack.callback(lambda: print(log.read_text()))  # pytest shows it beside a failure
        for node, parameters in nodes.items():
            words = [word for pair in parameters.items() for word in ("-p", "{}:={}".format(*pair))]
            processes[node] = stack.enter_context(
                node_process(node, "-r", f"__ns:={NAMESPACE}", *words, stdout=output, stderr=output)
            )
        client = PlannerClient(NAMESPACE, alive=lambda: processes["executor"].poll() is None)
        yield Flying(stack.enter_context(client)), processes
