"""The mass, from the extra energy that payloads take."""

import math
from collections.abc import Sequence

import numpy as np

from mfrl_planner.energy.forecast import hover_power
from mfrl_planner.identification.vehicle.flight_corrections import flight_table
from mfrl_planner.identification.vehicle.hyperparameters import (
    ANY_MASS_STD,
    BASE_MASS_STD,
    LOG_PRIOR_STD,
    posterior_hyperparameters,
)
from mfrl_planner.identification.vehicle.logged_flight import LoggedFlight
from mfrl_planner.identification.vehicle.power import PowerWindows
from mfrl_planner.vehicle import Vehicle
from mfrl_planner.vehicle.description import MAX_STORED_FLIGHTS
from mfrl_planner.vehicle.physics import physics_of

MIN_PAYLOAD_SHARE = 0.02  # of the mass, by which payloads must differ to show anything
# Power goes with weight^1.5 only while the efficiency is constant, and the logs cannot check that.
EXPONENT_RELATIVE_STD = 0.1
MAX_STEP_RATIO = 3.0


def mass_from_payloads(vehicle: Vehicle, logs: Sequence[LoggedFlight]) -> tuple[float, float]:
    """Return one Gauss-Newton step's mass in kg, and its relative std, which may be infinite.

    Only whole flights are compared, by generalised least squares with the GP's covariance: flights
    with a payload often share a day, and so its weather. The changes of power within a flight would
    show the model's own errors, and not the mass.
    """
    mass_kg, logs = vehicle.airframe.mass_kg, logs[-MAX_STORED_FLIGHTS:]
    if np.ptp([log.samples.mean(log.samples.payload_kg) for log in logs]) < (
        MIN_PAYLOAD_SHARE * mass_kg
    ):
        return mass_kg, math.inf
    table = flight_table(vehicle, logs)
    hyper = posterior_hyperparameters(table.known, table.log_ratios, ANY_MASS_STD)
    # To first order, an aircraft of half the mass responds as if its payloads were doubled.
    sensitivities = PowerWindows(logs).payload_sensitivities(vehicle)
    covariance = table.known.covariance(hyper._replace(payload_std=0.0)) + 1.0  # any common level
    weights = np.linalg.solve(covariance, sensitivities)
    information = float(weights @ sensitivities)
    gain = 1 + float(weights @ table.log_ratios) / information
    gain = min(max(gain, 1 / MAX_STEP_RATIO), MAX_STEP_RATIO)
    return mass_kg / gain, math.hypot(information**-0.5 / gain, EXPONENT_RELATIVE_STD)


def unweighed_payload_std(base: Vehicle, fitted: Vehicle) -> float:
    """Return the prior's median of `payload_std`, for a vehicle that kept its base's mass.

    The further the base's power was from the logs', the less its mass can be trusted. A fitted base
    has the right power whatever its mass, so its own uncertainty is carried over.
    """
    surprise = math.log(hover_power(physics_of(fitted)) / hover_power(physics_of(base)))
    inherited = base.flights.payload_std / math.exp(LOG_PRIOR_STD**2) if base.flights else 0.0
    return min(max(math.hypot(BASE_MASS_STD, surprise), inherited), ANY_MASS_STD)
