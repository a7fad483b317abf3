"""`mfrl soc`: a log replayed through the onboard estimator."""

import numpy as np

from mfrl_planner.arrays import Floats
from mfrl_planner.battery.description import Battery
from mfrl_planner.battery.replay import replay
from mfrl_planner.cli.output import refusing, tell
from mfrl_planner.cli.warm import announcing_compilation
from mfrl_planner.errors import LogError, OptionError
from mfrl_planner.logs import read_log
from mfrl_planner.logs.battery import (
    possible_cells,
    top_voltage_v,
    voltage_and_current,
    wrong_cells,
)
from mfrl_planner.vehicle import load_vehicle


def print_soc(path: str, vehicle: str, start_soc: float | None) -> None:
    """Print a log's estimated state of charge as CSV."""
    with refusing([], as_json=False), announcing_compilation():
        rows = _rows(path, load_vehicle(vehicle).battery, start_soc)
    print("\n".join(["time,soc,soc_std", *rows]), flush=True)


def _rows(path: str, battery: Battery, start_soc: float | None) -> list[str]:
    if start_soc is not None and not 0 <= start_soc <= 1:
        raise OptionError(f"--soc is {start_soc:g}, but must be a fraction from 0 to 1")
    log = read_log(path)
    voltage_v, current_a = voltage_and_current(log, "estimating the charge")
    logged = battery.model_copy(update={"cells": _logged_cells(path, battery, voltage_v)})
    found = replay(logged, log.time_s, voltage_v, current_a, log.temperature_c, start_soc)
    if found.start_refuted:
        tell(f"the first voltage rules out --soc {start_soc:g}, so the voltage sets the start")
    times_s = log.time_s if log.logged_time_s is None else log.logged_time_s
    at = np.searchsorted(log.time_s, times_s - times_s.min())
    columns = times_s.tolist(), found.soc[at].tolist(), found.soc_std[at].tolist()
    return [f"{time_s!r},{soc:.5f},{std:.5f}" for time_s, soc, std in zip(*columns, strict=True)]


def _logged_cells(path: str, battery: Battery, voltage_v: Floats) -> int:
    top_v = top_voltage_v(voltage_v)
    possible = possible_cells(battery, top_v)
    for cells in (battery.cells, battery.tested_cells):
        if cells in possible:
            return cells
    raise LogError(
        f"{path}: not this vehicle's pack: {wrong_cells(top_v, battery.cells, possible)}"
    )
