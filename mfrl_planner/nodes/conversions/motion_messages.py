"""Setpoints in and odometry out, for the bridges and the simulator."""

from collections.abc import Sequence

import numpy as np
from nav_msgs.msg import Odometry
from trajectory_msgs.msg import MultiDOFJointTrajectory

from mfrl_planner.arrays import Floats
from mfrl_planner.errors import OptionError
from mfrl_planner.nodes.from_messages import xyz, xyzw
from mfrl_planner.onboard.odometry import yaw_of

BODY_FRAME = "base_link"


def setpoint_from(message: MultiDOFJointTrajectory, frame_id: str) -> Floats:
    """Return the first point as rows of position, velocity and acceleration in x, y, z, yaw.

    Raises `OptionError` if the message has no point, or is in another frame.
    """
    if message.header.frame_id not in ("", frame_id):
        raise OptionError(f"its frame is {message.header.frame_id!r}, and not {frame_id!r}")
    if not (message.points and message.points[0].transforms):
        raise OptionError("it has no point with a transform")
    point, rows = message.points[0], np.zeros((3, 4))
    transform = point.transforms[0]
    rows[0] = *xyz(transform.translation), yaw_of(xyzw(transform.rotation))
    for order, twists in enumerate((point.velocities, point.accelerations), 1):
        if twists:
            rows[order] = *xyz(twists[0].linear), twists[0].angular.z
    return rows


def blank_odometry(frame_id: str) -> Odometry:
    """Return a message for `fill_odometry`. Reusing one is several times faster than a new one."""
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
    """Overwrite the message's pose and twist. Pass Python floats, and not numpy scalars.

    `velocity_mps` is in the world frame, and is rotated into the body frame.
    """
    pose, twist = message.pose.pose, message.twist.twist
    at, quaternion, linear, angular = pose.position, pose.orientation, twist.linear, twist.angular
    quaternion.x, quaternion.y, quaternion.z, quaternion.w = x, y, z, w = attitude_xyzw
    skew = np.array([[0, -z, y], [z, 0, -x], [-y, x, 0]])
    twice_cross = 2 * skew @ velocity_mps
    at.x, at.y, at.z = position_m
    linear.x, linear.y, linear.z = (skew @ twice_cross - w * twice_cross + velocity_mps).tolist()
    angular.x, angular.y, angular.z = rates_rad_per_s
