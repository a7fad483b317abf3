"""Where a speed can be added to a file without changing how its other items run.

A slot is the place before an item, and is named by that item's index. Jumps keep their targets, so
a slot runs only when the mission falls through from the item above. The slot before a jump
therefore sets the speed of the leg that the jump makes. A jump never lands on an added speed, since
ArduPilot would then look ahead to the wrong waypoint, and fly towards it.
"""

import math
from collections import Counter
from collections.abc import Iterable
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from mfrl_planner.arrays import Bools
from mfrl_planner.export.same_commands import difference
from mfrl_planner.mission.mavlink.commands import (
    JUMP_COMMANDS,
    NAVIGATION_COMMANDS,
    MavCommand,
)
from mfrl_planner.mission.mavlink.interpreter import MissionRun
from mfrl_planner.mission.mavlink.items import Item, MissionFile
from mfrl_planner.mission.mavlink.jumps import resolve_jumps
from mfrl_planner.mission.mavlink.sequencing import (
    CONDITIONS,
    SEQUENCINGS,
    commanded_speed_mps,
    stages,
)
from mfrl_planner.mission.mavlink.writer import speed_item, with_additions
from mfrl_planner.mission.mission import MIN_SPEED_MPS

FILES_OWN = -1  # among slots, a speed command that the file already has
_BARRIERS = NAVIGATION_COMMANDS | JUMP_COMMANDS | {MavCommand.DO_CHANGE_SPEED}


class SpeedSlots(NamedTuple):
    """Slots of which any may be filled, and the order in which the mission passes them."""

    caps_mps: dict[int, float]  # by slot: the lowest speed that the file has set, on any pass
    passes: list[int]  # the slots and `FILES_OWN`, as they run
    last_pass_of_leg: list[int]  # an index into `passes`
    required: frozenset[int] = frozenset()  # the slots that must be filled


def slot_choices(run: MissionRun, firmware: str, free: Bools) -> list[SpeedSlots]:
    """Return the sets of slots that are worth comparing, for the legs that are `free`.

    On ArduPilot, a speed before a jump rules out one after it, so there is a set for each. Where
    two paths join, the speed in force depends on the pass, so another set requires a speed there.
    """
    file = run.file
    jumps = resolve_jumps(file.items)
    targets = {target for target, _ in jumps.values()}
    goals = {step.item for step in run.steps if free[step.legs].any()}

    def harmless_slots(ends: Iterable[int]) -> set[int]:
        slots = {end: _slot_before(file.items, end, targets, firmware) for end in ends}
        return {
            slot
            for end, slot in slots.items()
            if not (end in jumps or slot - 1 in jumps)  # only next to a jump can it do harm
            or difference(file.items, _filled(file, [slot]), firmware) is None
        }

    before_goals, before_jumps = harmless_slots(goals), harmless_slots(jumps)
    choices = [before_goals | before_jumps]
    if before_jumps and firmware != "PX4":
        choices.append(before_goals)
    sets = [_as_passed(run, _reliable(file, slots, firmware), firmware) for slots in choices]
    return sets + [
        slots._replace(required=joins) for slots in sets if (joins := _joins(slots, free))
    ]


def _joins(slots: SpeedSlots, free: Bools) -> frozenset[int]:
    """The slots that follow different ones on different passes."""
    in_force = [slots.passes[at] for at in np.unique(np.compress(free, slots.last_pass_of_leg))]
    counts = Counter(slot for _, slot in set(pairwise([FILES_OWN, *in_force])))
    return frozenset(slot for slot, count in counts.items() if count > 1 and slot != FILES_OWN)


def _slot_before(items: list[Item], end: int, targets: set[int], firmware: str) -> int:
    """A place after the file's own speeds and any jump's target, and before any condition."""
    first = end
    while first > 0 and first not in targets and first - 1 not in targets:
        if items[first - 1].command in _BARRIERS:
            break
        first -= 1
    if firmware != "PX4":  # only the first command runs before ArduPilot plans the leg
        return first
    # PX4 flies on while it runs each item, so the user's go first.
    return next((at for at in range(first, end) if items[at].command in CONDITIONS), end)


def _filled(file: MissionFile, slots: Iterable[int]) -> list[Item]:
    marker = speed_item(MIN_SPEED_MPS)
    return with_additions(file, {slot: [marker._replace(label=str(slot))] for slot in slots})


def _reliable(file: MissionFile, slots: set[int], firmware: str) -> dict[int, float]:
    """The slots that every version runs in turn and at once, each with its cap."""
    slot_of = {str(slot): slot for slot in slots}
    caps_mps, unreliable = dict.fromkeys(slots, math.inf), set[int]()
    for rules in SEQUENCINGS[firmware]:
        cap_mps = math.inf
        for stage in stages(_filled(file, slots), rules):
            prompt, is_held = set(), False
            for item in stage.started:
                is_held |= item.command in CONDITIONS
                if (slot := slot_of.get(item.label)) is None:
                    cap_mps = commanded_speed_mps(item, firmware) or cap_mps
                elif is_held:
                    unreliable.add(slot)
                else:
                    prompt.add(slot)
                    caps_mps[slot] = min(caps_mps[slot], cap_mps)
            unreliable |= prompt ^ {slot_of[i.label] for i in stage.listed if i.label in slot_of}
    return {slot: cap_mps for slot, cap_mps in caps_mps.items() if slot not in unreliable}


def _as_passed(run: MissionRun, caps_mps: dict[int, float], firmware: str) -> SpeedSlots:
    passes, last_pass_of_leg, has_jumped = [FILES_OWN], [0] * (len(run.mission) - 1), False
    for step in run.steps:
        if step.item in caps_mps and not has_jumped:
            passes.append(step.item)
        if commanded_speed_mps(run.file.items[step.item], firmware) is not None:
            passes.append(FILES_OWN)
        for leg in step.legs:
            last_pass_of_leg[leg] = len(passes) - 1
        has_jumped = step.jumps
    return SpeedSlots(caps_mps, passes, last_pass_of_leg)
