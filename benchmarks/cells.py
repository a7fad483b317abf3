"""Real cells, fitted to their pulse tests and run on their drive cycles"""

import os
from functools import partial
from pathlib import Path

import numpy as np
from scipy.signal import lfilter

from benchmarks import cold_cell
from benchmarks.measure import table
from mfrl_planner.battery.replay import replay
from mfrl_planner.identification.battery.fit import identify_battery, predicted_v
from mfrl_planner.identification.battery.readings import readings_of
from mfrl_planner.logs import read_log
from mfrl_planner.vehicle import load_vehicle

DATA = Path(__file__).resolve().parents[2] / "shared/data/cells/turnigy_graphene_5ah"
USABLE_AH = 4.7  # the true charge is the tester's count over this
STARTS = np.linspace(0.85, 0.35, 11)
GAINS = (0.95, 1.05)
PX4_EMPTY_V, PX4_FULL_V, PX4_RATE_HZ = 3.6, 4.05, 100


def run():
    _lipo()
    cold_cell.run()


def _lipo():
    folder = Path(os.environ.get("MFRL_CELL_TESTS", DATA))
    pulses = [read_log(path) for path in sorted(folder.glob("*HPPC*.mat"))]
    if not pulses:
        print(f"Skipped: no pulse tests in {folder}; MFRL_CELL_TESTS names another folder.\n")
        return
    cell = identify_battery(load_vehicle("reference"), pulses, 1).vehicle.battery
    names = ("HWFET", "UDDS", "LA92", "US06", "Mixed")
    voltages, charges = [], []
    for path in sorted(path for name in names for path in folder.glob(f"*{name}*.mat")):
        log, title = read_log(path), " ".join(path.stem.split("_")[-4:-2])
        readings = readings_of([log], 1, cell.capacity_ah)
        errors_mv = 1000 * (predicted_v(cell, readings) - readings.cell_v)
        span = f"{log.temperature_c.min():.0f} to {log.temperature_c.max():.0f}"
        voltages.append([title, span, f"{_rms(errors_mv):.1f}", f"{np.abs(errors_mv).max():.0f}"])
        charges += [[title, *row] for row in _charge_rows(cell, log)]
    table(["Drive cycle", "Cell, deg C", "Voltage, mV rms", "Worst, mV"], voltages)
    header = ["Drive cycle", "Method", "Charge, points rms", "Worst start", "Mean"]
    table([*header, "In its 90 % interval, %"], charges)


def _charge_rows(cell, log):
    """Each start is the first reading under that charge, whatever the load is then."""
    true_soc = 1 - log.discharged_ah / USABLE_AH
    methods = {
        "`mfrl soc`": _estimator,
        "Counting from full": partial(_counting, from_voltage=False),
        "Counting from the first voltage": partial(_counting, from_voltage=True),
        "PX4": _px4,
    }
    for name, method in methods.items():
        errors, inside = [], []
        for first in (int(np.argmax(true_soc < start)) for start in STARTS):
            for gain in GAINS:
                columns = log.time_s, log.voltage_v, gain * log.current_a, log.temperature_c
                soc, std = method(cell, *(column[first:] for column in columns))
                errors.append(100 * (soc - true_soc[first:]))
                inside += [] if std is None else [np.abs(errors[-1]) < 164.5 * std]
        each, pooled = [_rms(error) for error in errors], np.concatenate(errors)
        covered = f"{100 * np.concatenate(inside).mean():.0f}" if inside else ""
        yield [name, f"{_rms(each):.1f}", f"{max(each):.1f}", f"{pooled.mean():+.1f}", covered]


def _estimator(cell, *columns):
    return replay(cell, *columns)[:2]


def _drawn(cell, time_s, current_a):
    return np.diff(time_s, prepend=time_s[0]) * current_a / (3600 * cell.capacity_ah)


def _series_ohm(cell, temperature_c):
    factor = np.interp(temperature_c, cell.temperature_points_c, cell.resistance_factor)
    return factor * np.interp(0.5, cell.soc_points, cell.cell_resistance_ohm)


def _counting(cell, time_s, voltage_v, current_a, temperature_c, from_voltage):
    """ArduPilot counts from full. The other start knows the fitted curve and resistance."""
    rested_v = voltage_v[0] + _series_ohm(cell, temperature_c[0]) * current_a[0]
    start = np.interp(rested_v, cell.cell_open_circuit_v, cell.soc_points) if from_voltage else 1
    return (start - np.cumsum(_drawn(cell, time_s, current_a))).clip(0, 1), None


def _px4(cell, time_s, voltage_v, current_a, temperature_c):
    """PX4's src/lib/battery/battery.cpp at 041bc05, given the fitted capacity and resistance.

    It drops a negative current as invalid. Here that is counted, which is in its favour.
    """
    steps = len(time_s)
    step_s = np.ptp(time_s) / steps

    def filtered(values, time_constant_s):
        share = step_s / (step_s + time_constant_s)
        return values[0] + lfilter([share], [1, share - 1], values - values[0])

    sag_v = _series_ohm(cell, temperature_c[0]) * filtered(current_a, 0.5)
    by_voltage = np.interp(filtered(voltage_v, 1.0) + sag_v, [PX4_EMPTY_V, PX4_FULL_V], [0, 1])
    weights = 1 - (1 - 3e-4 * (1 - by_voltage)) ** (PX4_RATE_HZ * step_s)
    drawn = _drawn(cell, time_s, current_a)
    by_count, socs, soc = (1 - np.cumsum(drawn)).clip(min=0), np.empty(steps), by_voltage[0]
    rows = np.column_stack([weights, by_voltage, drawn, by_count]).tolist()
    for step, (weight, seen, taken, counted) in enumerate(rows):
        socs[step] = soc = min(max(soc + weight * (seen - soc) - taken, 0), counted)
    return socs, None


def _rms(values):
    return float(np.sqrt(np.mean(np.square(values))))
