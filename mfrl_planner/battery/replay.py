"""The onboard estimator, run on recorded readings."""

from typing import NamedTuple

import numpy as np

from mfrl_planner.arrays import Floats
from mfrl_planner.battery.description import Battery
from mfrl_planner.battery.estimator import Estimator


class Estimates(NamedTuple):
    """The estimate at each reading, and whether the first voltage ruled out `start_soc`."""

    soc: Floats
    soc_std: Floats
    start_refuted: bool


def replay(
    battery: Battery,
    time_s: Floats,
    voltage_v: Floats,
    current_a: Floats,
    temperature_c: Floats | None = None,
    start_soc: float | None = None,
) -> Estimates:
    """Run a new `Estimator` over the readings, whose current is positive in discharge."""
    estimator, found = Estimator(battery, start_soc), np.empty((len(time_s), 2))
    warmth = [None] * len(time_s) if temperature_c is None else temperature_c.tolist()
    readings = zip(time_s.tolist(), voltage_v.tolist(), current_a.tolist(), warmth, strict=True)
    for row, (seconds, volts, amps, celsius) in enumerate(readings):
        estimator.update(seconds, volts, amps, temperature_c=celsius)
        found[row] = estimator.soc()
    return Estimates(found[:, 0], found[:, 1], estimator.start_soc != start_soc)
