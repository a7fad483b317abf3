"""The Thevenin circuit of the dynamics paper's equations (4)-(5), with an optional slow branch."""

import math
from typing import NamedTuple

import numpy as np

from mfrl_planner.arrays import Floats
from mfrl_planner.battery.description import Battery
from mfrl_planner.compiled.jit import inlined

TREND_SPAN_C = 15.0  # the coldest part of the table, whose trend goes on below it


class Pack(NamedTuple):
    """A whole pack at one temperature."""

    soc_points: Floats
    open_circuit_v: Floats
    resistance_ohm: Floats
    rc_resistance_ohm: float
    rc_time_constant_s: float
    capacity_as: float
    slow_resistance_ohm: float = 0.0
    slow_time_constant_s: float = 1.0
    slow_start_v: float = 0.0  # what earlier load has left in the slow branch


class Load(NamedTuple):
    """The current and the terminal voltage at which a pack delivers a power."""

    current_a: float
    terminal_v: float


def pack_of(battery: Battery, temperature_c: float | None = None) -> Pack:
    """Return the whole pack's circuit at a temperature, by default the file's."""
    temperature_c = battery.temperature_c if temperature_c is None else temperature_c
    factor = float(resistance_factor_at(battery, temperature_c))
    points = np.array(battery.soc_points)
    cell_v = np.array(battery.cell_open_circuit_v) + warming_v(battery, points, temperature_c)
    return Pack(
        points,
        battery.cells * np.maximum.accumulate(cell_v),
        battery.cells * factor * np.array(battery.cell_resistance_ohm),
        battery.cells * factor * battery.cell_rc_resistance_ohm,
        battery.rc_time_constant_s,
        3600 * battery.capacity_ah,
        battery.cells * factor * battery.cell_slow_resistance_ohm,
        battery.slow_time_constant_s,
    )


def resistance_factor_at(battery: Battery, temperature_c: float | Floats) -> Floats:
    """Return the factor on the resistances. Below its table, it goes on rising exponentially."""
    points_c, factors = battery.temperature_points_c, battery.resistance_factor
    inside = np.interp(temperature_c, points_c, factors)
    if len(points_c) == 1:
        return np.asarray(inside)
    warmer = np.interp(points_c[0] + TREND_SPAN_C, points_c, factors)
    per_c = max(math.log(factors[0] / warmer), 0.0) / TREND_SPAN_C
    return inside * np.exp(per_c * np.maximum(points_c[0] - temperature_c, 0.0))


def warming_v(battery: Battery, soc: Floats, temperature_c: float | Floats) -> Floats:
    """Return the change of a cell's open-circuit voltage from that at the file's temperature."""
    if battery.cell_warming_v_per_c is None:
        return np.zeros(len(soc))
    known_c = battery.temperature_points_c[0], battery.temperature_points_c[-1]
    warmer_c = np.clip(temperature_c, *known_c) - np.clip(battery.temperature_c, *known_c)
    return warmer_c * np.interp(soc, battery.soc_points, battery.cell_warming_v_per_c)


def with_resistance(pack: Pack, factor: float) -> Pack:
    """Return the pack with all its resistances multiplied by `factor`."""
    return pack._replace(
        resistance_ohm=factor * pack.resistance_ohm,
        rc_resistance_ohm=factor * pack.rc_resistance_ohm,
        slow_resistance_ohm=factor * pack.slow_resistance_ohm,
    )


@inlined
def source_at(pack: Pack, soc: float) -> tuple[float, float]:
    """Return the open-circuit voltage (V) and series resistance (ohm), clamping `soc` to 0-1."""
    points, volts, ohms = pack.soc_points, pack.open_circuit_v, pack.resistance_ohm
    soc = min(max(soc, 0.0), 1.0)
    row = len(points) - 2
    while row > 0 and points[row] > soc:
        row -= 1
    share = (soc - points[row]) / (points[row + 1] - points[row])
    return (
        volts[row] + share * (volts[row + 1] - volts[row]),
        ohms[row] + share * (ohms[row + 1] - ohms[row]),
    )


@inlined
def load_for_power(source_v: float, resistance_ohm: float, power_w: float) -> Load:
    """Solve P = V I with V = source - R I. Beyond the maximum power, V is half the source."""
    source_v = max(source_v, 1e-3)
    terminal_v = 0.5 * (source_v + math.sqrt(max(source_v**2 - 4 * resistance_ohm * power_w, 0.0)))
    return Load(power_w / terminal_v, terminal_v)


@inlined
def _branch_after(ohms: float, time_s: float, volts: float, amps: float, step_s: float) -> float:
    """A branch's voltage after a step at constant current; exact for any step."""
    if ohms == 0:
        return 0.0
    settled_v = ohms * amps
    return settled_v + (volts - settled_v) * math.exp(-step_s / time_s)


@inlined
def rc_voltage_after(pack: Pack, rc_v: float, current_a: float, step_s: float) -> float:
    """Return the fast RC branch's voltage after a step at constant current."""
    return _branch_after(pack.rc_resistance_ohm, pack.rc_time_constant_s, rc_v, current_a, step_s)


@inlined
def slow_voltage_after(pack: Pack, slow_v: float, current_a: float, step_s: float) -> float:
    """Return the slow RC branch's voltage after a step at constant current."""
    ohms, time_s = pack.slow_resistance_ohm, pack.slow_time_constant_s
    return _branch_after(ohms, time_s, slow_v, current_a, step_s)


@inlined
def draw_power(
    pack: Pack, soc: float, rc_v: float, slow_v: float, power_w: float, step_s: float
) -> tuple[float, float, float, float]:
    """Return the charge and branch voltages after a step, and the terminal voltage during it."""
    open_v, resistance_ohm = source_at(pack, soc)
    drawn = load_for_power(open_v - rc_v - slow_v, resistance_ohm, power_w)
    return (
        soc - drawn.current_a * step_s / pack.capacity_as,
        min(rc_voltage_after(pack, rc_v, drawn.current_a, step_s), open_v / 2),
        min(slow_voltage_after(pack, slow_v, drawn.current_a, step_s), open_v / 4),
        drawn.terminal_v,
    )
