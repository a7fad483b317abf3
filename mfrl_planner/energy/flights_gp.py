"""The highest fidelity: a Gaussian process (GP) on log(measured energy / modelled energy).

Fitting and forecasting share this covariance. It is small enough for numpy alone.
"""

import math
from typing import NamedTuple

import numpy as np

from mfrl_planner.arrays import Floats
from mfrl_planner.vehicle.description import FLIGHT_FEATURES, Flights

SECONDS_A_DAY = 86_400
OFFSET_STD = 0.1  # so wide that the flights alone set their common level
FEATURE_UNITS = np.array([0.06, 1.5, 2.0, 0.08])  # a notable change in each of FLIGHT_FEATURES
LOCAL_LENGTH_SCALE = 2.0  # in those units
# Only payload and wind get a linear trend. A plan is often faster than any log is on average, so a
# spurious trend in speed would be extrapolated.
TREND_FEATURES = 2
EXTRAPOLATION_STD = 0.005  # for each unit by which a flight lies outside the logged ones


class Hyperparameters(NamedTuple):
    """The standard deviation of each term in the log of the energy, and its correlation time."""

    flight_std: float
    outing_std: float
    outing_days: float
    season_std: float
    season_days: float
    trend_std: float
    local_std: float
    payload_std: float  # for each unit of payload / total mass; a wrong mass causes this term

    @property
    def weather_variance(self) -> float:
        """The variance that flights close in time share."""
        return self.outing_std**2 + self.season_std**2


class KernelTerms(NamedTuple):
    """The parts of the covariance between two sets of flights that no hyperparameter changes."""

    days_apart: Floats
    trend: Floats
    local: Floats
    payload: Floats

    def covariance(self, hyper: Hyperparameters) -> Floats:
        """Return the covariance between the two sets, without each flight's own noise."""
        return (
            OFFSET_STD**2
            + hyper.outing_std**2 * np.exp(-self.days_apart / hyper.outing_days)
            + hyper.season_std**2 * np.exp(-self.days_apart / hyper.season_days)
            + hyper.trend_std**2 * self.trend
            + hyper.local_std**2 * self.local
            + hyper.payload_std**2 * self.payload
        )


class KnownFlights:
    """The logged flights, each a row of FLIGHT_FEATURES. A day of NaN means an unknown date."""

    def __init__(self, unix_days: Floats, features: Floats) -> None:
        self._days, self._centre = unix_days, features.mean(axis=0)
        self._points = self.scaled(features)
        self._loads = self.loads(features)
        self._bounds = self._points.min(axis=0), self._points.max(axis=0)
        self._terms = self.kernel_terms(unix_days, features)
        np.fill_diagonal(self._terms.days_apart, 0.0)

    def scaled(self, features: Floats) -> Floats:
        """Return the features centred on the logged flights, in FEATURE_UNITS."""
        return (features - self._centre) / FEATURE_UNITS

    def loads(self, features: Floats) -> Floats:
        """Return payload / total mass, less its value at the logged flights' mean payload."""
        return 1 / (1 + self._centre[0]) - 1 / (1 + features[..., 0])

    def distance_outside(self, point: Floats) -> float:
        """Return the distance from a scaled point to the bounding box of the logged flights."""
        return math.hypot(*(point - point.clip(*self._bounds)))

    def kernel_terms(self, unix_days: Floats, features: Floats) -> KernelTerms:
        """Return the terms between the given flights (rows) and the logged ones (columns)."""
        points, days_apart = self.scaled(features), np.abs(unix_days[:, None] - self._days)
        squared = ((points[:, None] - self._points) ** 2).sum(axis=2)
        return KernelTerms(
            np.where(np.isnan(days_apart), np.inf, days_apart),
            points[:, :TREND_FEATURES] @ self._points[:, :TREND_FEATURES].T,
            np.exp(-0.5 * squared / LOCAL_LENGTH_SCALE**2),
            np.outer(self.loads(features), self._loads),
        )

    def covariance(self, hyper: Hyperparameters) -> Floats:
        """Return the covariance of the logged flights, including each one's own noise."""
        return self._terms.covariance(hyper) + hyper.flight_std**2 * np.eye(len(self._days))


class ConditionedGp:
    """The GP, given its hyperparameters and the log of each known flight's energy ratio."""

    def __init__(self, hyper: Hyperparameters, known: KnownFlights, log_ratios: Floats) -> None:
        self._hyper, self._known = hyper, known
        self._precision = np.linalg.inv(known.covariance(hyper))
        self._weights = self._precision @ log_ratios

    def posterior(self, unix_day: float, features: Floats) -> tuple[float, float]:
        """Return the mean and std of a new flight's log ratio. A day of NaN is an unknown date."""
        hyper, known, point = self._hyper, self._known, self._known.scaled(features)
        cross = known.kernel_terms(np.array([unix_day]), features[None]).covariance(hyper)[0]
        prior = OFFSET_STD**2 + hyper.weather_variance + hyper.local_std**2
        prior += hyper.trend_std**2 * float(point[:TREND_FEATURES] @ point[:TREND_FEATURES])
        prior += float(hyper.payload_std * known.loads(features)) ** 2
        latent = max(prior - cross @ self._precision @ cross, 0.0)
        extrapolation = EXTRAPOLATION_STD * known.distance_outside(point)
        std = math.sqrt(latent + hyper.flight_std**2 + extrapolation**2)
        return float(cross @ self._weights), std


class FlightsGp:
    """The GP, conditioned on the flights in a vehicle file."""

    def __init__(self, flights: Flights) -> None:
        hyper = Hyperparameters(*(getattr(flights, key) for key in Hyperparameters._fields))
        features = np.array([getattr(flights, key) for key in FLIGHT_FEATURES]).T
        known = KnownFlights(np.array(flights.unix_day, np.float64), features)
        self._gp = ConditionedGp(hyper, known, np.log(flights.energy_ratio))
        self._widening = flights.widening

    def predict(self, unix_s: float | None, features: Floats) -> tuple[float, float]:
        """Return a flight's real energy over its modelled energy, and the std of that ratio's log.

        `unix_s` is when it starts, or None if unknown. `features` are its FLIGHT_FEATURES.
        """
        day = math.nan if unix_s is None else unix_s / SECONDS_A_DAY
        mean, std = self._gp.posterior(day, features)
        return math.exp(mean), self._widening * std
