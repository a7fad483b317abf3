"""Checking a map's settings, and compiling what planning in a map needs."""

from pathlib import Path

import numpy as np

from mfrl_planner.environment import FLAT, Environment, Terrain, index_cloud
from mfrl_planner.errors import OptionError
from mfrl_planner.mission import CircleFence, Mission
from mfrl_planner.onboard.mapping.world_map import sensing_speed_mps
from mfrl_planner.onboard.settings import PlanningSettings
from mfrl_planner.planning.planner import Planner
from mfrl_planner.planning.problem.envelope import envelope_of


def warm_up_map(planner: Planner, settings: PlanningSettings) -> None:
    """Plan round a mast over a slope. Raises `MfrlError` if the settings allow no flight."""
    for name in (settings.terrain if settings.has_relief else "", settings.obstacles):
        if name and not Path(name).is_file():
            raise OptionError(f"the map {name} is not a file")
    settings.origin()
    slope = Terrain(-200.0, -200.0, 400.0, np.array([[0.0, 1.0], [0.0, 1.0]]))
    Environment(
        terrain=slope if settings.has_relief else FLAT if settings.terrain else None,
        clearance_m=settings.clearance_m or None,
        ceiling_m=settings.ceiling_m or None,
    )
    if settings.sensor_range_m:
        sensing_speed_mps(settings, envelope_of(planner.vehicle, settings.payload_kg))

    mast = index_cloud(np.linspace((20.0, 0.0, 0.0), (20.0, 0.0, 20.0), 40))
    environment = Environment(terrain=slope, obstacles=mast)
    mission = Mission([(0, 0, 10), (40, 0, 10)], fences=[CircleFence((0, 0), 99.0, inclusion=True)])
    planner.plan(mission, method=settings.method, environment=environment, reroute=True)
    environment.ground_m(mission.positions_m)
