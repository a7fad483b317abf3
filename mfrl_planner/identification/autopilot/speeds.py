"""The speeds that an autopilot chooses itself: to cruise, climb, descend and land."""

from collections.abc import Sequence

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from mfrl_planner.arrays import Bools, Floats
from mfrl_planner.autopilot.parameters import ARDUPILOT, PARAMETERS, PX4
from mfrl_planner.identification.autopilot.routes import LoggedRoute, as_commanded
from mfrl_planner.identification.estimates import Estimate, Estimates, robust_std, rounded

STEADY_S, STEADY_SHARE, MIN_VERTICAL_MPS = 2.0, 0.1, 0.25
VERTICAL_FLIGHT_MPS = 1.5  # the most over the ground
HIGH_M = 12.0  # below this, a take-off or a landing has speeds of its own
OVER_HOME_M = 5.0
TOUCH_DOWN_M = 1.0, 4.5
MIN_ROUTES, AGREEING_SHARE, SAME_SHARE = 2, 0.75, 0.08

# The parameters for cruise, climb, descent and landing, and their units in one m/s.
NAMES = {
    PX4: (("MPC_XY_CRUISE", "MPC_Z_V_AUTO_UP", "MPC_Z_V_AUTO_DN", "MPC_LAND_SPEED"), 1.0),
    ARDUPILOT: (("WPNAV_SPEED", "WPNAV_SPEED_UP", "WPNAV_SPEED_DN", "LAND_SPEED"), 100.0),
}


def speed_estimates(firmware: str, routes: Sequence[LoggedRoute]) -> Estimates:
    """Estimate each speed on which the routes agree. Pilots and speed commands make them differ.

    The cruise speed is that of a last leg home, which is usually the autopilot's own return.
    """
    names, unit = NAMES[firmware]
    columns = np.array([(_return_mps(route), *_vertical_mps(route)) for route in routes]).T
    estimates = {}
    for name, column_mps in zip(names, columns, strict=True):
        stock, lowest, highest = PARAMETERS[firmware][name]
        seen_mps = column_mps[np.isfinite(column_mps)]
        estimates[name] = Estimate(stock, stock, np.inf, False)
        if len(seen_mps) < MIN_ROUTES:
            continue
        usual_mps = float(np.median(seen_mps))
        value = rounded(unit * as_commanded(usual_mps), 3)
        agreeing = np.mean(np.abs(seen_mps / usual_mps - 1) < SAME_SHARE)
        if agreeing >= AGREEING_SHARE and lowest <= value <= highest:
            std = unit * max(robust_std(seen_mps - usual_mps), 0.01 * usual_mps)
            estimates[name] = Estimate(stock, value, std, True)
    return estimates


def cruise_name(firmware: str) -> str:
    """Return the parameter for the speed of a mission that commands none."""
    return NAMES[firmware][0][0]


def px4_caps(values: dict[str, float], routes: Sequence[LoggedRoute]) -> dict[str, float]:
    """Return those of PX4's caps on speed that must be above stock for what was flown."""
    needed = {
        "MPC_XY_VEL_MAX": max(float(np.median(route.speeds_mps)) for route in routes),
        "MPC_Z_VEL_MAX_UP": values.get("MPC_Z_V_AUTO_UP", 0.0),
        "MPC_Z_VEL_MAX_DN": values.get("MPC_Z_V_AUTO_DN", 0.0),
    }
    needed["MPC_XY_VEL_MAX"] = max(needed["MPC_XY_VEL_MAX"], values.get("MPC_XY_CRUISE", 0.0))
    specs = PARAMETERS[PX4]
    return {
        name: min(rounded(value, 3), specs[name].highest)
        for name, value in needed.items()
        if value > specs[name].stock
    }


def _return_mps(route: LoggedRoute) -> float:
    """The speed of the last leg if it ends where the flight began, or else NaN."""
    from_home_m = np.hypot(*(route.corners_m[-1] - route.track.position_m[0])[:2])
    return float(route.speeds_mps[-1]) if from_home_m < OVER_HOME_M else np.nan


def _vertical_mps(route: LoggedRoute) -> tuple[float, float, float]:
    """The speeds of climb, descent and landing, or NaN for one that was not flown.

    Slopes that they held back go first, since a pilot may have flown the take-off and the landing.
    """
    track, limits_mps = route.track, route.limits_mps
    height_m = track.position_m[:, 2]
    rise_mps = np.gradient(height_m, track.time_s)  # an estimator's own rate may be biased
    climbs_mps, descents_mps = limits_mps[limits_mps > 0], -limits_mps[limits_mps < 0]
    vertical = np.hypot(*track.velocity_mps[:, :2].T) < VERTICAL_FLIGHT_MPS
    count = round(STEADY_S / (track.time_s[1] - track.time_s[0]))
    over_end_m = height_m - height_m[-1]
    landing = (over_end_m > TOUCH_DOWN_M[0]) & (over_end_m < TOUCH_DOWN_M[1])
    landing &= track.time_s > track.time_s[over_end_m > TOUCH_DOWN_M[1]].max(initial=0.0)
    climb_mps = _steady_mps(rise_mps, vertical & (height_m - height_m[0] > HIGH_M), count)
    descent_mps = _steady_mps(-rise_mps, vertical & (over_end_m > HIGH_M), count)
    return (
        float(np.median(climbs_mps)) if len(climbs_mps) else climb_mps,
        float(np.median(descents_mps)) if len(descents_mps) else descent_mps,
        _steady_mps(-rise_mps, vertical & landing, count),
    )


def _steady_mps(speed_mps: Floats, chosen: Bools, count: int) -> float:
    """The highest speed that `count` chosen samples in a row hold steady, or NaN."""
    speed_mps = np.where(chosen & (speed_mps > MIN_VERTICAL_MPS), speed_mps, np.nan)
    windows = sliding_window_view(speed_mps, min(count, len(speed_mps)))
    means_mps = windows.mean(axis=1)
    steady_mps = means_mps[windows.std(axis=1) < STEADY_SHARE * means_mps]
    if not len(steady_mps):
        return np.nan
    return float(np.median(steady_mps[steady_mps > (1 - 2 * STEADY_SHARE) * steady_mps.max()]))
