"""Other people's flights, kept beside the checkout, and scores that use none of the fit's code."""

from functools import cache
from pathlib import Path

import numpy as np
from scipy.io import loadmat

from support.recheck import residual_loads

FLIGHTS = Path(__file__).resolve().parents[3] / "shared/data/flights"
M100_LOGS = sorted(FLIGHTS.glob("m100/*.csv"))
AMOVFLY_LOGS = sorted(FLIGHTS.glob("amovfly/logs/*"))
NEUROBEM_LOGS = sorted(FLIGHTS.glob("neurobem/*"))
FAST_SEGMENTS = [path for path in NEUROBEM_LOGS if path.suffix == ".mat"]
NEUROBEM_MASS_KG, NEUROBEM_THRUST = 0.772, 1.5625e-6
M100_SPEEDS_MPS = (4, 6, 8, 10, 12)  # those that the flights were commanded to


@cache
def measured_level_w():
    """By speed, the mean of voltage x current over the M100's rows of level flight, unladen.

    A row counts if its ground speed is within 0.5 m/s of the speed, and its climb under 0.3 m/s.
    """
    columns = ["vx", "vy", "vz", "payload", "voltage", "current"]
    tables = [np.genfromtxt(path, delimiter=",", names=True, usecols=columns) for path in M100_LOGS]
    rows = np.concatenate(tables)
    rows = rows[(rows["payload"] == 0) & (np.abs(rows["vz"]) < 0.3)]
    speed_mps, power_w = np.hypot(rows["vx"], rows["vy"]), rows["voltage"] * rows["current"]
    return {at: float(power_w[np.abs(speed_mps - at) < 0.5].mean()) for at in M100_SPEEDS_MPS}


def force_errors_n(vehicle, path):
    """The rms of the quadratic model and of the vehicle, against the logged acceleration."""
    (rows,) = (array for name, array in loadmat(path).items() if not name.startswith("_"))
    measured, flow, speeds = NEUROBEM_MASS_KG * rows[:, 11:14], rows[:, 14:17], rows[:, 20:24]
    squares = np.outer((speeds**2).sum(axis=1), [0, 0, 1])
    rotors, airspeed = vehicle.rotors, np.linalg.norm(flow, axis=1, keepdims=True)
    modelled = rotors.thrust_n_s2_per_rad2 * squares
    modelled -= rotors.drag_n_s2_per_rad_m * speeds.sum(axis=1, keepdims=True) * flow * [1, 1, 0]
    modelled -= vehicle.airframe.body_drag_n_s2_per_m2 * airspeed * flow
    modelled += residual_loads(vehicle.residual, flow, speeds.mean(axis=1))[0]
    return [
        np.sqrt(np.mean((measured - force) ** 2)) for force in (NEUROBEM_THRUST * squares, modelled)
    ]
