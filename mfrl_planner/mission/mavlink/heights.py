"""Heights above home that a file marks as altitudes above sea level.

Scripts and old ground stations leave frame 0 on them, but an autopilot takes it as marked: PX4
rejects a take-off below home, and ArduPilot flies into the ground. Yet a low field or a valley
gives a sound file that looks the same. So such a file is refused unless its user says which it is.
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

HIGHEST_M = 120.0  # the usual legal ceiling
CHECK_THE_HEIGHTS = "CHECK THE HEIGHTS"
_HOME_FRAME_OF = dict(zip(SEA_LEVEL_FRAMES, HOME_FRAMES, strict=True))


def with_meant_heights(file: MissionFile, order: list[int], above_home: bool) -> MissionFile:
    """`above_home` is the user's word. It changes no file whose altitudes are sound as marked."""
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
    if not above_home:
        raise doubtful[0].refusal(
            f"its {doubtful[0].altitude_m:g} m is marked as above sea level, which is how an "
            f"autopilot takes it, but {cause}. If heights above home are meant, add "
            "--heights-above-home, and --export to correct the file; if not, give home's altitude "
            "and begin with a take-off"
        )
    note = (
        f"{CHECK_THE_HEIGHTS}: altitudes marked as above sea level are read as above home, as "
        f"asked. An autopilot would take them as marked, so fly only a corrected file: "
        f"{listed([i.label for i in doubtful])}."
    )
    items = [
        item._replace(frame=_HOME_FRAME_OF[item.frame]) if _is_above_the_sea(item) else item
        for item in file.items
    ]
    return replace(file, items=items, notes=[note, *file.notes])


def _is_above_the_sea(item: Item) -> bool:
    return item.command in DESTINATION_COMMANDS and item.frame in SEA_LEVEL_FRAMES


def _states_height(item: Item) -> bool:
    flies_at_it = item.command in DESTINATION_COMMANDS and item.command != MavCommand.LAND
    return flies_at_it and is_stated(item.altitude_m)
