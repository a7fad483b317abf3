"""One quantity as a reader found it, and which of its values are measurements."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np
from scipy.ndimage import median_filter

from mfrl_planner.arrays import Bools, Floats

# These may be written only now and then, or only when they change.
SLOW_FIELDS = ("payload_kg", "temperature_c", "landed")
# Past these a value is a sentinel or a corrupt record, and counts as missing.
_POSSIBLE = {
    "position_m": (-1e8, 1e8),
    "velocity_mps": (-200.0, 200.0),
    "attitude_xyzw": (-1.1, 1.1),
    "airspeed_mps": (-200.0, 200.0),
    "payload_kg": (0.0, 1e3),
    "voltage_v": (0.5, 1e3),
    "current_a": (-3e3, 3e3),
    "temperature_c": (-80.0, 150.0),
    "discharged_ah": (-1e4, 1e4),
    "rotor_speeds_rad_per_s": (-2e4, 2e4),
    "landed": (0.0, 1.0),
}
_NO_CURRENT_SENSOR_A = (-1.0, -0.01, 0.0)  # PX4's, MAVLink's, and a field left unset
_MAX_DISORDER_S = 2.0
_MIN_OVERLAP, _SPIKE_WINDOW = 10, 5  # samples
_SPIKE_MPS, _SPIKE_MPS2 = 2.0, 20.0


class Series(NamedTuple):
    """One quantity as logged, in SI and ENU. `source` is its name in the log; NaN is missing."""

    source: str
    time_s: Floats
    values: Floats


def cleaned(field: str, series: Series) -> Series | str:
    """Return the physically possible samples in order of time, or why the series is unusable.

    Of samples that share a time, the last is kept.
    """
    source, time_s, values = series
    rows = values[:, None] if values.ndim == 1 else values
    logged = ~np.isnan(rows).any(axis=1) & np.isfinite(time_s)
    if not logged.any():
        return f"{source} holds no values"
    good = logged & _possible(field, rows)
    if good.sum() < logged.sum() / 2:
        example = ", ".join(f"{value:g}" for value in rows[logged & ~good][0])
        if field in ("voltage_v", "current_a") and example in ("0", "-1"):
            return f"{source} reads {example}, so there is no {field[:-2]} sensor"
        return f"{source} reads {example}, which is impossible; check its unit"
    for sentinel in _NO_CURRENT_SENSOR_A if field == "current_a" else ():
        if np.abs(values[good] - sentinel).max() < 1e-6:
            return f"{source} reads {sentinel:g} throughout, so there is no current sensor"
    if (again_s := _start_of_overlap(time_s[good], rows[good])) is not None:
        return (
            f"time goes back to {again_s:.10g} s and covers the same span with other values; "
            "split the logs that were joined"
        )
    kept = np.flatnonzero(good)
    kept = kept[np.argsort(time_s[kept], kind="stable")]
    kept = kept[np.append(np.diff(time_s[kept]) > 0, True)]
    if field == "velocity_mps":
        kept = kept[~_is_spike(time_s[kept], values[kept])]
    if len(kept) < 2 and field not in SLOW_FIELDS:
        return f"{source} holds only one value"
    return Series(source, time_s[kept], values[kept])


def without_time_outliers(series: Series) -> Series:
    """Drop samples whose time is far from their neighbours', for formats written in order."""
    if len(series.time_s) < 5:
        return series
    padded_s = np.pad(series.time_s, 1, mode="reflect")
    usual_s = np.median([padded_s[:-2], padded_s[1:-1], padded_s[2:]], axis=0)
    step_s = abs(np.median(np.diff(series.time_s)))
    kept = np.abs(series.time_s - usual_s) < _MAX_DISORDER_S + 3 * step_s
    return Series(series.source, series.time_s[kept], series.values[kept])


def _possible(field: str, rows: Floats) -> Bools:
    lowest, highest = _POSSIBLE[field]
    possible = np.asarray(((rows >= lowest) & (rows <= highest)).all(axis=1))
    if field == "attitude_xyzw":
        possible &= np.abs(np.linalg.norm(rows, axis=1) - 1) < 0.1
    if field == "current_a":
        # A sensor that drops out reads -1, but so does a test that charges a cell at 1 A.
        unknown = rows[:, 0] == -1
        if ((rows[:, 0] < -0.5) & ~unknown).sum() <= unknown.sum() / 100:
            possible &= ~unknown
    return possible


def _is_spike(time_s: Floats, velocity_mps: Floats) -> Bools:
    """Mark velocity outliers of one or two samples, from a GPS glitch or a jump of position."""
    if len(time_s) < _SPIKE_WINDOW:
        return np.zeros(len(time_s), bool)
    usual_mps = median_filter(velocity_mps, (_SPIKE_WINDOW, 1), mode="nearest")
    max_mps = _SPIKE_MPS + _SPIKE_MPS2 * np.gradient(time_s)
    return np.asarray(np.linalg.norm(velocity_mps - usual_mps, axis=1) > max_mps)


def _start_of_overlap(time_s: Floats, rows: Floats) -> float | None:
    """Return the time at which a second log starts, if two logs of the same span were joined."""
    bounds = np.concatenate([[0], np.flatnonzero(np.diff(time_s) < 0) + 1, [len(time_s)]])
    long = np.flatnonzero(np.diff(bounds) > 2 * _MIN_OVERLAP)
    for earlier, later in pairwise(slice(bounds[run], bounds[run + 1]) for run in long):
        first_s, second_s = time_s[earlier], time_s[later]
        inside = (second_s > first_s[1]) & (second_s < first_s[-2])
        repeated = rows[earlier][np.searchsorted(first_s, second_s[inside], side="right") - 1]
        if (repeated != rows[later][inside]).any(axis=1).sum() > _MIN_OVERLAP:
            return float(second_s[0])
    return None
