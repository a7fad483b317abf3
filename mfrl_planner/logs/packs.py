"""Several battery monitors as the one battery that drives the rotors."""

from typing import NamedTuple

import numpy as np

from mfrl_planner.arrays import Floats
from mfrl_planner.logs.series import Series, cleaned, without_time_outliers

_FIELDS = ("voltage_v", "current_a", "temperature_c")
_SAME_BUS = 0.1  # of the voltage
_SAME_CURRENT = 0.1


class Monitor(NamedTuple):
    """One battery monitor's readings. `is_derived` marks a sum of ESCs or of other monitors."""

    source: str
    time_s: Floats
    voltage_v: Floats
    current_a: Floats
    temperature_c: Floats
    is_derived: bool = False
    no_current_because: str = ""


class _Pack(NamedTuple):
    voltage: Series
    current: Series
    temperature: Series | str
    is_derived: bool

    @property
    def usual_v(self) -> float:
        return float(np.median(self.voltage.values))

    @property
    def drawn_j(self) -> float:
        return self.usual_v * float(np.diff(self.current.time_s) @ self.current.values[1:])


def main_battery(monitors: list[Monitor], none_because: str) -> dict[str, Series | str]:
    """Return the series of the pack that gives the most energy, plus parallel packs' currents.

    With no monitors, every field holds the reason `none_because`.
    """
    if not monitors:
        return dict.fromkeys(_FIELDS, none_because)
    readings = [_readings(monitor) for monitor in monitors]
    packs = [
        _Pack(voltage, current, temperature, monitor.is_derived)
        for (voltage, current, temperature), monitor in zip(readings, monitors, strict=True)
        if isinstance(voltage, Series) and isinstance(current, Series)
    ]
    if not packs:
        best = min(readings, key=lambda reading: isinstance(reading[0], str))
        return dict(zip(_FIELDS, best, strict=True))
    main = max(packs, key=lambda pack: pack.drawn_j)
    bus = [p for p in packs if abs(p.usual_v - main.usual_v) < _SAME_BUS * main.usual_v]
    others = [pack for pack in bus if pack is not main]
    rest_j = sum(pack.drawn_j for pack in others)
    is_their_sum = len(others) > 1 and abs(main.drawn_j - rest_j) < _SAME_CURRENT * rest_j
    added = [] if main.is_derived or is_their_sum else [p for p in others if not p.is_derived]
    source, time_s, current_a = main.current
    for pack in added:
        current_a = current_a + np.interp(time_s, pack.current.time_s, pack.current.values)
    total = Series(source, time_s, current_a)
    return dict(zip(_FIELDS, (main.voltage, total, main.temperature), strict=True))


def is_copy(copy: Monitor, original: Monitor) -> bool:
    """Return whether a monitor mostly repeats the voltage and current of another."""
    same = np.ones(len(copy.time_s), bool)
    for field, tolerance in (("voltage_v", _SAME_BUS), ("current_a", _SAME_CURRENT)):
        expected = np.interp(copy.time_s, original.time_s, getattr(original, field))
        same &= np.isclose(getattr(copy, field), expected, rtol=tolerance, atol=0.1)
    return bool(same.mean() > 0.5)


def _readings(monitor: Monitor) -> list[Series | str]:
    # Monitors with no thermometer leave the field at zero.
    temperature_c = np.where(monitor.temperature_c == 0, np.nan, monitor.temperature_c)
    source, time_s = monitor.source, monitor.time_s
    columns = (monitor.voltage_v, monitor.current_a, temperature_c)
    voltage, current, temperature = (
        cleaned(
            field, without_time_outliers(Series(f"the {field[:-2]} in {source}", time_s, values))
        )
        for field, values in zip(_FIELDS, columns, strict=True)
    )
    return [voltage, monitor.no_current_because or current, temperature]
