"""Keeping the map up to date in a worker thread, and checking the reference against it."""

import math
from collections import deque
from concurrent.futures import Executor, Future
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from mfrl_planner.arrays import Floats
from mfrl_planner.executor.goals.goal import ResultCode, result_of
from mfrl_planner.executor.monitors.inputs import InputMonitor
from mfrl_planner.executor.trajectories.reference import ReferenceTrajectory
from mfrl_planner.executor.trajectories.snapshot import ExecutorSnapshot
from mfrl_planner.onboard.mapping.files import NOT_READ, MapOrigin
from mfrl_planner.onboard.mapping.mapper import Mapper
from mfrl_planner.onboard.mapping.path_check import PathCheck
from mfrl_planner.onboard.mapping.voxel_map import Scan
from mfrl_planner.onboard.mapping.world_map import MapPlacement, SensorView, WorldMap
from mfrl_planner.onboard.settings import FlightSettings
from mfrl_planner.vehicle.description import Vehicle

MAX_WAITING_SCANS = 4
CHECK_PERIOD_S, HORIZON_S = 1.0, 60.0
GROUND_MEMORY_S = 10.0  # on the ground, where a reset of the estimator is not followed
CARRIED_M = 2.0
RESET_S = 0.1  # a cloud from up to this long after a reset may be in either frame


class MapUpdate(NamedTuple):
    """The worker's result. `view` is in the map's frame, and `check` on the executor's clock."""

    world: WorldMap
    origin: MapOrigin | None  # that the files were read for
    view: SensorView | None
    check: PathCheck


class MapMonitor:
    """Holds `world`, which is fixed to the ground as the flight frame is.

    `check` is of the reference `checked`. It stands until the next one has been made.
    """

    def __init__(self, settings: FlightSettings, inputs: InputMonitor, worker: Executor) -> None:
        self._mapper, self._inputs, self._worker = Mapper(settings), inputs, worker
        self.world, self.check = self._mapper.first_map(), PathCheck()
        self.checked: ReferenceTrajectory | None = None
        self._scans: deque[tuple[Scan, Floats]] = deque(maxlen=MAX_WAITING_SCANS)
        self._pending: tuple[ExecutorSnapshot, bool, Future[MapUpdate]] | None = None
        self._view: SensorView | None = None
        self._origin: MapOrigin | None = None
        self._indexed: WorldMap | None = None
        self._error: str | None = None
        self._asked_s = self._reset_s = -math.inf

    @property
    def view(self) -> SensorView | None:
        """The newest cloud that has been taken into account, in the flight frame."""
        return self._view and self._view.shifted(self.world.placement.shift_m)

    @property
    def fault(self) -> str | None:
        """Why the map cannot be flown on now, or None."""
        return self._error or self.world.fault(self._view, self._inputs.time_s)

    @property
    def warning(self) -> str:
        """What the operator should know of a map that can be flown on."""
        return self._mapper.warning(self.world)

    def add_cloud(self, points_m: Floats, age_s: float) -> None:
        """Queue points in the odometry's frame. They are dropped if that frame is in doubt."""
        inputs, sample = self._inputs, self._inputs.sample
        time_s = inputs.time_s - age_s
        if sample and not inputs.frame.in_doubt and time_s > self._reset_s + RESET_S:
            offset_m = inputs.frame.offset_m
            origin_m = offset_m + sample.position_m - np.multiply(age_s, sample.velocity_mps)
            to_map_m = -offset_m - self.world.placement.shift_m
            self._scans.append((Scan(time_s, points_m, origin_m), to_map_m))

    def place(self, ground_m: Floats, shift_m: Floats) -> None:
        """Move the map. The arguments are those of `MapPlacement`."""
        placement = MapPlacement(self.world.placement.files, shift_m, ground_m)
        self.world = replace(self.world, placement=placement)

    def follow_inputs(self, ceiling_m: float, parked: bool) -> None:
        """Take in the ceiling, a reset, and on the ground a new origin. Call it at every step."""
        inputs, status, placement = self._inputs, self._inputs.status, self.world.placement
        if inputs.frame.jump_m is not None:
            self._reset_s = inputs.time_s
        if ceiling_m != self.world.ceiling_m:
            self.world = replace(self.world, ceiling_m=ceiling_m)
        if parked and inputs.sample:
            ground_m = np.append(inputs.sample.position_m[:2], 0.0)
            carried = math.dist(ground_m, placement.ground_m) > CARRIED_M
            if carried or (placement.shift_m + inputs.frame.offset_m).any():
                self.place(ground_m, -inputs.frame.offset_m)
        if status and status.origin and (parked or self._origin is None):
            origin = MapOrigin(status.origin, status.firmware)
            if self._mapper.needs_reading(self._origin, origin):
                self._origin, self.world = origin, self.world.with_files(NOT_READ)

    def step(self, now: ExecutorSnapshot, vehicle: Vehicle, moving: bool, parked: bool) -> None:
        """Take the worker's result, and give it new work. The reference is checked if `moving`."""
        self._take_result()
        unchecked = now.reference is not self.checked or now.time_s > self._asked_s + CHECK_PERIOD_S
        due = self._scans or self.world is not self._indexed or (moving and unchecked)
        if due and not self._pending:
            now, scans = replace(now, world=self.world), list(self._scans)
            memory_s = GROUND_MEMORY_S if parked else math.inf
            job = now, self._origin, scans, memory_s, vehicle if moving else None
            self._pending, self._asked_s = (
                (now, moving, self._worker.submit(self._update, *job)),
                now.time_s,
            )
            self._scans.clear()
            self._take_result()
        if not moving:
            self.check, self.checked = PathCheck(), None

    def _take_result(self) -> None:
        if not (self._pending and self._pending[2].done()):
            return
        (then, was_moving, future), self._pending = self._pending, None
        try:
            world, origin, self._view, check = future.result()
        except Exception as error:
            self._error, self._indexed = result_of(error, ResultCode.NONE).reason, then.world
            return
        if self.world is then.world:
            self.world = self._indexed = world
        else:  # it was moved in the meantime
            self.world = replace(self.world, sensed_m=world.sensed_m)
            if origin is self._origin:
                self.world = self.world.with_files(world.placement.files)
        self._error = None
        if was_moving:
            self.check, self.checked = check, then.reference

    def _update(
        self,
        now: ExecutorSnapshot,
        origin: MapOrigin | None,
        scans: list[tuple[Scan, Floats]],
        memory_s: float,
        vehicle: Vehicle | None,
    ) -> MapUpdate:
        """This runs in the worker. Without a `vehicle`, the reference is not checked."""
        assert now.world
        moved = [scan.shifted(shift_m) for scan, shift_m in scans]
        world, view = self._mapper.updated(now.world, origin, moved, memory_s)
        if not (vehicle and world.is_ready):
            return MapUpdate(world, origin, view, PathCheck())
        reference, plan = now.reference, now.reference.plan
        path = now.sampled_path(reference, vehicle, HORIZON_S)
        check = path.check(
            world.environment,
            plan.options.environment if plan else None,
            view and view.shifted(world.placement.shift_m),
        )
        times_s = reference.start_s + check.blocked_s, reference.start_s + check.brake_s
        return MapUpdate(world, origin, view, PathCheck(*times_s, check.reason))
