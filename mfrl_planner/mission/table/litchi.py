"""The columns that a Litchi mission adds to a table, and those that it means differently."""

import numpy as np

from mfrl_planner.arrays import Floats
from mfrl_planner.mission.table.cells import read_numbers
from mfrl_planner.mission.table.layout import MissionTable
from mfrl_planner.mission.text import listed
from mfrl_planner.tables.headings import plain

_OWN_TITLES = ("curvesize", "rotationdir", "gimbalmode", "actiontype", "altitudemode")
_STAY_ACTION = 0
_NOTE = (
    "A Litchi CSV holds no take-off, finish action, cruising speed or heading mode. The plan runs "
    "from the first waypoint to the last, passes through each with no curve, and uses its heading."
)


def is_litchi(titles: list[str]) -> bool:
    """Return whether a header has at least two of Litchi's own columns."""
    return sum(plain(title).startswith(_OWN_TITLES) for title in titles) >= 2


def apply_litchi(table: MissionTable, values: dict[str, Floats]) -> list[str]:
    """Convert Litchi's speeds and actions in `values` in place, and return notes for the user.

    `values` gains "above_ground", which is not 0 where a row's height is above the terrain.
    """
    places = {plain(title): place for place, title in enumerate(table.titles)}
    wanted = {name: place for name, place in places.items() if name.startswith("action")}
    if "altitudemode" in places:
        wanted["altitudemode"] = places["altitudemode"]
    by_place = read_numbers(table, [], list(wanted.values()))
    own = {name: by_place[place] for name, place in wanted.items()}
    unset = np.full(len(table.rows), np.nan)

    values["above_ground"] = np.nan_to_num(own.get("altitudemode", unset))
    # Litchi's speed is that of the leg which starts at its row, and 0 leaves it unset.
    speeds_mps = np.roll(values.get("speed", unset), 1)
    speeds_mps[0] = 0
    values["speed"] = np.where(speeds_mps == 0, np.nan, speeds_mps)

    values["hold"] = np.nan_to_num(values.get("hold", unset))
    acts = np.zeros(len(table.rows), dtype=bool)
    for name, actions in own.items():
        if name.startswith("actiontype"):
            stays_ms = np.nan_to_num(own.get(name.replace("type", "param"), unset))
            values["hold"] += np.where(actions == _STAY_ACTION, stays_ms / 1000, 0)
            acts |= actions > _STAY_ACTION
    lines = listed([f"line {table.rows[row].line}" for row in np.flatnonzero(acts)])
    untriggered = f"Not triggered by the planner (camera, gimbal and rotation actions): {lines}."
    return [_NOTE, untriggered] if lines else [_NOTE]
