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
OVERRUN_TOLERANCE_M, LONG_OVERRUN_M = 0.5, 10.0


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
    legs: dict[int, Item] = {}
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
    assert mission.orders is not None
    legs, distance_m, stops = [], 0.0, mission.orders.stops | (mission.hold_s > 0)
    while leg > 0 and distance_m < APPROACH_M and (past_stops or not stops[leg]):
        leg -= 1
        legs.append(leg)
        distance_m += math.dist(mission.positions_m[leg, :2], mission.positions_m[leg + 1, :2])
    return legs


def above_caps_m(flight: AutopilotFlight, caps_mps: Floats) -> Floats:
    """Return the distance that is flown above the cap, on each leg."""
    track = flight.track
    legs = np.maximum(track.waypoints[1:] - 1, 0)
    speeds_mps = np.hypot(*track.velocities_mps[:, :2].T)
    excess_mps = np.stack([speeds_mps[:-1], speeds_mps[1:]]) - caps_mps[legs].clip(max=1e3)
    low_mps, high_mps = np.sort(excess_mps - CAP_MARGIN_MPS, axis=0)
    # The speed changes evenly between two samples, which can be metres apart.
    shares = (high_mps / np.maximum(high_mps - low_mps, 1e-9)).clip(0, 1)
    steps_m = np.hypot(*np.diff(track.positions_m[:, :2], axis=0).T)
    return np.bincount(legs, shares * steps_m, len(caps_mps)).astype(np.float64)


def allowed_overruns_m(mission: Mission, own_flight: AutopilotFlight, caps_mps: Floats) -> Floats:
    """Return how much of each leg may be flown above its cap, after a faster approach.

    Once an overrun is long, the end of the leg limits it, and its length hides a higher speed.
    """
    own_m = above_caps_m(own_flight, caps_mps)
    lengths_m = np.hypot(*np.diff(mission.positions_m[:, :2], axis=0).T)
    is_long = own_m > np.minimum(LONG_OVERRUN_M, lengths_m / 2)
    return np.where(is_long, 0.0, own_m + OVERRUN_TOLERANCE_M)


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
