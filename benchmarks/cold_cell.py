"""The part of `cells` on a Li-ion cell in the cold.

The tests are by Phillip Kollmeyer, University of Wisconsin-Madison: "Panasonic 18650PF Li-ion
Battery Data", https://data.mendeley.com/datasets/wykht8y7tg/1. They are not part of this project.
"""

import os
import re
from collections import defaultdict
from pathlib import Path

import numpy as np
from scipy.integrate import cumulative_trapezoid

from benchmarks.measure import table
from mfrl_planner.battery.circuit import pack_of
from mfrl_planner.battery.replay import replay
from mfrl_planner.energy.forecast import (
    HEAVY,
    LIGHT,
    NORMAL_90,
    EnergyCorrection,
    PowerProfile,
    corrected_discharge,
)
from mfrl_planner.identification.battery.fit import identify_battery
from mfrl_planner.identification.editing import changed
from mfrl_planner.logs import read_log
from mfrl_planner.vehicle import load_vehicle

VARIABLE = "MFRL_COLD_CELL_TESTS"
RATED_AH = 2.9  # the true charge is the tester's count over this
CHAMBERS = {
    "10degC": "10",
    "0degC": "0",
    "n10degC": "-10",
    "n20degC": "-20",
    "n20degC_trise": "-20, rising",
}
# Cycle_1, US06 and HWFET are left out, because the estimator was developed on them.
CYCLE = re.compile(rf" ({'|'.join(CHAMBERS)})_(Cycle_[234]|LA92|UDDS|NN)_Pan")
STEP_S = 1.0


def run():
    folder = os.environ.get(VARIABLE)
    files = {path.name: path for path in Path(folder).rglob("*.mat")} if folder else {}
    pulses = {name: read_log(files[name]) for name in sorted(files) if "HPPC_Pan" in name}
    if not pulses:
        print(f"Skipped: the cold cell, since {VARIABLE} names no folder of its tests.\n")
        return
    cycles = defaultdict(list)
    for name in sorted(files):
        if match := CYCLE.search(name):
            cycles[match[1]].append(read_log(files[name]))
    base = changed(load_vehicle("x500"), {"power.relative_std": 0.0}, "the power is measured")
    warm = [log for name, log in pulses.items() if " 25degC" in name]
    rows = []
    for title, logs in (("All five", list(pulses.values())), ("25 deg C", warm)):
        vehicle = identify_battery(base, logs, 1).vehicle
        for chamber, label in CHAMBERS.items():
            if some := cycles[chamber]:
                cells = [_estimates(vehicle.battery, some, start) for start in (1.0, None)]
                shares = np.mean([_forecast(vehicle, log) for log in some], axis=0)
                rows.append([title, label, str(len(some)), *cells, _joined(100 * shares, ".0f")])
    header = ["Pulse tests", "Chamber, deg C", "Cycles", "With `--soc 1`", "Without", "Forecast"]
    table(header, rows)


def _joined(values, style):
    return " / ".join(format(value, style) for value in values)


def _estimates(cell, logs, start_soc):
    """The rms error in points, then the interval's mean and worst coverage in percent."""
    errors, covered = [], []
    for log in logs:
        rows = np.unique(np.floor(log.time_s / STEP_S), return_index=True)[1]
        columns = log.time_s, log.voltage_v, log.current_a, log.temperature_c
        found = replay(cell, *(column[rows] for column in columns), start_soc)
        error = found.soc - (1 - log.discharged_ah[rows] / RATED_AH)
        errors.append(np.mean(error**2))
        covered.append(100 * np.mean(np.abs(error) < NORMAL_90 * found.soc_std))
    return (
        f"{100 * np.sqrt(np.mean(errors)):.1f} / {_joined([np.mean(covered), min(covered)], '.0f')}"
    )


def _forecast(vehicle, log):
    """How often the charge is in the interval, under it, and the voltage under its low end."""
    first = np.argmax(log.current_a > 0.1)
    times_s = np.arange(log.time_s[first], log.time_s[np.argmax(log.discharged_ah)], STEP_S)

    def means(values):
        total = cumulative_trapezoid(values, log.time_s, initial=0)
        return np.diff(np.interp(times_s, log.time_s, total)) / STEP_S

    power = PowerProfile(np.diff(times_s), means(log.voltage_v * log.current_a))
    pack = pack_of(vehicle.battery, log.temperature_c[first])
    socs, volts = corrected_discharge(vehicle, pack, power, 1.0, EnergyCorrection("physics", 1, 0))
    true_soc = 1 - np.interp(times_s[1:], log.time_s, log.discharged_ah) / RATED_AH
    lowest_v, allowed_v = np.minimum.accumulate([means(log.voltage_v), volts[:, HEAVY]], axis=1)
    under, over = true_soc < socs[:, HEAVY], true_soc > socs[:, LIGHT]
    return np.mean([~under & ~over, under, lowest_v < allowed_v], axis=1)
