"""Heights above home that a file marks as altitudes above sea level.

Scripts and old ground stations leave frame 0 on them. Reading them as heights never flies lower
than the file says over a home above the sea, and never higher than `HIGHEST_M`. That is sound for
a forecast, but a file may be rewritten so only where it cannot have been meant as it stands.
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
CHECK_THE_HEIGHTS = "CHECK THE HEIGHTS"
_HOME_FRAME_OF = dict(zip(SEA_LEVEL_FRAMES, HOME_FRAMES, strict=True))


def with_meant_heights(file: MissionFile, order: list[int]) -> MissionFile:
    """The file with those frames changed, where it cannot be planned as written; else as it is."""
    flown = [file.items[index] for index in dict.fromkeys(order)]
    doubtful = [item for item in flown if _states_height(item)]
    # Whoever uses both kinds of frame, or gives one true altitude, knows them apart.
    if not doubtful or any(item.frame not in SEA_LEVEL_FRAMES for item in doubtful):
        return file
    altitudes_m = [item.altitude_m for item in file.items if _is_above_the_sea(item)]
    if not all(0 < altitude_m <= HIGHEST_M for altitude_m in filter(is_stated, altitudes_m)):
        return file
    home_m = math.nan if file.home is None else file.home.altitude_m
    if math.isnan(home_m):
        cause = "the file does not give home's altitude"
    elif all(item.altitude_m < home_m for item in doubtful):
        cause = f"as written the whole flight is below home's {home_m:g} m"
    else:
        return file
    note = (
        f"{CHECK_THE_HEIGHTS}: altitudes marked as above sea level are read as above home, since "
        f"{cause}. An autopilot would take them as marked: {listed([i.label for i in doubtful])}."
    )
    items = [
        item._replace(frame=_HOME_FRAME_OF[item.frame]) if _is_above_the_sea(item) else item
        for item in file.items
    ]
    # A low home may be missing from the file, and a valley may lie under a high one.
    is_certain = not math.isnan(home_m) and doubtful[0].command == Command.TAKEOFF
    guess = None if is_certain else doubtful[0]
    return replace(file, items=items, notes=[note, *file.notes], guessed_height=guess)


def _is_above_the_sea(item: Item) -> bool:
    return item.command in DESTINATION_COMMANDS and item.frame in SEA_LEVEL_FRAMES


def _states_height(item: Item) -> bool:
    flies_at_it = item.command in DESTINATION_COMMANDS and item.command != Command.LAND
    return flies_at_it and is_stated(item.altitude_m)
