"""Goals in latitude and longitude, from home, or in any frame of tf. See docs/goals.md."""

import math
from collections.abc import Callable

import numpy as np
from geometry_msgs.msg import Point
from rclpy.node import Node
from rclpy.serialization import deserialize_message, serialize_message
from scipy.spatial.transform import Rotation

from mfrl_planner import msg
from mfrl_planner.arrays import Floats
from mfrl_planner.autopilot.interface import AutopilotStatus
from mfrl_planner.autopilot.projection import odometry_m
from mfrl_planner.errors import MissionError, OptionError, quoted
from mfrl_planner.mission.degrees import check_not_degrees
from mfrl_planner.mission.geodesy import Home
from mfrl_planner.nodes.executor.transforms import TransformSource
from mfrl_planner.nodes.from_messages import check_sizes, ground_of, point_groups
from mfrl_planner.nodes.topics import HOME_FRAME, WGS84_FRAME
from mfrl_planner.onboard.odometry import Triple

MAX_FENCE_TILT_DEG = 0.5  # a wall then leans by 1 m in 120 m
NEAR_VEHICLE_M = 2.0

Convert = Callable[[msg.Waypoints], msg.Waypoints]  # into the odometry's frame


class FrameConverter:
    """Brings goals, homes and fences into `frame_id`, the odometry's frame. No call waits."""

    def __init__(self, node: Node, frame_id: str) -> None:
        self._frame_id = frame_id
        self._transforms = TransformSource(node)

    def to_odometry(
        self,
        message: msg.Waypoints,
        status: AutopilotStatus | None,
        home_m: Triple | None,
        vehicle_m: Triple | None,
    ) -> msg.Waypoints:
        """Return a converted copy, or raise `OptionError` or `MissionError` with the cause.

        `home_m` is on the ground. It and `vehicle_m` are in the odometry's frame.
        """
        check_sizes(message)
        converted = deserialize_message(serialize_message(message), msg.Waypoints)  # a quick copy
        converted.header.frame_id = self._frame_id
        frame, own = message.header.frame_id.lstrip("/"), self._frame_id.lstrip("/")
        if frame == WGS84_FRAME:
            _project(converted, status, home_m, vehicle_m)
            return converted
        if frame == HOME_FRAME and frame != own:
            _transform(converted, Rotation.identity(), np.array(_known_home(home_m, frame)))
        elif frame not in ("", own):
            rotation, shift_m = self._transforms.lookup(own, frame)
            _check_level(message, rotation)
            _transform(converted, rotation, shift_m)
        _check_metres(message, converted, status.origin if status else None, vehicle_m)
        return converted


def _known_home(home_m: Triple | None, frame: str) -> Triple:
    if home_m is None:
        raise OptionError(f"frame {frame!r} counts from home, and home is not known yet")
    return home_m


def _project(
    message: msg.Waypoints,
    status: AutopilotStatus | None,
    home_m: Triple | None,
    vehicle_m: Triple | None,
) -> None:
    geographic: list[Point] = []
    labels: list[str] = []
    for group, (subject, points) in enumerate(point_groups(message)):
        for number, point in enumerate(points, 1):
            label = subject if group else f"waypoint {number}"
            if not group:
                point.z += float(_known_home(home_m, WGS84_FRAME)[2])
            if point.x == 0 and point.y == 0:
                point.x, point.y = map(float, _known_home(home_m, WGS84_FRAME)[:2])
            elif not group and math.isnan(point.x) and math.isnan(point.y):
                if vehicle_m is None:
                    raise MissionError(f"{label} is over the vehicle, and there is no odometry")
                point.x, point.y = map(float, vehicle_m[:2])
            else:
                geographic.append(point)
                labels.append(label)
    if not geographic:
        return
    if status is None or status.origin is None:
        raise OptionError(
            f"frame {WGS84_FRAME!r} needs the latitude and longitude of the odometry's origin, "
            "and no autopilot has reported them"
        )
    ground_m = odometry_m(status.firmware, status.origin, ground_of(geographic), labels)
    for point, (x_m, y_m) in zip(geographic, ground_m.tolist(), strict=True):
        point.x, point.y = x_m, y_m


def _check_level(message: msg.Waypoints, rotation: Rotation) -> None:
    tilt_deg = math.degrees(math.acos(np.clip(rotation.as_matrix()[2, 2], -1, 1)))
    if message.fences and tilt_deg > MAX_FENCE_TILT_DEG:
        raise OptionError(
            f"frame {quoted(message.header.frame_id)} is tilted by {tilt_deg:.1f} degrees, and "
            f"fences need a frame that is level to within {MAX_FENCE_TILT_DEG:g}"
        )


def _transform(message: msg.Waypoints, rotation: Rotation, shift_m: Floats) -> None:
    matrix = rotation.as_matrix()
    for group, (subject, points) in enumerate(point_groups(message)):
        rows_m = np.array([(at.x, at.y, 0.0 if group else at.z) for at in points]).reshape(-1, 3)
        if not np.isfinite(rows_m).all():
            raise MissionError(f"{subject}: a coordinate is not a finite number")
        for point, row_m in zip(points, (rows_m @ matrix.T + shift_m).tolist(), strict=True):
            point.x, point.y, point.z = row_m
    for waypoint in message.waypoints:
        if waypoint.has_yaw and math.isfinite(waypoint.yaw_rad):
            waypoint.yaw_rad = _turned_rad(waypoint.yaw_rad, matrix)


def _turned_rad(yaw_rad: float, matrix: Floats) -> float:
    """Rotate a yaw. Whole turns are kept, and reversed in a frame whose z points down."""
    east, north = (matrix[:2, :2] @ (math.cos(yaw_rad), math.sin(yaw_rad))).tolist()
    handedness = math.copysign(1.0, matrix[2, 2])
    level_rad = math.atan2(matrix[1, 0], matrix[0, 0]) + handedness * yaw_rad
    return level_rad + math.remainder(math.atan2(north, east) - level_rad, math.tau)


def _check_metres(
    given: msg.Waypoints, converted: msg.Waypoints, origin: Home | None, vehicle_m: Triple | None
) -> None:
    """Refuse coordinates that look like degrees, unless they are beside the vehicle."""
    pairs = zip(point_groups(given), point_groups(converted), strict=True)
    for (subject, points), (_, moved) in pairs:
        offsets_m = ground_of(moved) - (vehicle_m[:2] if vehicle_m is not None else math.inf)
        if not (np.abs(offsets_m) < NEAR_VEHICLE_M).all():
            check_not_degrees(ground_of(points), subject, origin)
