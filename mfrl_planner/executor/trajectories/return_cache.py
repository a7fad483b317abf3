"""The returns that are planned only to be forecast. In a map, each may take a search."""

from collections import deque
from dataclasses import replace

import numpy as np

from mfrl_planner.errors import InfeasibleError
from mfrl_planner.executor.trajectories.flight_planner import FlightPlanner
from mfrl_planner.executor.trajectories.snapshot import ExecutorSnapshot, TrajectoryChange

KEPT = 4
WIND_STEP_MPS, MASS_STEP = 0.5, 0.02  # a smaller change leaves a return's plan as it is


class ReturnCache:
    """Keeps the last few returns from rest, while the map and the conditions stay the same."""

    def __init__(self, planner: FlightPlanner) -> None:
        self._planner = planner
        self._kept: deque[tuple[tuple[object, ...], TrajectoryChange]] = deque(maxlen=KEPT)

    def plan(
        self, now: ExecutorSnapshot, at_s: float, own_landing: bool = False
    ) -> TrajectoryChange:
        """Do as `FlightPlanner.return_flight`.

        A way that sensed points close is planned without them, so that the watch on the charge
        goes on.
        """
        if not now.world or at_s < now.reference.end_s:
            return self._plan(now, at_s, own_landing)
        mass_share = now.extra_mass_kg / now.mission.physics.mass_kg
        steps = *np.divide(now.wind_mps, WIND_STEP_MPS), mass_share / MASS_STEP, now.highest_m
        place = *now.reference.end_m.round(3).tolist(), *np.round(steps).tolist()
        key = now.world, now.mission, self._planner.planner, own_landing, now.speed_mps, place
        for known, change in list(self._kept):  # a copy, since two threads forecast
            if known == key:
                return change._replace(at_s=at_s)
        self._kept.append((key, change := self._plan(now, at_s, own_landing)))
        return change

    def _plan(self, now: ExecutorSnapshot, at_s: float, own_landing: bool) -> TrajectoryChange:
        try:
            return self._planner.return_flight(now, at_s, own_landing)
        except InfeasibleError:
            if not (now.world and len(now.world.sensed_m)):
                raise
        unsensed = replace(now, world=now.world.without_sensed, view=None)
        return self._planner.return_flight(unsensed, at_s, own_landing)
