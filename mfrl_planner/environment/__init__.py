"""The world around a mission: terrain and obstacles, queried by position."""

from mfrl_planner.environment.environment import Environment
from mfrl_planner.environment.point_cloud import PointCloud, index_cloud
from mfrl_planner.environment.terrain import FLAT, Terrain

__all__ = ["FLAT", "Environment", "PointCloud", "Terrain", "index_cloud"]
