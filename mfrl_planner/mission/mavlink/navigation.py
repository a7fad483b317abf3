"""What each MAVLink command does to a multirotor."""

import math
from dataclasses import replace
from functools import partial

from mfrl_planner.mission.geodesy import yaw_from_heading
from mfrl_planner.mission.mavlink.altitudes import Altitudes, Ground
from mfrl_planner.mission.mavlink.circle import fly_circle
from mfrl_planner.mission.mavlink.commands import (
    DESTINATION_COMMANDS,
    JUMP_COMMANDS,
    NAVIGATION_COMMANDS,
    SEA_LEVEL_FRAMES,
    TERRAIN_FRAMES,
    WAYPOINT_COMMANDS,
    MavCommand,
)
from mfrl_planner.mission.mavlink.items import FirmwareKind, Item, is_stated
from mfrl_planner.mission.mavlink.route import SAME_PLACE_M, RouteBuilder

# A hold is what brings a plan to rest, so a landing that is not the end needs one.
TOUCH_DOWN_S = 1.0
_CAP_BY_SPEED_TYPE = {0.0: "cruise_mps", 1.0: "cruise_mps", 2.0: "climb_mps", 3.0: "descent_mps"}
_WITH_RADIUS = MavCommand.WAYPOINT, MavCommand.LOITER_TO_ALT  # as their second parameter
_UNCHANGED_SPEED, _DEFAULT_SPEED = -1, -2


class Navigation:
    """Runs commands one by one. `route` is the result; `remarks` maps a note to its items."""

    def __init__(self, autopilot: FirmwareKind, altitudes: Altitudes, return_height_m: float):
        self.route = RouteBuilder()
        self.remarks: dict[str, dict[str, None]] = {}
        self._autopilot = autopilot
        self._altitudes = altitudes
        self._return_height_m = return_height_m
        self._landing: Item | None = None  # the item that put the aircraft on the ground
        self._loiter: Item | None = None  # the item that it never leaves
        self._queued = 0  # the commands since the last one that moves the aircraft

    def run(self, item: Item, ground_m: Ground | None) -> None:
        """Apply one item, whose x, y is `ground_m`. Raise `MissionError` if it cannot be flown."""
        if self._loiter is not None and item.command in NAVIGATION_COMMANDS:
            raise self._loiter.refusal(
                f"LOITER_UNLIM never ends, so {item.label} is not reached; use LOITER_TIME"
            )
        if item.command in NAVIGATION_COMMANDS:
            has_radius = item.command in _WITH_RADIUS and abs(item.param2) > 0
            self.route.command, self._queued = item.command, 0
            self.route.radius_m = abs(item.param2) if has_radius else 0.0
            has_frame = item.command in DESTINATION_COMMANDS
            self.route.above_ground = has_frame and item.frame in TERRAIN_FRAMES
        elif item.command not in JUMP_COMMANDS:
            self._queued += 1
        if item.command in WAYPOINT_COMMANDS:
            self._visit(item, ground_m)
        elif item.command == MavCommand.TAKEOFF:
            self._take_off(item, ground_m)
        elif item.command in (MavCommand.LAND, MavCommand.RETURN_TO_LAUNCH):
            self._land_or_return(item, ground_m)
        elif item.command == MavCommand.NAV_DELAY:
            self._delay(item)
        elif item.command == MavCommand.CONDITION_YAW:
            self._turn(item)
        elif item.command == MavCommand.DO_CHANGE_SPEED:
            self._change_speed(item)
            self.route.late_speed = self._queued > 1

    def finish(self) -> None:
        """Apply a pending CONDITION_YAW that no later waypoint has used."""
        if self._airborne:
            self.route.fly_to(self.route.here_m, self.route.waypoints[-1].label)

    def remark(self, item: Item, note: str) -> None:
        """Record a note for the user about an item."""
        self.remarks.setdefault(note, {})[item.label] = None

    @property
    def _airborne(self) -> bool:
        return bool(self.route.waypoints) and self._landing is None

    def _visit(self, item: Item, ground_m: Ground | None) -> None:
        if self._landing is not None:
            raise item.refusal(f"it follows the landing at {self._landing.label} with no take-off")
        standard = self._autopilot is FirmwareKind.PX4
        if ground_m is None and standard and item.latitude_deg == 0:
            raise item.refusal("it has no position: latitude and longitude are 0")
        keeps_height = math.isnan(item.altitude_m) or (item.altitude_m == 0 and not standard)
        if not self._airborne:
            if ground_m is None or keeps_height:
                raise item.refusal("it keeps the last position or altitude, but is the first")
            self.remark(item, "With no take-off, the plan starts in the air at the first waypoint")
        x_m, y_m = ground_m or self.route.here_m[:2]
        z_at = partial(self._altitudes.z_m, item)
        if keeps_height:
            z_at = partial(self._altitudes.kept_z_m, item, self.route.here_m)
        if item.command == MavCommand.LOITER_TURNS:
            for note in fly_circle(self.route, item, (x_m, y_m), z_at, self._autopilot):
                self.remark(item, note)
            return
        if item.command == MavCommand.LOITER_UNLIM:
            self._loiter = item
            self.remark(item, "The forecast ends on arrival at a loiter that never ends")
        loiters = item.command == MavCommand.LOITER_UNLIM
        if item.command in (MavCommand.WAYPOINT, MavCommand.SPLINE_WAYPOINT) or (
            loiters and standard
        ):
            self._face_heading(item)
        if item.command == MavCommand.LOITER_TO_ALT and self._airborne and standard:
            self.route.fly_to((x_m, y_m, self.route.here_m[2]), item.label)
        untimed = item.command in (MavCommand.LOITER_TO_ALT, MavCommand.LOITER_UNLIM)
        hold_s = 0.0 if untimed else _hold_s(item)
        if not standard and hold_s % 1 > 0:
            hold_s -= hold_s % 1
            self.remark(item, "A hold is rounded down to whole seconds, as on ArduPilot")
        self.route.fly_to((x_m, y_m, z_at((x_m, y_m))), item.label, hold_s)

    def _take_off(self, item: Item, ground_m: Ground | None) -> None:
        if self._landing is not None and self._landing.command == MavCommand.RETURN_TO_LAUNCH:
            raise item.refusal(f"the mission has ended with the return at {self._landing.label}")
        airborne = self._airborne
        if not airborne:
            self._stand_on_ground(item)
        x_m, y_m, start_m = self.route.here_m
        top_m = self._altitudes.z_m(item, (x_m, y_m))
        if not (top_m > start_m or (airborne and top_m <= start_m)):
            datum = f": it counts from sea level, and home is at {self._altitudes.home_m:g} m"
            there = f", which is {start_m:.1f} m above home there" if start_m else ""
            raise item.refusal(
                f"the take-off altitude of {item.altitude_m:g} m is not above the ground"
                + (datum if item.frame in SEA_LEVEL_FRAMES else there)
            )
        self._face_heading(item)
        self.route.fly_to((x_m, y_m, max(top_m, start_m)), item.label)
        if ground_m is not None and self._autopilot is FirmwareKind.PX4:
            self.route.fly_to((*ground_m, self._altitudes.z_m(item, ground_m)), item.label)
        elif ground_m is not None and math.dist(ground_m, (x_m, y_m)) > 1:
            self.remark(item, "A take-off climbs straight up, as on ArduPilot, not to its position")

    def _stand_on_ground(self, item: Item) -> None:
        yaw_rad, self.route.next_yaw_rad = self.route.next_yaw_rad, math.nan  # turn once aloft
        if self._landing is None:
            self.route.fly_to((0.0, 0.0, 0.0), "home")
        else:
            self.route.fly_to(self.route.here_m, item.label, TOUCH_DOWN_S)
            self.remark(item, f"A stop on the ground is planned as a hold of {TOUCH_DOWN_S:g} s")
        self.route.next_yaw_rad = yaw_rad
        self._landing = None

    def _land_or_return(self, item: Item, ground_m: Ground | None) -> None:
        if self._landing is not None:
            self.remark(item, "Not flown, because the aircraft has already landed")
            return
        if not self._airborne:
            raise item.refusal("it lands or returns before any take-off or waypoint")
        x_m, y_m, z_m = self.route.here_m
        if item.command == MavCommand.LAND:
            self._face_heading(item)
            site_m = ground_m or (x_m, y_m)
            z_m = self._altitudes.kept_z_m(item, self.route.here_m, site_m)
            level_m = self._landing_level_m(item, site_m)
        else:
            site_m, level_m = (0.0, 0.0), 0.0
            if math.hypot(x_m, y_m) > SAME_PLACE_M and z_m < self._return_height_m:
                z_m = self._return_height_m
                self.route.fly_to((x_m, y_m, z_m), item.label)
                self.remark(item, f"The return first climbs to the return height of {z_m:g} m")
        if z_m < level_m and self._altitudes.has_terrain:
            raise item.refusal(
                f"the approach to the landing is {level_m - z_m:.1f} m under the terrain there; "
                "add a waypoint above it"
            )
        if z_m < level_m:
            raise item.refusal("it lands from below home's level, on ground of unknown height")
        self.route.fly_to((*site_m, z_m), item.label)
        self.route.above_ground = False
        self.route.fly_to((*site_m, level_m), item.label)
        self.route.waypoints[-1].lands = True
        self._landing = item

    def _landing_level_m(self, item: Item, site_m: Ground) -> float:
        """MAVLink defines a landing altitude as the ground level, but ArduPilot ignores it."""
        if self._altitudes.has_terrain:
            return self._altitudes.ground_m(item, site_m)
        if not is_stated(item.altitude_m):
            return 0.0
        is_px4 = self._autopilot is FirmwareKind.PX4
        if is_px4 and (level_m := self._altitudes.z_m(item, site_m)) < self.route.here_m[2]:
            self.remark(item, "A landing's altitude is taken as the level of the ground there")
            return level_m
        self.remark(item, "A landing descends to home's level, whatever its own altitude")
        return 0.0

    def _delay(self, item: Item) -> None:
        names_a_time = any(part > 0 for part in (item.param2, item.param3, item.param4))
        if item.param1 < 0 or (names_a_time and not item.param1 > 0):
            raise item.refusal("it waits until a time of day, so its length is unknown")
        if self._airborne:
            self.route.fly_to(self.route.here_m, item.label, _hold_s(item))
        else:
            self.remark(item, "A wait on the ground is not part of the plan")

    def _turn(self, item: Item) -> None:
        angle_rad = _angle_rad(item, item.param1)
        if not item.param4 > 0:
            self.route.next_yaw_rad = yaw_from_heading(angle_rad)
            return
        pending_rad = self.route.next_yaw_rad
        facing_rad = self.route.facing_rad if math.isnan(pending_rad) else pending_rad
        if math.isnan(facing_rad):
            raise item.refusal("it turns relative to a heading that the file has not yet set")
        turn_rad = angle_rad if item.param3 < 0 else -angle_rad
        self.route.next_yaw_rad = math.remainder(facing_rad + turn_rad, math.tau)
        if abs(angle_rad) > math.pi:
            self.remark(item, "A turn of more than 180 degrees reaches its heading the short way")

    def _face_heading(self, item: Item) -> None:
        """Parameter 4. Mission Planner writes 0 there for no heading, and not for north."""
        if math.isnan(item.param4) or (
            item.param4 == 0 and self._autopilot is not FirmwareKind.PX4
        ):
            return
        if self._autopilot is FirmwareKind.ARDUPILOT:
            self.remark(item, "A waypoint's own heading is not used, as on ArduPilot")
        elif math.isnan(self.route.next_yaw_rad):
            self.route.next_yaw_rad = yaw_from_heading(_angle_rad(item, item.param4))

    def _change_speed(self, item: Item) -> None:
        if item.param1 not in _CAP_BY_SPEED_TYPE:
            raise item.refusal(f"the speed type is {item.param1:g}, but must be from 0 to 3")
        cap = _CAP_BY_SPEED_TYPE[item.param1]
        # PX4 takes every type as horizontal, and no speed as its default. ArduPilot skips those.
        if self._autopilot is FirmwareKind.PX4 or (cap == "cruise_mps" and item.param2 > 0):
            commanded_mps = item.param2 if item.param2 > 0 else math.inf
            self.route.caps = replace(self.route.caps, commanded_mps=commanded_mps)
        if item.param2 == _UNCHANGED_SPEED or not is_stated(item.param2):
            return
        if item.param2 < 0 and item.param2 != _DEFAULT_SPEED:
            raise item.refusal(f"the speed is {item.param2:g} m/s")
        cap_mps = math.inf if item.param2 == _DEFAULT_SPEED else item.param2
        self.route.caps = replace(self.route.caps, **{cap: cap_mps})


def _hold_s(item: Item) -> float:
    if item.param1 < 0:
        raise item.refusal(f"the hold is {item.param1:g} s")
    return item.param1 if item.param1 > 0 else 0.0


def _angle_rad(item: Item, angle_deg: float) -> float:
    if not math.isfinite(angle_deg):
        raise item.refusal(f"the heading is {angle_deg}")
    return math.radians(angle_deg)
