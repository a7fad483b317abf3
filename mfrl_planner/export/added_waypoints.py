"""The waypoints that keep an autopilot's own flight of a file within its environment.

Each is put directly before the item that ends a blocked leg, so the commands before that item
still run at the start of the leg. The model flies the result, and a leg that is still too near
gets a larger margin.
"""

import math
from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from itertools import takewhile

import numpy as np

from mfrl_planner.arrays import Floats
from mfrl_planner.autopilot.mission_mode.clearance import track_errors_m
from mfrl_planner.environment import Environment
from mfrl_planner.errors import ClearanceError, InfeasibleError
from mfrl_planner.mission.geodesy import latitudes_longitudes_deg
from mfrl_planner.mission.mavlink.commands import (
    HOME_FRAMES,
    NAVIGATION_COMMANDS,
    SEA_LEVEL_FRAMES,
    TERRAIN_FRAMES,
    MavCommand,
)
from mfrl_planner.mission.mavlink.interpreter import ExecutedItem, MissionRun
from mfrl_planner.mission.mavlink.items import FirmwareKind, Item, MissionFile
from mfrl_planner.mission.mavlink.sequencing import CONDITIONS
from mfrl_planner.mission.mavlink.writer import Additions, with_additions
from mfrl_planner.planning.autopilot import AutopilotModel
from mfrl_planner.planning.options import Options
from mfrl_planner.routing.clear_path import VERTICAL_M, PathClearer
from mfrl_planner.routing.detour import DetourMargins
from mfrl_planner.routing.return_path import ReturnPathPlanner
from mfrl_planner.vehicle.description import Vehicle

SLACKS_M = (0.5, 1.5, 3.0, 6.0)  # beyond the track's error, for each attempt at a leg
WANTED_M = 1.0  # more than the least, where there is room; it leaves space for higher speeds
STRAIGHTENING_M = 6.0  # from an end of a leg, to a waypoint that keeps a curve near that end
_PLACE_CONDITIONS = set(CONDITIONS) - {MavCommand.CONDITION_YAW}


def added_waypoints(
    run: MissionRun,
    vehicle: Vehicle,
    options: Options,
    interpreted: Callable[[MissionFile], MissionRun],
) -> tuple[Additions, MissionRun]:
    """Return the waypoints to add to a file, and how it runs with them.

    Raises:
        ClearanceError: No waypoints were found that clear a leg.
    """
    additions: dict[int, list[Item]] = {}
    attempts, new = Counter[int](), run
    while True:
        model = AutopilotModel(vehicle, new.mission, options)
        if not (breaches := model.breaches()):
            return additions, new
        index_of = {item.label: index for index, item in enumerate(run.file.items)}
        index_of |= {item.label: index for index, added in additions.items() for item in added}
        faults = {}
        for step in new.steps:
            for leg in step.legs:
                if leg + 1 in breaches:
                    faults[index_of[new.file.items[step.item].label]] = breaches[leg + 1]
        errors_m = track_errors_m(vehicle, model.firmware)
        for index, fault in faults.items():
            try:
                if attempts[index] == len(SLACKS_M):
                    raise InfeasibleError(
                        "no added waypoint cleared it; move the waypoints near it"
                    )
                environment = options.environment or Environment()
                points_m = _detour_m(run, index, environment, errors_m, attempts[index])
            except InfeasibleError as error:
                where = f"on its way to {run.file.items[index].label}"
                raise ClearanceError(f"{where}, {model.firmware} {fault}, and {error}") from None
            additions[index] = _items(run, index, points_m)
            attempts[index] += 1
        new = interpreted(replace(run.file, items=with_additions(run.file, additions)))


def combined(first: Additions, count: int, second: Additions) -> Additions:
    """Join two sets of additions to a file of `count` items. `second` is to the first's result."""
    joined, place = {}, 0
    for index in range(count):
        items = []
        for item in first.get(index, []):
            items += [*second.get(place, []), item]
            place += 1
        joined[index] = [*items, *second.get(place, [])]
        place += 1
    return joined


def _detour_m(
    run: MissionRun, index: int, environment: Environment, errors_m: Floats, attempt: int
) -> Floats:
    """The points to fly through before the item `index`."""
    mission, item, step = run.mission, run.file.items[index], _step_to(run, index)
    assert mission.orders is not None
    points_m = mission.positions_m[step.legs.start : step.legs.stop + 1]
    level_m, vertical_m = errors_m[0] + SLACKS_M[attempt], errors_m[1] + SLACKS_M[attempt]
    if item.command == MavCommand.RETURN_TO_LAUNCH:
        height_m = points_m[:, 2].max() if len(points_m) > 3 else -math.inf  # only if it climbs
        paths = ReturnPathPlanner(points_m[-1:], mission.fences, height_m, level_m, environment)
        way_m = paths.waypoints_m(points_m[0], -math.inf)[:-1]
        return way_m[int(math.dist(way_m[0], points_m[0]) < VERTICAL_M) :]

    least_m = level_m, vertical_m, level_m
    wanted_m = level_m + WANTED_M, vertical_m + WANTED_M, level_m + WANTED_M
    clearer = PathClearer(environment, mission.fences, DetourMargins(wanted_m, least_m))
    start_m, end_m = points_m[:2]
    if item.command == MavCommand.LAND:
        end_m = clearer.above(points_m[-1], points_m[-2, 2])
    path_m = np.vstack([start_m, clearer.corners_m(start_m, end_m), end_m])
    # A landing's approach keeps the last height, and a leg above terrain is not a straight line.
    repeats_end = item.command == MavCommand.LAND or item.frame in TERRAIN_FRAMES
    added_m = list(path_m[1 : None if repeats_end else -1])
    cuts_corner = not added_m  # the line is clear, so the flight must leave it
    if cuts_corner or mission.orders.commands[step.legs.start] == MavCommand.SPLINE_WAYPOINT:
        added_m[:0] = _near_end_m(path_m[0], path_m[1])
    if not repeats_end and (cuts_corner or item.command == MavCommand.SPLINE_WAYPOINT):
        added_m += _near_end_m(path_m[-1], path_m[-2])
    return np.reshape(added_m, (-1, 3))


def _near_end_m(end_m: Floats, other_m: Floats) -> list[Floats]:
    share = STRAIGHTENING_M / max(math.dist(end_m, other_m), VERTICAL_M)
    return [end_m + share * (other_m - end_m)] if share < 1 / 3 else []


def _step_to(run: MissionRun, index: int) -> ExecutedItem:
    """The first run of an item that passes through the place before it, and not by a jump."""
    items = run.file.items
    if items[index].command == MavCommand.TAKEOFF:
        raise InfeasibleError("a take-off cannot be rerouted")
    for place, step in enumerate(run.steps):
        if step.item != index or not step.legs:
            continue
        before = list(
            takewhile(
                lambda earlier: items[earlier.item].command not in NAVIGATION_COMMANDS,
                reversed(run.steps[:place]),
            )
        )
        for earlier in before:
            if (waiting := items[earlier.item]).command in _PLACE_CONDITIONS:
                raise InfeasibleError(f"a waypoint would move what waits for {waiting.label}")
        if not any(earlier.jumps for earlier in before):
            return step
    raise InfeasibleError("a leg that begins with a jump cannot be rerouted; add waypoints to it")


def _items(run: MissionRun, index: int, points_m: Floats) -> list[Item]:
    """Waypoints above home, or above sea level on the way to an item that is."""
    home, goal = run.mission.home, run.file.items[index]
    assert home is not None
    frame, datum_m = HOME_FRAMES[0], 0.0
    if goal.frame in SEA_LEVEL_FRAMES and goal.has_position and not math.isnan(home.altitude_m):
        frame, datum_m = goal.frame, home.altitude_m
    heading = math.nan if run.file.autopilot is FirmwareKind.PX4 else 0.0  # each one's "not set"
    places_deg = latitudes_longitudes_deg(home, points_m[:, 0], points_m[:, 1])
    return [
        Item(
            *(0, f"added waypoint {number} before {goal.label}", MavCommand.WAYPOINT, frame),
            *(0.0, 0.0, 0.0, heading, round(latitude_deg, 7), round(longitude_deg, 7)),
            round(z_m + datum_m, 2) or 0.01,  # ArduPilot reads 0 as "keep the height"
            True,
        )
        for number, (latitude_deg, longitude_deg, z_m) in enumerate(
            np.column_stack([*places_deg, points_m[:, 2]]).tolist(), 1
        )
    ]
