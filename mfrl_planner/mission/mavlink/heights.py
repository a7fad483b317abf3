"""Heights above home that a file marks as altitudes above sea level.

Scripts and old ground stations leave frame 0 on them. Reading them as heights never flies lower
than the file says over a home above the sea, and never higher than `HIGHEST_M`.
"""

import math
from dataclasses import replace

from mfrl_planner.mission.mavlink.commands import (
    DESTINATION_COMMANDS,
    HOME_FRAMES,
    SEA_LEVEL_FRAMES,
    Command,
)
from mfrl_planner.mission.mavlink.items import Item, MissionFile, is_stated
from mfrl_planner.mission.text import listed

HIGHEST_M = 120.0  # the usual legal ceiling
_HOME_FRAME_OF = dict(zip(SEA_LEVEL_FRAMES, HOME_FRAMES, strict=True))


def with_meant_heights(file: MissionFile, order: list[int]) -> MissionFile:
    """The file with those frames changed, where it cannot be flown as written; else as it is."""
    flown = [file.items[index] for index in dict.fromkeys(order)]
    stated = [item for item in flown if _states_height(item)]
    doubtful = [item for item in stated if item.frame in SEA_LEVEL_FRAMES]
    if not doubtful or not all(0 < item.altitude_m <= HIGHEST_M for item in doubtful):
        return file
    home_m = math.nan if file.home is None else file.home.altitude_m
    if math.isnan(home_m):
        cause = "the file does not give home's altitude"
    elif stated[0] is doubtful[0] and all(item.altitude_m < home_m for item in doubtful):
        cause = f"as written the flight starts underground, below home's {home_m:g} m"
    else:
        return file
    note = (
        f"CHECK THE HEIGHTS: altitudes marked as above sea level are read as above home, since "
        f"{cause}. An autopilot would take them as marked: {listed([i.label for i in doubtful])}."
    )
    items = [
        item._replace(frame=_HOME_FRAME_OF[item.frame])
        if item.command in DESTINATION_COMMANDS and item.frame in SEA_LEVEL_FRAMES
        else item
        for item in file.items
    ]
    return replace(file, items=items, notes=[note, *file.notes])


def _states_height(item: Item) -> bool:
    flies_at_it = item.command in DESTINATION_COMMANDS and item.command != Command.LAND
    return flies_at_it and is_stated(item.altitude_m)
