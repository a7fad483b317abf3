"""The surrogate's inputs: statistics of a flight's power and discharge in a few windows of time.

Training and flight share this code. The number of windows is fixed, so the inference time does not
grow with the mission.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from mfrl_planner.arrays import Floats
from mfrl_planner.battery.circuit import Pack, draw_power
from mfrl_planner.compiled.jit import kernel

WINDOWS = 4
WINDOW_FEATURES = (
    "log_duration",
    "log_mean_step",
    "log_mean_power",
    "log_peak_over_mean_power",
    "least_over_mean_power",
    "log_roughness",
    "soc",
    "lowest_over_full_voltage",
)
_FEATURES = len(WINDOW_FEATURES)
MIN_ROUGHNESS_PER_S2 = 1e-4  # keeps the roughness of a hover finite


class ProfileSummary(NamedTuple):
    """The surrogate's input, and the charge that the flight needs before any correction."""

    windows: NDArray[np.float32]  # (1, WINDOWS, features)
    soc_needed: float  # by the physics alone


@kernel
def summarise(pack: Pack, steps_s: Floats, power_w: Floats, soc: float) -> ProfileSummary:
    """Return the WINDOW_FEATURES of a power profile that is drawn from `pack`, starting at `soc`.

    Roughness is the mean of ((dP/dt) / P)^2. The motors' lag costs more where it is high.
    """
    count = len(steps_s)
    windows = np.empty((1, WINDOWS, _FEATURES), np.float32)
    charge, rc_v, slow_v, drawn = soc, 0.0, pack.slow_start_v, 0
    for window in range(WINDOWS):
        # With fewer steps than windows, neighbours share one; it is drawn from the pack once.
        first = window * count // WINDOWS
        stop = max((window + 1) * count // WINDOWS, first + 1)
        duration_s = energy_j = roughness = peak_w = 0.0
        min_w = lowest_v = math.inf
        for step in range(first, stop):
            step_s, watts, before = steps_s[step], power_w[step], max(step - 1, 0)
            duration_s, energy_j = duration_s + step_s, energy_j + step_s * watts
            peak_w, min_w = max(peak_w, watts), min(min_w, watts)
            change = 2 * (watts - power_w[before]) / (watts + power_w[before])
            roughness += 2 * change**2 / (step_s + steps_s[before])
            if step == drawn:
                charge, rc_v, slow_v, terminal_v = draw_power(
                    pack, charge, rc_v, slow_v, watts, step_s
                )
                drawn += 1
            lowest_v = min(lowest_v, terminal_v)
        mean_w = energy_j / duration_s
        values = (
            math.log(duration_s),
            math.log(duration_s / (stop - first)),
            math.log(mean_w),
            math.log(peak_w / mean_w),
            min_w / mean_w,
            math.log(roughness / duration_s + MIN_ROUGHNESS_PER_S2),
            charge,
            lowest_v / pack.open_circuit_v[-1],
        )
        for feature in range(_FEATURES):
            windows[0, window, feature] = values[feature]
    return ProfileSummary(windows, soc - charge)


@kernel
def within(windows: NDArray[np.float32], ranges: Floats) -> bool:
    """Return whether each feature lies within its row of `ranges`. NaN does not."""
    inside = True
    for window in range(WINDOWS):
        for feature in range(_FEATURES):
            inside &= ranges[feature, 0] <= windows[0, window, feature] <= ranges[feature, 1]
    return inside
