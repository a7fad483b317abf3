"""Holding the aircraft when the stream of setpoints stops."""

import math

import numpy as np

from mfrl_planner.arrays import Floats
from mfrl_planner.autopilot.link.measurements import EstimatedState

STREAM_TIMEOUT_S = 0.6  # a stream at 2 Hz still counts, and PX4's own failsafe waits 1 s
SHORT_GRACE_S = 2.0
STOPPED_MPS = 0.3


class StreamWatchdog:
    """Brakes, holds, and expires after `grace_s`, or sooner unless the charge is over `min_soc`."""

    def __init__(self, grace_s: float, min_soc: float) -> None:
        self._grace_s, self._min_soc = grace_s, min_soc
        self._fed_s, self._began_s = -math.inf, math.inf
        self._setpoint: Floats | None = None
        self._reset_count = 0

    @property
    def holding(self) -> bool:
        """Whether `hold` has been called since the last setpoint or `release`."""
        return self._setpoint is not None

    def feed(self, now_s: float) -> None:
        """Note that a setpoint has arrived."""
        self._fed_s = now_s
        self.release()

    def release(self) -> None:
        """Forget the hold, so that the next one starts afresh."""
        self._setpoint, self._began_s = None, math.inf

    def timed_out(self, now_s: float) -> bool:
        """Whether the stream has stopped."""
        return now_s > self._fed_s + STREAM_TIMEOUT_S

    def hold(self, now_s: float, odometry: EstimatedState, reset_count: int) -> Floats:
        """Return a setpoint of zero velocity, and once the aircraft has stopped, its position."""
        if self._setpoint is None or reset_count != self._reset_count:
            self._setpoint, self._reset_count = np.zeros((3, 4)), reset_count
            self._setpoint[0] = math.nan, math.nan, math.nan, odometry.yaw_rad
            self._began_s = min(self._began_s, now_s)
        if math.isnan(self._setpoint[0, 0]) and math.hypot(*odometry.velocity_mps) < STOPPED_MPS:
            self._setpoint[0, :3] = odometry.position_m
        return self._setpoint

    def expired(self, now_s: float, soc: float) -> bool:
        """Return whether the hold has outlasted its grace period. An unknown `soc` is NaN."""
        grace_s = self._grace_s if soc > self._min_soc else min(self._grace_s, SHORT_GRACE_S)
        return now_s >= self._began_s + grace_s
