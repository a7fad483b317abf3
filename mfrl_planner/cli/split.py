"""Advice on where to split a mission that one pack does not fly."""

import math
from collections.abc import Callable
from dataclasses import asdict
from typing import Any

from mfrl_planner.cli.plan_output import PlanOutput
from mfrl_planner.cli.summary import duration_text, energy_text
from mfrl_planner.errors import MfrlError
from mfrl_planner.mission import Mission
from mfrl_planner.mission.text import listed
from mfrl_planner.planning.split import Split
from mfrl_planner.routing.sub_mission import SubMission


def split_answer(mission: Mission, find: Callable[[], Split | None], subject: str) -> PlanOutput:
    """Describe the split that `find` returns, in sentences about `subject`.

    If `find` fails, the output says why. That is not an error, since the mission was planned.
    """
    try:
        split = find()
    except MfrlError as error:
        return PlanOutput({"split": {"error": str(error)}}, f"{subject} cannot be split: {error}.")
    if split is None:
        return PlanOutput({"split": None}, "")
    record = {"flights": list(map(_record, split.flights)), "unreachable": split.unreachable}
    count = len(split.flights)
    lines = [
        f"NO PACK CAN FLY from {mission.describe(first)} to {mission.describe(last)}: with the "
        "way from home and back, even a full one is too little"
        + (" for any of these legs." if last > first + 1 else ".")
        for first, last in split.unreachable
    ]
    if count:
        what = "The rest" if split.unreachable else subject
        flights = f"{count:,} flights" if count > 1 else "one flight"
        lines.append(f"{what} fits in {flights}, with the way from home and back counted:")
    for number, flight in enumerate(split.flights, 1):
        lines += _flight_lines(mission, number, flight)
    return PlanOutput({"split": record}, "\n".join(lines))


def _record(flight: SubMission) -> dict[str, Any]:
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


def _flight_lines(mission: Mission, number: int, flight: SubMission) -> list[str]:
    forecast, indent = flight.forecast, " " * 12
    pack = "a full pack" if forecast.soc_start == 1 else f"{100 * forecast.soc_start:.1f} %"
    lines = [
        f"  Flight {number:<3}{mission.describe(flight.first_waypoint)} "
        f"to {mission.describe(flight.last_waypoint)}",
        f"{indent}{duration_text(flight.duration_s)}, {energy_text(forecast.energy_wh)}; "
        f"from {pack} to {100 * forecast.soc_end:.1f} % "
        f"(at least {math.floor(1000 * forecast.soc_end_interval[0]) / 10} %)",
    ]
    for way, turns_m in (("out", flight.bends_out_m), ("home", flight.bends_home_m)):
        if turns_m:
            lines.append(indent + detour_text(way, turns_m))
    return lines


def detour_text(way: str, turns_m: list[list[float]]) -> str:
    """Describe a detour round a fence. `way` is "out" or "home", and each turn is east, north."""
    places = listed([f"{east_m:z.1f}, {north_m:z.1f}" for east_m, north_m in turns_m])
    return f"a fence bars the straight way {way}, so go by these metres east, north: {places}"
