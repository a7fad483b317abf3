"""A forest, a lidar that casts rays into it, and workers that take simulated time."""

import math
import time
from concurrent.futures import Executor, Future
from typing import NamedTuple

import numpy as np
from scipy.spatial.transform import Rotation

from mfrl_planner.executor.trajectories.async_plan import Workers
from support.flights import Rig

SCAN_PERIOD_S, SCAN_DELAY_S, RANGE_NOISE_M = 0.2, 0.1, 0.02
ELEVATIONS_RAD = np.radians(np.arange(-40.0, 40.0, 4.0))
TRUNK_HEIGHT_M = 20.0


class Trunks(NamedTuple):
    """Upright cylinders on level ground, as rows of x, y and radius."""

    rows_m: np.ndarray

    def distances_m(self, path_m):
        """From each position to the nearest bark."""
        offsets_m = np.asarray(path_m)[:, None, :2] - self.rows_m[:, :2]
        return (np.linalg.norm(offsets_m, axis=2) - self.rows_m[:, 2]).min(axis=1, initial=np.inf)

    def scan_m(self, at_m, range_m, rays, random):
        """The first hit of each ray within range, as an offset from `at_m`."""
        turns = np.exp(2j * np.pi * (np.arange(rays) + random.random()) / rays)
        centres = (self.rows_m[:, 0] - at_m[0]) + 1j * (self.rows_m[:, 1] - at_m[1])
        near = np.abs(centres) < range_m + self.rows_m[:, 2]
        along = centres[near] / turns[:, None]
        inside = self.rows_m[near, 2] ** 2 - along.imag**2
        hits = np.where((inside > 0) & (along.real > 0), along.real - np.abs(inside) ** 0.5, np.inf)
        level_m = hits.min(axis=1, initial=np.inf)[:, None]
        slopes = np.tan(ELEVATIONS_RAD + random.uniform(0.0, math.radians(4)))
        level_m = np.where(at_m[2] + slopes * level_m < TRUNK_HEIGHT_M, level_m, np.inf)
        level_m = np.minimum(level_m, np.where(slopes < 0, -max(at_m[2], 0.1) / slopes, np.inf))
        ray, beam = np.nonzero(level_m * np.hypot(1, slopes) < range_m)
        level_m = level_m[ray, beam] + random.normal(0, RANGE_NOISE_M, len(ray))
        return level_m[:, None] * np.column_stack([turns[ray].real, turns[ray].imag, slopes[beam]])


def forest(seed, length_m=100.0, width_m=80.0, gap_m=5.0):
    """Trunks of 0.3 to 0.8 m, as many as fit with `gap_m` between them, from x = 10 m on."""
    random, rows_m = np.random.default_rng(seed), np.zeros((0, 3))
    low, high = (10.0, -width_m / 2, 0.15), (10.0 + length_m, width_m / 2, 0.4)
    for row_m in random.uniform(low, high, (int(length_m * width_m), 3)):
        if Trunks(rows_m).distances_m([row_m])[0] > gap_m + row_m[2]:
            rows_m = np.vstack([rows_m, row_m])
    return Trunks(rows_m)


def wall(start_m, end_m):
    count = int(math.dist(start_m, end_m) / 0.4) + 2
    return Trunks(np.insert(np.linspace(start_m, end_m, count), 2, 0.3, axis=1))


class TimedWorker(Executor):
    """Runs jobs in turn. Each result is held back for `cost(its CPU time)` of simulated time."""

    def __init__(self, cost):
        self.cost, self.costs_s, self._now_s, self._held = cost, [], 0.0, []

    def submit(self, job, /, *arguments):
        future, began_s = Future(), time.thread_time()
        try:
            finish, outcome = future.set_result, job(*arguments)
        except Exception as error:
            finish, outcome = future.set_exception, error
        self.costs_s.append(self.cost(time.thread_time() - began_s))
        free_s = self._held[-1][0] if self._held else self._now_s
        self._held.append((free_s + self.costs_s[-1], finish, outcome))
        return future

    def advance(self, step_s):
        self._now_s += step_s
        while self._held and self._held[0][0] <= self._now_s:
            _, finish, outcome = self._held.pop(0)
            finish(outcome)


class SensingRig(Rig):
    """Its lidar sees `trunks` within `range_m`, and places the points by the estimated pose."""

    def __init__(
        self, planner, settings, trunks, cost=lambda _: 0.06, range_m=None, rays=360, **keywords
    ):
        self.rays = rays  # in a turn, for each elevation
        self.trunks, self.lidar, self.range_m = trunks, True, range_m or settings.sensor_range_m
        self.workers = Workers(*(TimedWorker(cost) for _ in Workers._fields))
        self.path_m, self.speeds_mps, self._scans, self._scanned_s = [], [], [], -math.inf
        super().__init__(planner, settings=settings, workers=self.workers, **keywords)

    @property
    def least_distance_m(self):
        return self.trunks.distances_m(self.path_m).min()

    @property
    def stops(self):
        return [text for text in self.warnings if text.startswith("stopping, because")]

    def _step(self):
        position_m = self.aircraft.position_m.copy()
        self.path_m.append(position_m)
        self.speeds_mps.append(math.hypot(*self.aircraft.velocity_mps))
        if self.lidar and self.range_m and self.clock_s > self._scanned_s + SCAN_PERIOD_S - 1e-6:
            self._scanned_s, sample = self.clock_s, self._sample()
            truth = Rotation.from_quat(self.aircraft.attitude_xyzw)
            error = (Rotation.from_quat(sample.orientation) * truth.inv()).as_matrix()
            offsets_m = self.trunks.scan_m(position_m, self.range_m, self.rays, self._random)
            self._scans.append((self.clock_s, offsets_m @ error.T + sample.position_m))
        while self._scans and (age_s := self.clock_s - self._scans[0][0]) > SCAN_DELAY_S - 1e-6:
            self.executor.add_cloud(self._scans.pop(0)[1], age_s)
        super()._step()
        for worker in self.workers:
            worker.advance(self.step_s)
