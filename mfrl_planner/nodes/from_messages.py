"""Conversions from ROS messages to the core's types."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from builtin_interfaces.msg import Duration, Time
from geometry_msgs.msg import Point, Quaternion, TwistWithCovarianceStamped, Vector3, Vector3Stamped
from nav_msgs.msg import Odometry, Path
from rclpy.serialization import deserialize_message
from sensor_msgs.msg import BatteryState
from std_msgs.msg import Header

from mfrl_planner import msg
from mfrl_planner.arrays import Floats
from mfrl_planner.errors import MissionError, OptionError, quoted
from mfrl_planner.mission import CircleFence, Fence, Mission, PolygonFence
from mfrl_planner.mission.degrees import check_not_degrees
from mfrl_planner.mission.fence import MAX_FENCE_VERTICES, MAX_FENCES
from mfrl_planner.mission.mission import MAX_HOLD_S, MAX_WAYPOINTS
from mfrl_planner.mission.payload import MAX_COMMANDS, PAYLOAD_COMMANDS, PayloadCommand
from mfrl_planner.onboard.nanoseconds import NS_PER_S
from mfrl_planner.onboard.odometry import OdometrySample, Triple, odometry_sample, yaw_of
from mfrl_planner.onboard.plan_manager import PlanRequest, Wind
from mfrl_planner.onboard.settings import MISSION_NUMBERS, PlannerSettings, PlanningSettings
from mfrl_planner.onboard.soc_monitor import BatteryReading
from mfrl_planner.planning.options import Options
from mfrl_planner.trajectory.polynomial import Trajectory

MAX_WIND_VARIANCE = 2.0  # m^2/s^2, of east and north together
MAX_WORD = 60
MAX_FLOAT32 = float(np.finfo(np.float32).max)
FAILED_HEALTH = (
    BatteryState.POWER_SUPPLY_HEALTH_OVERHEAT,
    BatteryState.POWER_SUPPLY_HEALTH_DEAD,
    BatteryState.POWER_SUPPLY_HEALTH_UNSPEC_FAILURE,
)


def decoded(data: bytes, kind: type, max_bytes: int) -> Any:
    """Deserialise a message of type `kind`. Raises `OptionError` if it is over `max_bytes`.

    The size is checked first, because a message takes many times more memory as Python objects.
    """
    if len(data) > max_bytes:
        raise OptionError(f"a message of {len(data):,} bytes is past the limit of {max_bytes:,}")
    return deserialize_message(data, kind)


def xyz(vector: Point | Vector3) -> Triple:
    """Return a point's or a vector's x, y and z."""
    return vector.x, vector.y, vector.z


def xyzw(quaternion: Quaternion) -> tuple[float, float, float, float]:
    """Return a quaternion's x, y, z and w."""
    return quaternion.x, quaternion.y, quaternion.z, quaternion.w


def nanoseconds(time: Time | Duration) -> int:
    """Return a ROS time or duration in nanoseconds."""
    return time.sec * NS_PER_S + time.nanosec


def request_from_waypoints(message: msg.Waypoints, settings: PlanningSettings) -> PlanRequest:
    """Return the message's mission, with its own options laid over those of `settings`.

    Raises `MfrlError` if the mission is malformed, too large or in another frame.
    """
    _check_frame(message.header, settings.frame_id, "the mission")
    points = message.waypoints
    check_sizes(message)
    mission = Mission(
        [xyz(point.position) for point in points],
        yaw_rad=[_given_yaw_rad(point, number) for number, point in enumerate(points, 1)],
        hold_s=_if_set([point.hold_s for point in points]),
        speed_mps=_if_set([point.speed_mps for point in points]),
        corridor_m=_if_set([point.corridor_m for point in points]),
        fences=fences_from(message.fences),
    )
    options = settings.plan_options() | _own_options(message.options)
    return PlanRequest(mission, options, nanoseconds(message.header.stamp))


def request_from_typed_waypoints(message: msg.Waypoints, settings: PlanningSettings) -> PlanRequest:
    """Like `request_from_waypoints`, but also refuse x and y that look like degrees."""
    request = request_from_waypoints(message, settings)
    for subject, points in point_groups(message):
        check_not_degrees(ground_of(points), subject)
    return request


def check_sizes(message: msg.Waypoints) -> None:
    """Raise `MissionError` for too many waypoints, fences or vertices."""
    _check_count(len(message.waypoints), MAX_WAYPOINTS, "waypoints")
    _check_fence_sizes(message.fences)


def point_groups(message: msg.Waypoints) -> list[tuple[str, list[Point]]]:
    """Return the waypoints' positions and then each fence's points, with a name for each group."""
    groups = [("the waypoints", [point.position for point in message.waypoints])]
    for number, fence in enumerate(message.fences, 1):
        groups.append((f"fence {number}", list(fence.vertices) or [fence.centre]))
    return groups


def ground_of(points: Sequence[Point]) -> Floats:
    """Return the points as rows of x, y."""
    return np.array([(point.x, point.y) for point in points], dtype=np.float64).reshape(-1, 2)


def payload_commands_from(
    messages: Sequence[msg.PayloadCommand], waypoint_count: int
) -> tuple[PayloadCommand, ...]:
    """Raise `MissionError` for a command that is malformed, or that is not for a payload."""
    _check_count(len(messages), MAX_COMMANDS, "commands")
    return tuple(
        _payload_command(message, number, waypoint_count)
        for number, message in enumerate(messages, 1)
    )


def fences_from(messages: Sequence[msg.Fence]) -> tuple[Fence, ...]:
    """Return the fences in the messages. Raises `MissionError` for a bad one, or for too many."""
    _check_fence_sizes(messages)
    return tuple(_fence(fence, number) for number, fence in enumerate(messages, 1))


def request_from_path(message: Path, settings: PlannerSettings) -> PlanRequest:
    """Return the mission through the path's poses. Raises `MfrlError` if it is malformed.

    A pose cannot distinguish "face east" from "not set", so yaw is read only with `use_path_yaw`.
    """
    _check_frame(message.header, settings.frame_id, "the path")
    for number, stamped in enumerate(message.poses, 1):
        _check_frame(stamped.header, settings.frame_id, f"waypoint {number}")
    poses = [stamped.pose for stamped in message.poses]
    yaw_rad, notes = None, []
    if settings.use_path_yaw:
        yaw_rad = [_pose_yaw_rad(pose.orientation, number) for number, pose in enumerate(poses, 1)]
    elif any(pose.orientation.z for pose in poses):
        notes.append("the path's orientations are ignored, because use_path_yaw is false")
    positions_m = [xyz(pose.position) for pose in poses]
    mission = Mission(positions_m, yaw_rad=yaw_rad, notes=notes)
    check_not_degrees(mission.positions_m[:, :2], "the waypoints")
    return PlanRequest(mission, settings.plan_options(), nanoseconds(message.header.stamp))


def wind_from(message: Vector3Stamped, frame_id: str) -> Wind:
    """Return the wind's east and north parts in m/s. Raises `OptionError` if it is unusable."""
    _check_frame(message.header, frame_id, "the wind")
    return Options(wind_mps=(message.vector.x, message.vector.y)).wind_mps


def wind_from_estimate(message: TwistWithCovarianceStamped, frame_id: str) -> Wind:
    """Return MAVROS's wind estimate in m/s. Raises `OptionError` if its variance is too high.

    The first covariance is the horizontal variance, or -1 if that is unknown.
    """
    if not (variance := message.twist.covariance[0]) <= MAX_WIND_VARIANCE:
        raise OptionError(f"its variance is {variance:.3g}, and over {MAX_WIND_VARIANCE:g}")
    linear = message.twist.twist.linear
    return wind_from(Vector3Stamped(header=message.header, vector=linear), frame_id)


def measured_s(header: Header, received_s: float, use_stamp: bool) -> float:
    """Return the time of a measurement: its stamp if that is used, but never after its arrival."""
    stamp_s = nanoseconds(header.stamp) / NS_PER_S
    return min(stamp_s, received_s) if use_stamp and stamp_s else received_s


def odometry_from(message: Odometry, time_s: float, frame_id: str) -> OdometrySample:
    """Return the sample in a message. Raises `OptionError` for another frame or a bad value.

    The twist is in the body frame, unless `child_frame_id` is `frame_id`.
    """
    _check_frame(message.header, frame_id, "the odometry")
    pose, twist_mps = message.pose.pose, xyz(message.twist.twist.linear)
    sample = odometry_sample(time_s, xyz(pose.position), xyzw(pose.orientation), twist_mps)
    in_world = message.child_frame_id.lstrip("/") == frame_id.lstrip("/")
    return replace(sample, velocity_mps=twist_mps) if in_world else sample


def reading_from(
    message: BatteryState, received_s: float, use_stamp: bool, expected_power_w: float | None = None
) -> BatteryReading:
    """Return the battery reading in a message that arrived at `received_s`.

    A false `present` may only be an unset field. It counts if the status or the health is set too.
    """
    sets_present = message.present or message.power_supply_status or message.power_supply_health
    return BatteryReading(
        time_s=measured_s(message.header, received_s, use_stamp),
        expected_power_w=expected_power_w,
        percentage=message.percentage,
        present=message.present if sets_present else None,
        voltage_v=message.voltage,
        current_a=message.current,
        temperature_c=message.temperature,
        gauged=message.charge > 0,
        cell_voltages_v=tuple(message.cell_voltage),
        charging=message.power_supply_status == BatteryState.POWER_SUPPLY_STATUS_CHARGING,
        failed=message.power_supply_health in FAILED_HEALTH,
        location=message.location,
        frame_id=message.header.frame_id,
    )


def trajectory_from(message: msg.PolynomialTrajectory) -> Trajectory:
    """Return the `Trajectory` in a message, so that a subscriber can sample it."""
    segments = message.segments
    return Trajectory(
        np.array([nanoseconds(segment.segment_time) for segment in segments]) / NS_PER_S,
        np.array([(segment.x, segment.y, segment.z, segment.yaw) for segment in segments]),
    )


def _check_count(count: int, limit: int, name: str) -> None:
    if count > limit:
        raise MissionError(f"{count:,} {name} is past the limit of {limit:,}")


def _check_fence_sizes(messages: Sequence[msg.Fence]) -> None:
    _check_count(len(messages), MAX_FENCES, "fences")
    _check_count(sum(len(one.vertices) for one in messages), MAX_FENCE_VERTICES, "fence vertices")


def _payload_command(message: msg.PayloadCommand, number: int, waypoints: int) -> PayloadCommand:
    parameters = tuple(map(float, message.parameters))
    if message.mav_command not in PAYLOAD_COMMANDS:
        fault = f"MAV_CMD {message.mav_command} is not for a camera, gimbal or other payload"
    elif message.waypoint > waypoints:
        fault = f"it names waypoint {message.waypoint}, but the mission has {waypoints}"
    elif not 0 <= message.delay_s <= MAX_HOLD_S:
        fault = f"delay_s is {message.delay_s:g}, but must be from 0 to {MAX_HOLD_S:g}"
    elif any(abs(value) > MAX_FLOAT32 for value in parameters):  # NaN is MAVLink's "not set"
        fault = "a parameter is too large for MAVLink"
    else:
        return PayloadCommand(message.waypoint, message.mav_command, parameters, message.delay_s)
    raise MissionError(f"command {number}: {fault}")


def _check_frame(header: Header, frame_id: str, subject: str) -> None:
    if header.frame_id and header.frame_id.lstrip("/") != frame_id.lstrip("/"):
        given = quoted(header.frame_id)
        raise OptionError(
            f"{subject} is in frame {given}, but the planner's frame_id is {frame_id!r}"
        )


def _if_set(column: list[float]) -> list[float] | None:
    return [value or math.nan for value in column] if any(column) else None


def _given_yaw_rad(point: msg.Waypoint, number: int) -> float:
    if point.has_yaw and math.isnan(point.yaw_rad):
        raise MissionError(f"waypoint {number}: has_yaw is true, but yaw_rad is nan")
    if not point.has_yaw and abs(point.yaw_rad) > 0:
        raise MissionError(f"waypoint {number}: yaw_rad is {point.yaw_rad:g}, but has_yaw is false")
    return point.yaw_rad if point.has_yaw else math.nan


def _pose_yaw_rad(orientation: Quaternion, number: int) -> float:
    parts = xyzw(orientation)
    yaw_rad = yaw_of(parts)
    if any(parts) and math.isnan(yaw_rad):
        raise MissionError(f"waypoint {number}: its orientation is not a unit quaternion")
    return yaw_rad


def _fence(message: msg.Fence, number: int) -> Fence:
    try:
        if message.kind not in (msg.Fence.INCLUSION, msg.Fence.EXCLUSION):
            raise MissionError(f"kind is {message.kind}, but must be INCLUSION or EXCLUSION")
        if bool(message.vertices) == bool(message.radius_m):
            raise MissionError("it needs either vertices or a radius")
        inclusion = message.kind == msg.Fence.INCLUSION
        if message.vertices:
            return PolygonFence([(vertex.x, vertex.y) for vertex in message.vertices], inclusion)
        return CircleFence((message.centre.x, message.centre.y), message.radius_m, inclusion)
    except MissionError as error:
        raise MissionError(f"fence {number}: {error}") from None


def _own_options(message: msg.MissionOptions) -> dict[str, Any]:
    given = {name: getattr(message, name) for name in (*MISSION_NUMBERS, "deadline_s", "fastest")}
    given["yaw"] = message.yaw_mode[:MAX_WORD]  # cut short, because an error message quotes it
    return {name: value for name, value in given.items() if value}
