"""A mission whose commands ArduPilot runs out of turn."""

from mfrl_planner.mission.mavlink.wpl_file import parse_wpl
from mission.mission_files import command, waypoint, wpl

MISPLACED = [
    command(22, 0, 0, 0, 0, 0, 0, 10, frame=3),
    waypoint(10, 0, 10, 1, 0),
    waypoint(30, 0, 10, 1, 0),
    command(183, 9, 1100),
    command(177, 2, 2),
    command(183, 9, 1900),
    waypoint(30, 20, 10, 1, 0),
]


def items_of(rows):
    """They are numbered from 1."""
    return parse_wpl(wpl(rows)).items
