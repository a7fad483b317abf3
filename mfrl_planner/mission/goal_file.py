"""Converting a mission file to a goal for an aircraft whose home differs from the file's."""

import math
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from mfrl_planner.arrays import Bools
from mfrl_planner.mission.mavlink.interpreter import interpret
from mfrl_planner.mission.mission import Mission
from mfrl_planner.mission.payload import PAYLOAD_KINDS, PayloadCommand
from mfrl_planner.mission.reader import parse_mavlink, read_mission
from mfrl_planner.mission.text import listed, read_text

# Home is shifted by 11 cm, so that only the take-off and the return, which name no position, are
# at x = y = 0. An item placed at the planned home can then be told from them.
HOME_SHIFT_DEG = 1e-6
_NOT_TRIGGERED = tuple(
    f"Not triggered by the planner ({kind} commands)" for kind in (*PAYLOAD_KINDS, "command timing")
)


class GoalFile(NamedTuple):
    """A mission, the waypoints that move with the aircraft or its home, and notes for the user."""

    mission: Mission
    over_start: Bools
    over_home: Bools
    notes: list[str]


def read_goal_file(path: Path, return_height_m: float, heights_above_home: bool) -> GoalFile:
    """Read any mission file. Raise `MissionError` where `read_mission` does."""
    mission = read_mission(
        path, return_height_m=return_height_m, heights_above_home=heights_above_home
    )
    notes = list(mission.notes)
    if (file := parse_mavlink(read_text(path))) and (home := mission.home):
        latitude_deg = home.latitude_deg - math.copysign(HOME_SHIFT_DEG, home.latitude_deg)
        shifted = replace(file, home=home._replace(latitude_deg=latitude_deg))
        run = interpret(shifted, return_height_m, heights_above_home)
        mission = run.mission
        notes = [note for note in mission.notes if not note.startswith(_NOT_TRIGGERED)]
        if run.unscheduled:
            notes.append(
                "NOT SENT, because they wait for a distance or a gate, or point at an altitude "
                f"that is not known above home: {listed(run.unscheduled)}."
            )
    at_zero = (np.hypot(*mission.positions_m[:, :2].T) == 0) & (mission.orders is not None)
    starts = at_zero.cumprod().astype(bool) & mission.on_ground[0]
    returns = at_zero[::-1].cumprod()[::-1].astype(bool) & mission.on_ground[-1]
    return GoalFile(mission, starts, returns & ~starts, notes)


class GoalWaypoint(NamedTuple):
    """A row of the mission, and how long the goal holds there."""

    row: int
    hold_s: float


def goal_waypoints(mission: Mission, first: int) -> tuple[list[GoalWaypoint], list[PayloadCommand]]:
    """Return the waypoints from row `first` on, and the commands numbered to match.

    A goal's commands run as the vehicle leaves a waypoint. So where one runs during a hold, the
    waypoint is repeated and the hold is divided.
    """
    by_waypoint: dict[int, list[PayloadCommand]] = {}
    for command in mission.commands:
        by_waypoint.setdefault(max(command.waypoint, first), []).append(command)
    commands = [
        command._replace(waypoint=0, delay_s=max(command.delay_s, 0.0))
        for command in by_waypoint.get(first, [])
    ]
    waypoints = []
    for row in range(first, len(mission)):
        own = by_waypoint.get(row + 1, [])
        numbers, held_s = {}, -float(mission.hold_s[row])
        for until_s in sorted({0.0, *(min(command.delay_s, 0.0) for command in own)}):
            waypoints.append(GoalWaypoint(row, max(until_s - held_s, 0.0)))
            numbers[until_s], held_s = len(waypoints), until_s
        commands += [
            one._replace(waypoint=numbers[min(one.delay_s, 0.0)], delay_s=max(one.delay_s, 0.0))
            for one in own
        ]
    return waypoints, commands
