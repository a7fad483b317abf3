"""The vehicle file's `flights`: each log's measured over modelled energy, and their GP."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from mfrl_planner.arrays import Floats
from mfrl_planner.energy.flights_gp import (
    SECONDS_A_DAY,
    ConditionedGp,
    Hyperparameters,
    KnownFlights,
)
from mfrl_planner.energy.forecast import hover_power
from mfrl_planner.errors import LogError
from mfrl_planner.identification.editing import changed, fitted_to
from mfrl_planner.identification.estimates import rounded
from mfrl_planner.identification.vehicle.hyperparameters import posterior_hyperparameters
from mfrl_planner.identification.vehicle.logged_flight import LoggedFlight
from mfrl_planner.logs.prediction import spin_up_wh, summarise_motion
from mfrl_planner.logs.wind import rms_speed
from mfrl_planner.vehicle import Vehicle
from mfrl_planner.vehicle.description import FLIGHT_FEATURES, MAX_STORED_FLIGHTS, Flights
from mfrl_planner.vehicle.physics import physics_of

MAX_RELATIVE_STD = 0.5
MAX_ENERGY_RATIO = 3.0
MIN_SPIN_UP_S = 1.0  # if it seems shorter, the logs do not show it


class FlightTable(NamedTuple):
    """A row for each log: its Unix day or NaN, its FLIGHT_FEATURES and ln(measured / modelled)."""

    days: Floats
    features: Floats
    log_ratios: Floats

    def take(self, rows: Any) -> "FlightTable":
        """Return the rows that an index array, mask or slice selects."""
        return FlightTable(*(column[rows] for column in self))

    @property
    def known(self) -> KnownFlights:
        """The flights, as the GP's inputs."""
        return KnownFlights(self.days, self.features)

    def gp(self, hyper: Hyperparameters) -> ConditionedGp:
        """Return the GP that is conditioned on these flights."""
        return ConditionedGp(hyper, self.known, self.log_ratios)


def flight_table(vehicle: Vehicle, logs: Sequence[LoggedFlight]) -> FlightTable:
    """Compare each log's whole energy with that of the vehicle's physics."""
    ground_w, take_off_wh, spin_up_w = _on_the_ground(logs)
    physics, usual_wind_mps, rows, ratios = physics_of(vehicle), _usual_wind_mps(logs), [], []
    for log in logs:
        summary = summarise_motion(physics, log.samples, log.wind_mps, usual_wind_mps)
        rows.append(summary.features(vehicle, hover_power(physics_of(vehicle, summary.payload_kg))))
        ground_wh = ground_w * log.motion.ground_s / 3600 + spin_up_wh(
            log.motion, take_off_wh, spin_up_w
        )
        ratios.append(log.power.energy_wh / (summary.energy_wh + ground_wh))
    days = np.array([log.motion.start_unix_s for log in logs], np.float64) / SECONDS_A_DAY
    return FlightTable(days, np.array(rows), np.log(ratios))


def with_flights(
    vehicle: Vehicle,
    logs: Sequence[LoggedFlight],
    level_rad: tuple[float, float] | None,
    payload_std: float,
) -> Vehicle:
    """Return the vehicle with a `flights` section for the latest `logs`, given in time order.

    `payload_std` is the median of that hyperparameter's prior. Raises `LogError` if a log's energy
    is far from the model's.
    """
    ground_w, take_off_wh, spin_up_w = _on_the_ground(logs)
    stored = logs[-MAX_STORED_FLIGHTS:]
    table = flight_table(vehicle, logs).take(slice(-MAX_STORED_FLIGHTS, None))
    days, features, ratios = table.days, table.features, np.exp(table.log_ratios)
    for log, ratio in zip(stored, ratios, strict=True):
        if not 1 / MAX_ENERGY_RATIO < ratio < MAX_ENERGY_RATIO:
            raise LogError(
                f"no one aircraft fits these logs: {log.name} takes {ratio:.2g} times the "
                "energy of the best fit; check each log's aircraft, payload and units"
            )
    hyper = posterior_hyperparameters(table.known, table.log_ratios, payload_std)
    scatter = hyper.flight_std**2 + hyper.weather_variance + hyper.local_std**2
    new_day_std = min(math.sqrt(scatter * (1 + 1 / len(stored))), MAX_RELATIVE_STD)
    numbers = {
        "ground_w": ground_w,
        "take_off_wh": take_off_wh,
        "usual_wind_m_per_s": _usual_wind_mps(logs),
        "fitted_relative_std": new_day_std,
        "energy_ratio": ratios,
        **hyper._asdict(),
        **dict(zip(FLIGHT_FEATURES, features.T, strict=True)),
    }
    flights = Flights(
        level_rad=level_rad,
        spin_up_w=spin_up_w and rounded(spin_up_w),
        unix_day=tuple(None if math.isnan(day) else round(day, 4) for day in days.tolist()),
        **{key: rounded(value) for key, value in numbers.items()},
    )
    source = f"{fitted_to(len(logs))}, for a flight on a new day"
    vehicle = changed(vehicle, {"power.relative_std": flights.fitted_relative_std}, source)
    return vehicle.model_copy(update={"flights": flights})


def _on_the_ground(logs: Sequence[LoggedFlight]) -> tuple[float, float, float | None]:
    """Return the idle power (W), the spin-up energy of a flight (Wh) and its power (W)."""
    waiting_w = [log.power.ground_w for log in logs if log.motion.ground_s > 1]
    ground_w = max(float(np.median(waiting_w or 0.0)), 0.0)
    each_wh, seen = [], []
    for log in (log for log in logs if log.motion.take_offs):
        known_j = float(log.samples.step_s @ log.power.power_w) + ground_w * log.motion.ground_s
        each_wh.append(max(log.power.energy_wh - known_j / 3600, 0.0) / log.motion.take_offs)
        if log.motion.spin_up_s is not None:
            seen.append((each_wh[-1], log.motion.spin_up_s / log.motion.take_offs))
    usual_wh, usual_s = np.median(seen or [(0.0, 0.0)], axis=0).tolist()
    spin_up_w = 3600 * usual_wh / usual_s if usual_s > MIN_SPIN_UP_S else None
    return ground_w, float(np.median(each_wh or 0.0)), spin_up_w


def _usual_wind_mps(logs: Sequence[LoggedFlight]) -> float:
    winds = [rms_speed(log.samples, log.wind_mps) for log in logs if log.wind_mps is not None]
    return math.sqrt(np.mean(np.square(winds))) if winds else 0.0
