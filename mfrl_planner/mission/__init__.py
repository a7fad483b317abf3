"""Missions, and the files that they come from."""

from mfrl_planner.mission.fence import CircleFence, Fence, PolygonFence, leg_clearances_m
from mfrl_planner.mission.mission import Mission

__all__ = ["CircleFence", "Fence", "Mission", "PolygonFence", "leg_clearances_m"]
