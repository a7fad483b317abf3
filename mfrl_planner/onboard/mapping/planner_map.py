"""The planner node's map. That node streams nothing, so it is updated when it is needed."""

from collections import deque
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from mfrl_planner.arrays import Floats
from mfrl_planner.errors import InfeasibleError, MfrlError
from mfrl_planner.onboard.health import Health, map_health
from mfrl_planner.onboard.mapping.files import NOT_READ, MapOrigin
from mfrl_planner.onboard.mapping.mapper import Mapper
from mfrl_planner.onboard.mapping.path_check import SampledPath
from mfrl_planner.onboard.mapping.voxel_map import Scan
from mfrl_planner.onboard.mapping.world_map import WorldMap
from mfrl_planner.onboard.odometry import LatestOdometry, OdometrySample
from mfrl_planner.onboard.settings import PlanningSettings
from mfrl_planner.planning.plan import Plan
from mfrl_planner.planning.problem.envelope import envelope_of
from mfrl_planner.vehicle.description import Vehicle

MAX_WAITING_SCANS = 8


class PlannerMap:
    """The map in the odometry's frame. `clock` gives the present time in seconds."""

    def __init__(self, settings: PlanningSettings, clock: Callable[[], float]) -> None:
        self._settings, self.clock, self._mapper = settings, clock, Mapper(settings)
        self._world = replace(self._mapper.first_map(), ceiling_m=settings.ceiling_over_home_m)
        self._scans: deque[Scan] = deque(maxlen=MAX_WAITING_SCANS)
        self._origin: MapOrigin | None = None
        self._reset_count = 0
        self._checked: tuple[Plan, WorldMap, bool] | None = None
        self._update()

    def add_cloud(self, points_m: Floats, age_s: float, sample: LatestOdometry) -> None:
        """Queue a cloud. A sensor's range means nothing without the odometry."""
        time_s = self.clock() - age_s
        if isinstance(sample, OdometrySample):
            moved_m = np.multiply(time_s - sample.time_s, sample.velocity_mps)
            self._scans.append(Scan(time_s, points_m, sample.position_m + moved_m))
        elif not self._settings.sensor_range_m:
            self._scans.append(Scan(time_s, points_m, np.zeros(3)))

    def follow_autopilot(self, origin: MapOrigin | None, reset_count: int) -> None:
        """Read the files for a new origin. After a reset, the sensed points are out of place."""
        if origin and self._mapper.needs_reading(self._origin, origin):
            self._origin, self._world = origin, self._world.with_files(NOT_READ)
        if reset_count != self._reset_count:
            self._reset_count, self._mapper = reset_count, Mapper(self._settings)
            self._scans.clear()

    def current(self) -> WorldMap:
        """Return the newest map. Raises `InfeasibleError` if it cannot be planned in."""
        if fault := self._update():
            raise InfeasibleError(fault)
        return self._world

    def blocks(self, plan: Plan, vehicle: Vehicle) -> bool:
        """Whether points that came after a plan was made are too near to it."""
        self._update()
        if not self._world.is_ready or self._world.environment is plan.options.environment:
            return False
        if not (self._checked and self._checked[:2] == (plan, self._world)):
            self._checked = plan, self._world, self._is_blocked(plan, vehicle)
        return self._checked[2]

    def health(self) -> Health:
        """Return whether the map can be planned in."""
        fault = self._update()
        return map_health(fault, self._mapper.warning(self._world), len(self._world.sensed_m))

    def _is_blocked(self, plan: Plan, vehicle: Vehicle) -> bool:
        environment, trajectory = self._world.environment, plan.trajectory
        ends_m = trajectory.sample([0.0, trajectory.duration_s])[:, :3]
        grounded = environment.is_on_ground(ends_m) | (False, plan.mission.on_ground[-1])
        envelope = envelope_of(vehicle, plan.options.payload_kg, plan.options.wind_mps)
        path = SampledPath(trajectory, 0.0, np.inf, envelope, ends_m[grounded])
        return path.check(environment, plan.options.environment, None).blocked_s < np.inf

    def _update(self) -> str | None:
        scans = list(self._scans)
        self._scans.clear()
        try:
            self._world, view = self._mapper.updated(self._world, self._origin, scans)
        except MfrlError as error:
            return str(error)
        return self._world.fault(view, self.clock())
