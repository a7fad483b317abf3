"""Building the list of waypoints as a mission's commands run."""

import math
from dataclasses import dataclass

from mfrl_planner.errors import MissionError
from mfrl_planner.mission.mavlink.commands import MavCommand
from mfrl_planner.mission.mission import MAX_WAYPOINTS

# MAVLink carries positions in steps of 1e-7 degrees, about 1 cm.
SAME_PLACE_M = 0.02

Point = tuple[float, float, float]


@dataclass(frozen=True)
class SpeedCaps:
    """The speed limits in force, in m/s. Infinity means no limit."""

    cruise_mps: float = math.inf
    climb_mps: float = math.inf
    descent_mps: float = math.inf
    commanded_mps: float = math.inf  # the horizontal speed that the autopilot itself would use

    def along(self, start_m: Point, end_m: Point) -> float:
        """Return the highest speed on a straight leg that satisfies all three limits, or NaN."""
        cap_mps = self.cruise_mps
        if rise_m := end_m[2] - start_m[2]:
            vertical_mps = self.climb_mps if rise_m > 0 else self.descent_mps
            cap_mps = min(cap_mps, vertical_mps * math.dist(start_m, end_m) / abs(rise_m))
        return cap_mps if cap_mps < math.inf else math.nan


@dataclass
class Waypoint:
    """A waypoint under construction. `speed_mps` and `caps` apply to the leg that ends here."""

    position_m: Point
    label: str
    yaw_rad: float
    speed_mps: float
    hold_s: float = 0.0
    caps: SpeedCaps = SpeedCaps()
    lands: bool = False
    # `Orders` describes these five.
    command: int = MavCommand.WAYPOINT
    radius_m: float = 0.0
    stops: bool = False
    late_speed: bool = False
    above_ground: bool = False

    @property
    def acceptance_m(self) -> float:
        """The acceptance radius that the file gives, or NaN."""
        return self.radius_m if self.command == MavCommand.WAYPOINT and self.radius_m else math.nan

    @property
    def returns(self) -> bool:
        """Whether it is on a return to launch, which no speed command reaches."""
        return self.command == MavCommand.RETURN_TO_LAUNCH


class RouteBuilder:
    """Collects waypoints one at a time, with the speed limits and the yaw last commanded."""

    def __init__(self) -> None:
        self.waypoints: list[Waypoint] = []
        self.caps = SpeedCaps()
        self.command: int = MavCommand.WAYPOINT  # this and the next three go on each new waypoint
        self.radius_m = 0.0
        self.late_speed = False
        self.above_ground = False
        self.next_yaw_rad = math.nan
        self.facing_rad = math.nan  # the last yaw asked for, else the direction of the last leg

    @property
    def here_m(self) -> Point:
        """The position of the last waypoint."""
        return self.waypoints[-1].position_m

    def fly_to(self, position_m: Point, label: str, hold_s: float = 0.0) -> None:
        """Add a waypoint. One in the same place joins the last, unless it turns on the spot."""
        yaw_rad, self.next_yaw_rad = self.next_yaw_rad, math.nan
        if self.waypoints and label != self.waypoints[-1].label:
            self.waypoints[-1].stops |= math.dist(position_m, self.here_m) <= SAME_PLACE_M
        if not self.waypoints:
            self._append(Waypoint(position_m, label, yaw_rad, math.nan))
        elif math.dist(position_m, self.here_m) > SAME_PLACE_M:
            self._add_leg(position_m, label, yaw_rad)
        elif math.isnan(self.waypoints[-1].yaw_rad):
            self.waypoints[-1].yaw_rad = yaw_rad
        elif abs(math.remainder(yaw_rad - self.waypoints[-1].yaw_rad, math.tau)) > 1e-9:
            self._append(Waypoint(self.here_m, label, yaw_rad, math.nan))
        self.waypoints[-1].hold_s += hold_s
        if not math.isnan(yaw_rad):
            self.facing_rad = yaw_rad

    def _add_leg(self, end_m: Point, label: str, yaw_rad: float) -> None:
        start_m = self.here_m
        east_m, north_m = end_m[0] - start_m[0], end_m[1] - start_m[1]
        if math.hypot(east_m, north_m) > SAME_PLACE_M:
            self.facing_rad = math.atan2(north_m, east_m)
        speed_mps = self.caps.along(start_m, end_m)
        self._append(Waypoint(end_m, label, yaw_rad, speed_mps, caps=self.caps))

    def _append(self, waypoint: Waypoint) -> None:
        if len(self.waypoints) == MAX_WAYPOINTS:
            raise MissionError(
                f"{waypoint.label}: with its jumps expanded, the route is past the limit of "
                f"{MAX_WAYPOINTS:,} waypoints"
            )
        waypoint.command, waypoint.radius_m = self.command, self.radius_m
        waypoint.above_ground = self.above_ground
        waypoint.late_speed, self.late_speed = self.late_speed, False
        self.waypoints.append(waypoint)
