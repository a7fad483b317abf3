"""Whether a file with added speeds runs the user's items as the original does."""

import math
from collections.abc import Iterator
from itertools import pairwise, zip_longest

from mfrl_planner.mission.mavlink.items import Item
from mfrl_planner.mission.mavlink.sequencing import (
    SEQUENCINGS,
    Stage,
    commanded_speed_mps,
    stages,
)


def difference(original: list[Item], changed: list[Item], firmware: str) -> str | None:
    """Return the first way in which any version of the firmware runs the two differently.

    Items are matched by their labels. Any other item of `changed` is an added speed, which must not
    exceed the speed that the original has set.
    """
    labels = {item.label for item in original}
    for rules in SEQUENCINGS[firmware]:
        cap_mps = math.inf
        for old, new in zip(stages(original, rules), stages(changed, rules), strict=False):
            where = f"on the way to {_name(old.goal)}, {rules.value} would"
            kept = [item for item in new.started if item.label in labels]
            for old_item, new_item in zip_longest([*old.started, old.goal], [*kept, new.goal]):
                if _name(old_item) != _name(new_item):
                    return f"{where} run {_name(new_item)} in place of {_name(old_item)}"
            if _name(old.next_goal) != _name(new.next_goal):
                return f"{where} turn towards {_name(new.next_goal)}"
            for item in new.started:
                if (speed_mps := commanded_speed_mps(item, firmware)) is None:
                    continue
                if item.label in labels:
                    cap_mps = speed_mps
                elif speed_mps > cap_mps:
                    return f"{where} fly at {speed_mps:g} m/s, above the file's {cap_mps:g} m/s"
    return None


def misplaced_commands(items: list[Item], firmware: str) -> Iterator[str]:
    """Yield a note for each version of the firmware that does not run the items in their order."""
    for rules in SEQUENCINGS[firmware]:
        for stage, following in pairwise(stages(items, rules)):
            if fault := _misplacement(stage, following):
                yield (
                    f"On the way to {_name(stage.goal)}, {rules.value} {fault}, in the original "
                    "too. Put a waypoint just before each jump, and jump to a waypoint."
                )
                break


def _misplacement(stage: Stage, following: Stage) -> str | None:
    started, listed = ({item.label for item in items} for items in (stage.started, stage.listed))
    if extra := [item for item in stage.started if item.label not in listed]:
        return f"runs {extra[0].label} out of turn"
    if skipped := [item for item in stage.listed if item.label not in started]:
        return f"skips {skipped[0].label}"
    if stage.next_goal is not None and _name(stage.next_goal) != _name(following.goal):
        return f"takes {stage.next_goal.label} for the next waypoint"
    return None


def _name(item: Item | None) -> str:
    return "the end" if item is None else item.label
