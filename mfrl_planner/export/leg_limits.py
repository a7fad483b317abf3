"""The speeds that an export may give each leg, so that the user's caps and timing hold."""

import math

import numpy as np

from mfrl_planner.arrays import Bools, Floats
from mfrl_planner.mission.mavlink.commands import CONDITION_DELAY, DESTINATION_COMMANDS, MavCommand
from mfrl_planner.mission.mavlink.interpreter import MissionRun
from mfrl_planner.mission.mavlink.items import Item
from mfrl_planner.mission.mavlink.sequencing import (
    CONDITIONS,
    SEQUENCINGS,
    TIMED_CONDITIONS,
    stages,
)
from mfrl_planner.mission.mission import Mission
from mfrl_planner.planning.autopilot import AutopilotFlight

APPROACH_M = 100.0  # a speed has no effect further on than this
CAP_MARGIN_MPS = 0.25


def commanded_legs(run: MissionRun) -> Bools:
    """Return the legs that a speed command reaches. A return to launch has its own speed."""
    reached = np.zeros(len(run.mission) - 1, dtype=bool)
    for step in run.steps:
        reached[step.legs] = run.file.items[step.item].command in DESTINATION_COMMANDS
    return reached


def file_caps_mps(run: MissionRun) -> Floats:
    """Return each leg's cap: the lower of what the file asks and what the firmware takes it for."""
    assert run.mission.orders is not None
    caps_mps = run.mission.orders.level_mps[1:].copy()
    for step in run.steps:
        caps_mps[step.legs] = np.minimum(caps_mps[step.legs], step.cap_mps)
    return np.where(commanded_legs(run), caps_mps, math.inf)


def timed_legs(run: MissionRun, firmware: str, level: Bools) -> dict[int, Item]:
    """Return the legs whose speed decides where a command runs, each with that command."""
    waiting = {
        stage.goal.label: item
        for rules in SEQUENCINGS[firmware]
        for stage in stages(run.file.items, rules)
        if stage.goal is not None and (item := _waiting_command(stage.started))
    }
    legs = {}
    for step in run.steps:
        item = waiting.get(run.file.items[step.item].label)
        if item is None or not level[step.legs].any():
            continue
        # Until a speed that waits has run, the speed of the leg before holds, even after a stop.
        past_stops = item.command == MavCommand.DO_CHANGE_SPEED
        before = approach(run.mission, step.legs.start, past_stops)
        legs |= {leg: item for leg in (*before, *step.legs) if level[leg]}
    return legs


def approach(mission: Mission, leg: int, past_stops: bool = False) -> list[int]:
    """Return the legs that decide the speed at which a leg begins, nearest first."""
    legs, distance_m = [], 0.0
    while leg > 0 and distance_m < APPROACH_M and (past_stops or mission.hold_s[leg] == 0):
        leg -= 1
        legs.append(leg)
        distance_m += math.dist(mission.positions_m[leg, :2], mission.positions_m[leg + 1, :2])
    return legs


def above_caps_m(flight: AutopilotFlight, caps_mps: Floats) -> Floats:
    """Return the distance that is flown above the cap, on each leg."""
    steps_s, speeds_mps = flight.power.steps_s, flight.step_speeds_mps
    legs = np.searchsorted(flight.waypoint_times_s[1:-1], steps_s.cumsum() - steps_s / 2)
    is_above = speeds_mps > caps_mps[legs] + CAP_MARGIN_MPS
    return np.bincount(legs, is_above * speeds_mps * steps_s, len(caps_mps))


def _waiting_command(commands: list[Item]) -> Item | None:
    """A speed that waits for any condition, or else a command that waits for a time."""
    waiting, is_held, is_timed = None, False, False
    for item in commands:
        if is_held and item.command == MavCommand.DO_CHANGE_SPEED:
            return item
        if is_timed and item.command != CONDITION_DELAY:
            waiting = waiting or item
        is_held |= item.command in CONDITIONS
        is_timed |= item.command in TIMED_CONDITIONS
    return waiting
