"""How far an aircraft under an autopilot may be from its plan's path, by speed.

The error is that of the position estimate, plus the controller's response to a force that the
feed-forward does not know: a wrong drag or a gust, whichever is greater.
"""

import math
from typing import NamedTuple

import numpy as np

from mfrl_planner.arrays import Floats
from mfrl_planner.autopilot.controller import ControllerParameters
from mfrl_planner.errors import VehicleError
from mfrl_planner.vehicle.description import Vehicle
from mfrl_planner.vehicle.physics import Physics

GNSS_ERROR_M, PRECISE_ERROR_M = 0.3, 0.03
VERTICAL_ERROR_FACTOR = 1.5
PRECISE_CORRIDOR_M = 0.5  # a vehicle with a narrower one cannot be flying on plain GNSS
# Of the declared drag. It stands for 50 %, since drag never arrives as the step that is assumed.
DRAG_ERROR = 0.45
# Under an unnamed autopilot, PX4 gets only a part of the feed-forward for its drag and its lag.
UNNAMED_DRAG_ERROR, UNNAMED_LAG_M, UNNAMED_LAG_FROM_MPS = 0.7, 0.3, 5.0
GUST_SHARE = 0.6  # the strongest gust's excess, over the mean wind, unless a gust is stated
SLOWEST_MPS = 1.0
_RESPONSE_TIMES_S = np.geomspace(0.1, 60, 120)


class TrackingError(NamedTuple):
    """A table of the predicted tracking error by ground speed. `errors_m` is increasing."""

    speeds_mps: Floats
    errors_m: Floats
    vertical_m: float

    def at(self, speeds_mps: Floats) -> Floats:
        """Return the predicted error in metres at each ground speed."""
        return np.interp(speeds_mps, self.speeds_mps, self.errors_m)

    def speeds_within(self, errors_m: Floats) -> Floats:
        """The highest speed for each error, but at least the slowest of the table."""
        return np.interp(errors_m, self.errors_m, self.speeds_mps, right=math.inf)


def position_error_m(vehicle: Vehicle) -> float:
    """The greatest error of the autopilot's position estimate."""
    if vehicle.autopilot and vehicle.autopilot.position_error_m is not None:
        return vehicle.autopilot.position_error_m
    return PRECISE_ERROR_M if vehicle.limits.corridor_m < PRECISE_CORRIDOR_M else GNSS_ERROR_M


def tracking_error_of(
    vehicle: Vehicle,
    controllers: list[ControllerParameters],
    physics: Physics,
    top_mps: float,
    gust_excess_mps: float | None = None,
) -> TrackingError:
    """Return the worst error over the controllers, up to `top_mps`, in the wind of `physics`."""
    wind_mps = math.hypot(*physics.wind_mps)
    excess_mps = GUST_SHARE * wind_mps if gust_excess_mps is None else gust_excess_mps
    speeds_mps = np.linspace(min(SLOWEST_MPS, top_mps / 2), top_mps, 24)

    def drag_mps2(airspeed_mps: Floats | float) -> Floats | float:
        return (
            (physics.body_drag * airspeed_mps + physics.rotor_drag) * airspeed_mps / physics.mass_kg
        )

    airspeeds_mps = speeds_mps + wind_mps
    drag_error = UNNAMED_DRAG_ERROR if len(controllers) > 1 else DRAG_ERROR
    wrong_drag_mps2 = drag_error * (drag_mps2(airspeeds_mps) - drag_mps2(wind_mps))
    gust_mps2 = drag_mps2(airspeeds_mps + excess_mps) - drag_mps2(airspeeds_mps)
    compliance_s2 = max(map(_peak_response_s2, controllers))
    estimate_m = position_error_m(vehicle)
    errors_m = estimate_m + compliance_s2 * np.maximum(wrong_drag_mps2, gust_mps2)
    if len(controllers) > 1:
        errors_m += UNNAMED_LAG_M * np.minimum(speeds_mps / UNNAMED_LAG_FROM_MPS, 1.0)
    vertical_m = VERTICAL_ERROR_FACTOR * estimate_m
    errors_m = np.maximum(errors_m, vertical_m)  # a corridor bounds the height too
    rising_m = 1e-6 * speeds_mps  # so that the table can be inverted where there is no drag
    return TrackingError(speeds_mps, errors_m + rising_m, vertical_m)


def _peak_response_s2(controller: ControllerParameters) -> float:
    """The greatest position error, in m, after a step of 1 m/s^2 in the horizontal force.

    With the attitude as a lag L, the error's transform is (L s + 1) / P(s), where P is the
    loop's characteristic polynomial.
    """
    lag_s, kp = controller.attitude_lag_s, controller.position_gain
    kv, ki, kd = controller.velocity_gain, controller.integral_gain, controller.derivative_gain
    # ArduPilot differentiates the velocity error, and PX4 only the velocity.
    damping = kv + kd * kp * controller.is_ardupilot
    polynomial = [lag_s, 1 + kd, damping, kv * kp + ki, ki * kp]
    poles = np.roots(polynomial)
    if poles.real.max() > 1e-9:
        raise VehicleError(
            "autopilot.parameters: with these position and velocity gains, and this attitude "
            "response, the position controller is unstable"
        )
    residues = (lag_s * poles + 1) / np.polyval(np.polyder(polynomial), poles)
    return float(np.abs(np.exp(np.outer(_RESPONSE_TIMES_S, poles)) @ residues).max())
