"""An extended Kalman filter that estimates the model's errors from measured power and tilt.

A single factor on power is not enough. High power on the way out may be a payload, which also costs
on the return, or a headwind, which then helps. A headwind increases the tilt and a payload reduces
it, so the filter can separate the two causes.
"""

import math
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from mfrl_planner.arrays import Floats
from mfrl_planner.energy.forecast import NORMAL_90, PowerProfile
from mfrl_planner.executor.trajectories.reference import ReferenceTrajectory
from mfrl_planner.onboard.plan_manager import Wind
from mfrl_planner.trajectory.flatness import sample_flight
from mfrl_planner.vehicle.description import Vehicle
from mfrl_planner.vehicle.physics import Physics

# The state: logarithms of the factors on power, mass and drag, and the wind that is not reported.
POWER, MASS, DRAG, WIND, STATES = 0, 1, 2, slice(3, 5), 5
MASS_STD, DRAG_STD = 0.15, 0.15
REPORTED_WIND_STD_MPS, UNREPORTED_WIND_STD_MPS = 0.7, 2.0
FACTOR_DRIFT, WIND_DRIFT_MPS = 0.002, 0.11  # random walks, per square root of a second
TREND_MEMORY_S, MAX_TREND_S = 30.0, 90.0
# A reading: the logarithm of power, and the east and north parts of the body's up axis.
READING_STDS = np.array([0.05, 0.04, 0.04])
READING_AGES_S = np.array([0.0, 0.5, 1.0])
MIN_FLYING_SHARE = 0.4  # of the expected power; with less, the motors are not carrying it
INNOVATION_NOISE_SHARE = 0.5  # a large one may be a glitch, or beyond the linearisation
MIN_STD = 0.02
_DIFFERENCE_STEP = 0.01


@dataclass(frozen=True, eq=False)
class DisturbanceEstimator:
    """The filter's state. It is immutable, so worker threads can read it safely."""

    mean: Floats
    covariance: Floats
    wind_mps: Wind | None  # as last reported
    earlier_wind_mps: Floats  # the whole wind, lagging by `TREND_MEMORY_S`

    @classmethod
    def before_flight(cls, vehicle: Vehicle, wind_mps: Wind | None) -> Self:
        """Return the prior, given the reported wind, or None if none has been reported."""
        stds = np.full(STATES, _wind_std_mps(wind_mps))
        stds[[POWER, MASS, DRAG]] = max(vehicle.power.relative_std, MIN_STD), MASS_STD, DRAG_STD
        return cls(np.zeros(STATES), np.diag(stds**2), wind_mps, np.array(wind_mps or (0.0, 0.0)))

    def with_reported_wind(self, wind_mps: Wind) -> "DisturbanceEstimator":
        """Return the state after a wind report. The first report replaces the inferred wind."""
        if self.wind_mps is not None:
            return replace(self, wind_mps=wind_mps)
        mean, covariance = self.mean.copy(), self.covariance.copy()
        mean[WIND] = covariance[WIND] = covariance[:, WIND] = 0.0
        covariance[WIND, WIND] = REPORTED_WIND_STD_MPS**2 * np.eye(2)
        return DisturbanceEstimator(mean, covariance, wind_mps, np.array(wind_mps))

    @property
    def mass_factor(self) -> float:
        """The estimated mass over the declared one."""
        return math.exp(self.mean[MASS])

    def estimated_wind_mps(self, lead_s: float = 0.0) -> Wind:
        """The reported wind and what the measurements add to it, `lead_s` ahead on its trend."""
        wind_mps = self._whole_wind_mps(self.mean) + lead_s * self._trend_mps2()
        return float(wind_mps[0]), float(wind_mps[1])

    def power_w(self, physics: Physics, reference: ReferenceTrajectory, time_s: float) -> float:
        """Return the power that is expected on the reference at `time_s`."""
        return math.exp(self._readings(self.mean, physics, reference, time_s)[0, 0])

    def updated(
        self,
        physics: Physics,
        reference: ReferenceTrajectory,
        time_s: float,
        step_s: float,
        reading: Floats,
    ) -> "DisturbanceEstimator":
        """Return the state after a reading at `time_s`, which is `step_s` after the previous one.

        `reading` holds the power in watts, and the east and north parts of the body's up axis. A
        part that is not measured is NaN.
        """
        expected = self._readings(self.mean, physics, reference, time_s)
        if reading[0] <= MIN_FLYING_SHARE * math.exp(expected[:, 0].min()):
            return self
        # The variance of a wind that cannot be observed stays at its first value.
        headroom = 1 - self.covariance.diagonal()[WIND] / _wind_std_mps(self.wind_mps) ** 2
        drifts = np.full(STATES, FACTOR_DRIFT**2)
        drifts[WIND] = WIND_DRIFT_MPS**2 * np.maximum(headroom, 0.0)
        covariance, measured = self.covariance + step_s * np.diag(drifts), np.isfinite(reading)

        innovation = np.append(np.log(reading[0]), reading[1:]) - expected.mean(axis=0)
        perturbed = self.mean + _DIFFERENCE_STEP * np.eye(STATES)
        changes = [
            self._readings(state, physics, reference, time_s) - expected for state in perturbed
        ]
        jacobian = np.mean(changes, axis=1).T[measured] / _DIFFERENCE_STEP
        # A reading's age is not known, so its noise grows while the flight is changing.
        noise = (
            READING_STDS**2
            + np.ptp(expected, axis=0) ** 2
            + (INNOVATION_NOISE_SHARE * innovation) ** 2
        )
        cross_covariance = jacobian @ covariance
        gain = np.linalg.solve(
            cross_covariance @ jacobian.T + np.diag(noise[measured]), cross_covariance
        ).T
        covariance -= gain @ cross_covariance
        return DisturbanceEstimator(
            self.mean + gain @ innovation[measured],
            (covariance + covariance.T) / 2,
            self.wind_mps,
            self.earlier_wind_mps + step_s * self._trend_mps2(),
        )

    def power_ahead(
        self, physics: Physics, reference: ReferenceTrajectory, time_s: float, hover_s: float
    ) -> tuple[PowerProfile, float]:
        """Return the corrected power from `time_s` on, and the relative std of its energy.

        The profile ends with a hover of `hover_s`.
        """

        def profile(state: Floats) -> PowerProfile:
            steps_s, power_w = reference.power(self._physics(state, physics), time_s, hover_s)
            return PowerProfile(steps_s, math.exp(state[POWER]) * power_w)

        expected, covariance = profile(self.mean), self.covariance.copy()
        # Add the wind's random walk and its current trend, each averaged over the flight.
        duration_s = expected.steps_s.sum()
        trend_mps = self._trend_mps2() * min(duration_s / 2, MAX_TREND_S) / NORMAL_90
        covariance[WIND, WIND] += WIND_DRIFT_MPS**2 * duration_s / 3 * np.eye(2)
        covariance[WIND, WIND] += np.outer(trend_mps, trend_mps)
        # Power is far from linear in the wind, so the energy is evaluated at sigma points.
        worst = [
            max(profile(self.mean + side * offset).energy_wh for side in (-1, 1))
            for offset in NORMAL_90 * np.linalg.cholesky(covariance).T
        ]
        stds = np.log(np.divide(worst, expected.energy_wh)) / NORMAL_90
        return expected, math.hypot(*stds, MIN_STD)

    def _whole_wind_mps(self, state: Floats) -> Floats:
        return state[WIND] + (self.wind_mps or 0.0)

    def _trend_mps2(self) -> Floats:
        return (self._whole_wind_mps(self.mean) - self.earlier_wind_mps) / TREND_MEMORY_S

    def _physics(self, state: Floats, declared: Physics) -> Physics:
        physics = np.array([declared])[0]
        physics.wind_mps[:2] = self._whole_wind_mps(state)
        physics.mass_kg *= math.exp(state[MASS])
        physics.body_drag *= math.exp(state[DRAG])
        physics.rotor_drag *= math.exp(state[DRAG] + state[MASS] / 2)  # as the rotors' speed
        return physics

    def _readings(
        self, state: Floats, physics: Physics, reference: ReferenceTrajectory, time_s: float
    ) -> Floats:
        times_s = time_s - reference.start_s - READING_AGES_S
        samples = sample_flight(self._physics(state, physics), reference.trajectory, times_s)
        return np.column_stack([state[POWER] + np.log(samples.power_w), samples.up_axis[:, :2]])


def _wind_std_mps(reported_mps: Wind | None) -> float:
    return UNREPORTED_WIND_STD_MPS if reported_mps is None else REPORTED_WIND_STD_MPS
