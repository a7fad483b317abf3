"""The charge drawn in each step of a log, and the steps across which it cannot be known."""

from typing import NamedTuple

import numpy as np

from mfrl_planner.arrays import Bools, Floats
from mfrl_planner.errors import LogError
from mfrl_planner.logs import FlightLog

LONG_STEP_S = 30.0
STEADY_FOR_S = 120.0  # a load that is the same at both ends of a step is assumed for this long
MAX_CHARGE_ERROR = 0.002  # of the capacity
MAX_RELAXATION = 0.004  # of the voltage; a larger change across a rest hides a load
MAX_JUMPS = 20  # more are a count in another unit
COUNTED_STEP_S = 2.0  # over shorter steps the count's rounding and lag outweigh what it adds


class ChargeSteps(NamedTuple):
    """The charge and mean current of each step. Across a `broken` step the charge is unknown."""

    drawn_ah: Floats
    mean_a: Floats
    broken: Bools


def steps_of(log: FlightLog, capacity_ah: float) -> ChargeSteps:
    """Integrate the current, using a tester's own count to bridge gaps except where it was reset.

    Raises `LogError` if the count and the current disagree.
    """
    voltage_v, current_a = log.require("voltage_v", "current_a")
    hours = np.diff(log.time_s) / 3600
    mean_a = (current_a[1:] + current_a[:-1]) / 2
    uncertainty_a = np.abs(np.diff(current_a)) / 2 + np.abs(mean_a) * (hours > STEADY_FOR_S / 3600)
    # A tester writes the last reading of each load, even one that it logs nothing else of.
    last_of_load = np.append(np.abs(current_a[2:]) < 0.01 * np.abs(current_a[1:-1]), False)
    last_of_load &= hours > LONG_STEP_S / 3600
    mean_a[last_of_load], uncertainty_a[last_of_load] = current_a[1:][last_of_load], 0.0
    drawn_ah = mean_a * hours
    moved = np.abs(np.diff(voltage_v)) > MAX_RELAXATION * voltage_v[1:]
    hidden = moved & (np.abs(drawn_ah) < MAX_CHARGE_ERROR * capacity_ah)
    broken = (hours > LONG_STEP_S / 3600) & (
        hidden | (uncertainty_a * hours > MAX_CHARGE_ERROR * capacity_ah)
    )
    count_ah = log.discharged_ah
    if count_ah is None or not np.ptp(count_ah):
        return ChargeSteps(drawn_ah, mean_a, broken)

    counted_ah = np.diff(count_ah)
    jumped = np.abs(counted_ah - drawn_ah) > 5 * MAX_CHARGE_ERROR * capacity_ah
    reset = jumped & (np.abs(count_ah[1:]) < 0.1 * np.abs(count_ah[:-1]) + np.abs(drawn_ah))
    # Nor can a count move by much more than the largest current would move it.
    too_fast = jumped & (np.abs(counted_ah) > 2 * np.abs(current_a).max() * hours)
    if too_fast.sum() <= MAX_JUMPS:
        reset |= too_fast
    _check_agreement(log, counted_ah[~reset & ~broken], drawn_ah[~reset & ~broken], capacity_ah)
    rounding_ah = np.abs(counted_ah[counted_ah != 0]).min()
    bounded_a = mean_a.clip((counted_ah - rounding_ah) / hours, (counted_ah + rounding_ah) / hours)
    return ChargeSteps(
        np.where(reset, drawn_ah, counted_ah),
        np.where(reset | (hours < COUNTED_STEP_S / 3600), mean_a, bounded_a),
        reset & (hours > LONG_STEP_S / 3600) & broken,
    )


def _check_agreement(
    log: FlightLog, counted_ah: Floats, drawn_ah: Floats, capacity_ah: float
) -> None:
    counted, drawn = np.cumsum(counted_ah), np.cumsum(drawn_ah)
    if not len(drawn) or np.ptp(drawn) < 0.02 * capacity_ah:
        return
    ratio = counted @ drawn / (drawn @ drawn)
    if not 0.5 < ratio < 2:
        raise LogError(
            f"{log.name}: its count of charge is {ratio:.2g} times what its current adds up to; "
            "both must be positive in discharge, in Ah and A"
        )
