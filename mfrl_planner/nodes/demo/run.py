"""Planning and flying one mission through the running nodes, and recording their messages."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from rcl_interfaces.srv import SetParameters
from rclpy.action import ActionClient
from rclpy.parameter import Parameter
from rclpy.qos import QoSProfile, ReliabilityPolicy

from mfrl_planner import msg
from mfrl_planner.action import FlyMission
from mfrl_planner.arrays import Floats
from mfrl_planner.errors import MfrlError
from mfrl_planner.nodes import topics
from mfrl_planner.nodes.client import START_TIMEOUT_S, NodeClient
from mfrl_planner.nodes.from_messages import nanoseconds, xyz
from mfrl_planner.onboard.nanoseconds import NS_PER_S
from mfrl_planner.srv import PlanMission

DEEP_QUEUE = QoSProfile(depth=1000, reliability=ReliabilityPolicy.BEST_EFFORT)
IDLE_MARGIN_W = 1.0
READINGS_BEFORE_FLIGHT = 10  # by then, the executor has received some too


@dataclass(frozen=True)
class DemoFlight:
    """A recorded flight. Each table's first column is seconds since the first setpoint."""

    trajectory: msg.PolynomialTrajectory
    prediction: msg.SocPrediction
    result: Any  # of fly_mission
    setpoints: Floats  # east, north, up
    positions: Floats
    readings: Floats  # the true charge, and watts
    feedback: Floats  # the charge as estimated on board, and as forecast for the end

    @property
    def energy_wh(self) -> float:
        """The integral of the battery's power over the flight."""
        times_s, _, watts = self.readings.T
        return float(np.diff(times_s) @ (watts[1:] + watts[:-1])) / 2 / 3600

    @property
    def soc_end(self) -> float:
        """The true state of charge at the last reading."""
        return float(self.readings[-1, 1])

    @property
    def tracking_m(self) -> Floats:
        """For each setpoint, how far from it the aircraft was at its stamp."""
        times_s, heard_s = self.setpoints[:, 0], self.positions[:, 0]
        actual_m = np.column_stack([np.interp(times_s, heard_s, at) for at in self.positions.T[1:]])
        return np.linalg.norm(actual_m - self.setpoints[:, 1:], axis=1)


class DemoRecorder:
    """Records the setpoints, odometry, battery readings and feedback that a client receives."""

    def __init__(self, client: NodeClient) -> None:
        self.setpoints: list[tuple[float, ...]] = []
        self.positions: list[tuple[float, ...]] = []
        self.readings: list[tuple[float, ...]] = []
        self.feedback: list[tuple[float, ...]] = []
        for topic, keep in (
            (topics.SETPOINT, self._on_setpoint),
            (topics.ODOM, self._on_odometry),
            (topics.BATTERY_STATE, self._on_reading),
        ):
            client.node.create_subscription(topic.kind, topic.name, keep, DEEP_QUEUE)

    def tables(self) -> list[Floats]:
        """Return the four tables of a `DemoFlight`, from one second before the first setpoint."""
        recorded = self.setpoints, self.positions, self.readings, self.feedback
        tables = [np.array(rows) for rows in recorded]
        for table in tables:
            table[:, 0] -= self.setpoints[0][0]
        return [table[table[:, 0] > -1] for table in tables]

    def on_feedback(self, message: Any) -> None:
        """Record the action's feedback, at the time of the latest setpoint."""
        if self.setpoints:  # feedback has no stamp of its own
            now_s = self.setpoints[-1][0]
            self.feedback.append((now_s, message.feedback.soc, message.feedback.soc_end))

    def _on_setpoint(self, message: Any) -> None:
        position = message.points[0].transforms[0].translation
        self.setpoints.append((_stamp_s(message), *xyz(position)))

    def _on_odometry(self, message: Any) -> None:
        self.positions.append((_stamp_s(message), *xyz(message.pose.pose.position)))

    def _on_reading(self, message: Any) -> None:
        watts = -message.voltage * message.current
        self.readings.append((_stamp_s(message), message.percentage, watts))


def fly(client: NodeClient, mission: msg.Waypoints, time_scale: float) -> DemoFlight:
    """Plan and fly the mission, and return the recording. Raises `MfrlError` if either fails.

    `time_scale` is applied once the flight has begun, to leave the CPU to a first compilation.
    """
    action = ActionClient(client.node, FlyMission, topics.FLY_ACTION)
    client.wait_for(action.server_is_ready, START_TIMEOUT_S)
    if client.state() != "active":
        raise MfrlError("the planner node could not start; its log above says why")
    recorder = DemoRecorder(client)
    client.wait_for(lambda: len(recorder.readings) >= READINGS_BEFORE_FLIGHT, START_TIMEOUT_S)
    answer = client.request(PlanMission, topics.PLAN_SERVICE, mission=mission)
    if answer.error_code:
        raise MfrlError(f"the planner refused the mission: {answer.error_msg}")

    accepted = action.send_goal_async(FlyMission.Goal(mission=mission), recorder.on_feedback)
    ended = client.wait_for(accepted.result).get_result_async()
    client.wait_for(lambda: recorder.feedback or ended.done())
    faster = Parameter("time_scale", value=time_scale).to_parameter_msg()
    client.request(SetParameters, "simulator/set_parameters", parameters=[faster])
    result = client.wait_for(ended.result, START_TIMEOUT_S).result
    if result.error_code:
        raise MfrlError(f"the mission was not flown to its end: {result.error_msg}")
    heard = len(recorder.readings)
    client.wait_for(lambda: len(recorder.readings) > heard + 1)  # one from after the landing
    # Real firmware keeps its motors running until it has detected the landing.
    client.wait_for(lambda: recorder.readings[-1][2] < recorder.readings[0][2] + IDLE_MARGIN_W)
    action.destroy()
    return DemoFlight(answer.trajectory, answer.prediction, result, *recorder.tables())


def _stamp_s(message: Any) -> float:
    return nanoseconds(message.header.stamp) / NS_PER_S
