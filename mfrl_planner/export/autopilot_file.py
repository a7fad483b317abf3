"""The user's own `.plan` or WPL file, with the best speed set for each leg."""

from copy import copy
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from mfrl_planner.errors import ExportError, MissionError
from mfrl_planner.export.destination import PathLike, write_text
from mfrl_planner.export.speed_commands import speed_commands
from mfrl_planner.files import same_file
from mfrl_planner.mission.mavlink.commands import PASSIVE_COMMANDS, MavCommand
from mfrl_planner.mission.mavlink.heights import CHECK_THE_HEIGHTS
from mfrl_planner.mission.mavlink.interpreter import MissionRun, interpret
from mfrl_planner.mission.mavlink.items import FirmwareKind, Item, MissionFile
from mfrl_planner.mission.mavlink.writer import plan_text, speed_item, wpl_text
from mfrl_planner.mission.mission import Mission
from mfrl_planner.mission.reader import parse_mavlink
from mfrl_planner.mission.text import read_text
from mfrl_planner.planning.autopilot import (
    AutopilotFlight,
    AutopilotModel,
    fly_as_autopilot,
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

    mission: Mission  # with the speeds that were written, in its `orders`
    options: Options
    flight: AutopilotFlight  # of the written file
    own_flight: AutopilotFlight  # of the file as it was
    added_speeds_mps: list[float]
    items: int
    notes: list[str]


def export_mission(
    source: PathLike,
    path: PathLike,
    vehicle: Vehicle,
    options: Options | None = None,
    as_wpl: bool | None = None,
    heights_above_home: bool = False,
) -> AutopilotExport:
    """Write a mission file again, with commands that set the best speed for each leg.

    Args:
        source: A `.plan` or WPL file.
        path: The file to write. It must not be `source`.
        vehicle: The aircraft.
        options: The wind, payload, charge and speed cap.
        as_wpl: Whether to write WPL. By default, it does so unless `path` ends in `.plan`.
        heights_above_home: Whether to read every height as above home, whatever its frame.

    Returns:
        The speeds that were added, and the autopilot's forecasts before and after.

    Raises:
        ExportError: The file cannot express the options or the route, or cannot be written.
        MissionError: The source cannot be read.
        InfeasibleError: The aircraft cannot fly with this payload or in this wind.
    """
    options = options or Options()
    check_options(options)
    if same_file(source, path):
        raise ExportError(f"{path} is the mission itself, which an export never overwrites")
    as_wpl = Path(path).suffix.lower() != ".plan" if as_wpl is None else as_wpl
    text = read_text(Path(source))
    file = _parsed(text)
    run = interpret(file, vehicle.limits.return_height_m, heights_above_home)
    model = AutopilotModel(vehicle, run.mission, options)
    speeds_mps = speed_commands(run, model)

    additions = {index: [speed_item(speed_mps)] for index, speed_mps in speeds_mps.items()}
    if as_wpl:
        for index, waypoint in _take_off_waypoints(run).items():
            additions[index] = [waypoint, *additions.get(index, [])]
        text = wpl_text(run.file, additions)
    else:
        text = plan_text(replace(run.file, home=run.mission.home), additions, text)
    written = _read_back(text, run, vehicle.limits.return_height_m)
    as_written = without_caps(options)
    export = AutopilotExport(
        options=as_written,
        mission=written,
        flight=fly_as_autopilot(vehicle, written, as_written),
        own_flight=fly_as_autopilot(vehicle, run.mission, as_written),
        added_speeds_mps=[speeds_mps[index] for index in sorted(speeds_mps)],
        items=len(file.items) + sum(map(len, additions.values())),
        notes=_notes(file, run, bool(speeds_mps)),
    )
    write_text(path, [text])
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


def _take_off_waypoints(run: MissionRun) -> dict[int, Item]:
    """PX4 flies on to a take-off's position. A WPL file needs a waypoint to say so."""
    if run.file.autopilot is not FirmwareKind.PX4:
        return {}
    return {
        step.item + 1: item._replace(label="a waypoint", command=MavCommand.WAYPOINT, param1=0)
        for step in run.steps
        if (item := run.file.items[step.item]).command == MavCommand.TAKEOFF
        and np.diff(run.mission.positions_m[step.legs.start : step.legs.stop + 1, :2], axis=0).any()
    }


def _read_back(text: str, run: MissionRun, return_height_m: float) -> Mission:
    """The mission with the new text's speeds. Raises `ExportError` if its route has changed."""
    advice = "export it in its own format"
    try:
        new, old = interpret(_parsed(text), return_height_m).mission, run.mission
    except MissionError as error:
        raise ExportError(f"the export would not read back ({error}); {advice}") from error
    shared = min(len(new), len(old))
    moved = (np.abs(new.positions_m[:shared] - old.positions_m[:shared]) > 1e-6).any(axis=1)
    changed = np.flatnonzero(moved | (new.hold_s[:shared] != old.hold_s[:shared]))
    if changed.size or len(new) != len(old) or new.orders is None or old.orders is None:
        where = old.describe(int(changed[0]) if changed.size else shared - 1)
        raise ExportError(f"the export would be flown differently at {where}; {advice}")
    written = copy(old)
    written.orders = old.orders._replace(level_mps=new.orders.level_mps)
    return written


def _notes(file: MissionFile, run: MissionRun, changes_speeds: bool) -> list[str]:
    kinds = {PASSIVE_COMMANDS.get(item.command) for item in file.items}
    notes = []
    if run.file.items != file.items:
        notes.append(f"{CHECK_THE_HEIGHTS}: the export marks them as above home, as read.")
    if changes_speeds and kinds & {"camera", "gripper, sprayer, winch or light", "command timing"}:
        notes.append(
            "Speed changes the blur and spacing of photos, the dose of a sprayer and where timed "
            "commands run. If the payload needs a speed, cap it with --speed or in the file."
        )
    if any(item.command == MavCommand.RETURN_TO_LAUNCH for item in file.items):
        notes.append("The return to launch keeps the autopilot's own speed.")
    return notes
