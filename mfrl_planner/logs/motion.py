"""A log's time in the air, on an even grid, with the derivatives that the physics needs."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy.ndimage import gaussian_filter1d

from mfrl_planner.arrays import Bools, Floats
from mfrl_planner.logs.airborne import airborne
from mfrl_planner.logs.frames import without_sign_flips
from mfrl_planner.logs.log import FlightLog, is_gap
from mfrl_planner.logs.stillness import runs

MIN_STEP_S, MAX_STEP_S = 0.01, 0.25
MAX_SAMPLES = 1_000_000
SMOOTHING_STEPS = 0.75
MARGIN_STEPS = 6  # the reach of that smoothing and of two differences
CLEAR_OF_GROUND_S = 1.0
MOVING_MPS, MAX_SPIN_UP_S = 0.3, 8.0
_LEVEL = np.array([0.0, 0.0, 0.0, 1.0])


class MotionSamples(NamedTuple):
    """Motion with one row for each instant. Quantities that were not logged hold defaults."""

    time_s: Floats
    step_s: Floats
    velocity_mps: Floats
    acceleration_mps2: Floats
    attitude_xyzw: Floats
    rates_rad_per_s: Floats
    angular_acceleration_rad_per_s2: Floats
    rotor_speeds_rad_per_s: Floats  # no columns where they were not logged
    payload_kg: Floats
    trusted: Bools  # away from the ground and from gaps, and so usable for fitting
    position_m: Floats  # the integral of the velocity, where it was not logged

    def take(self, rows: Any) -> "MotionSamples":
        """Return the rows that an index array, mask or slice selects."""
        return MotionSamples(*(np.ascontiguousarray(column[rows]) for column in self))

    def with_rotors(self, columns: Sequence[int]) -> "MotionSamples":
        """Return the samples with only these columns of rotor speeds, in this order."""
        speeds = np.ascontiguousarray(self.rotor_speeds_rad_per_s[:, columns])
        return self._replace(rotor_speeds_rad_per_s=speeds)

    def thinned(self, step_s: float) -> "MotionSamples":
        """Return the samples decimated to a step of about `step_s`."""
        stride = max(round(step_s / self.step_s[0]), 1)
        kept = self.take(slice(None, None, stride))
        return kept._replace(step_s=stride * kept.step_s)

    def mean(self, values: Floats) -> float:
        """Return the time-weighted mean of one value for each sample."""
        return float(self.step_s @ values / self.step_s.sum())


def joined(parts: Sequence[MotionSamples]) -> MotionSamples:
    """Concatenate samples. Rotor speeds are kept only if every part has the same number."""
    if len({part.rotor_speeds_rad_per_s.shape[1] for part in parts}) > 1:
        parts = [part.with_rotors([]) for part in parts]
    return MotionSamples(*map(np.concatenate, zip(*parts, strict=True)))


class Motion(NamedTuple):
    """The airborne samples of a log and its time on the ground, found without battery data."""

    samples: MotionSamples
    has_attitude: bool
    ground_s: float
    spin_up_s: float | None  # spin-up and spin-down on the ground; None without an attitude
    take_offs: int
    gap_share: float  # of the time in the air
    start_unix_s: float | None


def motion_of(log: FlightLog) -> Motion:
    """Resample a log's airborne parts. Raise `LogError` if it has no velocity or no flight."""
    running = runs(airborne(log))
    edges = np.array([_without_spin_up(log, *flight) for flight in running])
    # A change of state lies midway between two samples.
    borders_s = np.concatenate([log.time_s[:1], (log.time_s[1:] + log.time_s[:-1]) / 2])
    spans_s, running_s = np.append(borders_s, log.time_s[-1])[np.array([edges, running])]
    airborne_s, spinning_s = float(np.diff(spans_s).sum()), float(np.diff(running_s).sum())
    usual_s = float(np.clip(np.median(np.diff(log.time_s)), MIN_STEP_S, MAX_STEP_S))
    step_s = max(usual_s, airborne_s / MAX_SAMPLES)
    attitude_xyzw = _measured_attitude(log)
    samples = joined([_resampled(log, attitude_xyzw, span, step_s) for span in spans_s])
    in_gap = is_gap(log.time_s)[np.searchsorted(log.time_s, samples.time_s) - 1]
    near_gap = gaussian_filter1d(in_gap.astype(float), SMOOTHING_STEPS) > 0
    return Motion(
        samples._replace(trusted=samples.trusted & ~near_gap),
        attitude_xyzw is not None,
        float(log.time_s[-1] - log.time_s[0]) - spinning_s,
        spinning_s - airborne_s if attitude_xyzw is not None else None,
        int(np.count_nonzero(edges[:, 0])),
        samples.mean(in_gap.astype(float)),
        log.start_unix_s,
    )


def _without_spin_up(log: FlightLog, start: int, end: int) -> tuple[int, int]:
    """A flight without the seconds in which the rotors speed up or slow down on the ground."""
    (velocity_mps,) = log.require("velocity_mps")
    moving = start + np.flatnonzero(np.linalg.norm(velocity_mps[start:end], axis=1) > MOVING_MPS)
    if len(moving) < 2:
        return start, end
    waits_s = log.time_s[[moving[0], end - 1]] - log.time_s[[start, moving[-1]]]
    spins_up, spins_down = (waits_s < MAX_SPIN_UP_S) & [start > 0, end < len(log)]
    return moving[0] if spins_up else start, moving[-1] + 1 if spins_down else end


def _measured_attitude(log: FlightLog) -> Floats | None:
    """Return the attitude, or `None` if its tilt is constant, as in a placeholder or heading."""
    attitude = log.attitude_xyzw
    if attitude is None or np.ptp(np.hypot(attitude[:, 0], attitude[:, 1])) < 1e-7:
        return None
    return without_sign_flips(attitude)


def _resampled(
    log: FlightLog, attitude: Floats | None, span_s: Floats, step_s: float
) -> MotionSamples:
    """Every column is smoothed alike, so that forces and the motion that they cause still agree."""
    start_s, end_s = span_s
    count = math.ceil((end_s - start_s) / step_s)
    step_s = (end_s - start_s) / count
    time_s = start_s + step_s * (np.arange(-MARGIN_STEPS, count + MARGIN_STEPS) + 0.5)

    def smooth(columns: Floats) -> Floats:
        even = np.array([np.interp(time_s, log.time_s, column) for column in columns.T])
        return gaussian_filter1d(even, SMOOTHING_STEPS, mode="nearest").T

    (velocity_mps,) = map(smooth, log.require("velocity_mps"))
    position_m = (
        step_s * velocity_mps.cumsum(axis=0) if log.position_m is None else smooth(log.position_m)
    )
    turned = np.tile(_LEVEL, (len(time_s), 1)) if attitude is None else smooth(attitude)
    turned /= np.linalg.norm(turned, axis=1, keepdims=True)
    rates = _body_rates(turned, np.gradient(turned, step_s, axis=0))
    rotors, payload_kg = log.rotor_speeds_rad_per_s, log.payload_kg
    margin_s = max(CLEAR_OF_GROUND_S * (start_s > log.time_s[0]), MARGIN_STEPS * step_s / 2)
    last_margin_s = max(CLEAR_OF_GROUND_S * (end_s < log.time_s[-1]), MARGIN_STEPS * step_s / 2)
    return MotionSamples(
        time_s,
        np.full(len(time_s), step_s),
        velocity_mps,
        np.gradient(velocity_mps, step_s, axis=0),
        turned,
        rates,
        np.gradient(rates, step_s, axis=0),
        np.empty((len(time_s), 0)) if rotors is None else np.sqrt(smooth(rotors**2)),
        np.zeros(len(time_s)) if payload_kg is None else np.interp(time_s, log.time_s, payload_kg),
        (time_s > start_s + margin_s) & (time_s < end_s - last_margin_s),
        position_m,
    ).take(slice(MARGIN_STEPS, -MARGIN_STEPS))


def _body_rates(attitude: Floats, change: Floats) -> Floats:
    axis, axis_change = attitude[:, :3], change[:, :3]
    return 2 * (attitude[:, 3:] * axis_change - change[:, 3:] * axis - np.cross(axis, axis_change))
