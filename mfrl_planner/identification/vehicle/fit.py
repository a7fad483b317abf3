"""From logs to a vehicle: drag, the wind of each log, power, and the GP over whole flights."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from mfrl_planner.identification.editing import changed, with_estimates
from mfrl_planner.identification.estimates import Estimate, Estimates, Values, rounded, values_of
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
from mfrl_planner.identification.vehicle.held_out import HeldOutEnergy
from mfrl_planner.identification.vehicle.hyperparameters import KNOWN_MASS_STD
from mfrl_planner.identification.vehicle.logged_flight import LoggedFlight
from mfrl_planner.identification.vehicle.mass import mass_from_payloads, unweighed_payload_std
from mfrl_planner.identification.vehicle.messages import FitMessages
from mfrl_planner.identification.vehicle.power import MASS, PowerWindows
from mfrl_planner.identification.vehicle.screening.outliers import outliers
from mfrl_planner.identification.vehicle.screening.records import usable_logs
from mfrl_planner.logs.prediction import EnergyPredictor
from mfrl_planner.logs.wind import wind_along
from mfrl_planner.simulation.physics.plant import plant_of
from mfrl_planner.vehicle import Vehicle

WRONG_MASS_SHARE, WRONG_MASS_STDS = 0.15, 2.0
MAX_MASS_RELATIVE_STD = 0.3  # beyond this, the mass is not identified
MAX_MASS_ITERATIONS, SETTLED_SHARE = 10, 0.02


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
    logs = usable_logs(base, sorted(logs, key=_time_order), messages)
    logs, physics = _without_outliers(base, logs, messages)
    mass: Estimates = {}
    if physics.powered and not mass_is_known:
        base, mass, physics = _with_mass(base, logs, physics, messages)
    airframe, loads = fit_aerodynamics(base, logs, messages, physics.airframe)
    if airframe.vehicle.residual != physics.vehicle.residual:
        physics = _fit_physics(airframe, logs)
    vehicle, powered = with_estimates(physics.vehicle, mass, len(physics.powered)), physics.powered
    energies: list[HeldOutEnergy] = []
    if not powered:
        messages.notes.append("No log has voltage and current, so the power model stays as it was.")
    else:
        if airframe.level_rad is None:
            messages.notes.append(
                "The logs' attitude does not show the drag, so their wind is unknown."
            )
        payload_std = KNOWN_MASS_STD if mass_is_known else unweighed_payload_std(base, vehicle)
        vehicle = with_flights(vehicle, powered, airframe.level_rad, payload_std)
        check_efficiency(vehicle, messages)
        if validate:
            energies = sorted(_held_out(physics, payload_std), key=lambda it: _time_order(it.log))
    estimates = mass | airframe.estimates | physics.estimates
    vehicle = with_logged_cells(within_logs(vehicle, powered or logs, messages), powered, messages)
    checked = Vehicle.model_validate(vehicle.model_dump())
    return VehicleFit(checked, estimates, powered, energies, loads, messages)


def _time_order(log: LoggedFlight) -> tuple[float, str]:
    return log.motion.start_unix_s or 0.0, log.name


class _FittedPhysics(NamedTuple):
    """A vehicle with fitted drag and power, but without the GP."""

    airframe: FittedAirframe
    prior: Vehicle  # of the power fit
    vehicle: Vehicle
    estimates: Estimates  # those that the measured power gave
    powered: list[LoggedFlight]


def _fit_physics(airframe: FittedAirframe, logs: Sequence[LoggedFlight]) -> _FittedPhysics:
    powered, prior = _powered(airframe, logs), airframe.vehicle
    if not powered:
        return _FittedPhysics(airframe, prior, prior, {}, [])
    windows = PowerWindows(powered)
    drag = windows.excess_drag(prior) if airframe.level_rad is None else {}
    prior = with_estimates(prior, drag, len(powered))
    power = windows.fit(prior)
    vehicle = with_estimates(prior, power, len(powered))
    return _FittedPhysics(airframe, prior, vehicle, drag | power, powered)


def _without_outliers(
    base: Vehicle, logs: list[LoggedFlight], messages: FitMessages
) -> tuple[list[LoggedFlight], _FittedPhysics]:
    """Refit until no log contradicts the rest, so that a bad log leaves no trace in the fit."""
    while True:
        physics = _fit_physics(fit_airframe(base, logs), logs)
        causes = outliers(physics.vehicle, physics.powered)
        if not causes:
            return logs, physics
        bad = [physics.powered[index] for index in causes]
        messages.left_out.extend(f"{physics.powered[i].name}: {why}" for i, why in causes.items())
        logs = [log for log in logs if all(log.motion is not it.motion for it in bad)]


def _with_mass(
    base: Vehicle, logs: Sequence[LoggedFlight], physics: _FittedPhysics, messages: FitMessages
) -> tuple[Vehicle, Estimates, _FittedPhysics]:
    """Return the base, the mass's estimate and the fit, at the mass that the logs allow.

    The base's mass may have been weighed, so it stays unless the payloads contradict it. Drag and
    power that were fitted at a wrong mass bias the estimate, so they are refitted until it settles.
    """
    base_kg, trial = base.airframe.mass_kg, physics
    mass_kg, relative_std = mass_from_payloads(physics.vehicle, physics.powered)
    for _ in range(MAX_MASS_ITERATIONS):
        step = abs(math.log(mass_kg / trial.vehicle.airframe.mass_kg))
        if step < (WRONG_MASS_SHARE if trial is physics else SETTLED_SHARE) or relative_std > 1:
            break
        trial = _fit_physics(fit_airframe(changed(base, {MASS: mass_kg}), logs), logs)
        mass_kg, relative_std = mass_from_payloads(trial.vehicle, trial.powered)
    if relative_std > MAX_MASS_RELATIVE_STD:
        messages.notes.append(
            "The logs do not identify the mass, so the base's stays, and a forecast with another "
            "payload has a wider interval. Weigh the aircraft, and give --mass."
        )
        mass = {MASS: Estimate(base_kg, base_kg, math.inf, False)}
    elif abs(math.log(mass_kg / base_kg)) > max(WRONG_MASS_SHARE, WRONG_MASS_STDS * relative_std):
        messages.cautions.append(
            "The payloads contradict the base's mass. Weigh it, and give --mass."
        )
        mass = {MASS: Estimate(base_kg, rounded(mass_kg), relative_std * mass_kg, True)}
        base = changed(base, values_of(mass))
        physics = _fit_physics(fit_airframe(base, logs), logs)
    else:
        messages.notes.append(
            f"The payloads show a mass of {mass_kg:.3g} kg, with a standard deviation of "
            f"{relative_std * mass_kg:.2g}. The base's {base_kg:g} kg agrees, and stays."
        )
        mass = {}
    return base, mass, physics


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


def _held_out(physics: _FittedPhysics, payload_std: float) -> Iterator[HeldOutEnergy]:
    """Cross-validate the power fit. The drag is not refitted, since it uses no battery data."""
    start: Values = values_of(physics.estimates)
    for kept, held in folds(physics.powered):
        power = PowerWindows(kept).fit(physics.prior, start)
        vehicle = with_estimates(physics.prior, power, len(kept))
        vehicle = with_flights(vehicle, kept, physics.airframe.level_rad, payload_std)
        predictor = EnergyPredictor(vehicle)
        for log in held:
            yield HeldOutEnergy(log, predictor.of_motion(log.motion, log.wind_mps))
