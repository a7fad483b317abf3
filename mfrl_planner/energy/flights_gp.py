"""The top fidelity: a GP from what the physics says of a flight to what the aircraft really took.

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
LOCAL_REACH = 2.0  # in those units
# Payload and wind may have a trend. A plan is often faster than any log is on average, and there
# a chance trend would mislead.
TRENDING = 2
BEYOND_STD = 0.005  # for each unit by which a flight lies outside all that are known


class Hyperparameters(NamedTuple):
    """Standard deviations of the log of the energy, and how long each part lasts."""

    flight_std: float
    outing_std: float
    outing_days: float
    season_std: float
    season_days: float
    trend_std: float
    local_std: float

    @property
    def weather_variance(self) -> float:
        return self.outing_std**2 + self.season_std**2


class Likeness(NamedTuple):
    """Between each of some flights and each of some others. No hyperparameter changes it."""

    days_apart: Floats
    trend: Floats
    local: Floats

    def covariance(self, hyper: Hyperparameters) -> Floats:
        return (
            OFFSET_STD**2
            + hyper.outing_std**2 * np.exp(-self.days_apart / hyper.outing_days)
            + hyper.season_std**2 * np.exp(-self.days_apart / hyper.season_days)
            + hyper.trend_std**2 * self.trend
            + hyper.local_std**2 * self.local
        )


class KnownFlights:
    """A row of FLIGHT_FEATURES for each flight. A day of NaN is near no other."""

    def __init__(self, unix_days: Floats, features: Floats) -> None:
        self._days, self._centre = unix_days, features.mean(axis=0)
        self._points = self.scaled(features)
        self._ends = self._points.min(axis=0), self._points.max(axis=0)
        self._own = self.likeness(unix_days, features)
        np.fill_diagonal(self._own.days_apart, 0.0)

    def scaled(self, features: Floats) -> Floats:
        return (features - self._centre) / FEATURE_UNITS

    def distance_outside(self, point: Floats) -> float:
        return math.hypot(*(point - point.clip(*self._ends)))

    def likeness(self, unix_days: Floats, features: Floats) -> Likeness:
        points, days_apart = self.scaled(features), np.abs(unix_days[:, None] - self._days)
        squared = ((points[:, None] - self._points) ** 2).sum(axis=2)
        return Likeness(
            np.where(np.isnan(days_apart), np.inf, days_apart),
            points[:, :TRENDING] @ self._points[:, :TRENDING].T,
            np.exp(-0.5 * squared / LOCAL_REACH**2),
        )

    def covariance(self, hyper: Hyperparameters) -> Floats:
        return self._own.covariance(hyper) + hyper.flight_std**2 * np.eye(len(self._days))


class FlightsGp:
    def __init__(self, flights: Flights) -> None:
        self._hyper = Hyperparameters(*(getattr(flights, key) for key in Hyperparameters._fields))
        self._widening = flights.widening
        features = np.array([getattr(flights, key) for key in FLIGHT_FEATURES]).T
        self._known = KnownFlights(np.array(flights.unix_day, np.float64), features)
        self._precision = np.linalg.inv(self._known.covariance(self._hyper))
        self._weights = self._precision @ np.log(flights.energy_ratio)

    def predict(self, unix_s: float | None, features: Floats) -> tuple[float, float]:
        """One flight's energy over the physics', and the standard deviation of its log."""
        hyper, point = self._hyper, self._known.scaled(features)
        day = np.array([math.nan if unix_s is None else unix_s / SECONDS_A_DAY])
        shared = self._known.likeness(day, features[None]).covariance(hyper)[0]
        prior = OFFSET_STD**2 + hyper.weather_variance + hyper.local_std**2
        prior += hyper.trend_std**2 * float(point[:TRENDING] @ point[:TRENDING])
        latent = max(prior - shared @ self._precision @ shared, 0.0)
        beyond = BEYOND_STD * self._known.distance_outside(point)
        std = self._widening * math.sqrt(latent + hyper.flight_std**2 + beyond**2)
        return math.exp(shared @ self._weights), std
