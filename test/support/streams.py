"""Setpoints for an autopilot, with no planner."""

from importlib.util import find_spec

import numpy as np
import pytest
from numpy.polynomial import Polynomial

needs_gazebo = pytest.mark.skipif(not find_spec("gz"), reason="Gazebo is not installed")
SIMULATORS = ("builtin", pytest.param("gazebo", marks=needs_gazebo))
TICK_S = 0.02
HOP_S = 8.0
_SHARE = Polynomial([0, 1 / HOP_S])
_RAMP = 35 * _SHARE**4 - 84 * _SHARE**5 + 70 * _SHARE**6 - 20 * _SHARE**7
_AXES = (4 * _RAMP, -2 * _RAMP, 3 * 64 * (_SHARE * (1 - _SHARE)) ** 3, 1.2 * _RAMP)
_ROWS = [[axis.deriv(order) for axis in _AXES] for order in range(3)]


def hop(time_s):
    """From the ground at the origin, over a 3 m arch, to the ground again, turning on the way."""
    rows = np.array([[axis(min(max(time_s, 0.0), HOP_S)) for axis in row] for row in _ROWS])
    rows[1:] *= 0 < time_s < HOP_S
    return rows


def stream(autopilot, path, duration_s, every=1, late_s=0.0):
    """Send a setpoint at `every` so many ticks, and give the distance from the path at each."""
    began_s, errors_m = autopilot.time_s, []
    for tick in range(round(duration_s / TICK_S)):
        if tick % every == 0:
            stamp_s = autopilot.time_s - late_s
            autopilot.receive(path(stamp_s - began_s), stamp_s)
        autopilot.advance(TICK_S)
        wanted_m = path(autopilot.time_s - began_s)[0, :3]
        errors_m.append(np.linalg.norm(autopilot.aircraft.position_m - wanted_m))
    return errors_m
