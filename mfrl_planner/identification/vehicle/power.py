"""Fitting the power model's parameters to the measured power."""

import math
from collections.abc import Sequence

import numpy as np

from mfrl_planner.arrays import Floats
from mfrl_planner.identification.editing import changed, value_at
from mfrl_planner.identification.estimates import (
    Estimates,
    FitParameter,
    Misfits,
    Values,
    estimate,
    values_of,
)
from mfrl_planner.identification.vehicle.drag import drag_unknowns
from mfrl_planner.identification.vehicle.logged_flight import LoggedFlight
from mfrl_planner.logs.motion import MotionSamples, joined
from mfrl_planner.logs.replay import modelled_power
from mfrl_planner.vehicle import Vehicle
from mfrl_planner.vehicle.physics import GRAVITY_MPS2, physics_of

ETA, MASS = "power.eta_w_per_n1_5", "airframe.mass_kg"
WINDOW_S = 3.0  # longer than the lag between the power and the motion that it causes
SAMPLES_PER_WINDOW = 8
MAX_WINDOWS = 20_000  # more would cost time without improving six parameters
MIN_WINDOW_STD = 0.002
EXCESS_STDS = 3.0
PAYLOAD_STEP = 0.01
FLIGHT_STD = 0.03  # the prior for the relative scatter between similar flights


class PowerWindows:
    """The mean power over short windows of the logs.

    A flight's weather and pack shift all of its windows alike. So windows are compared within their
    flight, which gives the model's shape, and flights with each other, which gives its level.
    """

    def __init__(self, logs: Sequence[LoggedFlight]) -> None:
        every = math.ceil(sum(log.samples.step_s.sum() for log in logs) / WINDOW_S / MAX_WINDOWS)
        parts, winds, powers = zip(*(_windows_of(log, every) for log in logs), strict=True)
        self.samples, self._wind_mps = joined(parts), np.concatenate(winds)
        self.measured_w = np.concatenate(powers)
        self._log = np.arange(len(logs)).repeat([len(power) for power in powers])

    def modelled_w(self, vehicle: Vehicle) -> Floats:
        """Return the vehicle's mean power in each window."""
        power_w = modelled_power(physics_of(vehicle), self.samples, self._wind_mps)
        return window_means(power_w)

    def misfits(self, vehicle: Vehicle) -> list[Misfits]:
        """Return the relative errors within flights, and each flight's log power ratio."""
        modelled_w, counts = self.modelled_w(vehicle), np.bincount(self._log)
        flight_w = np.bincount(self._log, modelled_w) / counts
        ratios = np.bincount(self._log, self.measured_w) / counts / flight_w
        shape = (self.measured_w / ratios[self._log] - modelled_w) / flight_w[self._log]
        min_std = FLIGHT_STD / math.sqrt(len(counts))
        return [Misfits(shape, MIN_WINDOW_STD), Misfits(np.log(ratios), min_std)]

    def fit(self, vehicle: Vehicle, start: Values | None = None) -> Estimates:
        """Estimate the power parameters. `start` gives initial values by key."""
        unknowns, level = self._unknowns(vehicle)
        return estimate(lambda x: self.misfits(changed(vehicle, x)), unknowns, start or level)

    def excess_drag(self, vehicle: Vehicle) -> Estimates:
        """Return lower drag coefficients, if the base's need more power than was measured.

        Power alone cannot tell more drag from larger rotor losses, so drag is never raised.
        """
        unknowns, level = self._unknowns(vehicle)
        drags = _at_most_the_bases(vehicle)
        found = estimate(lambda x: self.misfits(changed(vehicle, x)), unknowns + drags, level)
        # Steady flights differ in little but their level, so every term has a large std.
        with_less, as_it_is = (
            np.std(self.misfits(changed(vehicle, values_of(each)))[-1].values)
            for each in (found, self.fit(vehicle))
        )
        stds = 1.0 if as_it_is > with_less + FLIGHT_STD else EXCESS_STDS
        return {
            key: found[key]
            for key, prior, *_ in drags
            if prior - found[key].value > stds * found[key].std
        }

    def upper_quartile_errors(self, vehicle: Vehicle) -> list[float]:
        """Return, for each log, the relative error that a quarter of its windows exceed."""
        errors = np.abs(self.misfits(vehicle)[0].values)
        return [float(np.percentile(errors[self._log == log], 75)) for log in np.unique(self._log)]

    def payload_sensitivities(self, vehicle: Vehicle) -> Floats:
        """Return d ln(mean power) / d ln(payload) for each log."""
        heavier = self.samples._replace(payload_kg=(1 + PAYLOAD_STEP) * self.samples.payload_kg)
        heavier_w = window_means(modelled_power(physics_of(vehicle), heavier, self._wind_mps))
        after, before = (np.bincount(self._log, it) for it in (heavier_w, self.modelled_w(vehicle)))
        return np.log(after / before) / PAYLOAD_STEP

    def _unknowns(self, vehicle: Vehicle) -> tuple[list[FitParameter], Values]:
        """Return priors wide enough for any multirotor, and a start with the right mean power."""
        usual_w = float(np.median(self.measured_w))
        weight_n, eta = vehicle.airframe.mass_kg * GRAVITY_MPS2, vehicle.power.eta_w_per_n1_5
        level_eta = eta * usual_w / float(np.median(self.modelled_w(vehicle)))
        per_speed_squared = usual_w / math.sqrt(weight_n)

        def unknown(key: str, std: float, low: float = 0.0, high: float = math.inf) -> FitParameter:
            return FitParameter(key, value_at(vehicle, key), std, low, high)

        unknowns = [
            unknown(ETA, max(eta, level_eta), 0.01 * min(eta, level_eta)),
            unknown("power.induced_share", 0.4, high=1.0),
            unknown("power.climb_factor", 1.0),
            unknown("power.profile_w_s2_per_m2_n0_5", 0.2 * per_speed_squared / 10**2),
            unknown("power.axial_w_s2_per_m2_n0_5", 0.2 * per_speed_squared / 5**2),
            unknown("power.avionics_w", 0.04 * usual_w),
        ]
        return unknowns, {ETA: level_eta, "power.induced_share": 0.5}


def _at_most_the_bases(vehicle: Vehicle) -> list[FitParameter]:
    return [
        drag._replace(std=drag.prior, high=drag.prior)
        for drag in drag_unknowns(vehicle)
        if drag.prior > 0
    ]


def window_means(column: Floats) -> Floats:
    """Return the mean in each window of a column with a value for each sample."""
    return column.reshape(-1, SAMPLES_PER_WINDOW) @ np.full(
        SAMPLES_PER_WINDOW, 1 / SAMPLES_PER_WINDOW
    )


def _windows_of(log: LoggedFlight, every: int) -> tuple[MotionSamples, Floats, Floats]:
    """Return the samples chosen from each window, their wind, and each window's mean power."""
    samples, trusted = log.samples, np.flatnonzero(log.samples.trusted)
    stride = max(round(WINDOW_S / samples.step_s[0] / SAMPLES_PER_WINDOW), 1)
    stride = min(stride, len(trusted) // SAMPLES_PER_WINDOW)
    rows = trusted[: len(trusted) - len(trusted) % (stride * SAMPLES_PER_WINDOW)]
    rows = rows.reshape(-1, stride * SAMPLES_PER_WINDOW)[::every].ravel()
    kept = rows[stride // 2 :: stride]
    wind_mps = np.zeros((len(kept), 3)) if log.wind_mps is None else log.wind_mps[kept]
    power_w = log.power.power_w[rows].reshape(-1, stride * SAMPLES_PER_WINDOW).mean(axis=1)
    return samples.take(kept), wind_mps, power_w
