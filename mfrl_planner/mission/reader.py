"""Reading a mission file of any kind."""

import os
from pathlib import Path

from mfrl_planner.errors import MissionError
from mfrl_planner.mission.above_ground import NEEDS_TERRAIN, TerrainLoader
from mfrl_planner.mission.mavlink.interpreter import interpret
from mfrl_planner.mission.mavlink.items import MissionFile
from mfrl_planner.mission.mavlink.plan_file import parse_plan
from mfrl_planner.mission.mavlink.wpl_file import is_wpl, parse_wpl
from mfrl_planner.mission.mission import Mission
from mfrl_planner.mission.stored import is_stored_plan, route_of_stored_plan
from mfrl_planner.mission.table.reader import OWN_HEIGHTS_NOTE, parse_table
from mfrl_planner.mission.text import parse_json, read_text

MAX_HEIGHT_M = MAX_RETURN_HEIGHT_M = 10_000.0


def read_mission(
    path: str | os.PathLike[str],
    *,
    return_height_m: float = 30.0,
    heights_above_home: bool = False,
    firmware: str | None = None,
    terrain: TerrainLoader | None = None,
    height_m: float | None = None,
) -> Mission:
    """Read a QGroundControl `.plan`, a `QGC WPL` file, a table or a stored plan's route.

    Args:
        path: A UTF-8 file. Its contents decide the format, and its extension does not.
        return_height_m: The lowest height above home of a return to launch. This is a setting of
            the autopilot, which no mission file records.
        heights_above_home: Read implausibly low sea-level altitudes as heights above home. Without
            this, such a file is refused.
        firmware: "PX4" or "ArduPilot", to read the items as that firmware will. By default, the
            file's format decides.
        terrain: Loads the ground, for heights above it and for landings away from home. It gets
            the file's home and positions, and returns a function such as `Environment.ground_m`.
        height_m: The height above the ground of each row, for a table that has no heights.

    Returns:
        The mission, in metres east, north and up from home.

    Raises:
        MissionError: The file cannot be read or flown. The message names the line or item.
    """
    if not 0 <= return_height_m <= MAX_RETURN_HEIGHT_M:
        raise MissionError(
            f"the return height is {return_height_m}, "
            f"but must be from 0 to {MAX_RETURN_HEIGHT_M:g} m"
        )
    if firmware not in (None, "PX4", "ArduPilot"):
        raise MissionError(f'the firmware is {firmware!r}, but must be "PX4" or "ArduPilot"')
    if height_m is not None and not 0 < height_m <= MAX_HEIGHT_M:
        raise MissionError(
            f"the height is {height_m}, but must be over 0 and at most {MAX_HEIGHT_M:g} m"
        )
    try:
        text = _checked_text(Path(path))
        mission = _parse(text, return_height_m, heights_above_home, firmware, terrain, height_m)
        if len(mission) < 2:
            raise MissionError("it has only one waypoint, and a mission needs at least two")
    except MissionError as error:
        raise MissionError(f"{path}: {error}") from error
    return mission


def parse_mavlink(text: str) -> MissionFile | None:
    """Return the items of a `.plan` or WPL file, or `None` for a mission of another format."""
    if not _is_json(text):
        return parse_wpl(text) if is_wpl(text) else None
    document = parse_json(text)
    return None if is_stored_plan(document) else parse_plan(document)


def _parse(
    text: str,
    return_height_m: float,
    heights_above_home: bool,
    firmware: str | None,
    terrain: TerrainLoader | None,
    height_m: float | None,
) -> Mission:
    if file := parse_mavlink(text):
        mission = interpret(file, return_height_m, heights_above_home, firmware, terrain).mission
    elif _is_json(text):
        mission = route_of_stored_plan(parse_json(text))
        if terrain is None and mission.orders and mission.orders.above_ground.any():
            raise MissionError(f"its route follows the terrain{NEEDS_TERRAIN}")
    else:
        return parse_table(text, terrain, height_m)
    if height_m is not None:
        mission.notes += (OWN_HEIGHTS_NOTE,)
    return mission


def _is_json(text: str) -> bool:
    return text.lstrip().startswith(("{", "[[", "[{", "[\n"))


def _checked_text(path: Path) -> str:
    text = read_text(path)
    if not text.strip():
        raise MissionError("it is empty")
    if text.lstrip().startswith("<"):
        raise MissionError("it is XML (KML, GPX or the like), not a .plan, QGC WPL file or table")
    return text
