"""Initial values for the fit, from linear regressions on the readings."""

from typing import NamedTuple

import numpy as np
from scipy.ndimage import median_filter

from mfrl_planner.arrays import Floats
from mfrl_planner.battery.circuit import resistance_factor_at
from mfrl_planner.battery.description import Battery
from mfrl_planner.identification.battery.readings import Readings
from mfrl_planner.identification.battery.voltage import (
    EARLIER_A,
    LOG_RESISTANCE,
    RUN_PARAMETERS,
    START_SOC,
    WARMING,
)

SETTLED_OVER_INSTANT = 1.5  # resistance
MAX_INSTANT_S = 5.0
MIN_SWING_SOC = 0.05
NEAR_END_SOC = 0.04
IDLE_C_RATE = 0.1
COLD_C = 15.0
AT_END_SHARE = 0.998  # of the charge that a run draws
# With a thermometer, and without one.
LOG_RESISTANCE_STD, WARMING_STD = (0.03, 0.25), (0.03, 1.0)


class InitialGuess(NamedTuple):
    """Initial values. `own` and `own_std` have a row of parameters for each run."""

    resistance_ohm: float  # at half charge and the file's temperature
    capacity_ah: float
    is_whole_discharge: bool
    own: Floats
    own_std: Floats


def instant_ohm(step_s: Floats, voltage_v: Floats, current_a: Floats) -> float | None:
    """Return the median of -dV/dI at the largest load steps, or None if there are none."""
    close = step_s[1:] < MAX_INSTANT_S
    fall_v, rise_a = -np.diff(voltage_v)[close], np.diff(current_a)[close]
    size_a = np.abs(rise_a)
    large = size_a > max(0.05 * np.abs(current_a).max(), 0.2 * size_a.max(initial=0))
    return float(np.median(fall_v[large] / rise_a[large])) if large.any() else None


def initial_guess(base: Battery, readings: Readings, *, known: bool = False) -> InitialGuess:
    """Return initial values. With `known`, only each run's initial state is left free."""
    run, measured = readings.run, ~np.isnan(readings.temperature_c)
    logged_c = np.where(measured, readings.temperature_c, base.temperature_c)
    load_a = resistance_factor_at(base, logged_c) * readings.current_a
    ohms = float(np.interp(0.5, base.soc_points, base.cell_resistance_ohm))
    if not known and (seen := instant_ohm(readings.step_s, readings.cell_v, load_a) or 0) > 0:
        ohms = seen
    rested_v = readings.cell_v + SETTLED_OVER_INSTANT * ohms * load_a
    soc = np.interp(rested_v, base.cell_open_circuit_v, base.soc_points)

    capacity_ah = base.capacity_ah
    drawn_ah = readings.drawn_ah - readings.run_means(readings.drawn_ah)[run]
    if not known and drawn_ah.any():
        per_ah = -float(drawn_ah @ soc / (drawn_ah @ drawn_ah))
        if per_ah * np.ptp(drawn_ah) > MIN_SWING_SOC:
            capacity_ah = 1 / per_ah
        capacity_ah = max(capacity_ah, float(np.ptp(readings.drawn_ah)))
    starts = readings.starts
    whole_ah = [] if known else _whole_discharges_ah(readings, soc)
    capacity_ah = float(np.median(whole_ah)) if whole_ah else capacity_ah

    own, own_std = (
        np.zeros((len(starts), RUN_PARAMETERS)),
        np.full((len(starts), RUN_PARAMETERS), 1e-6),
    )
    own[:, START_SOC] = readings.run_means(soc + readings.drawn_ah / capacity_ah).clip(0, 1)
    own_std[:, START_SOC] = 0.5
    idle_a, usual_a = IDLE_C_RATE * capacity_ah, readings.run_means(readings.current_a)
    own[:, EARLIER_A] = np.where(np.abs(readings.current_a[starts]) > idle_a, usual_a / 2, 0)
    own_std[:, EARLIER_A] = idle_a + np.abs(own[:, EARLIER_A])
    if not known:
        own_std[:, LOG_RESISTANCE] = np.where(measured[starts], *LOG_RESISTANCE_STD)
        own_std[:, WARMING] = np.where(measured[starts], *WARMING_STD)
    return InitialGuess(ohms, capacity_ah, bool(whole_ah), own, own_std)


def _whole_discharges_ah(readings: Readings, soc: Floats) -> list[float]:
    """Return the capacity by each run that reaches both the full and the empty voltage."""
    found = []
    for rows in np.split(np.arange(len(soc)), readings.starts[1:]):
        run_ah, run_soc = readings.drawn_ah[rows], median_filter(soc[rows], 3, mode="nearest")
        full, empty = run_soc[[run_ah.argmin(), run_ah.argmax()]]
        # A cold cell sags to the empty voltage with much charge left, so only a rest shows it.
        if np.median(readings.temperature_c[rows]) < COLD_C:
            at_end = run_ah >= AT_END_SHARE * run_ah.max()
            is_resting = np.abs(readings.current_a[rows]) < IDLE_C_RATE * np.ptp(run_ah)
            empty = max(run_soc[at_end & is_resting], default=1.0)
        if full > 1 - NEAR_END_SOC and empty < NEAR_END_SOC / 2:
            found.append(float(np.ptp(run_ah) / (full - empty)))
    return found
