"""Where the modelled track of a flight in mission mode breaks a limit of its environment."""

from collections.abc import Sequence

import numpy as np

from mfrl_planner.arrays import Bools, Floats
from mfrl_planner.autopilot.mission_mode.targets import LAND, TAKE_OFF
from mfrl_planner.autopilot.mission_mode.track import FlightTrack
from mfrl_planner.autopilot.tracking_error import VERTICAL_ERROR_FACTOR, position_error_m
from mfrl_planner.compiled.records import Table
from mfrl_planner.environment import Environment
from mfrl_planner.environment.environment import OBSTACLE
from mfrl_planner.environment.ground_points import leg_margins_m
from mfrl_planner.mission.fence import Fence, leg_clearances_m
from mfrl_planner.mission.mission import MIN_CORRIDOR_M
from mfrl_planner.vehicle.description import Vehicle

# How far real firmware may be from its model's track: in any direction, under it and over it.
# docs/mission_mode.md gives their source.
MODEL_ERRORS_M = {"PX4": (2.5, 1.75, 0.5), "ArduPilot": (1.0, 0.5, 0.5)}
FOLLOWING_ERROR_M = 2.0  # more, on a leg that follows the terrain
CHORDS = 4  # for each step of a track, which may be curved


def track_errors_m(vehicle: Vehicle, firmware: str) -> Floats:
    """Return how far the aircraft may be from the track, towards obstacles, terrain and ceiling."""
    errors_m = np.array(MODEL_ERRORS_M[firmware])
    errors_m += position_error_m(vehicle) * np.array([1, *[VERTICAL_ERROR_FACTOR] * 2])
    errors_m[OBSTACLE] = errors_m.max()
    return errors_m


def track_breaches(
    environment: Environment,
    fences: Sequence[Fence],
    targets: Table,
    track: FlightTrack,
    errors_m: Floats,
    follows: Bools,
) -> dict[int, str]:
    """Describe the worst breach on the way to each waypoint that has one, in flying order.

    `follows` marks the waypoints whose legs follow the terrain. The ground is no limit
    for a vertical take-off or landing.
    """
    fine = track.subdivided(np.full(len(track.times_s) - 1, CHORDS))
    vertical = targets[np.isin(targets["kind"], (TAKE_OFF, LAND))]
    grounded_waypoints = np.append(vertical["waypoint"], 0)  # the start is on the first leg too
    aloft = ~np.isin(fine.waypoints[1:], grounded_waypoints)
    waypoints = np.append(fine.waypoints[1:][aloft], vertical["waypoint"])
    starts_m = np.vstack([fine.positions_m[:-1][aloft], vertical["start_m"]])
    ends_m = np.vstack([fine.positions_m[1:][aloft], vertical["position_m"]])
    grounded = np.arange(len(waypoints)) >= aloft.sum()
    needed_m = errors_m + FOLLOWING_ERROR_M * (follows[waypoints] & ~grounded)[:, None]
    reach_m = errors_m.max() + FOLLOWING_ERROR_M + 1
    margins_m = leg_margins_m(environment.free_space, starts_m, ends_m, grounded, reach_m)
    spare_m = (margins_m - needed_m).min(axis=1)

    breaches: dict[int, str] = {}
    broken = np.flatnonzero(~(spare_m >= 0))
    broken = broken[spare_m[broken].argsort()]
    for line in broken[np.unique(waypoints[broken], return_index=True)[1]]:
        breaches[int(waypoints[line])] = str(environment.fault(margins_m[line], needed_m[line]))
    clearances_m, nearest = leg_clearances_m(fine.positions_m, fences)
    for line in np.flatnonzero(clearances_m < MIN_CORRIDOR_M):
        fault = "leaves inclusion" if fences[nearest[line]].inclusion else "enters exclusion"
        waypoint = max(int(fine.waypoints[line + 1]), 1)
        breaches.setdefault(waypoint, f"{fault} fence {nearest[line] + 1}")
    return dict(sorted(breaches.items()))
