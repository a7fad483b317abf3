"""Reading a mission file of any kind."""

import os
from pathlib import Path

from mfrl_planner.errors import MissionError
from mfrl_planner.mission.mavlink.interpreter import interpret
from mfrl_planner.mission.mavlink.plan_file import parse_plan
from mfrl_planner.mission.mavlink.wpl_file import is_wpl, parse_wpl
from mfrl_planner.mission.mission import Mission
from mfrl_planner.mission.table.reader import parse_table

MAX_FILE_CHARACTERS = 16_000_000
MAX_RETURN_HEIGHT_M = 10_000.0


def read_mission(path: str | os.PathLike[str], *, return_height_m: float = 30.0) -> Mission:
    """Read a QGroundControl `.plan`, a `QGC WPL` file or a table, told apart by their contents.

    `return_height_m` is the least height above home of a return to launch. It is a setting of
    the autopilot, which no mission file records.
    """
    if not 0 <= return_height_m <= MAX_RETURN_HEIGHT_M:
        raise MissionError(
            f"the return height is {return_height_m}, "
            f"but must be from 0 to {MAX_RETURN_HEIGHT_M:g} m"
        )
    try:
        mission = _parse(_read_text(Path(path)), return_height_m)
        if len(mission) < 2:
            raise MissionError("it has only one waypoint, and a mission needs at least two")
    except MissionError as error:
        raise MissionError(f"{path}: {error}") from error
    return mission


def _read_text(path: Path) -> str:
    try:
        with path.open(encoding="utf-8-sig") as file:
            text = file.read(MAX_FILE_CHARACTERS + 1)
    except UnicodeDecodeError as error:
        raise MissionError(
            "it is not UTF-8 text; save it as UTF-8 (in a spreadsheet, as 'CSV UTF-8')"
        ) from error
    except (OSError, ValueError) as error:
        raise MissionError(f"cannot read it: {getattr(error, 'strerror', error)}") from error
    if len(text) > MAX_FILE_CHARACTERS:
        raise MissionError(f"its size is past the limit of {MAX_FILE_CHARACTERS // 10**6} MB")
    return text


def _parse(text: str, return_height_m: float) -> Mission:
    opening = text.lstrip()[:2]
    if not opening:
        raise MissionError("it is empty")
    if opening[0] == "{" or opening in ("[[", "[{", "[\n"):
        return interpret(parse_plan(text), return_height_m)
    if opening[0] == "<":
        raise MissionError("it is XML (KML, GPX or the like), not a .plan, QGC WPL file or table")
    if is_wpl(text):
        return interpret(parse_wpl(text), return_height_m)
    return parse_table(text)
