"""The limits that a streamed plan must keep for an autopilot to follow it.

Each leaves the controller room to recover from lag, gusts, and a mass or drag that is not the
declared one. docs/autopilots.md has the table.
"""

import math
from typing import NamedTuple

from mfrl_planner.autopilot.ardupilot import ardupilot_controller
from mfrl_planner.autopilot.controller import ControllerParameters
from mfrl_planner.autopilot.parameters import PX4, autopilots_of, parameter_values
from mfrl_planner.autopilot.px4 import px4_controller
from mfrl_planner.vehicle.description import Vehicle
from mfrl_planner.vehicle.physics import GRAVITY_MPS2

SPEED_SHARE, VERTICAL_SPEED_SHARE, RATE_SHARE = 0.97, 0.9, 0.8
TILT_SHARE = 0.9  # of the tangent
JERK_SHARE = 0.85
DEMAND_SHARE = 1.0
GUST_RESERVE, GUSTY_WIND_MPS = 0.08, 5.0  # a further share of the tangent, from this wind on
MASS_FACTOR = 1.15  # the true mass, over the declared one, that the thrust must allow for
LOAD_SHARE = 1.0
LEAST_LOAD = 1.04
LIFT_SHARE = 0.5  # of the vertical acceleration that the spare thrust gives
ATTITUDE_ERROR_RAD = 0.2  # how far the tilt may trail its command, which bounds the jerk


class StreamLimits(NamedTuple):
    speed_mps: float = math.inf
    landing_mps: float = math.inf
    # The rest are fields of `Limits`.
    climb_mps: float = math.inf
    descent_mps: float = math.inf
    tilt_rad: float = math.inf
    body_rate_rad_per_s: float = math.inf
    yaw_rate_rad_per_s: float = math.inf
    vertical_acceleration_mps2: float = math.inf
    jerk_mps3: float = math.inf
    vertical_jerk_mps3: float = math.inf
    load: float = math.inf
    demand_mps2: float = math.inf


def controllers_of(vehicle: Vehicle) -> list[ControllerParameters]:
    """One for each of `autopilots_of(vehicle)`. Raises `VehicleError` for a bad parameter."""
    return [
        (px4_controller if section.firmware == PX4 else ardupilot_controller)(
            parameter_values(section)
        )
        for section in autopilots_of(vehicle)
    ]


def stream_limits(
    controllers: list[ControllerParameters], top_load: float, wind_mps: float
) -> StreamLimits:
    """The tightest over the controllers. `top_load` is the rotors' full thrust over the weight."""
    each = [
        StreamLimits(),
        *(_limits_for(controller, top_load, wind_mps) for controller in controllers),
    ]
    return StreamLimits(*(float(min(values)) for values in zip(*each, strict=True)))


def _limits_for(controller: ControllerParameters, top_load: float, wind_mps: float) -> StreamLimits:
    usable_load = controller.most_throttle * top_load
    # An aircraft with little thrust to spare keeps half of it for more mass, and half to tilt.
    mass_factor = max(min(MASS_FACTOR, (1 + usable_load) / 2), 1.0)
    load = max(LOAD_SHARE * usable_load / mass_factor, LEAST_LOAD)
    tangent = math.tan(min(controller.tilt_rad, math.acos(1 / load)))
    tangent *= 1 - GUST_RESERVE * min(wind_mps / GUSTY_WIND_MPS, 1.0)
    spare_load = min(top_load / mass_factor - 1, 1 - controller.least_throttle * top_load)
    lag_jerk_mps3 = GRAVITY_MPS2 * ATTITUDE_ERROR_RAD / controller.attitude_lag_s
    return StreamLimits(
        speed_mps=SPEED_SHARE * controller.speed_mps,
        landing_mps=controller.landing_mps,
        climb_mps=VERTICAL_SPEED_SHARE * controller.climb_mps,
        descent_mps=VERTICAL_SPEED_SHARE * controller.descent_mps,
        tilt_rad=math.atan(TILT_SHARE * tangent),
        body_rate_rad_per_s=RATE_SHARE * controller.body_rate_rad_per_s,
        yaw_rate_rad_per_s=RATE_SHARE * controller.yaw_rate_rad_per_s,
        vertical_acceleration_mps2=LIFT_SHARE * GRAVITY_MPS2 * max(spare_load, 0.05),
        jerk_mps3=min(JERK_SHARE * controller.jerk_mps3, lag_jerk_mps3),
        vertical_jerk_mps3=min(JERK_SHARE * controller.vertical_jerk_mps3, lag_jerk_mps3),
        load=load,
        demand_mps2=DEMAND_SHARE * GRAVITY_MPS2 * tangent,
    )
