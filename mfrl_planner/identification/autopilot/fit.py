"""From logs to the vehicle's `autopilot` section: the firmware, its parameters and its habits."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from mfrl_planner.autopilot.parameters import FIRMWARE_NAMES, PX4
from mfrl_planner.autopilot.reader import read_autopilot
from mfrl_planner.errors import InfeasibleError, MissionError, VehicleError
from mfrl_planner.identification.autopilot.corrections import (
    ReplayedMission,
    logged_missions,
    replay,
)
from mfrl_planner.identification.autopilot.firmware import fit_firmware, identified_firmware
from mfrl_planner.identification.autopilot.routes import LoggedRoute, route_of
from mfrl_planner.identification.autopilot.speeds import cruise_name
from mfrl_planner.identification.autopilot.tracks import tracks_of
from mfrl_planner.identification.estimates import Estimates
from mfrl_planner.identification.vehicle.logged_flight import LoggedFlight
from mfrl_planner.logs.parameters import LOG_READERS
from mfrl_planner.planning.autopilot import ASSUMED_PARAMETERS_STD
from mfrl_planner.vehicle import Vehicle
from mfrl_planner.vehicle.description import MAX_STORED_FLIGHTS, AutopilotSection

MIN_MISSIONS = 3  # fewer could be a pilot's straight lines
FROM_MOTION = "fitted to the logged motion"
NAME_IT = "If you know the firmware, name it in the base's autopilot section, and fit again."
USERS_KEYS = "position_error_m", "motion_relative_std"  # no log shows them, so the base's stay


@dataclass
class AutopilotFit:
    """What the logs tell of the autopilot. `section` is the base's if they tell nothing."""

    section: AutopilotSection | None
    finding: str = ""  # a sentence on the firmware, and on how it is known
    estimates: Estimates = field(default_factory=dict)  # by the parameter's name
    missions: Sequence[ReplayedMission] = ()
    notes: list[str] = field(default_factory=list)


def fit_autopilot(vehicle: Vehicle, logs: Sequence[LoggedFlight]) -> AutopilotFit:
    """Learn how the aircraft's autopilot flies a mission.

    The parameters are those of the latest log that holds any, or else those that the user gave in
    the vehicle file, or else they are fitted to the motion.

    Args:
        vehicle: The aircraft, with its drag and power already fitted.
        logs: Its flights, in the order of time. Those flown by hand are recognised, and not used.

    Returns:
        The fit. `vehicle.with_autopilot(fit.section)` forecasts with it, if there is a section.
    """
    fit, vehicle = AutopilotFit(vehicle.autopilot), vehicle.model_copy(update={"flights": None})
    routes = [
        (log, route) for log in logs for route in map(route_of, tracks_of(log.samples)) if route
    ]
    routes = routes[-MAX_STORED_FLIGHTS:]
    logged = _logged_sections(logs, fit.notes)
    if logged:
        name, section = list(logged.items())[-1]
        fit.finding = (
            f"{FIRMWARE_NAMES[section.firmware]}, with the parameters in {Path(name).name}."
        )
    elif len(routes) < MIN_MISSIONS:
        fit.finding = (
            f"It stays as it was: the logs hold no parameters, and only {len(routes)} of the "
            f"{MIN_MISSIONS} flights along straight legs that would show them."
        )
        return fit
    elif found := _from_motion(vehicle, [route for _, route in routes], fit):
        section = found
    else:
        return fit

    missions = list(_replayed(vehicle, section, logged, routes))
    if len(missions) >= MIN_MISSIONS:
        # Parameters that the motion gave are known to hold only for routes like the logged ones.
        route_std = ASSUMED_PARAMETERS_STD if fit.estimates else 0.0
        cruise = fit.estimates.get(cruise_name(section.firmware))
        learned = logged_missions(missions, route_std, cruise is None or cruise.identified)
        section, fit.missions = section.model_copy(update={"missions": learned}), missions
    elif fit.estimates:
        return AutopilotFit(vehicle.autopilot, "It stays as it was: no model fits the motion.")
    kept = {key: getattr(vehicle.autopilot, key, None) for key in USERS_KEYS}
    fit.section = section.model_copy(update=kept)
    return fit


def _replayed(
    vehicle: Vehicle,
    section: AutopilotSection,
    logged: Mapping[str, AutopilotSection],
    routes: Sequence[tuple[LoggedFlight, LoggedRoute]],
) -> Iterator[ReplayedMission]:
    """Each route is flown with its log's own parameters, which may have changed since."""
    for log, route in routes:
        own = logged.get(log.name, section)
        with suppress(InfeasibleError, MissionError):
            if own.firmware == section.firmware and (
                mission := replay(vehicle.with_autopilot(own), log, route)
            ):
                yield mission


def _logged_sections(logs: Sequence[LoggedFlight], notes: list[str]) -> dict[str, AutopilotSection]:
    """The section that each log's own parameters give, by the log's path."""
    sections, faults = {}, []
    for log in logs:
        if Path(log.name).suffix.lower() in LOG_READERS:
            try:
                sections[log.name] = read_autopilot(Path(log.name), LOG_READERS)
            except VehicleError as error:
                faults.append(f"Parameters were not read from {error}.")
    notes += faults[-1:] * (not sections)
    if len({repr(section.parameters) for section in sections.values()}) > 1:
        notes.append("The logs' parameters differ, so those of the latest log are used.")
    return sections


def _from_motion(
    vehicle: Vehicle, routes: Sequence[LoggedRoute], fit: AutopilotFit
) -> AutopilotSection | None:
    """The section that the base and the motion give, if any. It explains itself in `fit`."""
    base = vehicle.autopilot or AutopilotSection(firmware="ideal")
    has_firmware = base.firmware in FIRMWARE_NAMES
    is_named = has_firmware and not base.assumed and base.sources.get("firmware") != FROM_MOTION
    if is_named and base.parameters and base.sources.get("parameters") != FROM_MOTION:
        fit.finding = f"{FIRMWARE_NAMES[base.firmware]}, with the base's parameters."
        return base.model_copy(update={"missions": None})
    try:
        candidates = [base.firmware] if is_named else list(FIRMWARE_NAMES)
        fits = {firmware: fit_firmware(vehicle, firmware, routes) for firmware in candidates}
    except (InfeasibleError, MissionError) as error:
        fit.finding = f"It stays as it was, since the logged routes cannot be modelled: {error}."
        return None

    firmware: str
    sources, is_guess = {"parameters": FROM_MOTION}, False
    if is_named:
        firmware, how = base.firmware, "as the base says"
    elif identified := identified_firmware(fits):
        firmware, how, sources["firmware"] = identified, "by the motion", FROM_MOTION
    elif has_firmware or fits[PX4].reproduces:
        firmware, how, is_guess = base.firmware if has_firmware else PX4, "as a guess", True
        fit.notes.append(f"The motion does not confirm this firmware. {NAME_IT}")
    else:
        fit.finding = f"It stays as it was: the motion is neither PX4's nor ArduPilot's. {NAME_IT}"
        return None
    section, speeds, turning = fits[firmware]
    fit.estimates = speeds | turning.estimates
    fit.finding = (
        f"{FIRMWARE_NAMES[firmware]}, {how}, with parameters that imitate {len(routes)} flights. "
        f"They time each part of a leg to {turning.error_s:.2f} s rms."
    )
    return section.model_copy(update={"assumed": is_guess, "sources": sources})
