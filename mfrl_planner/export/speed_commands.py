"""Which speed commands to add to a file, and where.

A command is inserted in the gap before an item. Jumps keep their targets, so the command runs only
when the mission falls through from the item above. The gap before a jump therefore sets the speed
of the leg that the jump makes. Legs that share a gap get the speed that minimises their total
energy.
"""

import math
from collections import defaultdict

import numpy as np

from mfrl_planner.arrays import Floats
from mfrl_planner.mission.mavlink.commands import (
    CONDITION_DELAY,
    CONDITION_DISTANCE,
    CONDITION_GATE,
    DESTINATION_COMMANDS,
    JUMP_COMMANDS,
    NAVIGATION_COMMANDS,
    MavCommand,
)
from mfrl_planner.mission.mavlink.interpreter import MissionRun
from mfrl_planner.mission.mavlink.items import Item
from mfrl_planner.planning.autopilot import AutopilotModel

SPEED_STEP_MPS = 0.25
MIN_SAVING_SHARE = 0.002  # of a leg's energy; an autopilot has room for only so many items
# A take-off, a circle and a return are flown at speeds of the autopilot's own.
_SPEED_CONTROLLED = DESTINATION_COMMANDS - {MavCommand.TAKEOFF, MavCommand.LOITER_TURNS}
# These hold back the commands after them.
_CONDITIONS = (CONDITION_DELAY, CONDITION_DISTANCE, MavCommand.CONDITION_YAW, CONDITION_GATE)


def speed_commands(run: MissionRun, model: AutopilotModel) -> dict[int, float]:
    """Return each speed to add, in m/s, by the index of the item that it goes before."""
    tops_mps = model.top_speeds_mps
    legs_of_step = {
        at: legs
        for at, step in enumerate(run.steps)
        if run.file.items[step.item].command in _SPEED_CONTROLLED
        and (legs := [leg for leg in step.legs if model.level[leg]])
    }
    if not legs_of_step:
        return {}
    gap_of_step = {at: _gap_before(run, at) for at in legs_of_step}
    fastest_mps = tops_mps[model.level].max()
    for at, legs in legs_of_step.items():
        tops_mps[legs] = np.minimum(tops_mps[legs], run.steps[at].cap_mps)
    tried_mps = np.arange(1, math.ceil(fastest_mps / SPEED_STEP_MPS) + 1) * SPEED_STEP_MPS
    tried_mps = np.minimum(tried_mps[:, None], _rounded_down(tops_mps))
    energies_j = np.array([model.leg_energies_j(speeds_mps) for speeds_mps in tried_mps])

    def energy_j(legs: list[int], speeds_mps: Floats | float) -> Floats:
        return np.sum([np.interp(speeds_mps, tried_mps[:, n], energies_j[:, n]) for n in legs], 0)

    legs_of_gap: dict[int, list[int]] = defaultdict(list)
    for at, gap in gap_of_step.items():
        legs_of_gap[gap] += legs_of_step[at]
    caps_mps, best_mps = _caps_in_gaps(run), {}
    for gap, legs in legs_of_gap.items():
        allowed_mps = np.minimum(tried_mps[:, legs].min(axis=1), caps_mps[gap])
        totals_j = energy_j(legs, allowed_mps)
        # A short leg never reaches its speed, and then has no reason to leave the file's own.
        tied_mps = allowed_mps[totals_j <= (1 + 1e-6) * totals_j.min()]
        best_mps[gap] = float(tied_mps[np.abs(tied_mps - model.own_speeds_mps[legs[0]]).argmin()])

    def is_good_enough(at: int, speed_mps: float) -> bool:
        legs, best = legs_of_step[at], best_mps[gap_of_step[at]]
        return speed_mps == best or bool(
            speed_mps <= tops_mps[legs].min()
            and energy_j(legs, speed_mps) <= (1 + MIN_SAVING_SHARE) * energy_j(legs, best)
        )

    # A command added for one leg also runs on other passes, so go through until none is added.
    added: dict[int, float] = {}
    count = -1
    while count < len(added):
        count, speed_mps = len(added), math.nan
        for at, step in enumerate(run.steps):
            if _falls_through(run, at):
                speed_mps = added.get(step.item, speed_mps)
            if at in gap_of_step and not is_good_enough(at, speed_mps):
                speed_mps = added[gap_of_step[at]] = best_mps[gap_of_step[at]]
            speed_mps = _speed_after(run.file.items[step.item], speed_mps)
    return added


def _falls_through(run: MissionRun, at: int) -> bool:
    """Whether the mission comes to this step through the gap above it."""
    return at > 0 and not run.steps[at - 1].jumps


def _gap_before(run: MissionRun, at: int) -> int:
    """The last gap on the way to a step, or an earlier one that no condition holds back."""
    items, steps = run.file.items, run.steps
    while not _falls_through(run, at):
        at -= 1
    gap = at
    barriers = NAVIGATION_COMMANDS | JUMP_COMMANDS | {MavCommand.DO_CHANGE_SPEED}
    while _falls_through(run, at) and items[steps[at - 1].item].command not in barriers:
        at -= 1
        if items[steps[at].item].command in _CONDITIONS and _falls_through(run, at):
            gap = at
    return steps[gap].item


def _caps_in_gaps(run: MissionRun) -> dict[int, float]:
    """The lowest speed that the file has set, on any pass through each gap."""
    caps_mps: dict[int, float] = defaultdict(lambda: math.inf)
    for at, step in enumerate(run.steps):
        if _falls_through(run, at):
            caps_mps[step.item] = min(caps_mps[step.item], step.cap_mps)
    return caps_mps


def _speed_after(item: Item, speed_mps: float) -> float:
    """The commanded speed after an item. NaN where firmwares differ, so that it is set again.

    PX4 takes a climb or descent speed for a horizontal one, and -1 for the default.
    """
    if item.command == MavCommand.DO_CHANGE_SPEED:
        return item.param2 if item.param1 in (0, 1) and item.param2 > 0 else math.nan
    return math.nan if item.command == MavCommand.TAKEOFF else speed_mps


def _rounded_down(speeds_mps: Floats) -> Floats:
    """To 1 cm/s, the autopilots' own step."""
    return np.floor(100 * speeds_mps + 1e-6) / 100
