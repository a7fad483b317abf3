"""The latest setpoint of a stream, extrapolated to the present."""

import math

import numpy as np

from mfrl_planner.arrays import Floats
from mfrl_planner.simulation.fleet import ACCELERATION, JERK, MAX_STREAM_GAP_S, checked_finite
from mfrl_planner.trajectory.polynomial import AXES, YAW

SETPOINT_TIMEOUT_S = 0.6  # a stream at 2 Hz, the least that PX4 takes, still counts
MIN_CLIMB_MPS, MIN_SKIM_MPS = 1e-3, 0.05


class SetpointBuffer:
    """Holds a pose until a setpoint arrives. `latest` has rows of x, y, z, yaw, up to jerk."""

    def __init__(self, position_m: Floats, yaw_rad: float) -> None:
        self.latest = np.zeros((JERK + 1, AXES))
        self.latest[0] = *position_m, yaw_rad
        self._stamp_s: float | None = None
        self._period_s = math.inf

    @property
    def streaming(self) -> bool:
        """Whether a setpoint has arrived."""
        return self._stamp_s is not None

    def periods_behind(self, now_s: float) -> float:
        """Return the last setpoint's age over the stream's period, or 0 until that is known."""
        return self._age_s(now_s) / self._period_s

    def timed_out(self, now_s: float) -> bool:
        """Return whether the last setpoint is older than `SETPOINT_TIMEOUT_S`."""
        return self._age_s(now_s) > SETPOINT_TIMEOUT_S

    def receive(self, setpoint: Floats, stamp_s: float, now_s: float) -> None:
        """Store a setpoint. A stamp far from `now_s` is from another clock, and is replaced."""
        checked_finite("it", setpoint)
        if not abs(stamp_s - now_s) < SETPOINT_TIMEOUT_S:
            stamp_s = now_s
        rows = np.vstack([setpoint, np.zeros(AXES)])
        gap_s = self._age_s(stamp_s)
        if gap_s > 1e-3:
            self._period_s = min(self._period_s, gap_s)
            if gap_s <= MAX_STREAM_GAP_S:  # a slow aircraft must start to tilt on time
                rows[JERK, :YAW] = (rows - self.latest)[ACCELERATION, :YAW] / gap_s
        self.latest, self._stamp_s = rows, stamp_s

    def extrapolated(self, now_s: float) -> Floats:
        """Return the last setpoint, extrapolated to `now_s` by its own derivatives."""
        age_s = self._age_s(now_s)
        if age_s > MAX_STREAM_GAP_S:
            self.latest[JERK] = 0.0
        first, second, third = age_s, age_s**2 / 2, age_s**3 / 6
        shift = [[1, first, second, third], [0, 1, first, second], [0, 0, 1, first], [0, 0, 0, 1]]
        return np.array(shift) @ self.latest

    def rests_below(self, height_m: float) -> bool:
        """Return whether the last setpoint is at rest, at or below this height.

        It is not extrapolated, because the end of a landing would then rise again.
        """
        east_mps, north_mps, up_mps, _ = self.latest[1]
        still = up_mps < MIN_CLIMB_MPS and math.hypot(east_mps, north_mps) < MIN_SKIM_MPS
        return bool(still and self.latest[0, 2] <= height_m)

    def _age_s(self, now_s: float) -> float:
        return 0.0 if self._stamp_s is None else now_s - self._stamp_s
