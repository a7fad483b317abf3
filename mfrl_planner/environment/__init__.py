"""The world around a mission: terrain, obstacles, wind and air, queried by position."""

from mfrl_planner.environment.air import Air
from mfrl_planner.environment.environment import Environment
from mfrl_planner.environment.point_cloud import PointCloud, index_cloud
from mfrl_planner.environment.terrain import FLAT, Terrain
from mfrl_planner.environment.wind import WindProfile

__all__ = ["FLAT", "Air", "Environment", "PointCloud", "Terrain", "WindProfile", "index_cloud"]
