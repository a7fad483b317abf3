"""How long a full pack gives a steady power."""

import numpy as np

from mfrl_planner.battery.circuit import load_for_power, pack_of, slow_voltage_after, source_at
from mfrl_planner.battery.description import Battery

CHARGE_STEPS = 500


def stored_wh(battery: Battery) -> float:
    """Return the energy that a full pack delivers at a very small current."""
    socs = (np.arange(CHARGE_STEPS) + 0.5) / CHARGE_STEPS
    cell_v = np.interp(socs, battery.soc_points, battery.cell_open_circuit_v).mean()
    return battery.cells * battery.capacity_ah * float(cell_v)


def endurance_s(battery: Battery, power_w: float, end_soc: float = 0.0) -> float:
    """Return the time at `power_w` from full until `end_soc` or the cut-off voltage is reached."""
    pack, step = pack_of(battery), (1 - end_soc) / CHARGE_STEPS
    time_s = slow_v = 0.0
    for soc in (1 - step * (np.arange(CHARGE_STEPS) + 0.5)).tolist():
        open_v, resistance_ohm = source_at(pack, soc)
        settled_ohm = resistance_ohm + pack.rc_resistance_ohm  # the RC branch has long settled
        current_a, voltage_v = load_for_power(open_v - slow_v, settled_ohm, power_w)
        if voltage_v <= max(battery.cells * battery.cell_cutoff_v, (open_v - slow_v) / 2):
            break
        step_s = step * pack.capacity_as / current_a
        time_s, slow_v = time_s + step_s, slow_voltage_after(pack, slow_v, current_a, step_s)
    return time_s
