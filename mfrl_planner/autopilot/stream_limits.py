"""The limits that a streamed plan must satisfy for an autopilot to follow it.

Each leaves the controller room to recover from lag, gusts, and a mass or drag that is not the
declared one. docs/autopilots.md has the table.
"""

import math
from typing import NamedTuple

from mfrl_planner.autopilot.ardupilot import ardupilot_controller
from mfrl_planner.autopilot.controller import ControllerParameters
from mfrl_planner.autopilot.parameters import PX4, autopilots_of, parameter_values
from mfrl_planner.autopilot.px4 import px4_controller
from mfrl_planner.autopilot.tracking_error import GUST_SHARE
from mfrl_planner.vehicle.description import Vehicle
from mfrl_planner.vehicle.physics import GRAVITY_MPS2

# Shares of the firmware's own limits. They were tuned on the models, under each disturbance.
SPEED_SHARE, VERTICAL_SPEED_SHARE, RATE_SHARE, JERK_SHARE = 0.97, 0.95, 0.8, 0.98
UNNAMED_SPEED_SHARE = 0.88  # PX4 lags more without a feed-forward of its own
TILT_SHARE, DEMAND_SHARE = 0.92, 0.965  # of the tangent: as declared, and with more drag
GUST_RESERVE, GUSTY_WIND_MPS = 0.08, 5.0  # a further share of the tangent, from this wind on
MAX_GUST_RESERVE = 0.24  # a stated gust takes its share in proportion, up to this
MASS_FACTOR = 1.15  # the true mass, over the declared one, that the thrust must allow for
LOAD_SHARE, TILT_LOAD_SHARE, MIN_LOAD, AMPLE_LOAD = 0.98, 0.99, 1.04, 1.15
UPWARD_SHARE, DOWNWARD_SHARE = 0.5, 0.3  # of the acceleration that the range of thrust gives
OVERSHOOT_SHARE, STOCK_TRAILING_MPS2 = 0.4, 0.75
TILT_LAG_S = 0.5  # how far back ArduPilot's tilt limit looks at the throttle
ATTITUDE_ERROR_RAD = 0.2  # how far the tilt may trail its command, which bounds the jerk


class StreamLimits(NamedTuple):
    """The limits that an autopilot puts on a plan. An infinite one does not apply."""

    speed_mps: float = math.inf
    landing_mps: float = math.inf
    # The rest are fields of `Limits`.
    climb_mps: float = math.inf
    descent_mps: float = math.inf
    tilt_rad: float = math.inf
    body_rate_rad_per_s: float = math.inf
    yaw_rate_rad_per_s: float = math.inf
    upward_mps2: float = math.inf
    downward_mps2: float = math.inf
    jerk_mps3: float = math.inf
    vertical_jerk_mps3: float = math.inf
    load: float = math.inf
    tilt_recovery_per_s: float = math.inf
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
    controllers: list[ControllerParameters],
    top_load: float,
    wind_mps: float,
    gust_excess_mps: float | None = None,
) -> StreamLimits:
    """Return the tightest limits over the controllers. `top_load` is full thrust over weight."""
    reserve = GUST_RESERVE * min(wind_mps / GUSTY_WIND_MPS, 1.0)
    if gust_excess_mps is not None:
        usual_mps = GUST_SHARE * GUSTY_WIND_MPS
        reserve = min(GUST_RESERVE * gust_excess_mps / usual_mps, MAX_GUST_RESERVE)
    each = [
        StreamLimits(),
        *(_limits_for(controller, top_load, reserve) for controller in controllers),
    ]
    limits = StreamLimits(*(float(min(values)) for values in zip(*each, strict=True)))
    if len(controllers) > 1:
        return limits._replace(speed_mps=limits.speed_mps * UNNAMED_SPEED_SHARE / SPEED_SHARE)
    return limits


def _limits_for(
    controller: ControllerParameters, top_load: float, gust_reserve: float
) -> StreamLimits:
    usable_load = controller.max_throttle * top_load
    # An aircraft with little thrust to spare keeps half of it for more mass, and half to tilt.
    mass_factor = max(min(MASS_FACTOR, (1 + usable_load) / 2), 1.0)
    # Thrust beyond that of level flight at the tilt limit would only keep a plan at that limit.
    ample_load = max(1 / math.cos(TILT_LOAD_SHARE * controller.tilt_rad), AMPLE_LOAD)
    load = min(max(LOAD_SHARE * usable_load / mass_factor, MIN_LOAD), ample_load)
    tangent = math.tan(min(controller.tilt_rad, math.acos(1 / load)))
    tangent *= 1 - gust_reserve
    min_load = min(controller.min_throttle * top_load, 0.9)
    lag_jerk_mps3 = GRAVITY_MPS2 * ATTITUDE_ERROR_RAD / controller.attitude_lag_s
    jerk_mps3 = min(JERK_SHARE * controller.jerk_mps3, lag_jerk_mps3)
    if controller.is_ardupilot:
        # A tilt that trails further overshoots more, and ArduPilot recovers badly from its limit.
        trailing_mps2 = jerk_mps3 * controller.attitude_lag_s
        tangent -= min(
            OVERSHOOT_SHARE * max(trailing_mps2 - STOCK_TRAILING_MPS2, 0) / GRAVITY_MPS2,
            tangent / 4,
        )
    return StreamLimits(
        speed_mps=SPEED_SHARE * controller.speed_mps,
        landing_mps=controller.landing_mps,
        climb_mps=VERTICAL_SPEED_SHARE * controller.climb_mps,
        descent_mps=VERTICAL_SPEED_SHARE * controller.descent_mps,
        tilt_rad=math.atan(TILT_SHARE * tangent),
        body_rate_rad_per_s=RATE_SHARE * controller.body_rate_rad_per_s,
        yaw_rate_rad_per_s=RATE_SHARE * controller.yaw_rate_rad_per_s,
        upward_mps2=UPWARD_SHARE * GRAVITY_MPS2 * (load - 1),
        downward_mps2=DOWNWARD_SHARE * GRAVITY_MPS2 * (1 - min_load),
        jerk_mps3=jerk_mps3,
        vertical_jerk_mps3=min(JERK_SHARE * controller.vertical_jerk_mps3, lag_jerk_mps3),
        load=load,
        tilt_recovery_per_s=1 / TILT_LAG_S if controller.is_ardupilot else math.inf,
        demand_mps2=DEMAND_SHARE * GRAVITY_MPS2 * tangent,
    )
