"""What the autopilots' logs have in common."""

import math
from collections.abc import Mapping
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from mfrl_planner.arrays import Floats, Ints
from mfrl_planner.errors import LogError
from mfrl_planner.logs.airborne import in_the_air
from mfrl_planner.logs.assemble import Found, assemble
from mfrl_planner.logs.log import FlightLog
from mfrl_planner.logs.series import Series, without_time_outliers

# A message's fields by name, with a row for each time that it was logged.
Fields = Mapping[str, Floats]

_BLOCK_BYTES = 4_000_000
_DERIVED_MONITORS = (9, 10)  # ArduPilot's BATT_MONITOR for the ESCs' sum and the monitors' sum


def columns(fields: Fields, *names: str) -> Floats:
    """Return the named fields of a message as the columns of a float array."""
    return np.column_stack([fields[name] for name in names]).astype(float)


def places_of(content: NDArray[np.uint8], byte: int) -> Ints:
    """Return the indices of a byte value. Raise `LogError` if it is too frequent for a log."""
    blocks = [np.zeros(0, int)]
    for start in range(0, len(content), _BLOCK_BYTES):
        blocks.append(start + np.flatnonzero(content[start : start + _BLOCK_BYTES] == byte))
        if len(blocks[-1]) > _BLOCK_BYTES / 8:
            raise LogError(f"it is corrupt from byte {start:,} on")
    return np.concatenate(blocks)


def is_derived_monitor(parameters: Mapping[str, float], instance: int) -> bool:
    """Return whether an ArduPilot battery monitor only sums ESCs or other monitors."""
    return parameters.get(f"BATT{instance + 1 if instance else ''}_MONITOR") in _DERIVED_MONITORS


def rotor_speeds(source: str, rpm_by_esc: list[tuple[Floats, Floats]]) -> Series | str:
    """Return rotor speeds in rad/s from each ESC's times and rpm, or why there are none."""
    turning = [(time_s, rpm) for time_s, rpm in rpm_by_esc if (np.abs(rpm) > 0).any()]
    if not turning:
        return f"it has no rpm in {source}"
    # The times of the ESC that reports least, so that a hole in one is a hole in all.
    base_s = min((time_s for time_s, _ in turning), key=len)
    speeds = [np.interp(base_s, time_s, np.abs(rpm)) for time_s, rpm in turning]
    return Series(f"the rpm in {source}", base_s, np.column_stack(speeds) * math.pi / 30)


def conclude(name: str, found: Found, unix_offset_s: float | None, is_cut: bool) -> FlightLog:
    """Assemble an autopilot's log. Raise `LogError` if it is truncated in flight.

    `is_cut` says that the last record is incomplete, which is normal after a power-off on the
    ground.
    """
    try:
        in_order = {
            field: s if isinstance(s, str) or field == "landed" else without_time_outliers(s)
            for field, s in found.items()
        }
        log = assemble(name, in_order, unix_offset_s=unix_offset_s)
    except LogError as error:
        if is_cut:
            raise LogError(f"it is truncated before its data begins: {error}") from error
        raise
    flag = found.get("landed")
    has_landed = isinstance(flag, Series) and flag.values[-1] == 1
    if is_cut and not has_landed and log.velocity_mps is not None and in_the_air(log)[-1]:
        raise LogError(
            f"it is truncated: it ends in the middle of a record {log.time_s[-1]:.0f} s in, "
            "with the aircraft still in the air"
        )
    return replace(log, ends_mid_record=is_cut)
