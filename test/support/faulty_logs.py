"""Ways to spoil a good log. The one for the payload needs a log that has one."""

from dataclasses import replace

import numpy as np
from scipy.spatial.transform import Rotation


def crashed(log):
    """At 80 % of the log the motors stop. It tumbles for 2 s, and then lies on its back."""
    since_s = (log.time_s - np.quantile(log.time_s, 0.8)).clip(0)
    after, falling = since_s > 0, (since_s > 0) & (since_s < 2)
    velocity_mps, attitude = log.velocity_mps * ~after[:, None], log.attitude_xyzw.copy()
    velocity_mps[falling, 2] = -9.81 * since_s[falling]
    roll_rad = 1.5 * since_s[after].clip(max=2)
    attitude[after] = Rotation.from_rotvec(np.outer(roll_rad, [1, 0, 0])).as_quat()
    columns = {"velocity_mps": velocity_mps, "attitude_xyzw": attitude, "position_m": None}
    return replace(log, current_a=log.current_a * ~after, **columns)


def stuck(log, column):
    """The column keeps its value from the middle of the log on."""
    rows = np.arange(len(log)).clip(max=len(log) // 2)
    return replace(log, **{column: getattr(log, column)[rows]})


FAULTS = {
    "crash": crashed,
    "current 25 % high": lambda log: replace(log, current_a=1.25 * log.current_a),
    "current in mA": lambda log: replace(log, current_a=1000 * log.current_a),
    "another pack": lambda log: replace(
        log, voltage_v=1.5 * log.voltage_v, current_a=log.current_a / 1.5
    ),
    "stuck current": lambda log: stuck(log, "current_a"),
    "stuck voltage": lambda log: stuck(log, "voltage_v"),
    "undeclared payload": lambda log: replace(log, payload_kg=0 * log.payload_kg),
}
