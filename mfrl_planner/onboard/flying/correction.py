"""What measured power says about the flight ahead: a Kalman filter on the power model's errors.

One factor would not do. Power that is low on the way out may be a tailwind, which makes the way
home dearer and not cheaper. So the filter keeps the causes apart, and its doubt between them.
"""

import math
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from mfrl_planner.arrays import Floats
from mfrl_planner.onboard.flying.course import Course
from mfrl_planner.onboard.keeper import Wind
from mfrl_planner.planning.forecast import NORMAL_90, PowerProfile
from mfrl_planner.trajectory.flatness import sample_flight
from mfrl_planner.vehicle.description import Vehicle
from mfrl_planner.vehicle.physics import Physics

# The state: logarithms of the factors on power and on drag, and the wind that is not reported.
POWER, DRAG, WIND = 0, 1, slice(2, 4)
UNDECLARED_STD, DRAG_STD = 0.1, 0.15
REPORTED_WIND_STD_MPS, UNREPORTED_WIND_STD_MPS = 0.7, 2.0
FACTOR_DRIFT, WIND_DRIFT_MPS = 0.002, 0.11  # in a root second
READING_STD = 0.05
READING_AGES_S = np.array([0.0, 0.5, 1.0])
LEAST_FLYING_SHARE = 0.4  # of the expected power; with less, the motors are not carrying it
MOST_SURPRISE = 3.0  # standard deviations
LEAST_STD = 0.02
_STEP = 0.01


@dataclass(frozen=True, eq=False)
class Correction:
    mean: Floats
    covariance: Floats
    wind_mps: Wind | None = None  # as last reported

    @classmethod
    def before_flight(cls, vehicle: Vehicle, wind_mps: Wind | None) -> Self:
        power_std = math.hypot(vehicle.power.relative_std, UNDECLARED_STD)
        stds = power_std, DRAG_STD, _wind_std_mps(wind_mps), _wind_std_mps(wind_mps)
        return cls(np.zeros(4), np.diag(np.square(stds)), wind_mps)

    @property
    def power_factor(self) -> float:
        return math.exp(self.mean[POWER])

    def told(self, wind_mps: Wind) -> "Correction":
        """The first report replaces what had been inferred of the wind."""
        mean, covariance = self.mean.copy(), self.covariance.copy()
        if self.wind_mps is None:
            mean[WIND] = covariance[WIND] = covariance[:, WIND] = 0.0
            covariance[WIND, WIND] = REPORTED_WIND_STD_MPS**2 * np.eye(2)
        return Correction(mean, covariance, wind_mps)

    def power_w(self, physics: Physics, course: Course, time_s: float) -> float:
        return math.exp(self._log_powers(self.mean, physics, course, time_s)[0])

    def updated(
        self, physics: Physics, course: Course, time_s: float, step_s: float, measured_w: float
    ) -> "Correction":
        # Doubt in a wind that nothing shows, as across a straight leg, stays as it began.
        room = 1 - self.covariance.diagonal()[WIND] / _wind_std_mps(self.wind_mps) ** 2
        fresh = [FACTOR_DRIFT**2, FACTOR_DRIFT**2, *(WIND_DRIFT_MPS**2 * np.maximum(room, 0.0))]
        mean, covariance = self.mean, self.covariance + step_s * np.diag(fresh)

        expected = self._log_powers(mean, physics, course, time_s)
        if not measured_w > LEAST_FLYING_SHARE * math.exp(expected.min()):
            return self
        nudged = [
            self._log_powers(row, physics, course, time_s) for row in mean + _STEP * np.eye(4)
        ]
        slopes = np.mean(nudged - expected, axis=1) / _STEP
        shared = covariance @ slopes
        # A reading's age is not known, so it says less while the power is changing.
        variance = slopes @ shared + READING_STD**2 + np.ptp(expected) ** 2
        most = MOST_SURPRISE * math.sqrt(variance)
        surprise = min(max(math.log(measured_w) - expected.mean(), -most), most)
        return replace(
            self,
            mean=mean + shared * surprise / variance,
            covariance=covariance - np.outer(shared, shared) / variance,
        )

    def ahead(
        self, physics: Physics, course: Course, time_s: float, hover_s: float
    ) -> tuple[PowerProfile, float]:
        """The corrected power from that time on, and the relative doubt in its energy."""

        def profile(state: Floats) -> PowerProfile:
            steps_s, power_w = course.power(self._physics(state, physics), time_s, hover_s)
            return PowerProfile(steps_s, math.exp(state[POWER]) * power_w)

        expected, covariance = profile(self.mean), self.covariance.copy()
        # A third, as for the mean of a random walk.
        covariance[WIND, WIND] += WIND_DRIFT_MPS**2 * expected.steps_s.sum() / 3 * np.eye(2)
        # Power is far from linear in the wind, so each doubt is tried at its full size, both ways.
        worst = [
            max(profile(self.mean + side * doubt).energy_wh for side in (-1, 1))
            for doubt in NORMAL_90 * np.linalg.cholesky(covariance).T
        ]
        stds = np.log(np.divide(worst, expected.energy_wh)) / NORMAL_90
        return expected, math.hypot(*stds, LEAST_STD)

    def _physics(self, state: Floats, declared: Physics) -> Physics:
        physics = np.array([declared])[0]
        physics.wind_mps[:2] = state[WIND] + (self.wind_mps or 0.0)
        physics.body_drag *= math.exp(state[DRAG])
        physics.rotor_drag *= math.exp(state[DRAG])
        return physics

    def _log_powers(self, state: Floats, physics: Physics, course: Course, time_s: float) -> Floats:
        times_s = time_s - course.start_s - READING_AGES_S
        flown = sample_flight(self._physics(state, physics), course.trajectory, times_s)
        return state[POWER] + np.log(flown.power_w)


def _wind_std_mps(reported_mps: Wind | None) -> float:
    return UNREPORTED_WIND_STD_MPS if reported_mps is None else REPORTED_WIND_STD_MPS
