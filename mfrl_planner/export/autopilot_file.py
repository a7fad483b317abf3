"""The user's own `.plan` or WPL file, with the best speed set for each leg."""

import math
from collections.abc import Callable
from copy import copy
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np

from mfrl_planner.autopilot.parameters import stated_firmware
from mfrl_planner.errors import ExportError, MissionError
from mfrl_planner.export.added_waypoints import added_waypoints, combined
from mfrl_planner.export.destination import PathLike, write_text
from mfrl_planner.export.notes import detour_notes, firmware_notes, repair_notes, speed_notes
from mfrl_planner.export.same_commands import difference
from mfrl_planner.export.speed_commands import speed_commands
from mfrl_planner.files import same_file
from mfrl_planner.mission.mavlink.commands import MavCommand
from mfrl_planner.mission.mavlink.feasibility import CAPACITY, rejection, repaired, with_positions
from mfrl_planner.mission.mavlink.interpreter import MissionRun, interpret
from mfrl_planner.mission.mavlink.items import FirmwareKind, MissionFile
from mfrl_planner.mission.mavlink.writer import (
    Additions,
    plan_text,
    speed_item,
    with_additions,
    wpl_text,
)
from mfrl_planner.mission.mission import Mission
from mfrl_planner.mission.reader import parse_mavlink
from mfrl_planner.mission.text import read_text
from mfrl_planner.planning.autopilot import (
    AutopilotFlight,
    AutopilotModel,
    without_caps,
)
from mfrl_planner.planning.options import Options
from mfrl_planner.vehicle.description import Vehicle

# Speed commands cannot express these options.
_UNSUPPORTED_OPTIONS = {
    "deadline_s": "a deadline",
    "fastest": "the fastest flight",
    "climb_mps": "a cap on the climb",
    "descent_mps": "a cap on the descent",
    "start": "a start in flight",
}


@dataclass(frozen=True, eq=False)
class AutopilotExport:
    """What `export_mission` wrote, with forecasts for the new file and the original."""

    mission: Mission  # with any added waypoints, and the speeds that were written in its `orders`
    options: Options
    flight: AutopilotFlight  # of the written file
    own_flight: AutopilotFlight  # of the file as it was, even if that flight is blocked
    added_speeds_mps: list[float]
    added_waypoints: int
    items: int
    notes: list[str]


def export_mission(
    source: PathLike,
    path: PathLike,
    vehicle: Vehicle,
    options: Options | None = None,
    as_wpl: bool | None = None,
    heights_above_home: bool = False,
    capacity: int | None = None,
) -> AutopilotExport:
    """Write a mission file again, with the fewest speed commands that give its saving.

    With `reroute`, it also gains the waypoints that keep its flight within the environment.

    Args:
        source: A `.plan` or WPL file.
        path: The file to write. It must not be `source`.
        vehicle: The aircraft.
        options: The wind, payload, charge, speed cap and environment.
        as_wpl: Whether to write WPL. By default, it does so unless `path` ends in `.plan`.
        heights_above_home: Whether to read every height as above home, whatever its frame.
        capacity: The number of items that the autopilot holds, if it is not the usual one.

    Returns:
        The speeds that were added, and the autopilot's forecasts before and after.

    Raises:
        ExportError: The firmware would reject the file, the file cannot express the options or the
            route, or it cannot be written.
        MissionError: The source cannot be read.
        InfeasibleError: The aircraft cannot fly with this payload or in this wind.
        ClearanceError: The export's flight would break a limit of the environment.
    """
    options = options or Options()
    check_options(options)
    if same_file(source, path):
        raise ExportError(f"{path} is the mission itself, which an export never overwrites")
    as_wpl = Path(path).suffix.lower() != ".plan" if as_wpl is None else as_wpl
    text = read_text(Path(source))
    file = _parsed(text)
    stated = stated_firmware(vehicle)
    interpreted = partial(
        interpret,
        return_height_m=vehicle.limits.return_height_m,
        firmware=stated,
        terrain=options.environment.terrain_loader if options.environment else None,
    )
    original = interpreted(file, heights_above_home=heights_above_home)
    if len(original.mission) < 2:
        raise ExportError("it has only one waypoint, so there is no leg to give a speed")
    as_written = without_caps(options)
    own_flight = AutopilotModel(vehicle, original.mission, as_written, checked=False).fly()
    detours: Additions = {}
    run, count = original, len(original.file.items)
    if options.reroute:
        detours, run = added_waypoints(original, vehicle, as_written, interpreted)
    model = AutopilotModel(vehicle, run.mission, as_written, checked=False)
    firmware, capacity = model.firmware, capacity or CAPACITY[model.firmware]
    accepted = repaired(original.file, firmware)
    if firmware == "PX4" and run.mission.home is not None:
        accepted = with_positions(accepted, run.mission.home)
    waypoints = _take_off_waypoints(run) if as_wpl and stated is None else {}
    unchanged = with_additions(accepted, combined(detours, count, waypoints))
    if cause := rejection(replace(accepted, items=unchanged), firmware, capacity):
        raise ExportError(cause)
    limit_mps = min(options.speed_mps or math.inf, vehicle.limits.speed_m_per_s or math.inf)

    # Higher speeds change the track. If that breaks a limit, the file's own top speed is the cap.
    for cap_mps in (limit_mps, min(limit_mps, model.own_speeds_mps.max())):
        speeds_mps = speed_commands(run, model, cap_mps, capacity - len(unchanged))
        added = {index: [speed_item(speed_mps)] for index, speed_mps in speeds_mps.items()}
        for index, first in waypoints.items():
            added[index] = [*first, *added.get(index, [])]
        additions = combined(detours, count, added)
        if as_wpl:
            new_text = wpl_text(accepted, additions)
        else:
            new_text = plan_text(replace(accepted, home=run.mission.home), additions, text)
        new = _read_back(new_text, run, interpreted)
        written = _with_speeds_of(run.mission, new.mission)
        if not (new_model := AutopilotModel(vehicle, written, as_written)).breaches():
            break
    labels = [item.label for item in with_additions(accepted, additions)]
    items = [item._replace(label=label) for item, label in zip(new.file.items, labels, strict=True)]
    if cause := difference(unchanged, items, firmware):
        raise ExportError(f"the export would not run its commands as the original does: {cause}")

    flight = new_model.fly()
    export = AutopilotExport(
        options=as_written,
        mission=written,
        flight=flight,
        own_flight=own_flight,
        added_speeds_mps=[speeds_mps[index] for index in sorted(speeds_mps)],
        added_waypoints=sum(map(len, detours.values())),
        items=len(items),
        notes=[
            *repair_notes(file, original.file, accepted, firmware),
            *detour_notes(original.file, detours),
            *firmware_notes(run, new, firmware),
            *speed_notes(run, flight, bool(speeds_mps)),
        ],
    )
    write_text(path, [new_text])
    return export


def check_options(options: Options) -> None:
    """Raise `ExportError` if the options ask for something that a mission file cannot express."""
    for name, description in _UNSUPPORTED_OPTIONS.items():
        if getattr(options, name) not in (None, False):
            raise ExportError(
                f"an exported .plan or WPL file cannot keep {description}; leave one out"
            )


def _parsed(text: str) -> MissionFile:
    if (file := parse_mavlink(text)) is None:
        raise ExportError(
            "only a .plan or QGC WPL file can be exported as one; export this as .json or .csv"
        )
    return file


def _take_off_waypoints(run: MissionRun) -> Additions:
    """PX4 flies on to a take-off's position. A WPL file needs a waypoint to say so."""
    if run.file.autopilot is not FirmwareKind.PX4:
        return {}
    return {
        step.item + 1: [item._replace(label="a waypoint", command=MavCommand.WAYPOINT, param1=0)]
        for step in run.steps
        if (item := run.file.items[step.item]).command == MavCommand.TAKEOFF
        and np.diff(run.mission.positions_m[step.legs.start : step.legs.stop + 1, :2], axis=0).any()
    }


def _read_back(
    text: str, run: MissionRun, interpreted: Callable[[MissionFile], MissionRun]
) -> MissionRun:
    """The new text as it runs. Raises `ExportError` if its route has changed."""
    advice = "export it in its own format"
    try:
        new_run = interpreted(_parsed(text))
    except MissionError as error:
        raise ExportError(f"the export would not read back ({error}); {advice}") from error
    new, old = new_run.mission, run.mission
    shared = min(len(new), len(old))
    moved = (np.abs(new.positions_m[:shared] - old.positions_m[:shared]) > 1e-6).any(axis=1)
    changed = np.flatnonzero(moved | (new.hold_s[:shared] != old.hold_s[:shared]))
    if changed.size or len(new) != len(old):
        where = old.describe(int(changed[0]) if changed.size else shared - 1)
        raise ExportError(f"the export would be flown differently at {where}; {advice}")
    return new_run


def _with_speeds_of(original: Mission, exported: Mission) -> Mission:
    """The original's labels and firmware, with the export's speeds."""
    assert original.orders is not None and exported.orders is not None
    written = copy(original)
    written.orders = original.orders._replace(
        level_mps=exported.orders.level_mps, late_speed=exported.orders.late_speed, rejection=None
    )
    return written
