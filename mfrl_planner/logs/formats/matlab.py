"""MATLAB files: a cell tester's struct `meas`, or a NeuroBEM array."""

from pathlib import Path

import numpy as np

from mfrl_planner.arrays import Floats
from mfrl_planner.errors import LogError
from mfrl_planner.logs.assemble import assemble
from mfrl_planner.logs.formats import neurobem
from mfrl_planner.logs.log import FlightLog
from mfrl_planner.logs.series import Series

# The tester counts discharge as negative.
_MEASURED = {
    "voltage_v": ("Voltage", 1.0),
    "current_a": ("Current", -1.0),
    "discharged_ah": ("Ah", -1.0),
    "temperature_c": ("Battery_Temp_degC", 1.0),
}


def read_matlab(name: str) -> FlightLog:
    """Read a cell test or a NeuroBEM flight. Raise `LogError` if the file holds neither."""
    from mfrl_planner.logs.formats.matlab_loader import load_arrays  # scipy.io loads slowly

    variables = load_arrays(Path(name).read_bytes())
    if meas := {key: value.ravel() for key, value in variables.items() if key.startswith("meas.")}:
        return _cell_test(name, meas)
    arrays = [a for key, a in variables.items() if "." not in key and a.ndim == 2]
    arrays = [array for array in arrays if array.shape[1] >= neurobem.COLUMNS]
    if len(arrays) != 1:
        raise LogError(
            "it holds neither a cell tester's struct 'meas' nor one NeuroBEM array "
            f"of {neurobem.COLUMNS} or more columns"
        )
    return neurobem.neurobem_log(name, arrays[0])


def _cell_test(name: str, meas: dict[str, Floats]) -> FlightLog:
    time_s = meas.get("meas.Time")
    if time_s is None or not np.isfinite(time_s).all():
        raise LogError("its struct 'meas' has no numbers in Time")
    found: dict[str, Series | str] = dict.fromkeys(
        ("velocity_mps", "position_m", "attitude_xyzw"), "it is a cell test, not a flight"
    )
    for field, (key, sign) in _MEASURED.items():
        values = meas.get(f"meas.{key}")
        if values is None or len(values) != len(time_s):
            found[field] = f"its struct 'meas' has no {key} for each Time"
        else:
            found[field] = Series(f"meas.{key}", time_s, sign * values + 0.0)
    return assemble(name, found, time_s)
