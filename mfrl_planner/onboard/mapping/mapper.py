"""Making each new `WorldMap` from the last, the files and the newest clouds."""

import math
from collections import deque
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from mfrl_planner.arrays import Floats
from mfrl_planner.onboard.mapping.files import NOT_READ, LoadedFiles, MapOrigin, load_files
from mfrl_planner.onboard.mapping.voxel_map import MAX_VOXELS, Scan, VoxelMap
from mfrl_planner.onboard.mapping.world_map import MapPlacement, SensorView, WorldMap
from mfrl_planner.onboard.settings import PlanningSettings

OWN_BODY_M = 0.5  # nearer points are the aircraft itself, unless the clearance is small
MAX_ORIGINS = 10


class Mapper:
    """Owns the sensed voxels. Call `updated` from one thread at a time."""

    def __init__(self, settings: PlanningSettings) -> None:
        self._settings, self._voxels = settings, VoxelMap(settings.voxel_m)
        self._has_files = settings.has_relief or bool(settings.obstacles)
        self._view: SensorView | None = None
        self._origins: deque[tuple[float, Floats]] = deque(maxlen=MAX_ORIGINS)
        self._overflowed = False

    def first_map(self) -> WorldMap:
        """Return the map from before any file is read or any cloud has come."""
        files = NOT_READ if self._has_files else load_files(self._settings, None)
        return WorldMap(self._settings, MapPlacement(files))

    def needs_reading(self, before: MapOrigin | None, origin: MapOrigin) -> bool:
        """Whether the files must be read again, now that the autopilot reports this origin."""
        moved = before is None or before.home[:2] != origin.home[:2]
        return moved and self._has_files and not self._settings.map_origin

    def warning(self, world: WorldMap) -> str:
        """Return what the operator should know of the map, or ""."""
        if self._overflowed:
            return f"past {MAX_VOXELS:,} voxels, the furthest are forgotten; raise voxel_m"
        files = world.placement.files
        return files.note if isinstance(files, LoadedFiles) else ""

    def updated(
        self,
        world: WorldMap,
        origin: MapOrigin | None,
        scans: Sequence[Scan],
        memory_s: float = math.inf,
    ) -> tuple[WorldMap, SensorView | None]:
        """Return the map with its files and those scans, indexed, and the newest scan's view.

        The scans and the view are in the map's frame. A map that is unchanged stays the same
        object. As a scan is added, the points that were last seen `memory_s` before it go.
        """
        settings, voxels = self._settings, self._voxels
        if world.placement.files is NOT_READ:
            world = world.with_files(load_files(settings, origin))
        body_m = min(OWN_BODY_M, settings.obstacle_clearance_m / 2)
        for scan in scans:
            offsets_m = scan.points_m - scan.origin_m
            others_m = scan.points_m[np.einsum("ij,ij->i", offsets_m, offsets_m) > body_m**2]
            memory_s = min(memory_s, settings.obstacles_memory_s or math.inf)
            voxels.add(scan._replace(points_m=others_m), settings.sensor_range_m, memory_s)
            self._overflowed |= math.isfinite(voxels.complete_m)
            if settings.sensor_range_m:
                range_m = min(settings.sensor_range_m, voxels.complete_m)
                self._origins.appendleft((scan.time_s, scan.origin_m))
                since_s = scan.time_s - settings.obstacles_timeout_s
                fresh_m = [
                    at_m for time_s, at_m in self._origins if since_s <= time_s <= scan.time_s
                ]
                self._view = SensorView(scan.time_s, np.array(fresh_m), range_m)
        if voxels.centres_m is not world.sensed_m and len(voxels.centres_m) + len(world.sensed_m):
            world = replace(world, sensed_m=voxels.centres_m)
        if world.is_ready:
            _ = world.environment.free_space
        return world, self._view
