"""The limit on the yaw rate. It has no barrier, since yaw is added after the path is optimised."""

import math

from mfrl_planner.compiled.jit import inlined
from mfrl_planner.constraints.bounds import Leg, Limits
from mfrl_planner.constraints.constraint import Constraint
from mfrl_planner.trajectory.flatness import FlatState
from mfrl_planner.vehicle.physics import Physics


@inlined
def _usage(physics: Physics, limits: Limits, leg: Leg, flight: FlatState) -> float:
    return abs(flight.yaw_rate) / limits.yaw_rate_rad_per_s


YAW_RATE_LIMIT = Constraint(
    "yaw-rate limit",
    _usage,
    slowing_power=1.0,
    values={"yaw_rate_rad_per_s": lambda vehicle: math.radians(vehicle.limits.yaw_rate_deg_per_s)},
)
