"""From logs to a vehicle: drag, the wind of each log, power, and the GP over whole flights."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from mfrl_planner.errors import LogError
from mfrl_planner.identification.editing import changed, with_estimates
from mfrl_planner.identification.estimates import Estimates, Values, robust_std, values_of
from mfrl_planner.identification.folds import folds
from mfrl_planner.identification.vehicle.aerodynamics import (
    FittedAirframe,
    HeldOutLoads,
    fit_aerodynamics,
    fit_airframe,
)
from mfrl_planner.identification.vehicle.envelope import (
    check_efficiency,
    with_logged_cells,
    within_logs,
)
from mfrl_planner.identification.vehicle.flight_corrections import with_flights
from mfrl_planner.identification.vehicle.logged_flight import LoggedFlight
from mfrl_planner.identification.vehicle.messages import FitMessages
from mfrl_planner.identification.vehicle.power import MASS, PowerWindows
from mfrl_planner.logs.prediction import EnergyPrediction, EnergyPredictor, check_payload
from mfrl_planner.logs.wind import wind_along
from mfrl_planner.simulation.physics.plant import plant_of
from mfrl_planner.vehicle import Vehicle

# A log whose power is this far from the others' is faulty.
OUTLIER_SHARE, OUTLIER_LOG_STDS = 0.25, 6.0
MIN_PAYLOAD_SHARE = 0.05  # of the mass, by which payloads must differ to estimate it
WRONG_MASS_SHARE, WRONG_MASS_STDS = 0.15, 3.0
MAX_MASS_ITERATIONS, SETTLED_SHARE = 10, 0.01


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


@dataclass(frozen=True)
class VehicleFit:
    """A fitted vehicle, with its estimates, its held-out errors and messages for the user."""

    vehicle: Vehicle
    estimates: Estimates
    powered: Sequence[LoggedFlight]  # the logs that the power was fitted to
    energies: Sequence[HeldOutEnergy]
    loads: Sequence[HeldOutLoads]
    messages: FitMessages


def fit_vehicle(
    base: Vehicle,
    logs: Sequence[LoggedFlight],
    *,
    mass_is_known: bool = False,
    validate: bool = True,
) -> VehicleFit:
    """Fit a vehicle's drag, thrust, power and flight corrections to its logs.

    Args:
        base: The vehicle that gives the priors, and everything that is not fitted.
        logs: The flights, from `read_flights` or `logged_flight_of`.
        mass_is_known: Keep the base's mass even if the effect of the payloads contradicts it.
        validate: Also predict the energy of held-out logs. The vehicle is the same either way.

    Returns:
        The fit. `messages.left_out` names each log that was not used.

    Raises:
        LogError: No log is usable, or no single aircraft explains the logs.
    """
    messages = FitMessages()
    logs = sorted(logs, key=_time_order)
    logs = _compatible_logs(base, logs, messages)
    mass = {} if mass_is_known else _estimate_mass(base, logs)
    if mass:
        base = with_estimates(base, mass, len(logs))
        messages.cautions.append(
            "The payloads contradict the base's mass. Weigh it, and give --mass."
        )
    airframe, loads = fit_aerodynamics(base, logs, messages)
    vehicle, estimates = airframe.vehicle, mass | airframe.estimates
    powered = _powered(airframe, logs)
    energies: list[HeldOutEnergy] = []
    if not powered:
        messages.notes.append("No log has voltage and current, so the power model stays as it was.")
    else:
        if airframe.level_rad is None:
            messages.notes.append(
                "The logs' attitude does not show the drag, so their wind is unknown."
            )
            drag = PowerWindows(powered).excess_drag(vehicle)
            vehicle, estimates = with_estimates(vehicle, drag, len(powered)), estimates | drag
            airframe = airframe._replace(vehicle=vehicle)
        powered = _without_outliers(vehicle, powered, messages)
        vehicle, power = _fit_power(airframe, powered)
        estimates |= power
        check_efficiency(vehicle, messages)
        if validate:
            energies = list(_held_out(airframe, powered, values_of(power)))
            energies.sort(key=lambda held: _time_order(held.log))
    vehicle = with_logged_cells(within_logs(vehicle, powered or logs, messages), powered, messages)
    checked = Vehicle.model_validate(vehicle.model_dump())
    return VehicleFit(checked, estimates, powered, energies, loads, messages)


def _time_order(log: LoggedFlight) -> tuple[float, str]:
    return log.motion.start_unix_s or 0.0, log.name


def _compatible_logs(
    base: Vehicle, logs: Sequence[LoggedFlight], messages: FitMessages
) -> list[LoggedFlight]:
    count, usable = len(base.rotors.layout), []
    for log in logs:
        try:
            check_payload(log.name, log.samples, base)
        except LogError as error:
            messages.left_out.append(str(error))
            continue
        if log.rotor_count not in (0, count):
            cause = f"{log.name}: it has {log.rotor_count} rotors, but the base has {count}"
            if not log.measured:
                messages.left_out.append(cause)
                continue
            messages.notes.append(f"{cause}, so their speeds are not used.")
        usable.append(
            log if log.rotor_count == count else log.with_samples(log.samples.with_rotors([]))
        )
    if not usable:
        raise LogError("; ".join(messages.left_out) or "there is no log to fit")
    return usable


def _estimate_mass(base: Vehicle, logs: Sequence[LoggedFlight]) -> Estimates:
    """Estimate the mass, but only if the effect of the payloads contradicts the base's.

    Drag and wind that were fitted at a wrong mass bias the estimate toward that mass, so the fits
    are repeated until it converges.
    """
    base_kg = mass_kg = base.airframe.mass_kg
    payloads_kg = [log.samples.mean(log.samples.payload_kg) for log in logs if log.measured]
    if np.ptp(payloads_kg or 0.0) < MIN_PAYLOAD_SHARE * base_kg:
        return {}
    for _ in range(MAX_MASS_ITERATIONS):
        airframe = fit_airframe(changed(base, {MASS: mass_kg}), logs)
        windows = PowerWindows(_powered(airframe, logs))
        mass = windows.estimate_mass(airframe.vehicle, drag_is_known=airframe.level_rad is not None)
        step_kg, mass_kg = mass.value - mass_kg, mass.value
        if abs(step_kg) < SETTLED_SHARE * mass_kg:
            break
    margin_kg = max(WRONG_MASS_SHARE * base_kg, WRONG_MASS_STDS * mass.std)
    return {MASS: mass._replace(prior=base_kg)} if abs(mass_kg - base_kg) > margin_kg else {}


def _powered(airframe: FittedAirframe, logs: Sequence[LoggedFlight]) -> list[LoggedFlight]:
    """Return the logs with voltage and current, each with its wind if that can be estimated."""
    plant, level_rad = plant_of(airframe.vehicle), airframe.level_rad
    return [
        replace(log, wind_mps=wind_along(plant, level_rad, log.samples))
        if level_rad and log.motion.has_attitude
        else log
        for log in logs
        if log.measured
    ]


def _without_outliers(
    vehicle: Vehicle, logs: Sequence[LoggedFlight], messages: FitMessages
) -> list[LoggedFlight]:
    """Drop logs of another aircraft, or with a wrong payload or a failed sensor."""
    windows = PowerWindows(logs)
    fitted = with_estimates(vehicle, windows.fit(vehicle), len(logs))
    offsets = windows.misfits(fitted)[-1].values
    offsets = offsets - np.median(offsets)
    outliers = np.abs(offsets) > max(OUTLIER_SHARE, OUTLIER_LOG_STDS * robust_std(offsets))
    for index in np.flatnonzero(outliers).tolist():
        messages.left_out.append(
            f"{logs[index].name}: it draws {math.exp(offsets[index]):.2g} times the power of the "
            "other logs for the same motion; check its aircraft, payload and current sensor"
        )
    return [log for log, is_outlier in zip(logs, outliers, strict=True) if not is_outlier]


def _fit_power(
    airframe: FittedAirframe, logs: Sequence[LoggedFlight], start: Values | None = None
) -> tuple[Vehicle, Estimates]:
    power = PowerWindows(logs).fit(airframe.vehicle, start)
    vehicle = with_estimates(airframe.vehicle, power, len(logs))
    return with_flights(vehicle, logs, airframe.level_rad), power


def _held_out(
    airframe: FittedAirframe, logs: Sequence[LoggedFlight], start: Values
) -> Iterator[HeldOutEnergy]:
    """Cross-validate the power fit. The drag is not refitted, since it uses no battery data."""
    for kept, held in folds(logs):
        predictor = EnergyPredictor(_fit_power(airframe, kept, start)[0])
        for log in held:
            yield HeldOutEnergy(log, predictor.of_motion(log.motion, log.wind_mps))
