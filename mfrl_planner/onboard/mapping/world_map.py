"""Everything that is known of the surroundings at one instant, as options for the planner."""

import math
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from mfrl_planner.arrays import Floats
from mfrl_planner.environment import FLAT, Environment, Terrain, index_cloud
from mfrl_planner.environment.environment import MAX_CEILING_M
from mfrl_planner.errors import InfeasibleError, OptionError
from mfrl_planner.onboard.mapping.files import LoadedFiles
from mfrl_planner.onboard.mapping.voxel_map import thinning_m
from mfrl_planner.onboard.settings import PlanningSettings
from mfrl_planner.onboard.soc_monitor import Unknown
from mfrl_planner.planning.problem.envelope import Envelope, envelope_of
from mfrl_planner.planning.problem.free_space import least_errors_m
from mfrl_planner.planning.replanning import stopping_distance_m
from mfrl_planner.vehicle.description import Vehicle

REACTION_S = 0.3  # from the decision to stop until the braking begins
SLACK_VOXELS = 0.5  # plans keep this much more, so that each new voxel does not block them
TRIED_SPEEDS_MPS = np.geomspace(0.2, 60.0, 600)
NO_POINTS_M = np.zeros((0, 3))


class SensorView(NamedTuple):
    """When the newest cloud was measured, and how far it shows everything.

    `origins_m` are rows of where it and the other fresh clouds were measured, newest first.
    """

    time_s: float
    origins_m: Floats
    range_m: float

    def shifted(self, shift_m: Floats) -> "SensorView":
        """Return the view with `shift_m` added to its origins."""
        return self._replace(origins_m=self.origins_m + shift_m)


@dataclass(frozen=True, eq=False, kw_only=True)
class ThinnedEnvironment(Environment):
    """Its points stand for obstacles up to `thinning_m` away. `slack_m` is kept in addition."""

    thinning_m: float = 0.0
    slack_m: float = 0.0

    @property
    def obstacle_clearance_m(self) -> float:
        """The least distance from a point."""
        return super().obstacle_clearance_m + self.thinning_m + self.slack_m


@dataclass(frozen=True, eq=False)
class MapPlacement:
    """The files, and where the map lies: a position in it plus `shift_m` is one in a plan's frame.

    The terrain is raised or lowered to pass through `ground_m`, where the aircraft took off.
    """

    files: LoadedFiles | Unknown
    shift_m: Floats = field(default_factory=lambda: np.zeros(3))
    ground_m: Floats = field(default_factory=lambda: np.zeros(3))

    @property
    def rise_m(self) -> float:
        """The z of the ground at the origin. It is NaN if the terrain has no data at `ground_m`."""
        return float(self.ground_m[2] - self._file_height_m(self.ground_m))

    @cached_property
    def terrain(self) -> Terrain | None:
        """The terrain in the plan's frame. Raises `InfeasibleError` if it cannot be placed."""
        if isinstance(self.files, Unknown):
            raise InfeasibleError(self.files.reason)
        if (terrain := self.files.terrain) is None or terrain is FLAT:
            return terrain
        if math.isnan(rise_m := self.rise_m):
            raise InfeasibleError("the terrain has no data where the aircraft takes off")
        west_m, south_m = (self.shift_m[:2] + terrain[:2]).tolist()
        return terrain._replace(
            west_m=west_m, south_m=south_m, heights_m=terrain.heights_m + rise_m
        )

    def height_over_ground_m(self, position_m: Floats) -> float:
        """Return a position's height over the terrain, or its z where no terrain is known."""
        ground_m = self._file_height_m(position_m) + self.rise_m
        return float(position_m[2] - (0.0 if math.isnan(ground_m) else ground_m))

    def _file_height_m(self, position_m: Floats) -> float:
        if isinstance(self.files, Unknown) or self.files.terrain is None:
            return 0.0
        return float(Environment(terrain=self.files.terrain).ground_m(position_m - self.shift_m)[0])


@dataclass(frozen=True, eq=False)
class WorldMap:
    """The map. It is immutable, so worker threads can read it safely.

    `sensed_m` are voxel centres in the map's frame. `ceiling_m` is a ceiling over z = 0.
    """

    settings: PlanningSettings
    placement: MapPlacement
    sensed_m: Floats = field(default_factory=lambda: NO_POINTS_M)
    ceiling_m: float = math.inf

    @property
    def is_ready(self) -> bool:
        """Whether the files have been read."""
        return isinstance(self.placement.files, LoadedFiles)

    def with_files(self, files: LoadedFiles | Unknown) -> "WorldMap":
        """Return the map with other files."""
        return replace(self, placement=replace(self.placement, files=files))

    @cached_property
    def environment(self) -> ThinnedEnvironment:
        """The map in the plan's frame. Its first use is slow, and may raise `MfrlError`."""
        settings, placement, terrain = self.settings, self.placement, self.placement.terrain
        files = placement.files
        assert isinstance(files, LoadedFiles)
        points_m = np.vstack([files.obstacles_m, self.sensed_m])
        points_m += placement.shift_m
        if files.from_ground:
            points_m[: len(files.obstacles_m), 2] += placement.rise_m - placement.shift_m[2]
        ceiling_m = self.ceiling_m
        if settings.has_relief:
            ceiling_m = settings.ceiling_m or math.inf
        voxel_m = settings.voxel_m if len(self.sensed_m) else 0.0
        return ThinnedEnvironment(
            terrain=terrain,
            obstacles=index_cloud(points_m) if len(points_m) else None,
            clearance_m=settings.clearance_m or None,
            ceiling_m=ceiling_m if ceiling_m <= MAX_CEILING_M else None,
            thinning_m=thinning_m(voxel_m),
            slack_m=SLACK_VOXELS * voxel_m,
        )

    @cached_property
    def without_sensed(self) -> "WorldMap":
        """The map of the files alone."""
        return replace(self, sensed_m=NO_POINTS_M) if len(self.sensed_m) else self

    def applied_to(self, options: dict[str, Any], vehicle: Vehicle) -> dict[str, Any]:
        """Return keywords for `Planner.plan` with this map, and the sensor's cap on speed."""
        options = {"reroute": self.settings.reroute, **options, "environment": self.environment}
        if self.settings.sensor_range_m:
            # In still air, so that the cap does not change in flight. `check_path` has the wind.
            envelope = envelope_of(vehicle, options.get("payload_kg", 0.0))
            cap_mps = sensing_speed_mps(self.settings, envelope)
            options["speed_mps"] = min(options.get("speed_mps") or math.inf, cap_mps)
        return options

    def fault(self, view: SensorView | None, time_s: float) -> str | None:
        """Say why the map cannot be flown on at that time, or return None."""
        if isinstance(self.placement.files, Unknown):
            return self.placement.files.reason
        if not self.settings.sensor_range_m:
            return None
        if view is None:
            return "no cloud has come on the obstacles topic, and sensor_range_m needs one"
        if abs(age_s := time_s - view.time_s) > self.settings.obstacles_timeout_s:
            return f"the newest cloud on the obstacles topic is {age_s:.1f} s old"
        return None


def sensing_speed_mps(settings: PlanningSettings, envelope: Envelope) -> float:
    """Return the highest speed from which the aircraft stops within what it has sensed.

    Raises:
        OptionError: The sensor's range is too short for any speed.
    """
    speeds_mps, voxel_m = TRIED_SPEEDS_MPS, settings.voxel_m
    needed_m = (
        (settings.obstacles_timeout_s + REACTION_S) * speeds_mps
        + stopping_distance_m(envelope.agility, speeds_mps)
        + tracking_errors_m(envelope, speeds_mps)
        + (settings.obstacle_clearance_m + thinning_m(voxel_m) + SLACK_VOXELS * voxel_m)
    )
    if needed_m[0] > settings.sensor_range_m:
        raise OptionError(
            f"sensor_range_m is {settings.sensor_range_m:g}, but the clearance and a stop from "
            f"the lowest speed need {needed_m[0]:.1f} m"
        )
    return float(speeds_mps[needed_m <= settings.sensor_range_m][-1])


def tracking_errors_m(envelope: Envelope, speeds_mps: Floats) -> Floats:
    """Return how far the aircraft may be from its plan at each speed."""
    level_m = envelope.tracking.at(speeds_mps) if envelope.tracking else 0 * speeds_mps
    return np.maximum(level_m, least_errors_m(envelope)[0])
