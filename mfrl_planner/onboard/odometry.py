"""Where the vehicle is, and the state that a plan from there begins in."""

import math
from dataclasses import dataclass

import numpy as np

from mfrl_planner.autopilot.parameters import IDEAL
from mfrl_planner.autopilot.stream_limits import VERTICAL_SPEED_SHARE
from mfrl_planner.errors import OptionError
from mfrl_planner.onboard.soc_monitor import Unknown
from mfrl_planner.planning.options import Options
from mfrl_planner.planning.problem.envelope import envelope_of
from mfrl_planner.trajectory.polynomial import State
from mfrl_planner.vehicle.description import Vehicle

Triple = tuple[float, float, float]
Quaternion = tuple[float, float, float, float]  # x, y, z, w

UNIT_TOLERANCE = 0.01  # of a quaternion's length; enough for one typed with three digits
STILL_MPS = 0.5  # an estimator's noise and a hover's wander stay under this
INSIDE_SHARE = 0.95  # a start is clamped to this share of a limit, so that a plan is feasible


@dataclass(frozen=True)
class OdometrySample:
    """The vehicle's pose and velocity at one instant, in an east-north-up frame."""

    time_s: float
    position_m: Triple
    velocity_mps: Triple
    yaw_rad: float
    lean: tuple[float, float] = (0.0, 0.0)  # the east and north parts of the body's up axis
    orientation: Quaternion = (0.0, 0.0, 0.0, 1.0)

    @property
    def speed_mps(self) -> float:
        """The length of the velocity."""
        return math.hypot(*self.velocity_mps)


# `Unknown` if the odometry is faulty, and None if there is no fresh sample.
LatestOdometry = OdometrySample | Unknown | None


def yaw_of(orientation: Quaternion) -> float:
    """Return the yaw in radians of an x, y, z, w quaternion, or NaN unless its length is 1."""
    x, y, z, w = orientation
    if not abs(math.hypot(x, y, z, w) - 1) <= UNIT_TOLERANCE:
        return math.nan
    return math.atan2(2 * (w * z + x * y), w * w + x * x - y * y - z * z)


def odometry_sample(
    time_s: float, position_m: Triple, orientation: Quaternion, body_velocity_mps: Triple
) -> OdometrySample:
    """Return a sample, with the velocity rotated from the body frame into the world frame.

    Raises `OptionError` for a value that is not finite, or a quaternion whose length is not 1.
    """
    yaw_rad = yaw_of(orientation)
    if math.isnan(yaw_rad):
        raise OptionError("the odometry's orientation is not a unit quaternion")
    if not all(map(math.isfinite, (*position_m, *body_velocity_mps))):
        raise OptionError("the odometry's position or velocity is not a finite number")
    (x, y, z, w), (u, v, t) = orientation, body_velocity_mps
    twice = 2 / (x * x + y * y + z * z + w * w)
    a, b, c = twice * (y * t - z * v), twice * (z * u - x * t), twice * (x * v - y * u)
    velocity_mps = u + w * a + y * c - z * b, v + w * b + z * a - x * c, t + w * c + x * b - y * a
    lean = twice * (x * z + w * y), twice * (y * z - w * x)
    return OdometrySample(time_s, position_m, velocity_mps, yaw_rad, lean, orientation)


class OdometryMonitor:
    """Keeps the latest odometry sample for `timeout_s`."""

    def __init__(self, timeout_s: float) -> None:
        self._timeout_s, self._time_s = timeout_s, 0.0
        self._latest: LatestOdometry = None

    def update(self, time_s: float, sample: OdometrySample | Unknown) -> None:
        """Store the sample that was measured at `time_s`, or the reason why it is faulty."""
        self._time_s, self._latest = time_s, sample

    def latest(self, now_s: float) -> LatestOdometry:
        """Return what was stored last, or None if its time is too far from `now_s`."""
        # The sample is dropped, so that it cannot seem fresh again after the clock has jumped back.
        if abs(now_s - self._time_s) > self._timeout_s:
            self._latest = None
        return self._latest


def start_state(sample: OdometrySample, vehicle: Vehicle, options: Options) -> State:
    """Return the state that a plan from this sample starts in.

    A speed under `STILL_MPS` counts as rest, and one that is past a limit only by noise is clamped.
    """
    velocity_mps = np.array(sample.velocity_mps, dtype=np.float64)
    speed_mps = float(np.linalg.norm(velocity_mps))
    if speed_mps < STILL_MPS:
        return State(sample.position_m, yaw_rad=sample.yaw_rad)
    conditions = options.payload_kg, options.wind_mps, False, options.climb_mps, options.descent_mps
    planned = envelope_of(vehicle, *conditions)
    # An autopilot flies up to the airframe's limits, which plans for it stay a little under.
    airframe = envelope_of(vehicle.with_autopilot(IDEAL), *conditions)
    velocity_mps *= _inside(speed_mps, planned.speed_mps, airframe.speed_mps) / speed_mps
    up_mps = float(velocity_mps[2])
    bounds_mps = (
        float(limits.climb_mps if up_mps > 0 else limits.descent_mps)
        for limits in (planned.limits, airframe.limits)
    )
    velocity_mps[2] = math.copysign(_inside(abs(up_mps), *bounds_mps), up_mps)
    return State(sample.position_m, velocity_mps, yaw_rad=sample.yaw_rad)


def _inside(speed_mps: float, limit_mps: float, airframe_mps: float) -> float:
    """Clamp a speed to just inside the limit. One far past it is left for the planner to refuse."""
    if speed_mps > min(airframe_mps, limit_mps / VERTICAL_SPEED_SHARE) + STILL_MPS:
        return speed_mps
    return min(speed_mps, INSIDE_SHARE * limit_mps)
