"""The prior for logs of another pack than the base's."""

import numpy as np

from mfrl_planner.battery.description import Battery
from mfrl_planner.identification.battery.parameters import SAME_FULL_V, highest_v
from mfrl_planner.identification.battery.readings import Readings
from mfrl_planner.identification.editing import UNKNOWN_CAPACITY_STD

USUAL_FULL_V, SETTLES_BY_V = 4.2, 0.05


def prior_of(base: Battery, readings: Readings, logged_cells: int, given: bool) -> Battery:
    """Return the base, adapted if the logs have another number of cells.

    If the user has `given` that number, the result is another pack, of unknown capacity.
    """
    if logged_cells == base.cells:
        return base
    if given:
        sources = base.sources | {"capacity_relative_std": "the logs are of another pack"}
        update = {"capacity_relative_std": UNKNOWN_CAPACITY_STD, "sources": sources}
        base = base.model_copy(update=update)
    is_usual = -SETTLES_BY_V < highest_v(base, readings) - USUAL_FULL_V < SAME_FULL_V
    if not is_usual or base.cell_open_circuit_v[-1] < USUAL_FULL_V + SAME_FULL_V:
        return base
    # By a high-voltage base, an ordinary cell would never be full, and would seem to hold more.
    socs, volts = np.array(base.soc_points), base.cell_open_circuit_v
    shorter_v = np.interp(np.interp(USUAL_FULL_V, volts, socs) * socs, socs, volts)
    return base.model_copy(update={"cell_open_circuit_v": tuple(shorter_v.tolist())})
