"""Whether one voltage reading can be of a pack with the declared number of cells."""

import math

import numpy as np

from mfrl_planner.battery.description import Battery

PLAUSIBLE_VOLTAGE = (0.5, 1.07)  # of a full pack's; a high-voltage LiPo cell has 1.04
FULL_VOLTAGE_SPREAD = 0.004  # relative: chargers differ
CELL_SUM_TOLERANCE = 0.05  # the cells may be measured by another sensor than the pack
MIN_FITTED_SOC = 0.05  # nobody installs an emptier pack


def cell_count_fault(
    battery: Battery, voltage_v: float, cell_voltages_v: tuple[float, ...], voltage_tolerance: float
) -> str | None:
    """Return why the reading is not of this pack, or None if it may be."""
    cells, full_v = battery.cells, battery.cell_open_circuit_v[-1]
    low_v, high_v = (share * full_v for share in PLAUSIBLE_VOLTAGE)
    if not low_v < voltage_v / cells < high_v:
        return f"the voltage does not fit the vehicle's pack of {cells} cells"
    # Drivers pad the list, cut it short, or put the pack's total in it.
    listed_v = [cell_v for cell_v in cell_voltages_v if low_v < cell_v < high_v]
    if math.isclose(sum(listed_v), voltage_v, rel_tol=CELL_SUM_TOLERANCE):
        if len(listed_v) > cells:
            return f"the reading lists {len(listed_v)} cells, but the vehicle's pack has {cells}"
        return None
    if voltage_v / cells > full_v * (1 + voltage_tolerance + FULL_VOLTAGE_SPREAD):
        min_v = np.interp(MIN_FITTED_SOC, battery.soc_points, battery.cell_open_circuit_v)
        if voltage_v / (cells + 1) > min_v:
            return (
                f"the voltage is above that of {cells} full cells, and fits {cells + 1}; "
                "check the vehicle's battery.cells and cell_open_circuit_v, and the sensor"
            )
    return None
