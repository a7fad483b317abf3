"""Which commands each firmware starts between one navigation item and the next.

PX4 runs every item in turn. ArduPilot first searches for the next navigation item, counting the
jumps on the way, and starts only the first command that it passes. It then finds the other commands
in a second search, which sees the jumps' new counts. So after a command, a jump can lead the second
search the wrong way: on its last repeat, and from 4.7 also on the pass after that.
"""

from collections.abc import Iterator
from enum import Enum
from typing import NamedTuple

from mfrl_planner.mission.mavlink.commands import (
    CONDITION_DELAY,
    CONDITION_DISTANCE,
    CONDITION_GATE,
    NAVIGATION_COMMANDS,
    MavCommand,
)
from mfrl_planner.mission.mavlink.items import FirmwareKind, Item
from mfrl_planner.mission.mavlink.jumps import FOR_EVER, resolve_jumps, running_order

# These hold back the commands after them, until a time or until a place.
TIMED_CONDITIONS = (CONDITION_DELAY, MavCommand.CONDITION_YAW)
CONDITIONS = (*TIMED_CONDITIONS, CONDITION_DISTANCE, CONDITION_GATE)


class Sequencing(Enum):
    """The rules by which a firmware runs items. The value is its name in messages."""

    PX4 = "PX4"
    ARDUPILOT_4_6 = "ArduPilot up to 4.6"
    ARDUPILOT_4_7 = "ArduPilot from 4.7"


SEQUENCINGS = {
    "PX4": (Sequencing.PX4,),
    "ArduPilot": (Sequencing.ARDUPILOT_4_6, Sequencing.ARDUPILOT_4_7),
}


class Stage(NamedTuple):
    """The part of a mission from the end of one navigation item to the end of the next."""

    goal: Item | None  # the navigation item; `None` after the last
    started: list[Item]  # the commands that the firmware starts, in order
    listed: list[Item]  # the commands that the file has on the way to `goal`
    next_goal: Item | None  # the item towards which ArduPilot turns at `goal`


def stages(items: list[Item], rules: Sequencing) -> list[Stage]:
    """Run the items by a firmware's rules. Raise `MissionError` for jumps that never end."""
    restarts = rules is Sequencing.ARDUPILOT_4_7  # a jump's count, once it is used up
    order = running_order(items, FirmwareKind.ARDUPILOT if restarts else FirmwareKind.PX4)
    search = _Search(items)
    result, passed = [], list[int]()
    for step, index in enumerate(order.indices):
        if step in order.jump_steps:
            search.counts[index] += 1
        elif index in search.counts:
            search.counts[index] *= not restarts
        elif items[index].command not in NAVIGATION_COMMANDS:
            passed.append(index)
        else:
            listed = [items[at] for at in passed]
            if rules is Sequencing.PX4:
                result.append(Stage(items[index], listed, listed, None))
            else:
                started = list(search.commands_from(passed[0])) if passed else []
                result.append(Stage(items[index], started, listed, search.goal_after(index)))
            passed = []
    # With no goal left, ArduPilot ends the mission before its second search.
    listed = [items[at] for at in passed]
    return [*result, Stage(None, listed if rules is Sequencing.PX4 else listed[:1], listed, None)]


def commanded_speed_mps(item: Item, firmware: str) -> float | None:
    """Return the horizontal speed that an item sets: infinity for the default, `None` for none.

    PX4 takes every type of speed as horizontal, and no speed as its default. ArduPilot skips those.
    """
    if item.command != MavCommand.DO_CHANGE_SPEED:
        return None
    if firmware == "PX4":
        return item.param2 if item.param2 > 0 else float("inf")
    return item.param2 if item.param1 in (0, 1) and item.param2 > 0 else None


class _Search:
    """ArduPilot's searches that follow jumps without counting them."""

    def __init__(self, items: list[Item]) -> None:
        self._items, self._jumps = items, resolve_jumps(items)
        self.counts = dict.fromkeys(self._jumps, 0)

    def commands_from(self, first: int) -> Iterator[Item]:
        """The commands from `first` to a navigation item. A loop of commands is given once."""
        seen: set[int] = set()
        index: int | None = first
        while index is not None and index not in seen and not self._navigates(index):
            yield self._items[index]
            seen.add(index)
            index = self._past_jumps(index + 1)

    def goal_after(self, goal: int) -> Item | None:
        """The look-ahead. Where a jump lands on a command, it goes on from the jump itself."""
        for start in range(goal + 1, len(self._items)):
            if (index := self._past_jumps(start)) is None:
                break
            if self._navigates(index):
                return self._items[index]
        return None

    def _navigates(self, index: int) -> bool:
        return self._items[index].command in NAVIGATION_COMMANDS

    def _past_jumps(self, index: int) -> int | None:
        seen = set()
        while index in self._jumps and index not in seen:
            seen.add(index)
            target, repeats = self._jumps[index]
            index = target if repeats == FOR_EVER or self.counts[index] < repeats else index + 1
        return None if index in seen or index == len(self._items) else index
