"""The NeuroBEM data set's 29 columns, which its tables and its MATLAB arrays share."""

import numpy as np

from mfrl_planner.arrays import Floats
from mfrl_planner.logs.assemble import assemble
from mfrl_planner.logs.frames import world_from_body
from mfrl_planner.logs.log import FlightLog
from mfrl_planner.logs.series import Series

COLUMNS = 29


def is_neurobem_header(titles: list[str]) -> bool:
    """Return whether a table's titles are those of the NeuroBEM data set."""
    return len(titles) >= COLUMNS and (titles[1], titles[20]) == ("ang acc x", "mot 1")


def neurobem_log(name: str, rows: Floats) -> FlightLog:
    """Return NeuroBEM rows as a log. Rotors are back right, front right, back left, front left."""
    time_s, attitude_xyzw = rows[:, 0], rows[:, 7:11]
    found: dict[str, Series | str] = {
        "attitude_xyzw": Series("quat", time_s, attitude_xyzw),
        "velocity_mps": Series("vel", time_s, world_from_body(attitude_xyzw, rows[:, 14:17])),
        "position_m": Series("pos", time_s, rows[:, 17:20]),
        "rotor_speeds_rad_per_s": Series("mot", time_s, rows[:, 20:24]),
        "voltage_v": Series("vbat", time_s, rows[:, 28] / 10),
        # The data set holds only the parts of its flights that are in the air.
        "landed": Series("the data set", time_s, np.zeros(len(rows))),
        "current_a": "the NeuroBEM data set has no current",
    }
    return assemble(name, found, time_s[np.isfinite(time_s)])
