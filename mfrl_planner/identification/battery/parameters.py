"""The cell's parameters, as deviations from the base's, and their prior covariance."""

import numpy as np
from scipy.linalg import block_diag
from scipy.ndimage import median_filter

from mfrl_planner.arrays import Bools, Floats
from mfrl_planner.battery.description import Battery
from mfrl_planner.identification.battery.readings import Readings

VOLTAGE_SOCS = np.union1d([0.025, 0.075], np.linspace(0, 1, 21).round(2))
RESISTANCE_SOCS = np.array([0, 0.05, 0.1, 0.2, 0.35, 0.5, 0.65, 0.8, 1])
DRIFT_SOCS = np.union1d([0.05], np.linspace(0, 1, 11).round(1))
TEMPERATURE_STEP_C = 5.0

# The standard deviation of each one's logarithm: wide, since the base may be any pack.
SCALARS = {
    "slow_time_constant_s": 1.0,
    "cell_slow_resistance_ohm": 2.0,
    "rc_time_constant_s": 1.0,
    "cell_rc_resistance_ohm": 2.0,
    "cell_resistance_ohm": 2.0,  # its table's level, which is its value at half charge
    "capacity_ah": 1.0,
}
# The tables: voltage and resistance against charge, and the change of each with temperature.
CURVE, SHAPE, DRIFT, COLD = TABLES = "curve", "shape", "drift", "cold"
DRIFT_STD_V, DRIFT_SPAN_SOC, DRIFT_PER_C = 0.01, 0.15, 25.0
CURVE_STD_V, KNEE_STD_V, CURVE_SPAN_SOC, KNEE_SOC = 0.025, 0.2, 0.25, 0.04
SHAPE_STD, COLD_STD = 0.4, 0.3  # of the logarithm, over all the charge and over 20 degrees
ROUGHNESS_V = 0.003
SAME_FULL_V = 0.015
REST_C_RATE, LONG_REST_S = 0.05, 120.0


class CellParameters:
    """The layout and prior of the parameter vector.

    A zero vector is the base's cell, with any RC branch that it lacks added. Scalars are logarithms
    of ratios. `indices` gives the place of each scalar and table in the vector.
    """

    def __init__(self, base: Battery, readings: Readings) -> None:
        self.base = base
        self.points = np.union1d(base.soc_points, VOLTAGE_SOCS)
        self.temperatures_c = _temperature_points(base, readings.temperature_c)
        half_ohm = float(np.interp(0.5, base.soc_points, base.cell_resistance_ohm))
        self.base_values = {key: getattr(base, key) for key in SCALARS}
        self.base_values["cell_resistance_ohm"] = half_ohm
        self._usual = {key: value or half_ohm / 2 for key, value in self.base_values.items()}
        self._open_v = np.interp(self.points, base.soc_points, base.cell_open_circuit_v)
        self._ohms = np.interp(self.points, base.soc_points, base.cell_resistance_ohm) / half_ohm
        table = base.temperature_points_c, np.log(base.resistance_factor)
        self._cold = np.interp(self.temperatures_c, *table)

        blocks = {key: np.array([[std**2]]) for key, std in SCALARS.items()}
        blocks[CURVE] = _curve_covariance()
        blocks[SHAPE] = SHAPE_STD**2 * _random_walk_covariance(RESISTANCE_SOCS - 0.5)
        drift_socs = DRIFT_SOCS if len(self.temperatures_c) else np.zeros(0)
        blocks[DRIFT] = DRIFT_STD_V**2 * _matern_correlation(drift_socs, DRIFT_SPAN_SOC)
        blocks[COLD] = COLD_STD**2 * _random_walk_covariance(
            (self.temperatures_c - base.temperature_c) / 20
        )
        self.covariance = block_diag(*blocks.values())
        ends = np.cumsum([len(block) for block in blocks.values()])
        self.indices = {
            key: np.arange(end - len(blocks[key]), end)
            for key, end in zip(blocks, ends, strict=True)
        }
        # The curve's ends say what empty and full mean, so they are set and not fitted.
        empty_v, full_v = _ends_v(base, readings)
        self.expected = np.zeros(ends[-1])
        self.expected[self.indices[CURVE]] = _extension_v(base, empty_v, full_v)
        self.free: Bools = self.covariance.diagonal() > 1e-8
        self.free[self.indices[CURVE][[0, -1]]] = False
        self.free[self.indices[DRIFT][-1:]] = False

    def value(self, key: str, values: Floats) -> float:
        """Return a scalar, in its key's unit, from a parameter vector."""
        return float(self._usual[key] * np.exp(values[self.indices[key][0]]))

    def departure(self, key: str, value: float) -> float:
        """Return the parameter that stands for a scalar's value; the inverse of `value`."""
        return float(np.log(value / self._usual[key]))

    def cell(self, values: Floats, as_base: frozenset[str] = frozenset()) -> Battery:
        """Build the cell, without validation, since the solver passes through invalid ones."""
        curve, shape, drift, cold = (values[self.indices[table]] for table in TABLES)
        scalars = {
            key: self.base_values[key] if key in as_base else self.value(key, values)
            for key in SCALARS
        }
        ohms = self._ohms * np.exp(np.interp(self.points, RESISTANCE_SOCS, shape))
        tables = {
            "soc_points": self.points,
            "cell_open_circuit_v": self._open_v + np.interp(self.points, VOLTAGE_SOCS, curve),
            "cell_resistance_ohm": scalars["cell_resistance_ohm"] * ohms,
        }
        if self.base.cell_warming_v_per_c is not None:
            usual = np.interp(self.points, self.base.soc_points, self.base.cell_warming_v_per_c)
            tables["cell_warming_v_per_c"] = usual
        if len(drift) and DRIFT not in as_base:
            more = np.interp(self.points, DRIFT_SOCS, drift / DRIFT_PER_C)
            tables["cell_warming_v_per_c"] = tables.get("cell_warming_v_per_c", 0) + more
        if len(cold) and COLD not in as_base:
            tables["temperature_points_c"] = self.temperatures_c
            tables["resistance_factor"] = np.exp(self._cold + cold)
        columns = {key: tuple(column.tolist()) for key, column in tables.items()}
        return self.base.model_copy(update=scalars | columns | {"cells": 1})


def _random_walk_covariance(points: Floats) -> Floats:
    """A random walk from 0 both ways, so a table keeps its last ratio beyond its data."""
    same_side = np.outer(points, points) > 0
    walk = same_side * np.minimum.outer(np.abs(points), np.abs(points))
    return walk + 1e-10 * np.eye(len(points))


def _matern_correlation(socs: Floats, span: float) -> Floats:
    """Return the Matern 3/2 correlation with the length scale `span`."""
    apart = np.sqrt(3) * np.abs(np.subtract.outer(socs, socs)) / span
    return (1 + apart) * np.exp(-apart)


def _curve_covariance() -> Floats:
    """Return a smooth prior that is wider at the knee, where cells differ most."""
    knee_v = KNEE_STD_V * np.exp(-VOLTAGE_SOCS / KNEE_SOC)
    rough = np.diag(knee_v**2 + ROUGHNESS_V**2)
    return CURVE_STD_V**2 * _matern_correlation(VOLTAGE_SOCS, CURVE_SPAN_SOC) + rough


def _extension_v(base: Battery, empty_v: float, full_v: float) -> Floats:
    """Return the change of the curve that extends it to new empty and full voltages."""
    socs, volts = np.array(base.soc_points), np.array(base.cell_open_circuit_v)
    base_v = np.interp(VOLTAGE_SOCS, socs, volts)
    top_soc = 1 + 0.2 * (full_v - volts[-1]) / (volts[-1] - np.interp(0.8, socs, volts))
    longer_v = np.interp(top_soc * VOLTAGE_SOCS, np.append(socs, top_soc), np.append(volts, full_v))
    return np.append(empty_v, longer_v[1:]) - base_v


def _temperature_points(base: Battery, logged_c: Floats) -> Floats:
    if np.isnan(logged_c).all():
        return np.zeros(0)
    known_c = [*base.temperature_points_c, *np.nanpercentile(logged_c, [1, 99])]
    first, last = (round(end(known_c) / TEMPERATURE_STEP_C) for end in (min, max))
    steps_c = TEMPERATURE_STEP_C * np.arange(first, last + 1)
    apart = np.abs(steps_c - base.temperature_c) > TEMPERATURE_STEP_C / 2
    return np.union1d(steps_c[apart], [base.temperature_c])


def highest_v(base: Battery, readings: Readings) -> float:
    """Return the highest cell voltage, leaving out spikes and the readings while charging."""
    is_charging = readings.current_a < -REST_C_RATE * base.capacity_ah
    return float(_steady_v(readings)[~is_charging].max(initial=0))


def _steady_v(readings: Readings) -> Floats:
    return median_filter(readings.cell_v, 5, mode="mirror")


def _ends_v(base: Battery, readings: Readings) -> tuple[float, float]:
    """Return the empty and full voltages: the base's, unless the logs go beyond them."""
    empty_v, *_, full_v = base.cell_open_circuit_v
    resting = np.abs(readings.current_a) < REST_C_RATE * base.capacity_ah
    rows = np.arange(len(resting))
    loaded = np.maximum.accumulate(np.where(resting & np.isfinite(readings.step_s), 0, rows))
    rested = readings.time_s - readings.time_s[loaded] > LONG_REST_S
    lowest_v = float(_steady_v(readings)[rested].min(initial=empty_v))
    top_v = highest_v(base, readings)
    return lowest_v, top_v if top_v > full_v + SAME_FULL_V else full_v
