"""From the items of a `.plan` or WPL file to a mission."""

import math
from dataclasses import replace
from functools import cache
from typing import NamedTuple

import numpy as np

from mfrl_planner.errors import MissionError
from mfrl_planner.mission.above_ground import GroundHeights, TerrainLoader
from mfrl_planner.mission.fence import (
    MAX_FENCE_VERTICES,
    MAX_FENCES,
    CircleFence,
    Fence,
    PolygonFence,
)
from mfrl_planner.mission.geodesy import Home, east_north_m
from mfrl_planner.mission.mavlink.altitudes import Altitudes, Ground
from mfrl_planner.mission.mavlink.commands import (
    DESTINATION_COMMANDS,
    PASSIVE_COMMANDS,
    SEA_LEVEL_FRAMES,
    WAYPOINT_COMMANDS,
    MavCommand,
    check_flyable,
)
from mfrl_planner.mission.mavlink.feasibility import converted, flyaway, rejection
from mfrl_planner.mission.mavlink.heights import with_corrected_frames
from mfrl_planner.mission.mavlink.items import (
    MAX_ITEMS,
    FenceOutline,
    FirmwareKind,
    Item,
    MissionFile,
)
from mfrl_planner.mission.mavlink.jumps import running_order
from mfrl_planner.mission.mavlink.navigation import Navigation
from mfrl_planner.mission.mavlink.payload_schedule import PayloadSchedule
from mfrl_planner.mission.mavlink.route import Waypoint
from mfrl_planner.mission.mission import Mission, Orders
from mfrl_planner.mission.text import listed


class ExecutedItem(NamedTuple):
    """One item as it runs."""

    item: int  # its index in the file's items
    legs: range  # the indices of the legs that this item flies
    cap_mps: float  # the file's horizontal speed as it begins; infinite where none is set
    jumps: bool


class MissionRun(NamedTuple):
    """The result of running a file's items: the mission, and which item made each leg."""

    file: MissionFile  # with any wrong altitude frames corrected
    mission: Mission
    steps: list[ExecutedItem]
    unscheduled: list[str]  # the labels of payload commands that `mission.commands` lacks


def interpret(
    file: MissionFile,
    return_height_m: float,
    heights_above_home: bool = False,
    firmware: str | None = None,
    terrain: TerrainLoader | None = None,
) -> MissionRun:
    """Run a file's items as an autopilot would. The options are those of `read_mission`.

    Raises:
        MissionError: An item cannot be flown, or the file is past a size limit.
    """
    _check_sizes(file)
    if firmware is not None and (firmware == "PX4") != (file.autopilot is FirmwareKind.PX4):
        note = f"The file was not made for {firmware}, but is read as {firmware} will fly it."
        file = replace(file, autopilot=FirmwareKind[firmware.upper()], notes=[*file.notes, note])
        file = converted(file, firmware)
    order, jump_steps, jump_notes = running_order(file.items, file.autopilot)
    file = with_corrected_frames(file, order, heights_above_home)
    items = [file.items[index] for index in dict.fromkeys(order)]
    for item in items:
        check_flyable(item, terrain is not None)
    placed = [item for item in items if item.command in DESTINATION_COMMANDS and item.has_position]
    if not placed and (file.home is None or not _takes_off(items)):
        held = "only a geofence and " if file.fences else ""
        raise MissionError(f"it has {held}no waypoints")
    home = file.home or Home(placed[0].latitude_deg, placed[0].longitude_deg)

    grounds_m = _grounds_m(placed, home)
    altitudes = Altitudes(home.altitude_m, terrain and _when_needed(terrain, home, grounds_m))
    navigation = Navigation(file.autopilot, altitudes, return_height_m)
    if file.home is None:
        navigation.remark(placed[0], "With no home in the file, home is under the first position")
    route = navigation.route
    schedule = PayloadSchedule(route, home.altitude_m)
    steps: list[ExecutedItem] = []
    for index in order:
        item, first_leg = file.items[index], max(len(route.waypoints) - 1, 0)
        cap_mps = route.caps.cruise_mps
        navigation.run(item, grounds_m.get(item.label))
        schedule.run(item)
        legs = range(first_leg, len(route.waypoints) - 1)
        steps.append(ExecutedItem(index, legs, cap_mps, len(steps) in jump_steps))
    navigation.finish()
    _note_ignored_items(navigation, items, file.has_rally_points)

    waypoints = route.waypoints
    remarks = [f"{note}: {listed(list(labels))}." for note, labels in navigation.remarks.items()]
    mission = Mission(
        [waypoint.position_m for waypoint in waypoints],
        yaw_rad=[waypoint.yaw_rad for waypoint in waypoints],
        hold_s=[waypoint.hold_s for waypoint in waypoints],
        speed_mps=[waypoint.speed_mps for waypoint in waypoints],
        radius_m=[waypoint.acceptance_m for waypoint in waypoints],
        labels=[waypoint.label for waypoint in waypoints],
        fences=[_fence(outline, home) for outline in file.fences],
        notes=[*_depth_notes(waypoints, placed, home), *file.notes, *jump_notes, *remarks],
        home=home,
        autopilot_speed_mps=file.autopilot_speed_mps,
        orders=_orders(waypoints, file),
        commands=schedule.commands(),
    )
    return MissionRun(file, mission, steps, list(schedule.unscheduled))


def _orders(waypoints: list[Waypoint], file: MissionFile) -> Orders:
    is_px4 = file.autopilot is FirmwareKind.PX4  # which takes no vertical speed from a mission
    firmware = "PX4" if is_px4 else "ArduPilot"
    return Orders(
        firmware=firmware,
        level_mps=np.array([math.inf if at.returns else at.caps.commanded_mps for at in waypoints]),
        climb_mps=np.array([math.inf if is_px4 else at.caps.climb_mps for at in waypoints]),
        descent_mps=np.array([math.inf if is_px4 else at.caps.descent_mps for at in waypoints]),
        lands=np.array([waypoint.lands for waypoint in waypoints]),
        commands=np.array([waypoint.command for waypoint in waypoints]),
        radius_m=np.array([waypoint.radius_m for waypoint in waypoints]),
        stops=np.array([waypoint.stops for waypoint in waypoints]),
        late_speed=np.array([waypoint.late_speed for waypoint in waypoints]),
        above_ground=np.array([waypoint.above_ground for waypoint in waypoints]),
        rejection=rejection(file, firmware) or flyaway(file, firmware),
    )


def _check_sizes(file: MissionFile) -> None:
    vertices = sum(len(outline.coordinates_deg) for outline in file.fences)
    for count, limit, what in (
        (len(file.items), MAX_ITEMS, "items"),
        (len(file.fences), MAX_FENCES, "fences"),
        (vertices, MAX_FENCE_VERTICES, "fence vertices"),
    ):
        if count > limit:
            raise MissionError(f"{count:,} {what} is past the limit of {limit:,}")


def _takes_off(items: list[Item]) -> bool:
    return any(item.command == MavCommand.TAKEOFF for item in items)


def _grounds_m(placed: list[Item], home: Home) -> dict[str, Ground]:
    labels = [item.label for item in placed]
    coordinates_deg = [(item.latitude_deg, item.longitude_deg) for item in placed]
    rows_m = east_north_m(home, coordinates_deg, labels).tolist()
    return {label: (x_m, y_m) for label, (x_m, y_m) in zip(labels, rows_m, strict=True)}


def _when_needed(terrain: TerrainLoader, home: Home, grounds_m: dict[str, Ground]) -> GroundHeights:
    """Most files need no height of the ground, so it is loaded on the first use."""
    sites_m = np.array([(*site_m, 0.0) for site_m in [(0.0, 0.0), *grounds_m.values()]])
    loaded = cache(lambda: terrain(home, sites_m))
    return lambda positions_m: loaded()(positions_m)


def _note_ignored_items(navigation: Navigation, items: list[Item], has_rally_points: bool) -> None:
    for item in items:
        if kind := PASSIVE_COMMANDS.get(item.command):
            navigation.remark(item, f"Not triggered by the planner ({kind} commands)")
        if item.command in WAYPOINT_COMMANDS and not item.autocontinue:
            navigation.remark(item, "The plan flies on where autocontinue is off")
        if item.command == MavCommand.RETURN_TO_LAUNCH and has_rally_points:
            navigation.remark(item, "The return goes home; the autopilot may choose a rally point")


def _depth_notes(waypoints: list[Waypoint], placed: list[Item], home: Home) -> list[str]:
    """Note a route that goes below home. Refuse one that starts there, as its frame is wrong."""
    if waypoints[0].position_m[2] < 0 and placed[0].frame in SEA_LEVEL_FRAMES:
        raise placed[0].refusal(
            f"the route starts at {placed[0].altitude_m:g} m above sea level, below home's "
            f"{home.altitude_m:g} m; for heights above home use frame 3, or begin with a take-off"
        )
    lowest = min(waypoints, key=lambda waypoint: waypoint.position_m[2])
    depth_m = -lowest.position_m[2]
    note = f"The route goes {depth_m:.1f} m below home; check the ground: {lowest.label}."
    return [note] if depth_m > 0 else []


def _fence(outline: FenceOutline, home: Home) -> Fence:
    labels = [outline.label] * len(outline.coordinates_deg)
    points_m = east_north_m(home, outline.coordinates_deg, labels)
    try:
        if outline.radius_m is None:
            return PolygonFence(points_m, outline.inclusion)
        return CircleFence(points_m[0], outline.radius_m, outline.inclusion)
    except MissionError as error:
        raise MissionError(f"{outline.label}: {error}") from error
