"""Finding the logs whose power the other logs do not explain."""

import math
from collections.abc import Sequence

import numpy as np
from scipy.stats import norm

from mfrl_planner.identification.estimates import robust_std
from mfrl_planner.identification.vehicle.flight_corrections import FlightTable, flight_table
from mfrl_planner.identification.vehicle.hyperparameters import (
    ANY_MASS_STD,
    posterior_hyperparameters,
)
from mfrl_planner.identification.vehicle.logged_flight import LoggedFlight
from mfrl_planner.identification.vehicle.power import PowerWindows
from mfrl_planner.identification.vehicle.screening.records import MIN_LOGS
from mfrl_planner.vehicle import Vehicle
from mfrl_planner.vehicle.description import MAX_STORED_FLIGHTS

MIN_OUTLIER_SHARE = 0.1  # of the energy; packs and weather alone can differ by less
SUSPECT_STDS = 2.0
FALSE_ALARM_RATE = 0.01  # the chance that a fit to good logs leaves any of them out
SHAPE_SHARE, SHAPE_RATIO = 0.15, 4.0  # of the power, and over what is usual in the other logs


def outliers(vehicle: Vehicle, logs: Sequence[LoggedFlight]) -> dict[int, str]:
    """Return a cause by the index of each log that contradicts a vehicle fitted to all of them.

    A gross fault also distorts that fit. So only the worst are returned: refit, and call again.
    """
    if len(logs) < MIN_LOGS:
        return {}
    errors = _level_outliers(flight_table(vehicle, logs))
    worst = max(map(abs, errors.values()), default=0.0)
    return {
        index: f"it draws {round(math.exp(error), 2):.3g} times the power of the other logs "
        "for the same motion; check its aircraft, payload and current sensor"
        for index, error in errors.items()
        if abs(error) > worst / 2
    } or _shape_outliers(vehicle, logs)


def _level_outliers(table: FlightTable) -> dict[int, float]:
    """Return the log error of each flight that the GP of the others rules out.

    All suspects are set aside together, so that one cannot hide another. Those that the rest
    explain return, and then help to explain further ones.
    """
    offsets = table.log_ratios - np.median(table.log_ratios)
    limit = max(SUSPECT_STDS * robust_std(offsets), MIN_OUTLIER_SHARE / 2)
    suspect = np.abs(offsets) > limit
    stds = norm.isf(FALSE_ALARM_RATE / 2 / len(offsets))
    while suspect.any():
        core = table.take(np.flatnonzero(~suspect)[-MAX_STORED_FLIGHTS:])
        gp = core.gp(posterior_hyperparameters(core.known, core.log_ratios, ANY_MASS_STD))
        errors = {}
        for index in np.flatnonzero(suspect).tolist():
            mean, std = gp.posterior(table.days[index], table.features[index])
            error = float(table.log_ratios[index]) - mean
            if abs(error) > max(MIN_OUTLIER_SHARE, stds * std):
                errors[index] = error
        if len(errors) == suspect.sum():
            return errors
        suspect = np.isin(np.arange(len(offsets)), list(errors))
    return {}


def _shape_outliers(vehicle: Vehicle, logs: Sequence[LoggedFlight]) -> dict[int, str]:
    errors = PowerWindows(logs).upper_quartile_errors(vehicle)
    limit = max(SHAPE_SHARE, SHAPE_RATIO * float(np.median(errors)))
    return {
        index: f"its power does not follow its motion, and is over {100 * error:.0f} % off for a "
        "quarter of the flight; check it for a crash or a failed sensor"
        for index, error in enumerate(errors)
        if error > limit
    }
