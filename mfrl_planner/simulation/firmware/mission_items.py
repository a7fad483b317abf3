"""The items that a ground station would upload, from a mission or from its file."""

import math
from pathlib import Path

from mfrl_planner.autopilot.link.local_frame import coordinates_deg
from mfrl_planner.autopilot.parameters import ARDUPILOT, PX4, parameter_values
from mfrl_planner.errors import MissionError
from mfrl_planner.mission.geodesy import Home, yaw_from_heading
from mfrl_planner.mission.mavlink.commands import JUMP_COMMANDS, NAVIGATION_COMMANDS, MavCommand
from mfrl_planner.mission.mavlink.feasibility import NO_FRAME
from mfrl_planner.mission.mavlink.items import Item, MissionFile
from mfrl_planner.mission.mavlink.jumps import resolve_jumps
from mfrl_planner.mission.mavlink.wpl_file import home_row
from mfrl_planner.mission.mavlink.writer import speed_item
from mfrl_planner.mission.mission import Mission
from mfrl_planner.mission.reader import parse_mavlink
from mfrl_planner.mission.text import read_text
from mfrl_planner.simulation.firmware.runner.program import PathLike
from mfrl_planner.simulation.firmware.site import FlightSite, ground_ends
from mfrl_planner.vehicle.description import AutopilotSection

TAKE_OFF_M = 2.0  # before a first leg that is not vertical
SAME_PLACE_M = 0.1
_ABOVE_HOME = 3
_HORIZONTAL_SPEED_TYPES, _DEFAULT_SPEED = (0, 1), -2


def read_items(path: PathLike) -> MissionFile:
    """Return the items of a `.plan` or WPL file. Raises `MissionError` for any other file."""
    try:
        if (file := parse_mavlink(read_text(Path(path)))) is None:
            raise MissionError("it is not a .plan or QGC WPL file, so it cannot be uploaded")
    except MissionError as error:
        raise MissionError(f"{path}: {error}") from error
    return file


def with_default_speed(items: list[Item], speed_mps: float) -> list[Item]:
    """A file's items, with this speed wherever they leave the speed to the autopilot."""

    def is_speed(item: Item) -> bool:
        return item.command == MavCommand.DO_CHANGE_SPEED and item.param1 in _HORIZONTAL_SPEED_TYPES

    items = [
        item._replace(param2=speed_mps)
        if is_speed(item) and item.param2 == _DEFAULT_SPEED
        else item
        for item in items
    ]
    place = 0
    for index, item in enumerate(items):
        if is_speed(item) and item.param2 > 0:
            return items
        if item.command in NAVIGATION_COMMANDS or item.command in JUMP_COMMANDS:
            # Ground stations put the first speed after the take-off.
            place = index + 1 if item.command == MavCommand.TAKEOFF else index
            break
    # Jumps name their targets by number, so the new item gets one that no file uses.
    return [*items[:place], speed_item(speed_mps)._replace(number=-1), *items[place:]]


def numbered_for(firmware: str, items: list[Item], home: Home) -> list[Item]:
    """Return the items with jump targets as sequence numbers, and ArduPilot's home item first."""
    first = [home_row(home)] if firmware == ARDUPILOT else []
    numbered = list(items)
    for jump, (target, _) in resolve_jumps(items).items():
        if items[jump].command == MavCommand.DO_JUMP:
            numbered[jump] = items[jump]._replace(param1=target + len(first))
    return first + numbered


def items_of(
    mission: Mission, section: AutopilotSection, site: FlightSite, speed_mps: float | None
) -> list[Item]:
    """Return the mission as items, for an aircraft at the site's start or the first waypoint."""
    points_m, firmware = mission.positions_m, section.firmware
    values = parameter_values(section)
    cruise_mps = values["MPC_XY_CRUISE"] if firmware == PX4 else values["WPNAV_SPEED"] / 100
    last, items, commanded_mps = len(mission) - 1, [], cruise_mps

    def item(command: MavCommand, index: int, height_m: float | None = None) -> Item:
        x_m, y_m, z_m = points_m[index].tolist()
        heading_deg = math.degrees(yaw_from_heading(mission.yaw_rad[index])) % 360
        hold_s = float(mission.hold_s[index]) if command == MavCommand.WAYPOINT else 0.0
        # ArduPilot holds for whole seconds, and takes a heading only as a command of its own.
        hold_s, heading_deg = (hold_s, heading_deg) if firmware == PX4 else (round(hold_s), 0.0)
        above_home_m = (z_m if height_m is None else height_m) - site.start_m[2]
        place = *coordinates_deg(site.home, x_m, y_m), above_home_m
        label = mission.describe(index)
        return Item(0, label, command, _ABOVE_HOME, hold_s, 0, 0, heading_deg, *place, True)

    def vertical(index: int) -> bool:
        return math.dist(points_m[index - 1, :2], points_m[index, :2]) < SAME_PLACE_M

    takes_off, lands = ground_ends(points_m, mission.on_ground)
    if takes_off:
        top_m = points_m[1, 2] if vertical(1) else min(points_m[1, 2], points_m[0, 2] + TAKE_OFF_M)
        items.append(item(MavCommand.TAKEOFF, 0, float(top_m)))
    elif firmware == PX4 or mission.hold_s[0] > 0:  # PX4 first climbs to its first item's height
        items.append(item(MavCommand.WAYPOINT, 0))
    for index in range(1, len(mission)):
        leg_mps = float(mission.speed_mps[index])
        leg_mps = leg_mps if math.isfinite(leg_mps) else speed_mps or cruise_mps
        if leg_mps != commanded_mps:
            items.append(speed_item(commanded_mps := leg_mps))
        if firmware == ARDUPILOT and math.isfinite(mission.yaw_rad[index]):
            items.append(_heading_item(float(mission.yaw_rad[index])))
        if index == last and lands:
            if not vertical(index):  # a landing flies level, and then straight down
                low_m = min(points_m[index - 1, 2], points_m[index, 2] + TAKE_OFF_M)
                items.append(item(MavCommand.WAYPOINT, index, float(low_m))._replace(param1=0.0))
            items.append(item(MavCommand.LAND, index))
        elif not (index == 1 < last and takes_off and vertical(1) and mission.hold_s[1] == 0):
            items.append(item(MavCommand.WAYPOINT, index))
    return items


def _heading_item(yaw_rad: float) -> Item:
    heading_deg = math.degrees(yaw_from_heading(yaw_rad)) % 360
    return Item(
        0, "a heading", MavCommand.CONDITION_YAW, NO_FRAME, heading_deg, 0, 0, 0, 0, 0, 0, True
    )
