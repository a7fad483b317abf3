"""Detecting heights above home that a file wrongly marks as altitudes above sea level.

Scripts and old ground stations leave frame 0 on such heights. PX4 then rejects a take-off below
home, and ArduPilot flies into the ground. A correct file for a low field looks the same, so the
file is refused unless the user says which is meant.
"""

import math
from dataclasses import replace

from mfrl_planner.mission.mavlink.commands import (
    DESTINATION_COMMANDS,
    HOME_FRAMES,
    SEA_LEVEL_FRAMES,
    MavCommand,
)
from mfrl_planner.mission.mavlink.items import Item, MissionFile, is_stated
from mfrl_planner.mission.text import listed

MAX_HEIGHT_M = 120.0  # the usual legal ceiling
CHECK_THE_HEIGHTS = "CHECK THE HEIGHTS"
_HOME_FRAME_OF = dict(zip(SEA_LEVEL_FRAMES, HOME_FRAMES, strict=True))


def with_corrected_frames(file: MissionFile, order: list[int], above_home: bool) -> MissionFile:
    """Return the file, with suspect sea-level frames changed to above home if `above_home`.

    `order` holds the indices of the items as they run. A file with plausible altitudes is returned
    unchanged.

    Raises:
        MissionError: The altitudes are suspect, and `above_home` is false.
    """
    executed = [file.items[index] for index in dict.fromkeys(order)]
    suspect = [item for item in executed if _states_height(item)]
    # A file with both kinds of frame, or with one plausible sea-level altitude, is trusted.
    if not suspect or any(item.frame not in SEA_LEVEL_FRAMES for item in suspect):
        return file
    altitudes_m = [item.altitude_m for item in file.items if _is_above_the_sea(item)]
    if not all(0 < altitude_m <= MAX_HEIGHT_M for altitude_m in filter(is_stated, altitudes_m)):
        return file
    home_m = math.nan if file.home is None else file.home.altitude_m
    if math.isnan(home_m):
        cause = "the file does not give home's altitude"
    elif all(item.altitude_m < home_m for item in suspect):
        cause = f"as written the whole flight is below home's {home_m:g} m"
    else:
        return file
    if not above_home:
        raise suspect[0].refusal(
            f"its {suspect[0].altitude_m:g} m is marked as above sea level, which is how an "
            f"autopilot takes it, but {cause}. If heights above home are meant, add "
            "--heights-above-home, and --export to correct the file; if not, give home's altitude "
            "and begin with a take-off"
        )
    note = (
        f"{CHECK_THE_HEIGHTS}: altitudes marked as above sea level are read as above home, as "
        f"asked. An autopilot would take them as marked, so fly only a corrected file: "
        f"{listed([i.label for i in suspect])}."
    )
    items = [
        item._replace(frame=_HOME_FRAME_OF[item.frame]) if _is_above_the_sea(item) else item
        for item in file.items
    ]
    return replace(file, items=items, notes=[note, *file.notes])


def states_sea_level(file: MissionFile) -> bool:
    """Return whether the file flies to any altitude above sea level."""
    return any(_is_above_the_sea(item) and is_stated(item.altitude_m) for item in file.items)


def _is_above_the_sea(item: Item) -> bool:
    return item.command in DESTINATION_COMMANDS and item.frame in SEA_LEVEL_FRAMES


def _states_height(item: Item) -> bool:
    flies_at_it = item.command in DESTINATION_COMMANDS and item.command != MavCommand.LAND
    return flies_at_it and is_stated(item.altitude_m)
