"""The flight frame: the odometry's frame, shifted so that it stays fixed to the ground.

Its z = 0 is the ground at the take-off, as the planner assumes. When the estimator resets its
position, the shift takes up the jump, so home, the fences and the plan stay where they really are.
"""

import math
from dataclasses import replace

import numpy as np

from mfrl_planner.arrays import Floats
from mfrl_planner.onboard.odometry import OdometrySample

MIN_JUMP_M, MIN_REPORTED_JUMP_M = 0.5, 0.1
# How far off a sample's time may be. At speed, that error looks like a jump.
JITTER_S, REPORTED_JITTER_S = 0.1, 0.02
MAX_GAP_S = 0.6
CONFIRMATION_S = 0.07  # a jump that the autopilot does not report may be a single outlier
REPORT_WINDOW_S = 0.3  # the report and the jump come on different topics
MAX_JUMP_CHANGE = 0.25  # a jump that keeps growing is motion that the velocity does not show


class FlightFrame:
    """A position in the odometry's frame is `offset_m` plus that in the flight frame."""

    def __init__(self) -> None:
        self.offset_m = np.zeros(3)
        self.jump_m: Floats | None = None  # of a reset that the last update found
        self._trusted: OdometrySample | None = None
        self._suspect: tuple[float, Floats] | None = None  # when a jump first showed, and its size
        self._reset_count, self._reported_s = 0, -math.inf

    @property
    def in_doubt(self) -> bool:
        """Whether a jump has shown that is not yet known to be a reset."""
        return self._suspect is not None

    def update(self, sample: OdometrySample, reset_count: int, in_flight: bool) -> OdometrySample:
        """Return the sample in the flight frame. Estimator resets are followed only `in_flight`."""
        if reset_count != self._reset_count:
            self._reset_count, self._reported_s = reset_count, sample.time_s
        self.jump_m, jump_m = None, self._unexplained_m(sample) if in_flight else None
        if jump_m is not None and self._is_reported(sample):
            self.jump_m, self._reported_s = jump_m, -math.inf
        elif jump_m is not None:
            since_s, first_m = self._suspect = self._suspect or (sample.time_s, jump_m)
            if sample.time_s < since_s + CONFIRMATION_S:
                return shifted(sample, self.offset_m + jump_m)
            if math.dist(jump_m, first_m) < MAX_JUMP_CHANGE * math.hypot(*first_m):
                self.jump_m = first_m
        if self.jump_m is not None:
            self.offset_m = self.offset_m + self.jump_m
        self._trusted, self._suspect = sample, None
        return shifted(sample, self.offset_m)

    def _is_reported(self, sample: OdometrySample) -> bool:
        return abs(sample.time_s - self._reported_s) < REPORT_WINDOW_S

    def _unexplained_m(self, sample: OdometrySample) -> Floats | None:
        """The move since the last trusted sample that the velocity does not account for."""
        last = self._trusted
        if last is None or not -JITTER_S / 2 < (step_s := sample.time_s - last.time_s) < MAX_GAP_S:
            return None
        axes = zip(
            sample.position_m, last.position_m, sample.velocity_mps, last.velocity_mps, strict=True
        )
        jump_m = [now - then - step_s * (speed + earlier) / 2 for now, then, speed, earlier in axes]
        speed_mps = sample.speed_mps
        tolerance_m = MIN_JUMP_M + JITTER_S * speed_mps
        if self._is_reported(sample):
            tolerance_m = MIN_REPORTED_JUMP_M + REPORTED_JITTER_S * speed_mps
        return np.array(jump_m) if math.hypot(*jump_m) > tolerance_m else None


def shifted(sample: OdometrySample, origin_m: Floats) -> OdometrySample:
    """The sample in a frame whose origin is at `origin_m`."""
    x, y, z = np.subtract(sample.position_m, origin_m).tolist()
    return replace(sample, position_m=(x, y, z))
