"""The executor's messages. rclpy garbles a numpy scalar, so none is passed on."""

import math
from typing import Any

from geometry_msgs.msg import Transform, Twist
from std_msgs.msg import Header
from trajectory_msgs.msg import MultiDOFJointTrajectory, MultiDOFJointTrajectoryPoint

from mfrl_planner.action import FlyMission
from mfrl_planner.onboard.flying.goal import Ending, Goal
from mfrl_planner.onboard.flying.pilot import Pilot
from mfrl_planner.onboard.gauge import Charge, Unknown
from mfrl_planner.trajectory.polynomial import State

BODY_FRAME = "base_link"


def blank_setpoint(header: Header) -> MultiDOFJointTrajectory:
    point = MultiDOFJointTrajectoryPoint(
        transforms=[Transform()], velocities=[Twist()], accelerations=[Twist()]
    )
    return MultiDOFJointTrajectory(header=header, joint_names=[BODY_FRAME], points=[point])


def fill_setpoint(message: MultiDOFJointTrajectory, state: State) -> None:
    """Overwriting one message is several times quicker than making a new one."""
    position, velocity, acceleration = state.derivatives()[:3].tolist()
    point = message.points[0]
    at, turn = point.transforms[0].translation, point.transforms[0].rotation
    at.x, at.y, at.z, yaw_rad = position
    turn.z, turn.w = math.sin(yaw_rad / 2), math.cos(yaw_rad / 2)
    for twist, row in ((point.velocities[0], velocity), (point.accelerations[0], acceleration)):
        twist.linear.x, twist.linear.y, twist.linear.z, twist.angular.z = row


def fill_position_target(message: Any, state: State) -> None:
    """MAVROS names the frame for the autopilot's, and turns east-north-up values into it."""
    position, velocity, acceleration = state.derivatives()[:3].tolist()
    message.coordinate_frame = message.FRAME_LOCAL_NED
    at, moving, pushed = message.position, message.velocity, message.acceleration_or_force
    at.x, at.y, at.z, yaw_rad = position
    moving.x, moving.y, moving.z, message.yaw_rate = velocity
    pushed.x, pushed.y, pushed.z, _ = acceleration
    message.yaw = math.remainder(yaw_rad, math.tau)


def feedback_message(pilot: Pilot, goal: Goal) -> Any:
    senses, outlook = pilot.senses, pilot.outlook
    return FlyMission.Feedback(
        phase=getattr(FlyMission.Feedback, pilot.phase.name),
        waypoints_passed=goal.waypoints_passed,
        time_left_s=float(max(pilot.helm.course.end_s - senses.time_s, 0.0)),
        tracking_error_m=float(senses.tracking_error_m),
        soc=_soc(senses.charge),
        soc_end=float(outlook.ahead.soc_end) if outlook else math.nan,
        soc_needed_home=float(outlook.home.soc_needed) if outlook and outlook.home else math.nan,
    )


def result_message(ending: Ending, predicted_soc_end: float, charge: Charge | Unknown) -> Any:
    return FlyMission.Result(
        error_code=getattr(FlyMission.Result, ending.code.name),
        error_msg=ending.reason,
        predicted_soc_end=float(predicted_soc_end),
        soc_end=_soc(charge),
    )


def _soc(charge: Charge | Unknown) -> float:
    return float(charge.soc) if isinstance(charge, Charge) else math.nan
