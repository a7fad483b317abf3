"""Advice on where to split a mission that one pack does not fly."""

import math
from dataclasses import asdict
from typing import TYPE_CHECKING, Any

from mfrl_planner.cli.flights import ForecastFlight
from mfrl_planner.cli.formatting import duration_text, energy_text
from mfrl_planner.errors import MfrlError
from mfrl_planner.mission import Mission
from mfrl_planner.mission.text import listed
from mfrl_planner.planning.plan import Plan
from mfrl_planner.planning.planner import Planner

if TYPE_CHECKING:
    from mfrl_planner.routing.sub_mission import SubMission

SplitRecord = dict[str, Any]  # the `split` of the JSON


def split_record(planner: Planner, flight: ForecastFlight) -> SplitRecord | None:
    """Return where to split a flight, or None if its charge is enough.

    If it cannot be split, the record says why. That is no refusal, since the flight was forecast.
    """
    if flight.forecast.enough_charge:
        return None
    # Imported here, so that other missions need not wait.
    from mfrl_planner.planning.split import split_autopilot_flight, split_plan

    source = flight.source
    try:
        if isinstance(source, Plan):
            split = split_plan(planner, source)
        else:
            split = split_autopilot_flight(planner.vehicle, flight.mission, flight.options, source)
    except MfrlError as error:
        return {"error": str(error)}
    if split is None:
        return None
    return {
        "flights": list(map(_record, split.flights)),
        "unreachable": split.unreachable,
    }


def split_text(mission: Mission, split: SplitRecord | None) -> list[str]:
    """Describe a split in lines for the terminal."""
    if split is None:
        return []
    if "error" in split:
        return [f"The mission cannot be split: {split['error']}."]
    lines = [
        f"NO PACK CAN FLY from {mission.describe(first)} to {mission.describe(last)}: with the "
        "way from home and back, even a full one is too little"
        + (" for any of these legs." if last > first + 1 else ".")
        for first, last in split["unreachable"]
    ]
    if split["flights"]:
        lines.append(f"{fits_text(split)}:")
    for number, flight in enumerate(split["flights"], 1):
        lines += _flight_lines(mission, number, flight)
    return lines


def fits_text(split: SplitRecord) -> str:
    """Say how many flights a split has."""
    what, count = "The rest" if split["unreachable"] else "The mission", len(split["flights"])
    flights = f"{count:,} flights" if count > 1 else "one flight"
    return f"{what} fits in {flights}, with the way from home and back counted"


def _record(flight: "SubMission") -> dict[str, Any]:
    return {
        "first_waypoint": flight.first_waypoint,
        "last_waypoint": flight.last_waypoint,
        "bends_out": flight.bends_out_m,
        "bends_home": flight.bends_home_m,
        "via_out": flight.via_out,
        "via_home": flight.via_home,
        "duration_s": flight.duration_s,
        **{key: value for key, value in asdict(flight.forecast).items() if "shortfall" not in key},
    }


def _flight_lines(mission: Mission, number: int, flight: dict[str, Any]) -> list[str]:
    soc, indent = flight["soc_start"], " " * 12
    pack = "a full pack" if soc == 1 else f"{100 * soc:.1f} %"
    lines = [
        f"  Flight {number:<3}{mission.describe(flight['first_waypoint'])} "
        f"to {mission.describe(flight['last_waypoint'])}",
        f"{indent}{duration_text(flight['duration_s'])}, {energy_text(flight['energy_wh'])}; "
        f"from {pack} to {100 * flight['soc_end']:.1f} % "
        f"(at least {math.floor(1000 * flight['soc_end_interval'][0]) / 10} %)",
    ]
    for way in ("out", "home"):
        if turns_m := flight[f"bends_{way}"]:
            lines.append(indent + detour_text(way, turns_m))
    return lines


def detour_text(way: str, turns_m: list[list[float]]) -> str:
    """Describe a detour round a fence. `way` is "out" or "home", and each turn is east, north."""
    places = listed([f"{east_m:z.1f}, {north_m:z.1f}" for east_m, north_m in turns_m])
    return f"a fence bars the straight way {way}, so go by these metres east, north: {places}"
