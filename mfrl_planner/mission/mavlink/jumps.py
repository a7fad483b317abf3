"""The order in which items run, with every jump followed."""

from typing import NamedTuple

from mfrl_planner.mission.mavlink.commands import JUMP_COMMANDS, MavCommand
from mfrl_planner.mission.mavlink.items import FirmwareKind, Item, whole_number
from mfrl_planner.mission.text import listed

MAX_STEPS = 200_000
FOR_EVER = -1


class ItemSequence(NamedTuple):
    """The items in the order in which they run, and notes for the user."""

    indices: list[int]  # of the items as they run
    jump_steps: set[int]  # the places in `indices` at which a jump is taken
    notes: list[str]


def running_order(items: list[Item], autopilot: FirmwareKind) -> ItemSequence:
    """Follow every jump. Raise `MissionError` for an endless jump or one that expands too far."""
    jumps = resolve_jumps(items)
    taken = dict.fromkeys(jumps, 0)
    finished: set[int] = set()
    reentered: set[int] = set()
    visited: list[int] = []
    jump_steps = set()
    index = last_jump = 0
    while index < len(items):
        visited.append(index)
        if len(visited) > MAX_STEPS:
            raise items[last_jump].refusal(f"jumps expand past the limit of {MAX_STEPS:,} items")
        if index not in jumps:
            index += 1
            continue
        target, repeats = jumps[index]
        if repeats == FOR_EVER and target <= index:
            raise items[index].refusal("an endless jump (repeat -1); give it a number of repeats")
        if index in finished and repeats > 0:
            reentered.add(index)
        if repeats == FOR_EVER or taken[index] < repeats:
            taken[index] += 1
            jump_steps.add(len(visited) - 1)
            last_jump, index = index, target
            continue
        finished.add(index)
        if autopilot is not FirmwareKind.PX4:
            taken[index] = 0
        index += 1

    notes = [_reentry_note(items[index], autopilot) for index in sorted(reentered)]
    if skipped := sorted(set(range(len(items))) - set(visited)):
        notes.append(f"Jumped over and never run: {listed([items[i].label for i in skipped])}.")
    return ItemSequence(visited, jump_steps, notes)


def resolve_jumps(items: list[Item]) -> dict[int, tuple[int, int]]:
    """Map each jump's index to its target's index and repeat count, or raise `MissionError`."""
    targets: dict[tuple[int, float], list[int]] = {}
    for index, item in enumerate(items):
        targets.setdefault((MavCommand.DO_JUMP, item.number), []).append(index)
        if item.command == MavCommand.JUMP_TAG:
            targets.setdefault((MavCommand.DO_JUMP_TAG, item.param1), []).append(index)
    jumps = {}
    for index, item in enumerate(items):
        if item.command not in JUMP_COMMANDS:
            continue
        found = targets.get((item.command, item.param1), [])
        if len(found) != 1:
            kind = "item" if item.command == MavCommand.DO_JUMP else "tag"
            fault = "occurs more than once" if found else "is not in the mission"
            raise item.refusal(f"it jumps to {kind} {item.param1:g}, which {fault}")
        repeats = whole_number(item.param2, f"{item.label}: the jump's repeat count")
        if repeats < FOR_EVER:
            raise item.refusal(f"the jump's repeat count is {repeats}")
        jumps[index] = (found[0], repeats)
    return jumps


def _reentry_note(jump: Item, autopilot: FirmwareKind) -> str:
    reading = (
        "It is not taken again, as on PX4"
        if autopilot is FirmwareKind.PX4
        else "Its count starts again, as from ArduPilot 4.7; PX4 and older versions skip it"
    )
    return f"The jump at {jump.label} is reached again after its last repeat. {reading}."
