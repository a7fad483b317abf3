"""From logs to the vehicle's `autopilot` section: the firmware, its parameters and its habits."""

from collections.abc import Sequence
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
from mfrl_planner.identification.autopilot.tracks import tracks_of
from mfrl_planner.identification.estimates import Estimates
from mfrl_planner.identification.vehicle.logged_flight import LoggedFlight
from mfrl_planner.logs.parameters import LOG_READERS
from mfrl_planner.planning.autopilot import ASSUMED_PARAMETERS_STD
from mfrl_planner.vehicle import Vehicle
from mfrl_planner.vehicle.description import MAX_STORED_FLIGHTS, AutopilotSection

MIN_MISSIONS = 3  # fewer could be a pilot's straight lines
FROM_MOTION = "fitted to the logged motion"
UNCONFIRMED = "a guess; the logged motion does not confirm it"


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

    replayed = []
    for log, route in routes:
        own = logged.get(log.name, section)  # the parameters may have changed since
        with suppress(InfeasibleError, MissionError):
            if own.firmware == section.firmware:
                replayed.append(replay(vehicle.with_autopilot(own), log, route))
    missions = [one for one in replayed if one]
    fit.missions = missions if len(missions) >= MIN_MISSIONS else ()
    # Parameters that the motion gave are known to hold only for routes like the logged ones.
    route_std = ASSUMED_PARAMETERS_STD if fit.estimates else 0.0
    learned = {
        "missions": logged_missions(missions, route_std) if fit.missions else None,
        "position_error_m": vehicle.autopilot and vehicle.autopilot.position_error_m,
    }
    fit.section = section.model_copy(update=learned)
    return fit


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
    base = vehicle.autopilot
    if base is not None and base.firmware not in FIRMWARE_NAMES:
        base = None
    sources = base.sources if base else {}
    is_named = (
        bool(base)
        and not base.assumed
        and sources.get("firmware") not in (FROM_MOTION, UNCONFIRMED)
    )
    if base and is_named and base.parameters and sources.get("parameters") != FROM_MOTION:
        fit.finding = f"{FIRMWARE_NAMES[base.firmware]}, with the base's parameters."
        return base.model_copy(update={"missions": None})
    try:
        candidates = [base.firmware] if base and is_named else list(FIRMWARE_NAMES)
        fits = {firmware: fit_firmware(vehicle, firmware, routes) for firmware in candidates}
    except (InfeasibleError, MissionError) as error:
        fit.finding = f"It stays as it was, since the logged routes cannot be modelled: {error}."
        return None
    if is_named:
        firmware, source, how = candidates[0], sources.get("firmware"), "as the base says"
    elif identified := identified_firmware(fits):
        firmware, source, how = identified, FROM_MOTION, "by the motion"
    elif base or fits[PX4].reproduces:
        firmware, source, how = base.firmware if base else PX4, UNCONFIRMED, "as a guess"
        fit.notes.append(
            "The motion does not confirm this firmware, so the parameters only imitate it. If it "
            "is wrong, correct autopilot.firmware in the base."
        )
    else:
        fit.finding = (
            "It stays as it was: the motion is not clearly PX4's or ArduPilot's. If the aircraft "
            "has one of them, name it under autopilot.firmware in the base."
        )
        return None
    section, speeds, turning = fits[firmware]
    fit.estimates = speeds | turning.estimates
    fit.finding = (
        f"{FIRMWARE_NAMES[firmware]}, {how}, with parameters fitted to {len(routes)} flights. "
        f"It times each part of a leg to {turning.error_s:.2f} s rms."
    )
    sources = {"firmware": source or "named in the base", "parameters": FROM_MOTION}
    return section.model_copy(update={"sources": sources})
