"""Where in a log the aircraft is at rest, whether on the ground or in the air."""

import math
from typing import NamedTuple

import numpy as np

from mfrl_planner.arrays import Bools, Floats, Ints
from mfrl_planner.logs.frames import world_from_body

_MIN_REST_S = 1.0
_SLOW_MPS, _DRIFTING_MPS = 0.3, 1.0
_MAX_CREEP_S = 4.0
_TILT_STEP_S = 0.2
_FROZEN_RAD_PER_S = math.radians(0.4)
_FROZEN_OF_FLYING = 0.3
_MIN_REVERSALS = 0.15


class Stillness(NamedTuple):
    """For each sample of a log, whether the aircraft is at rest or hovering."""

    at_rest: Bools
    by_attitude: bool
    """Whether rests were found from the attitude, which is noisy in flight and still at rest."""
    speed_mps: Floats
    """The speed averaged over a second, which removes most noise."""
    hovering: Bools
    """Slow, but accelerating in the direction of tilt, which shows that it is in the air."""


def runs(flags: Bools) -> Ints:
    """Return a row for each run of true values: its first index, and the one after its last."""
    return np.flatnonzero(np.diff(flags, prepend=False, append=False)).reshape(-1, 2)


def stillness(time_s: Floats, velocity_mps: Floats, attitude_xyzw: Floats | None) -> Stillness:
    """Find where the aircraft is at rest: from the attitude if possible, or else from the speed."""
    smooth_mps = _mean_over(_MIN_REST_S, time_s, velocity_mps)
    speed_mps = np.linalg.norm(smooth_mps, axis=1)
    slow = _lasting(time_s, speed_mps < _slow_mps(time_s, velocity_mps))
    hovering = np.zeros_like(slow)
    if attitude_xyzw is not None:
        tilt = world_from_body(attitude_xyzw, np.array([[0.0, 0.0, 1.0]]))[:, :2]
        frozen = _lasting(time_s, _frozen(time_s, tilt, speed_mps))
        if frozen.any():
            return Stillness(frozen, True, speed_mps, hovering)
        for start, end in runs(slow):
            span = slice(start, end)
            hovering[span] = _accelerates_with(tilt[span], time_s[span], smooth_mps[span, :2])
    at_rest = _without_creep(time_s, speed_mps, slow & ~hovering)
    return Stillness(at_rest, False, speed_mps, hovering)


def _slow_mps(time_s: Floats, velocity_mps: Floats) -> float:
    """Return the speed threshold for rest, raised by the noise that second differences show."""
    if len(time_s) < 3:
        return _SLOW_MPS
    noise_mps = np.median(np.linalg.norm(np.diff(velocity_mps, 2, axis=0), axis=1)) / math.sqrt(6)
    kept_mps = noise_mps * math.sqrt(min(float(np.median(np.diff(time_s))), 1.0))
    return float(min(_SLOW_MPS + 2 * kept_mps, _DRIFTING_MPS))


def _mean_over(window_s: float, time_s: Floats, values: Floats) -> Floats:
    first = np.searchsorted(time_s, time_s - window_s / 2)
    last = np.searchsorted(time_s, time_s + window_s / 2, side="right")
    sums = np.cumsum(np.vstack([np.zeros(values.shape[1]), values]), axis=0)
    return (sums[last] - sums[first]) / (last - first)[:, None]


def _lasting(time_s: Floats, flags: Bools) -> Bools:
    kept = flags.copy()
    for start, end in runs(flags):
        kept[start:end] = time_s[end - 1] - time_s[start] >= _MIN_REST_S
    return kept


def _frozen(time_s: Floats, tilt: Floats, speed_mps: Floats) -> Bools:
    """Mark a constant attitude, but only if it is noisy in flight, as a simulated one is not."""
    step_s = max(_TILT_STEP_S, float(np.median(np.diff(time_s))))
    earlier, later = (
        np.column_stack([np.interp(time_s + shift_s, time_s, axis) for axis in tilt.T])
        for shift_s in (-step_s, step_s)
    )
    rate = (
        (np.linalg.norm(tilt - earlier, axis=1) + np.linalg.norm(later - tilt, axis=1)) / 2 / step_s
    )
    reverses = np.einsum("ij,ij->i", tilt - earlier, later - tilt) < 0
    moving = speed_mps > np.clip(speed_mps.max() / 3, _SLOW_MPS, _DRIFTING_MPS)
    if not moving.any() or reverses[moving].mean() < _MIN_REVERSALS:
        return np.zeros(len(time_s), bool)
    limit = min(_FROZEN_RAD_PER_S, _FROZEN_OF_FLYING * float(np.quantile(rate[moving], 0.25)))
    share = _mean_over(_MIN_REST_S, time_s, (rate < limit)[:, None].astype(float))[:, 0]
    return (share > 0.5) & (speed_mps < _DRIFTING_MPS)


def _without_creep(time_s: Floats, speed_mps: Floats, slow: Bools) -> Bools:
    """Trim the slow start and end of a movement from each rest."""
    at_rest = np.zeros_like(slow)
    for start, end in runs(slow):
        speeds_mps, times_s = speed_mps[start:end], time_s[start:end]
        calm = speeds_mps <= 2 * np.quantile(speeds_mps, 0.25) + 0.005
        calm |= (times_s > times_s[0] + _MAX_CREEP_S) & (times_s < times_s[-1] - _MAX_CREEP_S)
        first, last = np.flatnonzero(calm)[[0, -1]]
        rest_end = start + last + 1 if end < len(slow) else end
        at_rest[start + (first if start else 0) : rest_end] = True
    return _lasting(time_s, at_rest)


def _accelerates_with(tilt: Floats, time_s: Floats, level_mps: Floats) -> bool:
    if time_s[-1] - time_s[0] < 4 * _MIN_REST_S:
        return False
    measured_mps2 = np.gradient(level_mps, time_s, axis=0)
    from_tilt_mps2 = 9.8 * _mean_over(_MIN_REST_S, time_s, tilt - tilt.mean(axis=0))
    # Remove the slow part of the tilt, which balances the wind.
    from_tilt_mps2 -= _mean_over(4 * _MIN_REST_S, time_s, from_tilt_mps2)
    size = np.linalg.norm(measured_mps2) * np.linalg.norm(from_tilt_mps2)
    is_significant = np.median(np.linalg.norm(from_tilt_mps2, axis=1)) > 0.01
    return bool(is_significant and np.vdot(measured_mps2, from_tilt_mps2) > 0.5 * size)
