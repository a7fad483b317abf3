"""The voltage that the circuit predicts for logged readings, and the noise of that prediction."""

import numpy as np

from mfrl_planner.arrays import Floats
from mfrl_planner.battery.circuit import (
    Pack,
    pack_of,
    rc_voltage_after,
    resistance_factor_at,
    slow_voltage_after,
    source_at,
    warming_v,
)
from mfrl_planner.battery.description import Battery
from mfrl_planner.compiled.jit import kernel
from mfrl_planner.identification.battery.readings import Readings

# What is fitted for each run, and is no property of the kind of pack.
START_SOC = 0
EARLIER_A = 1  # the load before the first reading
LOG_RESISTANCE = 2  # the logarithm of a factor on its resistances
WARMING = 3  # the change of that over a whole discharge
RUN_PARAMETERS = 4

REST_NOISE_V = 0.003
SAG_NOISE_SHARE = 0.05
COUNT_NOISE_SOC = 0.002


class VoltageModel:
    """Predictions for fixed readings. `cell` is a single cell, and `own` has a row per run."""

    def __init__(self, readings: Readings) -> None:
        self.readings, self.run, self.starts = readings, readings.run, readings.starts
        self._from_middle_ah = readings.drawn_ah - readings.run_means(readings.drawn_ah)[self.run]
        self._unmeasured = np.isnan(readings.temperature_c)

    def soc(self, cell: Battery, own: Floats) -> Floats:
        """Return the state of charge at each reading."""
        return own[self.run, START_SOC] - self.readings.drawn_ah / cell.capacity_ah

    def circuit_v(self, cell: Battery, own: Floats) -> Floats:
        """Return the circuit's terminal voltage at each reading."""
        readings, soc, factor = self.readings, self.soc(cell, own), self._factor(cell, own)
        mean_a = readings.mean_a.copy()
        mean_a[self.starts] = own[:, EARLIER_A]
        return warming_v(cell, soc, self._logged_c(cell)) + _terminal_v(
            pack_of(cell), soc, readings.step_s, factor * readings.current_a, factor * mean_a
        )

    def voltage_v(self, cell: Battery, own: Floats) -> Floats:
        """Return `circuit_v`, extrapolated beyond empty and full so that it has a gradient."""
        soc, ends = self.soc(cell, own), _slopes_v(cell)
        beyond_v = ends[0] * soc.clip(max=0) + ends[-1] * (soc - 1).clip(min=0)
        return self.circuit_v(cell, own) + beyond_v

    def noise_v(self, cell: Battery, own: Floats, voltage_v: Floats) -> Floats:
        """Return the standard deviation, which grows under load, at load steps and at the knee."""
        soc, points = self.soc(cell, own), np.array(cell.soc_points)
        sag_v = np.interp(soc, points, cell.cell_open_circuit_v) - voltage_v
        ohms = self._factor(cell, own) * np.interp(soc, points, pack_of(cell).resistance_ohm)
        slope_v = np.interp(soc, (points[1:] + points[:-1]) / 2, _slopes_v(cell))
        return np.sqrt(
            REST_NOISE_V**2
            + (SAG_NOISE_SHARE * sag_v) ** 2
            + (0.5 * ohms * self.readings.change_a) ** 2
            + (COUNT_NOISE_SOC * slope_v) ** 2
        )

    def _logged_c(self, cell: Battery) -> Floats:
        return np.where(self._unmeasured, cell.temperature_c, self.readings.temperature_c)

    def _factor(self, cell: Battery, own: Floats) -> Floats:
        """Return the factor on the file's resistances. Scaling the current is equivalent."""
        warmth = own[self.run, WARMING] * self._from_middle_ah / cell.capacity_ah
        by_cold = resistance_factor_at(cell, self._logged_c(cell))
        by_run = np.exp(own[self.run, LOG_RESISTANCE] - warmth)
        return by_run * by_cold / resistance_factor_at(cell, cell.temperature_c)


def _slopes_v(cell: Battery) -> Floats:
    return np.diff(cell.cell_open_circuit_v) / np.diff(cell.soc_points)


@kernel
def _terminal_v(
    pack: Pack, soc: Floats, step_s: Floats, current_a: Floats, mean_a: Floats
) -> Floats:
    voltage_v, rc_v, slow_v = np.empty(len(soc)), 0.0, 0.0
    for row in range(len(soc)):
        rc_v = rc_voltage_after(pack, rc_v, mean_a[row], step_s[row])
        slow_v = slow_voltage_after(pack, slow_v, mean_a[row], step_s[row])
        open_v, ohms = source_at(pack, soc[row])
        voltage_v[row] = open_v - ohms * current_a[row] - rc_v - slow_v
    return voltage_v
