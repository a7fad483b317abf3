"""What PX4 1.16 and ArduCopter 4.6 reject in a mission file, and the repairs that change no flight.

A ground station uploads each item as the file states it. The firmware checks the item's command,
frame and parameters as it arrives, and PX4 then checks the whole mission.
"""

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from mfrl_planner.mission.geodesy import Home
from mfrl_planner.mission.mavlink.commands import (
    DESTINATION_COMMANDS,
    HOME_FRAMES,
    NAV_ROI,
    SEA_LEVEL_FRAMES,
    TERRAIN_FRAMES,
    MavCommand,
)
from mfrl_planner.mission.mavlink.items import FirmwareKind, Item, MissionFile
from mfrl_planner.mission.mavlink.jumps import running_order

# The items that most boards hold. ArduPilot keeps one more place for home.
CAPACITY = {"PX4": 500, "ArduPilot": 649}
NO_FRAME = 2  # MAV_FRAME_MISSION
UPLOAD_AN_EXPORT = "Upload the file that --export writes, which flies the same"

_DO_SET_ROI = 201
_ROI_COMMANDS = (NAV_ROI, _DO_SET_ROI)
_ROI_MODES_WITH_FRAME, _ROI_MODES_WITHOUT = (0, 3), (0, 1, 2)
_GLOBAL_FRAMES = SEA_LEVEL_FRAMES + HOME_FRAMES

# PX4 takes a command either with a global frame or with none. Only a region of interest has both.
_PX4_WITH_FRAME = frozenset({16, 17, 19, 21, 22, 31, 195, 4501, *_ROI_COMMANDS})
_PX4_WITHOUT_FRAME = frozenset(
    {20, 93, 177, 178, 179, 187, 189, 196, 197, 200, 203, 204, 205, 206, 211, 214, 260, 530}
    | {532, 534, 1000, 1001, 2000, 2001, 2003, 2500, 2501, 42600, *_ROI_COMMANDS}
)
_PX4_NOT_BEFORE_TAKE_OFF = frozenset({16, 17, 19, 20, 21, 22, 31, 187, 211, 4501, 42600})

_ARDUPILOT_WITH_POSITION = frozenset(
    {16, 17, 18, 19, 21, 22, 30, 31, 82, 84, 85, 92, 94, 179, 188, 189, 191, 195, 201}
)
_ARDUPILOT_COMMANDS = _ARDUPILOT_WITH_POSITION | frozenset(
    {20, 83, 93, 112, 114, 115, 177, 178, 181, 182, 183, 184, 193, 194, 197, 202, 203, 205, 206}
    | {207, 208, 210, 211, 212, 213, 215, 216, 217, 218, 222, 223, 531, 532, 534, 600, 601}
    | {1000, 2000, 2001, 2500, 2501, 3000, 42600, 42702, 42703}
)
_ARDUPILOT_FRAMES = (*_GLOBAL_FRAMES, *TERRAIN_FRAMES, NO_FRAME)
_ARDUPILOT_FREE_HEADING = (16, 17, 21, 22, 84, 85)  # only these may have NaN as parameter 4
_PARAMETERS = ("param1", "param2", "param3", "param4")
_POSITION = ("latitude_deg", "longitude_deg", "altitude_m")
# By payload command: the fields that ArduPilot does not read, or in which it reads 0 as "not set".
_ARDUPILOT_UNREAD = {
    **dict.fromkeys((188, 189), (*_PARAMETERS, *_POSITION)),
    **dict.fromkeys((195, 197, 201, 2001, 2500, 2501), _PARAMETERS),
    **dict.fromkeys((206, 207, 215, 216), _PARAMETERS[1:]),
    **dict.fromkeys((181, 183, 211, 531, 532, 1000), _PARAMETERS[2:]),
    **dict.fromkeys((182, 205, 534, 2000), _PARAMETERS[3:]),
}


def rejection(file: MissionFile, firmware: str, capacity: int | None = None) -> str | None:
    """Return a sentence that says why "PX4" or "ArduPilot" rejects the file, or `None`.

    `capacity` is the number of items that the board holds, if that is not the usual `CAPACITY`.
    """
    faults = _px4_faults(file) if firmware == "PX4" else _ardupilot_faults(file)
    for item, fault in faults:
        return f"{firmware} will reject this file: {item.label} {fault}"
    if len(file.items) > (capacity := capacity or CAPACITY[firmware]):
        return (
            f"{firmware} will reject this file: it has {len(file.items):,} items, and only boards "
            f"with extra storage hold more than {capacity:,}"
        )
    return None


def repaired(file: MissionFile, firmware: str) -> MissionFile:
    """Return the file with frames and unset values in the form that the firmware accepts."""
    repair = _px4_repair if firmware == "PX4" else _ardupilot_repair
    return replace(file, items=[repair(item) for item in file.items])


def converted(file: MissionFile, firmware: str) -> MissionFile:
    """Return a file that was made for another firmware, repaired with a note if that is enough."""
    fault, mended = rejection(file, firmware), repaired(file, firmware)
    if fault is None or rejection(mended, firmware):
        return file
    return replace(mended, notes=[*file.notes, f"{UPLOAD_AN_EXPORT}. As it is, {fault}."])


def flyaway(file: MissionFile, firmware: str) -> str | None:
    """Return why the firmware would fly away with a file that it accepts, or None."""
    for item in file.items if firmware == "PX4" else ():
        if item.command in (MavCommand.TAKEOFF, MavCommand.LAND) and not item.has_position:
            return (
                f"PX4 will fly off towards latitude and longitude 0: {item.label} has no position. "
                "An export gives it one"
            )
    return None


def with_positions(file: MissionFile, home: Home) -> MissionFile:
    """Return the file with each take-off and landing that has no position placed where it runs.

    PX4 accepts such an item, but then flies off towards latitude and longitude 0.
    """
    items, latitude_deg, longitude_deg = list(file.items), home.latitude_deg, home.longitude_deg
    for index in running_order(items, FirmwareKind.PX4).indices:
        item = items[index]
        if item.command in DESTINATION_COMMANDS and item.has_position:
            latitude_deg, longitude_deg = item.latitude_deg, item.longitude_deg
        elif item.command in (MavCommand.TAKEOFF, MavCommand.LAND):
            items[index] = item._replace(latitude_deg=latitude_deg, longitude_deg=longitude_deg)
    return replace(file, items=items)


def _px4_faults(file: MissionFile) -> Iterator[tuple[Item, str]]:
    home_m = math.nan if file.home is None else file.home.altitude_m
    earlier = None  # the first item that PX4 allows only after the take-off
    for item in file.items:
        if fault := _px4_item_fault(item):
            yield item, fault
        if item.command == MavCommand.TAKEOFF:
            if item.altitude_m <= (home_m if item.frame in SEA_LEVEL_FRAMES else 0):
                yield item, "is a take-off to a height that is not above home"
            if earlier is not None:
                yield item, f"is a take-off, which must come before {earlier.label}"
        if item.command == MavCommand.LAND and item is file.items[0]:
            yield item, "is a landing, and comes first"
        if earlier is None and item.command in _PX4_NOT_BEFORE_TAKE_OFF:
            earlier = item


def _px4_item_fault(item: Item) -> str | None:
    if item.command not in _PX4_WITH_FRAME | _PX4_WITHOUT_FRAME:
        return _unsupported(item)
    has_frame = item.frame in _GLOBAL_FRAMES
    if not has_frame and item.frame != NO_FRAME:
        return f"has frame {item.frame}, which it does not support"
    if item.command not in (_PX4_WITH_FRAME if has_frame else _PX4_WITHOUT_FRAME):
        needed = NO_FRAME if has_frame else "0 or 3"
        return f"has frame {item.frame}, but {_name(item)} needs frame {needed}"
    modes = _ROI_MODES_WITH_FRAME if has_frame else _ROI_MODES_WITHOUT
    if item.command in _ROI_COMMANDS and item.param1 not in modes:
        return f"is a region of interest whose mode {item.param1:g} does not fit frame {item.frame}"
    return None


def _px4_repair(item: Item) -> Item:
    """Older ground stations give every item a global frame, even one with no position."""
    needs_none = item.command in _PX4_WITHOUT_FRAME - _PX4_WITH_FRAME or (
        item.command in _ROI_COMMANDS and item.param1 in (1, 2)
    )
    return item._replace(frame=NO_FRAME) if needs_none else item


def _ardupilot_faults(file: MissionFile) -> Iterator[tuple[Item, str]]:
    for item in file.items:
        if item.command not in _ARDUPILOT_COMMANDS:
            yield item, _unsupported(item)
        for name in _unset_fields(item):
            number = (*_PARAMETERS, *_POSITION).index(name) + 1
            yield item, f"leaves parameter {number} unset (NaN), where it needs a number"
        if item.command in _ARDUPILOT_WITH_POSITION and item.frame not in _ARDUPILOT_FRAMES:
            yield item, f"has frame {item.frame}, which it does not support"


def _unset_fields(item: Item) -> list[str]:
    """The fields that hold NaN, where ArduPilot needs a number."""
    names = _PARAMETERS[:3] if item.command in _ARDUPILOT_FREE_HEADING else _PARAMETERS
    position = _POSITION if item.command in _ARDUPILOT_WITH_POSITION else ()
    return [name for name in (*names, *position) if math.isnan(getattr(item, name))]


def _ardupilot_repair(item: Item) -> Item:
    """ArduPilot reads 0 as "not set" in the items of a route. In a payload's, 0 is a value."""
    names = _unset_fields(item)
    if item.command not in set(MavCommand):
        names = [name for name in names if name in _ARDUPILOT_UNREAD.get(item.command, ())]
    elif item.command == MavCommand.CONDITION_YAW:
        names = [name for name in names if name != "param1"]
    zeros: dict[str, Any] = dict.fromkeys(names, 0.0)
    return item._replace(**zeros)


def _unsupported(item: Item) -> str:
    return f"is {_name(item)}, which it does not support"


def _name(item: Item) -> str:
    known = item.command in set(MavCommand)
    return MavCommand(item.command).name if known else f"command {item.command}"
