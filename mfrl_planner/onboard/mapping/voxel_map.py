"""The obstacles that a sensor has seen, remembered as a bounded set of voxels."""

import math
from typing import NamedTuple

import numpy as np

from mfrl_planner.arrays import Bools, Floats, Ints

MAX_VOXELS = 500_000
AXIS_BITS = 21  # of a voxel's key
CLEARING_S = 2.0  # a voxel goes once the sensor has seen through it for this long
BEHIND_VOXELS = 3.0  # how far behind a voxel a return must be, to have passed through it
AZIMUTH_BINS, ELEVATION_BINS = 180, 90
_MIDDLE, _SHIFTS = 1 << (AXIS_BITS - 1), AXIS_BITS * np.array([2, 1, 0])


class Scan(NamedTuple):
    """One cloud, and where the aircraft was when it was measured."""

    time_s: float
    points_m: Floats
    origin_m: Floats

    def shifted(self, shift_m: Floats) -> "Scan":
        """Return the scan with `shift_m` added to each position."""
        return Scan(self.time_s, self.points_m + shift_m, self.origin_m + shift_m)


def thinning_m(voxel_m: float) -> float:
    """Return how far a point may be from its voxel's centre, rounded up to a centimetre."""
    return math.ceil(100 * voxel_m * math.sqrt(3) / 2) / 100


class VoxelMap:
    """Use it from one thread at a time. `centres_m` is replaced only if a voxel comes or goes.

    When the map is full, the voxels furthest from the aircraft are dropped. `complete_m` is then
    the distance within which none was.
    """

    def __init__(self, voxel_m: float, max_voxels: int = MAX_VOXELS) -> None:
        self.centres_m, self.complete_m = np.zeros((0, 3)), math.inf
        self._voxel_m, self._max_voxels = voxel_m, max_voxels
        self._keys: Ints = np.zeros(0, np.int64)  # sorted
        self._seen_s, self._seen_through_s = np.zeros(0), np.zeros(0)

    def add(self, scan: Scan, clearing_m: float = 0.0, memory_s: float = math.inf) -> None:
        """Remember a scan's points, and drop those that are not finite.

        Args:
            scan: The new points.
            clearing_m: Within this distance, forget the voxels that the sensor sees through.
            memory_s: Forget the voxels that have not been seen for this long.
        """
        cells = np.floor(scan.points_m / self._voxel_m)
        usable = (np.abs(cells) < _MIDDLE).all(axis=1)
        self._insert(np.unique((cells[usable].astype(np.int64) + _MIDDLE) @ (1 << _SHIFTS)), scan)

        kept = np.abs(scan.time_s - self._seen_s) <= memory_s
        offsets_m = self.centres_m - scan.origin_m
        distances_m = np.sqrt(np.einsum("ij,ij->i", offsets_m, offsets_m))
        missed = np.flatnonzero((distances_m < clearing_m) & (self._seen_s != scan.time_s))
        if len(missed):
            returns_m = _nearest_returns_m(scan.points_m[usable] - scan.origin_m)
            behind_m = returns_m[_bins(offsets_m[missed])] - distances_m[missed]
            through = missed[behind_m > BEHIND_VOXELS * self._voxel_m]
            self._seen_through_s[through] = np.minimum(self._seen_through_s[through], scan.time_s)
            kept[through] &= scan.time_s - self._seen_through_s[through] < CLEARING_S
        self.complete_m = math.inf
        if kept.sum() > self._max_voxels:
            limit_m = np.partition(distances_m[kept], self._max_voxels)[self._max_voxels]
            kept &= distances_m < limit_m
            self.complete_m = float(limit_m) - thinning_m(self._voxel_m)
        self._keep(kept)

    def _insert(self, keys: Ints, scan: Scan) -> None:
        rows = self._keys.searchsorted(keys)
        known = np.append(self._keys, -1)[rows] == keys
        self._seen_s[rows[known]], self._seen_through_s[rows[known]] = scan.time_s, math.inf
        if known.all():
            return
        rows, keys = rows[~known], keys[~known]
        cells = (keys[:, None] >> _SHIFTS & (2 * _MIDDLE - 1)) - _MIDDLE
        self.centres_m = np.insert(self.centres_m, rows, (cells + 0.5) * self._voxel_m, axis=0)
        self._keys = np.insert(self._keys, rows, keys)
        self._seen_s = np.insert(self._seen_s, rows, scan.time_s)
        self._seen_through_s = np.insert(self._seen_through_s, rows, math.inf)

    def _keep(self, kept: Bools) -> None:
        if not kept.all():
            self.centres_m, self._keys = self.centres_m[kept], self._keys[kept]
            self._seen_s, self._seen_through_s = self._seen_s[kept], self._seen_through_s[kept]


def _bins(offsets_m: Floats) -> tuple[Ints, Ints]:
    """The bins of azimuth and elevation that directions fall in."""
    x_m, y_m, z_m = offsets_m.T
    azimuths = (np.arctan2(y_m, x_m) / math.tau + 0.5) * AZIMUTH_BINS
    elevations = (np.arctan2(z_m, np.hypot(x_m, y_m)) / math.pi + 0.5) * ELEVATION_BINS
    return (
        azimuths.astype(np.int64) % AZIMUTH_BINS,
        np.minimum(elevations.astype(np.int64), ELEVATION_BINS - 1),
    )


def _nearest_returns_m(offsets_m: Floats) -> Floats:
    """The nearest return in and around each bin.

    A bin with no return of its own gives 0, since the sensor may not look that way.
    """
    own_m = np.full((AZIMUTH_BINS, ELEVATION_BINS), math.inf)
    np.minimum.at(own_m, _bins(offsets_m), np.linalg.norm(offsets_m, axis=1))
    around_m = own_m
    for axis in (0, 1):
        around_m = np.min([np.roll(around_m, step, axis) for step in (-1, 0, 1)], axis=0)
    return np.where(np.isfinite(own_m), around_m, 0.0)
