"""The errors of a fit on held-out logs, and those of its base on the same logs."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from mfrl_planner.energy.flights_gp import SECONDS_A_DAY
from mfrl_planner.identification.editing import changed
from mfrl_planner.identification.folds import folds
from mfrl_planner.identification.vehicle.logged_flight import LoggedFlight
from mfrl_planner.logs.prediction import EnergyPrediction, EnergyPredictor, mean_speed_mps
from mfrl_planner.vehicle import Vehicle
from mfrl_planner.vehicle.description import FLIGHT_FEATURES

# Two equally good fits differ by about this much, since each fold lacks some of the logs.
WORSE_RATIO, WORSE_MARGIN = 1.1, 0.0025
SAME_DAYS, SAME_SPEED_SHARE = 1e-4, 1e-4  # the rounding in a vehicle file


class HeldOutEnergy(NamedTuple):
    """A log, and its energy as predicted by a fit that was made without it."""

    log: LoggedFlight
    prediction: EnergyPrediction

    @property
    def error(self) -> float:
        """The relative error: predicted energy / measured energy - 1."""
        return self.prediction.energy_wh / self.log.power.energy_wh - 1

    @property
    def is_covered(self) -> bool:
        """Whether the measured energy lies within the 90 % interval."""
        low_wh, high_wh = self.prediction.energy_wh_interval
        return low_wh <= self.log.power.energy_wh <= high_wh


class BaseComparison(NamedTuple):
    """The mean absolute relative errors of a fit and of its base, on the held-out logs."""

    fit_error: float
    base_error: float

    @property
    def fit_is_worse(self) -> bool:
        """Whether the base is the better of the two, by more than equally good fits differ."""
        return self.fit_error > max(WORSE_RATIO * self.base_error, self.base_error + WORSE_MARGIN)


def compare_with_base(base: Vehicle, energies: Sequence[HeldOutEnergy]) -> BaseComparison | None:
    """Score `base` on a fit's held-out logs, given in time order. Return None if there are none."""
    errors = []
    for _, held in folds([it.log for it in energies]):
        predictor = EnergyPredictor(_without_flights(base, held))
        for log in held:
            prediction = predictor.of_motion(log.motion, predictor.wind_in(log.motion))
            errors.append(abs(HeldOutEnergy(log, prediction).error))
    if not errors:
        return None
    return BaseComparison(
        float(np.mean([abs(it.error) for it in energies])), float(np.mean(errors))
    )


def _without_flights(base: Vehicle, logs: Sequence[LoggedFlight]) -> Vehicle:
    """Hold these logs out of the base's GP too, or it would beat every refit to the same logs."""
    if (flights := base.flights) is None:
        return base
    days, kept = np.array(flights.unix_day, np.float64), np.ones(len(flights.unix_day), bool)
    for log in logs:
        apart_days = np.abs(days - (log.motion.start_unix_s or np.nan) / SECONDS_A_DAY)
        alike = np.isclose(flights.speed_m_per_s, mean_speed_mps(log.samples), SAME_SPEED_SHARE)
        kept &= ~np.where(np.isnan(apart_days), alike, apart_days < SAME_DAYS)
    if not kept.any():
        return base
    columns = {
        f"flights.{key}": tuple(np.array(getattr(flights, key), object)[kept])
        for key in ("unix_day", "energy_ratio", *FLIGHT_FEATURES)
    }
    return changed(base, columns)
