"""From a mission file to a `FlyMission` goal."""

import math
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from geometry_msgs.msg import Point

from mfrl_planner import msg
from mfrl_planner.action import FlyMission
from mfrl_planner.arrays import Floats
from mfrl_planner.autopilot.projection import longitude_latitude_deg
from mfrl_planner.errors import OptionError
from mfrl_planner.mission import Mission
from mfrl_planner.mission.goal_file import GoalFile, GoalWaypoint, goal_waypoints
from mfrl_planner.nodes.conversions.autopilot_messages import fence_message
from mfrl_planner.nodes.topics import HOME_FRAME, WGS84_FRAME


def goal_of(file: GoalFile, frame: str | None = None) -> Any:
    """Return the goal in `frame`: by default `wgs84` for a geographic file, and else `home`."""
    mission = file.mission
    frame = frame or (WGS84_FRAME if mission.home else HOME_FRAME)
    if frame == WGS84_FRAME and mission.home is None:
        raise OptionError(f"the file is in metres, so it cannot be sent in {WGS84_FRAME!r}")
    home = mission.home if frame == WGS84_FRAME else None
    in_frame: Callable[[Floats], Floats] = np.asarray
    if home:
        in_frame = partial(longitude_latitude_deg, home)
    ground = in_frame(mission.positions_m[:, :2])
    if home:
        ground[file.over_home], ground[file.over_start] = 0.0, math.nan
    # In other frames z = 0 need not be the ground.
    knows_ground = frame in (HOME_FRAME, WGS84_FRAME) or mission.orders is not None
    # The flight starts wherever the aircraft is, and not at the file's place on the ground.
    first = int(knows_ground and mission.on_ground[0])
    waypoints, commands = goal_waypoints(mission, first)

    goal = FlyMission.Goal(land=bool(knows_ground and mission.on_ground[-1]))
    goal.mission.header.frame_id = frame
    goal.mission.waypoints = [_waypoint(mission, one, ground[one.row]) for one in waypoints]
    goal.mission.fences = [fence_message(fence, in_frame) for fence in mission.fences]
    goal.commands = [msg.PayloadCommand(**command._asdict()) for command in commands]
    return goal


def _waypoint(mission: Mission, waypoint: GoalWaypoint, ground: Floats) -> msg.Waypoint:
    """`speed_mps` already holds the file's climb and descent speeds for each leg."""
    row = waypoint.row
    x, y = ground.tolist()
    columns = mission.yaw_rad, mission.speed_mps, mission.corridor_m
    yaw_rad, speed_mps, corridor_m = (_or_zero(column[row]) for column in columns)
    return msg.Waypoint(
        position=Point(x=x, y=y, z=float(mission.positions_m[row, 2])),
        has_yaw=not math.isnan(mission.yaw_rad[row]),
        yaw_rad=yaw_rad,
        hold_s=waypoint.hold_s,
        speed_mps=speed_mps,
        corridor_m=corridor_m,
    )


def _or_zero(value: float) -> float:
    return float(value) if math.isfinite(value) else 0.0
