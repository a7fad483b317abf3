"""Setpoints in and odometry out, for the bridges and the simulator."""

from collections.abc import Sequence

import numpy as np
from nav_msgs.msg import Odometry
from trajectory_msgs.msg import MultiDOFJointTrajectory

from mfrl_planner.arrays import Floats
from mfrl_planner.errors import OptionError
from mfrl_planner.onboard.odometry import yaw_of

BODY_FRAME = "base_link"


def setpoint_from(message: MultiDOFJointTrajectory, frame_id: str) -> Floats:
    """Rows of x, y, z, yaw, from position to acceleration, of the first point."""
    if message.header.frame_id not in ("", frame_id):
        raise OptionError(f"its frame is {message.header.frame_id!r}, and not {frame_id!r}")
    if not (message.points and message.points[0].transforms):
        raise OptionError("it has no point with a transform")
    point, rows = message.points[0], np.zeros((3, 4))
    position, quaternion = point.transforms[0].translation, point.transforms[0].rotation
    rows[0] = (
        position.x,
        position.y,
        position.z,
        yaw_of((quaternion.x, quaternion.y, quaternion.z, quaternion.w)),
    )
    for order, twists in enumerate((point.velocities, point.accelerations), 1):
        if twists:
            linear = twists[0].linear
            rows[order] = linear.x, linear.y, linear.z, twists[0].angular.z
    return rows


def blank_odometry(frame_id: str) -> Odometry:
    """Overwriting one message is several times quicker than making a new one."""
    message = Odometry(child_frame_id=BODY_FRAME)
    message.header.frame_id = frame_id
    return message


def fill_odometry(
    message: Odometry,
    position_m: Sequence[float],
    velocity_mps: Sequence[float],
    attitude_xyzw: Sequence[float],
    rates_rad_per_s: Sequence[float],
) -> None:
    """The velocity is turned into the body's frame. rclpy garbles numpy's scalars."""
    pose, twist = message.pose.pose, message.twist.twist
    at, quaternion, linear, angular = pose.position, pose.orientation, twist.linear, twist.angular
    quaternion.x, quaternion.y, quaternion.z, quaternion.w = x, y, z, w = attitude_xyzw
    skew = np.array([[0, -z, y], [z, 0, -x], [-y, x, 0]])
    twice_cross = 2 * skew @ velocity_mps
    at.x, at.y, at.z = position_m
    linear.x, linear.y, linear.z = (skew @ twice_cross - w * twice_cross + velocity_mps).tolist()
    angular.x, angular.y, angular.z = rates_rad_per_s
