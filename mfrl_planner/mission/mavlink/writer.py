"""A `.plan` or WPL file written again, with items added and its jumps on their old targets."""

import json
import math
from collections.abc import Mapping
from typing import Any

from mfrl_planner.errors import ExportError
from mfrl_planner.mission.mavlink.commands import MavCommand
from mfrl_planner.mission.mavlink.feasibility import NO_FRAME
from mfrl_planner.mission.mavlink.items import FirmwareKind, Item, MissionFile
from mfrl_planner.mission.mavlink.jumps import resolve_jumps
from mfrl_planner.mission.mavlink.plan_file import ARDUPILOT_FIRMWARE
from mfrl_planner.mission.mavlink.wpl_file import home_row

# By the index of the item that they go before.
Additions = Mapping[int, list[Item]]
Entry = dict[str, Any]

_GROUND_SPEED, _UNCHANGED_THROTTLE = 1, -1
_PX4_FIRMWARE, _QUADROTOR, _ABOVE_HOME_MODE = 12, 2, 1


def speed_item(speed_mps: float) -> Item:
    """Return a DO_CHANGE_SPEED item. Both autopilots keep it as the horizontal speed."""
    parameters = _GROUND_SPEED, speed_mps, _UNCHANGED_THROTTLE, 0, 0, 0, 0
    return Item(0, "a speed", MavCommand.DO_CHANGE_SPEED, NO_FRAME, *parameters, True)


def with_additions(file: MissionFile, additions: Additions) -> list[Item]:
    """Return the file's items and the added ones, numbered from 1."""
    return _renumbered(file.items, file, additions, first=1)


def wpl_text(file: MissionFile, additions: Additions) -> str:
    """Return a WPL 110 file with the items added. Raise `ExportError` if fences would be lost."""
    if not file.rows:
        _refuse_to_lose_fences(file, ".plan")
    rows = file.rows or [home_row(file.home), *file.items]
    lines = ["QGC WPL 110"]
    for row in _renumbered(rows, file, additions, first=0):
        lines += [f"#{comment}" for comment in row.comment.splitlines()]
        wholes = map(int, (row.number, row.current, row.frame, row.command))
        cells = [*wholes, *map(_decimal, _parameters(row)), int(row.autocontinue)]
        lines.append("\t".join(map(str, cells)))
    return "\n".join([*lines, ""])


def plan_text(file: MissionFile, additions: Additions, original: str) -> str:
    """Return a `.plan` with the items added. Raise `ExportError` if fences would be lost.

    `original` is the text of the source file. All of a `.plan` besides its items is kept.
    """
    if file.rows:
        _refuse_to_lose_fences(file, ".waypoints")
    plan = _new_plan(file) if file.rows else json.loads(original)
    items = iter(with_additions(file, additions))
    labels = {item.label for item in file.items}

    def updated(entry: Entry) -> list[Entry]:
        """The items added before this one, and then itself."""
        added = []
        while (item := next(items)).label not in labels:
            added.append(_entry(item))
        entry["doJumpId"] = item.number
        if item.command == MavCommand.DO_JUMP:
            entry["params"][0] = int(item.param1)
        for place, value in enumerate(_parameters(item)):
            # Older plans keep the position apart.
            key, at = (
                ("params", place) if place < len(entry["params"]) else ("coordinate", place - 4)
            )
            if not math.isnan(value) and entry[key][at] != value:
                entry[key][at] = value
        if entry["frame"] != item.frame:
            entry["frame"] = item.frame
            if "AltitudeMode" in entry and item.frame != NO_FRAME:
                entry["AltitudeMode"] = _ABOVE_HOME_MODE
        return [*added, entry]

    entries = []
    for entry in plan["mission"]["items"]:
        if entry.get("type") != "ComplexItem":
            entries += updated(entry)
            continue
        pattern = entry["TransectStyleComplexItem"]
        # The first speed goes outside the pattern, where it outlasts an edit of the pattern.
        *before, first = updated(pattern["Items"][0])
        pattern["Items"] = [first, *(new for old in pattern["Items"][1:] for new in updated(old))]
        entries += [*before, entry]
    plan["mission"]["items"] = entries
    return json.dumps(plan, indent=4) + "\n"


def _renumbered(
    rows: list[Item], file: MissionFile, additions: Additions, first: int
) -> list[Item]:
    """`rows` are the file's items, with any home and fence rows among them."""
    index_of = {item.label: index for index, item in enumerate(file.items)}
    merged = []
    for row in rows:
        index = index_of.get(row.label)
        merged += [row] if index is None else [*additions.get(index, []), file.items[index]]
    number_of = {row.label: number for number, row in enumerate(merged, first)}
    targets = {
        file.items[jump].label: number_of[file.items[target].label]
        for jump, (target, _) in resolve_jumps(file.items).items()
        if file.items[jump].command == MavCommand.DO_JUMP
    }
    return [
        row._replace(number=number, param1=targets.get(row.label, row.param1))
        for number, row in enumerate(merged, first)
    ]


def _refuse_to_lose_fences(file: MissionFile, own_extension: str) -> None:
    if file.fences or file.has_rally_points:
        raise ExportError(
            "its fences and rally points would be lost in another format; "
            f"export it as {own_extension}"
        )


def _new_plan(file: MissionFile) -> Entry:
    home = home_row(file.home)
    return {
        "fileType": "Plan",
        "version": 1,
        "groundStation": "QGroundControl",
        "geoFence": {"circles": [], "polygons": [], "version": 2},
        "rallyPoints": {"points": [], "version": 2},
        "mission": {
            "version": 2,
            "firmwareType": _PX4_FIRMWARE
            if file.autopilot is FirmwareKind.PX4
            else ARDUPILOT_FIRMWARE,
            "vehicleType": _QUADROTOR,
            "plannedHomePosition": [home.latitude_deg, home.longitude_deg, home.altitude_m],
            "items": [_entry(item) for item in file.items],
        },
    }


def _entry(item: Item) -> Entry:
    return {
        "autoContinue": item.autocontinue,
        "command": int(item.command),
        "doJumpId": item.number,
        "frame": item.frame,
        "params": [None if math.isnan(value) else value for value in _parameters(item)],
        "type": "SimpleItem",
    }


def _parameters(item: Item) -> tuple[float, ...]:
    place = item.latitude_deg, item.longitude_deg, item.altitude_m
    return item.param1, item.param2, item.param3, item.param4, *place


def _decimal(value: float) -> str:
    """With every digit, so that nothing moves."""
    return "NaN" if math.isnan(value) else repr(float(value))
