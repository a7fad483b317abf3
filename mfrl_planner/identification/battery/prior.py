"""The prior for logs of another pack, or of another chemistry, than the base's."""

import numpy as np

from mfrl_planner.arrays import Floats
from mfrl_planner.battery.description import Battery
from mfrl_planner.identification.battery.initial_guess import initial_guess
from mfrl_planner.identification.battery.parameters import SAME_FULL_V, highest_v
from mfrl_planner.identification.battery.readings import Readings
from mfrl_planner.identification.battery.solver import CircuitPrior, solve
from mfrl_planner.identification.battery.voltage import VoltageModel
from mfrl_planner.identification.editing import UNKNOWN_CAPACITY_STD
from mfrl_planner.vehicle import load_vehicle
from mfrl_planner.vehicle.estimation import LI_ION_V

USUAL_FULL_V, SETTLES_BY_V = 4.2, 0.05
# Another chemistry's curve is taken if the base's is this far off, and it halves that error.
WRONG_CURVE_V, BETTER_CURVE_SHARE = 0.02, 0.6


def prior_of(base: Battery, readings: Readings, logged_cells: int, given: bool) -> Battery:
    """Return the base, adapted if the logs have another chemistry or another number of cells.

    If the user has `given` that number, the result is another pack, of unknown capacity.
    """
    base = _with_logged_chemistry(base, readings)
    top_v, is_other_pack = highest_v(base, readings), logged_cells != base.cells
    if is_other_pack and given:
        base = _of_unknown_capacity(base)
    # By a high-voltage base, an ordinary cell would never be full, and would seem to hold more.
    if is_other_pack and -SETTLES_BY_V < top_v - USUAL_FULL_V < SAME_FULL_V:
        base = _full_at(base, USUAL_FULL_V)
    # A tester's charge ends at the full voltage, and the cell then settles a little under it.
    if logged_cells == 1 and base.cell_open_circuit_v[-1] - top_v < SETTLES_BY_V:
        base = _full_at(base, top_v)
    return base


def _of_unknown_capacity(base: Battery) -> Battery:
    sources = base.sources | {"capacity_relative_std": "the logs are of another pack"}
    update = {"capacity_relative_std": UNKNOWN_CAPACITY_STD, "sources": sources}
    return base.model_copy(update=update)


def _full_at(base: Battery, full_v: float) -> Battery:
    """Return the base with its curve cut off at `full_v`, if it goes clearly higher."""
    socs, volts = np.array(base.soc_points), base.cell_open_circuit_v
    if volts[-1] < full_v + SAME_FULL_V:
        return base
    shorter_v = np.interp(np.interp(full_v, volts, socs) * socs, socs, volts)
    return base.model_copy(update={"cell_open_circuit_v": tuple(shorter_v.tolist())})


def _with_logged_chemistry(base: Battery, readings: Readings) -> Battery:
    """Return the base with the typical curve of LiPo or Li-ion cells, if the logs clearly have it.

    The two are up to 0.4 V apart, which is far beyond what the fit moves a curve by.
    """
    if (error_v := _curve_error_v(base, readings)) < WRONG_CURVE_V:
        return base
    lipo = load_vehicle("x500").battery
    ohms = np.interp(lipo.soc_points, base.soc_points, base.cell_resistance_ohm)
    others = []
    for name, volts in (("LiPo", lipo.cell_open_circuit_v), ("Li-ion", LI_ION_V)):
        update = {
            "soc_points": lipo.soc_points,
            "cell_open_circuit_v": volts,
            "cell_resistance_ohm": tuple(ohms.tolist()),
            "cell_warming_v_per_c": None,
            "sources": base.sources | {"cell_open_circuit_v": f"typical of {name} cells"},
        }
        other = base.model_copy(update=update)
        others.append((_curve_error_v(other, readings), other))
    least_v, best = min(others, key=lambda pair: pair[0])
    return _of_unknown_capacity(best) if least_v < BETTER_CURVE_SHARE * error_v else base


def _curve_error_v(base: Battery, readings: Readings) -> float:
    """Return the mean error under the lighter loads, with only the cell's size fitted."""
    guess, model = initial_guess(base, readings), VoltageModel(readings)
    ohms = np.array(base.cell_resistance_ohm)
    ohms *= guess.resistance_ohm / np.interp(0.5, base.soc_points, ohms)

    def cell_of(logarithms: Floats) -> Battery:
        capacity, series, slow = np.exp(logarithms).tolist()
        update = {
            "cells": 1,
            "capacity_ah": capacity * guess.capacity_ah,
            "cell_resistance_ohm": tuple((series * ohms).tolist()),
            "cell_slow_resistance_ohm": slow * guess.resistance_ohm / 2,
        }
        return base.model_copy(update=update)

    prior = CircuitPrior(np.zeros(3), np.eye(3), np.ones(3, bool), guess.own, guess.own_std)
    found = solve(model, cell_of, prior, np.zeros(3), guess.own)
    errors_v = readings.cell_v - model.voltage_v(cell_of(found.values), found.own)
    is_light = np.abs(readings.current_a) <= np.median(np.abs(readings.current_a))
    return float(np.abs(errors_v[is_light]).mean())
