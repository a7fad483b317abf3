"""A goal in the flight frame, with the rules that keep it off the ground."""

import math
from dataclasses import replace

import numpy as np

from mfrl_planner.arrays import Floats
from mfrl_planner.errors import MissionError
from mfrl_planner.executor.geofence import translated
from mfrl_planner.executor.goals.goal import FlightRequest
from mfrl_planner.mission import Mission
from mfrl_planner.mission.ground import (
    GROUND_TOLERANCE_M,
    is_above_ground,
    is_below_ground,
    is_on_ground,
)

START_RADIUS_M = 3.0  # a first waypoint on the ground this near the vehicle stands for the vehicle
MAX_LANDING_DEPTH_M = 3.0  # below the ground at home; an estimate of height may be this far off


def in_flight_frame(request: FlightRequest, offset_m: Floats, vehicle_m: Floats) -> FlightRequest:
    """A request from the odometry's frame, with `land` set if it ends on the ground.

    Raises `MissionError` if it would touch the ground anywhere but at its start and its end.
    """
    given = request.mission
    positions_m = given.positions_m - offset_m
    heights_m, last = positions_m[:, 2], len(given) - 1
    low = ~is_above_ground(heights_m)
    at_zero = request.lands_at_zero and is_on_ground(given.positions_m[last, 2])
    on_ground = low & (
        heights_m >= -(GROUND_TOLERANCE_M if request.below_home else MAX_LANDING_DEPTH_M)
    )
    land = request.land or at_zero or bool(on_ground[last])

    aside_m = np.hypot(*(positions_m - vehicle_m)[:, :2].T)
    at_start = on_ground & (aside_m <= START_RADIUS_M)
    first = min(int(np.append(at_start, False).argmin()), last)
    # Waypoints that repeat the landing, as a hold there does, are part of it.
    end = last
    while land and end > first and math.dist(*positions_m[end - 1 : end + 1]) <= GROUND_TOLERANCE_M:
        end -= 1
    if not request.below_home:
        if land and (at_zero or on_ground[end]):
            heights_m[end] = 0.0 if at_zero else max(heights_m[end], 0.0)
            low[end] = False
        for row in first + np.flatnonzero(low[first : end + 1])[:1]:
            raise MissionError(_too_low(given, row, offset_m[2], heights_m[row]))
    if (
        land
        and first == end
        and aside_m[end] > max(vehicle_m[2] - heights_m[end], 0.0)
        and not (request.land and is_above_ground(heights_m[end]))
    ):
        raise MissionError(
            f"{given.describe(end)} is on the ground, {aside_m[end]:.1f} m away. Give it a "
            "height, or to land there put a waypoint above it first"
        )
    mission = _part(given, positions_m, slice(first, end + 1), 0)
    if land:
        mission.hold_s[-1] = 0.0
    mission.fences = translated(given.fences, -offset_m)
    return replace(request, mission=mission, land=land, skipped=first)


def remaining(request: FlightRequest, passed: int) -> FlightRequest:
    """Return the request without its first `passed` waypoints. The last one is always kept."""
    mission = request.mission
    first = min(passed - request.skipped, len(mission) - 1)
    rest = _part(mission, mission.positions_m, slice(first, len(mission)), request.skipped)
    options = {name: value for name, value in request.options.items() if name != "deadline_s"}
    return replace(request, mission=rest, options=options, skipped=request.skipped + first)


def _part(mission: Mission, positions_m: Floats, rows: slice, skipped: int) -> Mission:
    numbers = range(skipped + rows.start + 1, skipped + rows.stop + 1)
    return Mission(
        positions_m[rows],
        yaw_rad=mission.yaw_rad[rows],
        hold_s=mission.hold_s[rows],
        speed_mps=mission.speed_mps[rows],
        corridor_m=mission.corridor_m[rows],
        labels=[f"number {number} of the goal" for number in numbers] if numbers[0] > 1 else (),
    )


def _too_low(mission: Mission, row: int, ground_m: float, height_m: float) -> str:
    where = f"{mission.describe(row)} is at z = {mission.positions_m[row, 2]:g} m"
    if is_below_ground(height_m):
        return (
            f"{where}, and the ground at home is at z = {ground_m:.1f} m. If the terrain is "
            "lower there, set below_home"
        )
    return f"{where}, on the ground. Only the last waypoint may be; send one goal for each flight"
