"""The executor's messages. They hold no numpy scalars, which rclpy serialises incorrectly."""

import math
from typing import Any

from geometry_msgs.msg import Transform, Twist
from std_msgs.msg import Header
from trajectory_msgs.msg import MultiDOFJointTrajectory, MultiDOFJointTrajectoryPoint

from mfrl_planner import msg
from mfrl_planner.action import FlyMission
from mfrl_planner.executor.goals.goal import Goal, GoalResult
from mfrl_planner.executor.mission_executor import MissionExecutor
from mfrl_planner.executor.outbox import FlightEvent
from mfrl_planner.nodes.conversions.motion_messages import BODY_FRAME
from mfrl_planner.onboard.soc_monitor import Charge, Unknown
from mfrl_planner.trajectory.polynomial import State


def blank_setpoint(header: Header) -> MultiDOFJointTrajectory:
    """Return a message for `fill_setpoint`. Reusing one is several times faster than a new one."""
    point = MultiDOFJointTrajectoryPoint(
        transforms=[Transform()], velocities=[Twist()], accelerations=[Twist()]
    )
    return MultiDOFJointTrajectory(header=header, joint_names=[BODY_FRAME], points=[point])


def fill_setpoint(message: MultiDOFJointTrajectory, state: State) -> None:
    """Overwrite the message with the state's position, yaw and their first two derivatives."""
    position, velocity, acceleration = state.derivatives()[:3].tolist()
    point = message.points[0]
    at, quaternion = point.transforms[0].translation, point.transforms[0].rotation
    at.x, at.y, at.z, yaw_rad = position
    quaternion.z, quaternion.w = math.sin(yaw_rad / 2), math.cos(yaw_rad / 2)
    for twist, row in ((point.velocities[0], velocity), (point.accelerations[0], acceleration)):
        twist.linear.x, twist.linear.y, twist.linear.z, twist.angular.z = row


def fill_position_target(message: Any, state: State) -> None:
    """Overwrite a MAVROS `PositionTarget`. MAVROS converts its east-north-up values to NED."""
    position, velocity, acceleration = state.derivatives()[:3].tolist()
    message.coordinate_frame = message.FRAME_LOCAL_NED
    at, linear, force = message.position, message.velocity, message.acceleration_or_force
    at.x, at.y, at.z, yaw_rad = position
    linear.x, linear.y, linear.z, message.yaw_rate = velocity
    force.x, force.y, force.z, _ = acceleration
    message.yaw = math.remainder(yaw_rad, math.tau)


def event_message(event: FlightEvent, header: Header) -> msg.FlightEvent:
    """Return the event as a message."""
    return msg.FlightEvent(
        header=header,
        kind=getattr(msg.FlightEvent, event.kind.name),
        waypoint=event.waypoint,
        phase=getattr(FlyMission.Feedback, event.phase.name),
        text=event.text,
    )


def feedback_message(executor: MissionExecutor, goal: Goal) -> Any:
    """Return the goal's progress as `FlyMission` feedback. An unknown charge is NaN."""
    inputs, outlook = executor.inputs, executor.outlook
    end_s = executor.controller.trajectories.reference.end_s
    return FlyMission.Feedback(
        phase=getattr(FlyMission.Feedback, executor.phase.name),
        waypoints_passed=goal.waypoints_passed,
        time_left_s=float(max(end_s - inputs.time_s, 0.0)),
        tracking_error_m=float(inputs.tracking_error_m),
        soc=_soc(inputs.charge),
        soc_end=float(outlook.ahead.soc_end) if outlook else math.nan,
        soc_needed_home=float(outlook.home.soc_needed) if outlook and outlook.home else math.nan,
    )


def result_message(result: GoalResult, predicted_soc_end: float, charge: Charge | Unknown) -> Any:
    """Return a `FlyMission` result, with the predicted and the present charge."""
    return FlyMission.Result(
        error_code=getattr(FlyMission.Result, result.code.name),
        error_msg=result.reason,
        predicted_soc_end=float(predicted_soc_end),
        soc_end=_soc(charge),
    )


def _soc(charge: Charge | Unknown) -> float:
    return float(charge.soc) if isinstance(charge, Charge) else math.nan
