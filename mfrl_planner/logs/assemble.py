"""Resampling the series that a reader found on to one time base, and dropping unusable ones."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from mfrl_planner.arrays import Floats
from mfrl_planner.errors import LogError
from mfrl_planner.logs.frames import without_sign_flips
from mfrl_planner.logs.log import MIN_GAP_S, FlightLog, is_gap
from mfrl_planner.logs.series import SLOW_FIELDS, Series, cleaned

MAX_SAMPLES = 2_000_000
MAX_DURATION_S = 100 * 86_400.0
MAX_SHORT_HOLE_S = 5.0
MAX_IN_LONG_HOLES = 0.1
AT_REST_MPS = 0.5
UNIX_S = (1e9, 4e9)  # from 2001 to 2096

_MOTION = ("velocity_mps", "position_m", "attitude_xyzw")
_STEPPED = ("payload_kg", "landed")


# By field of FlightLog: what was logged, or why nothing was.
Found = Mapping[str, Series | str]


def assemble(
    name: str, found: Found, time_s: Floats | None = None, unix_offset_s: float | None = None
) -> FlightLog:
    """Build a `FlightLog` from the series that a reader found.

    Args:
        name: The log's name, for messages.
        found: For each field of `FlightLog`, its series or the reason for its absence.
        time_s: The time base. By default it is the motion's, so the battery's times do not alter
            it.
        unix_offset_s: Unix time minus the log's time, if it is known.

    Raises:
        LogError: No series is usable, or the times are out of range.
    """
    checked = {field: s if isinstance(s, str) else cleaned(field, s) for field, s in found.items()}
    absent = {field: why for field, why in checked.items() if isinstance(why, str)}
    usable = {field: series for field, series in checked.items() if isinstance(series, Series)}
    base_s = _time_base(usable, absent) if time_s is None else np.unique(time_s)
    _check_extent(base_s)
    if not usable.keys() - {"landed"}:
        raise _holds_nothing(absent)
    for field, series in list(usable.items()):
        if hole := _long_hole(field, series, base_s):
            absent[field] = hole
            del usable[field]
    if "velocity_mps" not in usable and "position_m" in usable:
        derived = cleaned("velocity_mps", _rate_of(usable["position_m"]))
        if not isinstance(derived, str):
            usable["velocity_mps"] = derived
            absent.pop("velocity_mps", None)
    fields = {field: _resampled(field, series, base_s) for field, series in usable.items()}
    if _charges_in_flight(fields):
        del fields["current_a"]
        source = usable["current_a"].source
        absent["current_a"] = f"{source} is negative in flight, and discharge must be positive"
    start_unix_s = None if unix_offset_s is None else float(base_s[0] + unix_offset_s)
    fields["logged_time_s"] = base_s if time_s is None else time_s
    return FlightLog(name, base_s - base_s[0], start_unix_s, absent=absent, **fields)


def offset_to_unix_s(unix_s: Floats, time_s: Floats) -> float | None:
    """Return the median of `unix_s - time_s` over plausible dates, or `None` without a GPS fix."""
    fixed = (unix_s > UNIX_S[0]) & (unix_s < UNIX_S[1]) & np.isfinite(time_s)
    return float(np.median((unix_s - time_s)[fixed])) if fixed.any() else None


def _time_base(usable: dict[str, Series], absent: dict[str, str]) -> Floats:
    leading = next((f for f in (*_MOTION, "current_a", "voltage_v") if f in usable), None)
    if leading is None:
        raise _holds_nothing(absent)
    base_s = usable[leading].time_s
    if "voltage_v" not in usable:
        return base_s
    # An estimator starts later than the battery monitor, and that time costs energy too.
    battery_s = usable["voltage_v"].time_s
    before_s = battery_s[battery_s < base_s[0] - MIN_GAP_S]
    after_s = battery_s[battery_s > base_s[-1] + MIN_GAP_S]
    return np.concatenate([before_s, base_s, after_s])


def _holds_nothing(absent: dict[str, str]) -> LogError:
    reasons = (absent[field] for field in ("velocity_mps", "voltage_v", "current_a"))
    return LogError(f"it holds neither motion nor a battery: {'; '.join(dict.fromkeys(reasons))}")


def _check_extent(base_s: Floats) -> None:
    if len(base_s) < 2:
        raise LogError("it has fewer than two samples at different times")
    if len(base_s) > MAX_SAMPLES:
        raise LogError(f"its length is past the limit of {MAX_SAMPLES:,} samples")
    if base_s[-1] > base_s[0] + MAX_DURATION_S:
        raise LogError(
            f"its times run from {base_s[0]:g} to {base_s[-1]:g} s, past the limit of "
            f"{MAX_DURATION_S / 86_400:g} days; check their unit"
        )
    if (np.diff(base_s - base_s[0]) < 1e-9).any():
        raise LogError("its times are under a nanosecond apart; check their unit")


def _long_hole(field: str, series: Series, base_s: Floats) -> str | None:
    """Return a reason if the series is missing for too much of the log to be interpolated."""
    if field in SLOW_FIELDS or np.array_equal(series.time_s, base_s):
        return None
    edges_s = np.concatenate([base_s[:1], series.time_s.clip(base_s[0], base_s[-1]), base_s[-1:]])
    # Time in which nothing at all was logged is a gap of the log, and no fault of this series.
    logged_s = np.append(0, np.cumsum(np.diff(base_s) * ~is_gap(base_s)))
    holes_s = np.diff(np.interp(edges_s, base_s, logged_s))
    holes_s[holes_s <= min(MAX_SHORT_HOLE_S, logged_s[-1] / 2)] = 0
    counted_s = holes_s.copy()
    for end in (0, -1):
        if _may_be_held(field, series.values[end]) and holes_s[end] < logged_s[-1] / 2:
            counted_s[end] = 0
    if counted_s.sum() <= MAX_IN_LONG_HOLES * logged_s[-1]:
        return None
    start_s, end_s = edges_s[np.argmax(counted_s) :][:2] - base_s[0]
    return (
        f"{series.source} is missing for {counted_s.sum() / logged_s[-1]:.0%} of the log, "
        f"as from {start_s:.0f} to {end_s:.0f} s"
    )


def _may_be_held(field: str, value: Floats) -> bool:
    """Return whether a first or last value may be extended over the wait on the ground."""
    if field == "velocity_mps":
        return bool(np.linalg.norm(value) < AT_REST_MPS)
    return field in (*_MOTION, "rotor_speeds_rad_per_s")


def _charges_in_flight(fields: dict[str, Floats]) -> bool:
    if "current_a" not in fields or "velocity_mps" not in fields:
        return False
    moving = np.linalg.norm(fields["velocity_mps"], axis=1) > AT_REST_MPS
    return bool(moving.any() and np.median(fields["current_a"][moving]) < -0.5)


def _rate_of(position: Series) -> Series:
    rate = np.gradient(position.values, position.time_s - position.time_s[0], axis=0)
    return Series(f"the rate of {position.source}", position.time_s, rate)


def _resampled(field: str, series: Series, base_s: Floats) -> Any:
    _, time_s, values = series
    if field in _STEPPED:
        held = values[(np.searchsorted(time_s, base_s, side="right") - 1).clip(0)]
        return held > 0.5 if field == "landed" else held
    if field == "attitude_xyzw":
        values = without_sign_flips(values)
    if not np.array_equal(time_s, base_s):
        columns = [np.interp(base_s, time_s, column) for column in np.atleast_2d(values.T)]
        values = columns[0] if values.ndim == 1 else np.column_stack(columns)
    if field == "attitude_xyzw":
        return values / np.linalg.norm(values, axis=1, keepdims=True)
    return values
