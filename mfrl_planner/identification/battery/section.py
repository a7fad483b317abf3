"""A fitted cell as the vehicle file's battery section, with the source of each number."""

import math
from typing import Any

import numpy as np

from mfrl_planner.arrays import Bools
from mfrl_planner.battery.description import Battery
from mfrl_planner.identification.battery.cell_fit import IdentifiedCell
from mfrl_planner.identification.battery.parameters import (
    COLD,
    CURVE,
    DRIFT,
    DRIFT_PER_C,
    SCALARS,
    SHAPE,
    VOLTAGE_SOCS,
)
from mfrl_planner.identification.editing import NOT_IDENTIFIED, fitted_to, not_identified
from mfrl_planner.identification.estimates import rounded

PACK_TO_PACK_STD = 0.02  # of capacity, among healthy packs of one kind
LEVEL, WARMING = "cell_resistance_ohm", "cell_warming_v_per_c"


def battery_section(
    base: Battery, found: IdentifiedCell, logs: int, given_cells: int | None, logged_cells: int
) -> Battery:
    """Return the validated section. Tests of one cell keep the base's count unless one is given."""
    fitted, values = fitted_to(logs), dict(base) | _numbers(base, found)
    sources = dict(base.sources)
    for key, spread in spreads(found).items():
        kept = not_identified(sources.get(key, ""))
        sources[key] = kept if spread is None else f"{fitted}, {spread}"
    if COLD not in found.as_base:
        sources["temperature_points_c"] = "a grid for the fit"
    if values["soc_points"] != base.soc_points:
        sources["soc_points"] = "a grid for the fit"
    if "capacity_ah" not in found.as_base:
        std = math.hypot(found.std["capacity_ah"][0], PACK_TO_PACK_STD)
        values["capacity_relative_std"] = round(min(std, 0.5), 3)
        sources["capacity_relative_std"] = (
            f"the fit's, with {100 * PACK_TO_PACK_STD:g} % for the differences between packs"
        )
    if given_cells not in (None, base.cells):
        values["cells"], sources["cells"] = given_cells, "given for the fit"
    values["tested_cells"] = None
    sources.pop("tested_cells", None)
    if logged_cells != values["cells"]:
        values["tested_cells"], sources["tested_cells"] = logged_cells, "from the logs' voltage"
    return Battery.model_validate(values | {"sources": sources})


def spreads(found: IdentifiedCell) -> dict[str, str | None]:
    """Return each key's uncertainty in words, or None where the base's value was kept."""
    words: dict[str, str | None] = {
        key: f"with a standard deviation of {100 * found.std[key][0]:.2g} %"
        for key in reversed(SCALARS)
    }
    low, high = found.soc_range
    span = f"from {100 * low:.0f} to {100 * high:.0f} % charge"
    logged = np.abs(VOLTAGE_SOCS - (low + high) / 2) <= (high - low) / 2 + 0.025
    curve_mv = 1000 * np.median(found.std[CURVE][logged])
    curve = f"{span}, with a standard deviation of {curve_mv:.2g} mV"
    if high - low < 0.95:
        curve += f"; the rest is the base's curve, {NOT_IDENTIFIED}"
    words["cell_open_circuit_v"] = None if CURVE in found.as_base else curve
    words["resistance_factor"] = None
    if COLD not in found.as_base:
        coldest_c, warmest_c = found.temperature_range_c
        words["resistance_factor"] = (
            f"from {round(coldest_c)} to {round(warmest_c)} deg C, "
            f"with a standard deviation of {100 * np.median(found.std[COLD]):.2g} %"
        )
    words[WARMING] = None
    if DRIFT not in found.as_base:
        drift_mv = 1000 * np.median(found.std[DRIFT]) / DRIFT_PER_C
        words[WARMING] = f"with a standard deviation of {drift_mv:.2g} mV a degree"
    shape = "the base's shape" if SHAPE in found.as_base else f"its shape {span}"
    words[LEVEL] = f"{words[LEVEL]} at half charge, and {shape}"
    return words | {key: None for key in SCALARS if key in found.as_base}


def _numbers(base: Battery, found: IdentifiedCell) -> dict[str, Any]:
    """Return the fitted values, rounded for the file."""
    cell, needed = found.cell, _needed_points(base, found.cell)
    numbers: dict[str, Any] = {
        key: rounded(getattr(cell, key), 4) for key in SCALARS.keys() - found.as_base - {LEVEL}
    }
    numbers["soc_points"] = tuple(np.array(cell.soc_points)[needed].tolist())
    numbers["cell_open_circuit_v"] = tuple(
        round(volts, 6) for volts in np.array(cell.cell_open_circuit_v)[needed].tolist()
    )
    numbers[LEVEL] = rounded(np.array(cell.cell_resistance_ohm)[needed], 4)
    if cell.cell_warming_v_per_c is not None:
        per_c = np.array(cell.cell_warming_v_per_c)[needed]
        numbers[WARMING] = tuple((per_c.round(7) + 0.0).tolist())
    if COLD not in found.as_base:
        numbers["temperature_points_c"] = cell.temperature_points_c
        numbers["resistance_factor"] = rounded(cell.resistance_factor, 4)
    return numbers


def _needed_points(base: Battery, cell: Battery) -> Bools:
    """Select the base's points, and those at which a table differs from their interpolation."""
    points = np.array(cell.soc_points)
    columns = cell.cell_open_circuit_v, cell.cell_resistance_ohm, cell.cell_warming_v_per_c
    tables = np.array([column for column in columns if column])
    own = np.isin(points, base.soc_points)
    straight = [np.interp(points, points[own], table[own]) for table in tables]
    return own | ~np.isclose(tables, straight, rtol=1e-6, atol=0).all(axis=0)
