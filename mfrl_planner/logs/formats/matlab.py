"""MATLAB files: a cell tester's struct `meas`, or a NeuroBEM array."""

from pathlib import Path
from typing import Any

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
    from mfrl_planner.logs.formats.matlab_loader import load_variables  # scipy.io loads slowly

    variables = load_variables(Path(name).read_bytes())
    meas = variables.get("meas")
    if isinstance(meas, np.ndarray) and meas.size == 1 and meas.dtype.names:
        return _cell_test(name, {key: meas[key].item() for key in meas.dtype.names})
    arrays = [
        value
        for value in variables.values()
        if _numbers(value) is not None and value.ndim == 2 and value.shape[1] >= neurobem.COLUMNS
    ]
    if len(arrays) != 1:
        raise LogError(
            "it holds neither a cell tester's struct 'meas' nor one NeuroBEM array "
            f"of {neurobem.COLUMNS} or more columns"
        )
    return neurobem.neurobem_log(name, arrays[0].astype(float))


def _cell_test(name: str, meas: dict[str, Any]) -> FlightLog:
    time_s = _numbers(meas.get("Time"))
    if time_s is None or not np.isfinite(time_s).all():
        raise LogError("its struct 'meas' has no numbers in Time")
    found: dict[str, Series | str] = dict.fromkeys(
        ("velocity_mps", "position_m", "attitude_xyzw"), "it is a cell test, not a flight"
    )
    for field, (key, sign) in _MEASURED.items():
        values = _numbers(meas.get(key))
        if values is None or len(values) != len(time_s):
            found[field] = f"its struct 'meas' has no {key} for each Time"
        else:
            found[field] = Series(f"meas.{key}", time_s, sign * values + 0.0)
    return assemble(name, found, time_s)


def _numbers(value: Any) -> Floats | None:
    is_numeric = isinstance(value, np.ndarray) and value.dtype.kind in "fiu"
    return value.ravel().astype(float) if is_numeric else None
