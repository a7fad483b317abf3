"""Missions, and the files that they come from."""

from mfrl_planner.mission.fence import CircleFence, Fence, PolygonFence, leg_clearances_m
from mfrl_planner.mission.geodesy import Home
from mfrl_planner.mission.mission import Mission
from mfrl_planner.mission.reader import read_mission

__all__ = [
    "CircleFence",
    "Fence",
    "Home",
    "Mission",
    "PolygonFence",
    "leg_clearances_m",
    "read_mission",
]
