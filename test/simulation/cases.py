"""Aircraft and setpoints that the simulator's tests share."""

import numpy as np

from mfrl_planner import Vehicle
from mfrl_planner.simulation import Fleet, setting_of
from support.aircraft import heavy_lifter, hexarotor, ideal, physics_alone
from support.missions import PRESETS, ZIGZAG

HOVER = [0.0, 0.0, 50.0, 0.0]
_AIRFRAMES = {name: physics_alone(name) for name in PRESETS} | {
    "hexarotor": hexarotor(),
    "heavy_lifter": heavy_lifter(),
}
AIRCRAFT = {name: ideal(vehicle) for name, vehicle in _AIRFRAMES.items()}
RESIDUAL = {
    "lowest_airspeed_m_per_s": (-18, -18, -12),
    "highest_airspeed_m_per_s": (18, 18, 12),
    "rotor_speed_range_rad_per_s": (300, 2400),
    "force_n": {
        "x": (-0.1, 0, 0),
        "y|y|": (0, -0.005, 0),
        "xx": (0, 0, 0.004),
        "yy": (0, 0, 0.004),
        "zww": (0, 0, -1e-7),
        "ww": (0, 0, -3e-7),
    },
    "torque_n_m": {"x": (0, -0.004, 0), "y": (0.004, 0, 0), "xy": (0, 0, 2e-5)},
}


def with_residual(vehicle, **changes):
    return Vehicle.model_validate(vehicle.model_dump() | {"residual": RESIDUAL | changes})


def zigzag_for(vehicle):
    return ZIGZAG * (0.1 if vehicle.name == "crazyflie" else 1)


def hovering(vehicle, count=1, soc=1.0, step_s=0.002, **conditions):
    setpoints = np.tile(HOVER, (count, 1, 1))
    return Fleet(setting_of(vehicle, **conditions), setpoints, soc=soc, step_s=step_s)
