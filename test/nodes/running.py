"""A real planner process, a client of it, and missions to send."""

import math
import subprocess
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from geometry_msgs.msg import Point, Pose, PoseStamped, Vector3, Vector3Stamped
from lifecycle_msgs.msg import Transition
from lifecycle_msgs.srv import ChangeState
from nav_msgs import msg as nav_msgs
from rcl_interfaces.srv import SetParameters
from rclpy.parameter import Parameter
from sensor_msgs.msg import BatteryState

from mfrl_planner import msg
from mfrl_planner.nodes import topics
from mfrl_planner.nodes.sandbox import node_process, private_network
from support.planner_client import PlannerClient

NAMESPACE = "/uav1"
POINTS_M = [(0.0, 0.0, 10.0), (40.0, 0.0, 12.0), (40.0, 30.0, 15.0), (0.0, 35.0, 10.0)]


def waypoints(points_m=POINTS_M, **options):
    return msg.Waypoints(
        waypoints=[msg.Waypoint(position=Point(x=x, y=y, z=z)) for x, y, z in points_m],
        options=msg.MissionOptions(**options),
    )


def path(points_m=POINTS_M):
    poses = [Pose(position=Point(x=x, y=y, z=z)) for x, y, z in points_m]
    return nav_msgs.Path(poses=[PoseStamped(pose=pose) for pose in poses])


def battery(percentage):
    return BatteryState(percentage=percentage)


def odometry(position_m, forward_mps=0.0, yaw_rad=0.0):
    message = nav_msgs.Odometry(child_frame_id="base_link")
    pose = message.pose.pose
    pose.position.x, pose.position.y, pose.position.z = position_m
    pose.orientation.z, pose.orientation.w = math.sin(yaw_rad / 2), math.cos(yaw_rad / 2)
    message.twist.twist.linear.x = forward_mps
    return message


def wind(east_mps):
    return Vector3Stamped(vector=Vector3(x=east_mps))


@dataclass
class Running:
    process: subprocess.Popen
    client: PlannerClient
    log: Path
    log_start: int = 0

    def logs(self, text):
        return self.client.wait_for(lambda: text in self.log.read_text()[self.log_start :])

    def reconfigured(self, vehicle, battery_timeout_s=5, odom_timeout_s=1):
        """Drop the plan and the readings. Only the wind outlasts that."""
        self.transit("deactivate")
        self.transit("cleanup")
        assert self.set("vehicle", vehicle).successful
        assert self.set("battery_timeout_s", battery_timeout_s).successful
        assert self.set("odom_timeout_s", odom_timeout_s).successful
        assert self.transit("configure", "activate")
        self.client.latest.clear()
        self.log_start = len(self.log.read_text())
        return self

    def prediction_for(self, answer):
        return self.client.receive(topics.PREDICTED_SOC, lambda got: got.trajectory_id == answer.id)

    def set(self, name, value):
        parameters = [Parameter(name, value=value).to_parameter_msg()]
        return self.client.call(SetParameters, "set_parameters", parameters=parameters).results[0]

    def transit(self, *labels):
        return all(
            self.client.call(
                ChangeState, "change_state", transition=Transition(label=label)
            ).success
            for label in labels
        )


@contextmanager
def running_planner(folder, **parameters):
    arguments = [word for name, value in parameters.items() for word in ("-p", f"{name}:={value}")]
    log = folder / "planner.log"
    with (
        private_network(),
        log.open("w") as output,
        node_process(
            "planner", "-r", f"__ns:={NAMESPACE}", *arguments, stdout=output, stderr=output
        ) as process,
        PlannerClient(NAMESPACE, alive=lambda: process.poll() is None) as client,
    ):
        try:
            yield Running(process, client, log)
        finally:
            print(log.read_text())  # pytest shows it beside a failure
