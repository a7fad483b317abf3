"""A logged route beside the model's flight of it: the times at which both pass the same places."""

from typing import NamedTuple

import numpy as np

from mfrl_planner.arrays import Bools, Floats, Ints
from mfrl_planner.identification.autopilot.routes import LoggedRoute
from mfrl_planner.identification.autopilot.tracks import (
    STRAIGHT_M,
    LoggedTrack,
    apexes,
    bisectors,
    evenly_sampled,
)
from mfrl_planner.mission.mission import Mission
from mfrl_planner.planning.autopilot import AutopilotFlight, fly_as_autopilot
from mfrl_planner.planning.options import Options
from mfrl_planner.vehicle import Vehicle

# A leg is timed at its middle, and at these shares of it from each end, or at most these distances.
CHECKPOINT_SHARES, CHECKPOINT_M = np.array([0.12, 0.25, 0.38]), np.array([3.0, 10.0, 30.0])
CHECKPOINTS = 2 * len(CHECKPOINT_SHARES) + 1
CLEAR_OF_GROUND_M = 50.0
MAX_CUT_SHARE = 0.4  # of the shorter leg, by which a corner may be cut


class Comparison(NamedTuple):
    """The times at the checkpoints, and the spans between them. A leg has `CHECKPOINTS`."""

    logged_s: Floats
    modelled_s: Floats
    flown: Bools  # the spans that the autopilot flew, without those that hold a stop
    waypoints_m: Floats
    flight: AutopilotFlight

    @property
    def errors_s(self) -> Floats:
        """The modelled less the logged time of each span."""
        return np.diff(self.modelled_s - self.logged_s)


def compare(vehicle: Vehicle, route: LoggedRoute, options: Options) -> Comparison:
    """Fly the vehicle's autopilot along a logged route.

    A log shows where the aircraft turned, which is short of the waypoint. So each waypoint is first
    moved out, until the model turns where the aircraft did.

    Raises `InfeasibleError` if the vehicle cannot fly it.
    """
    corners_m = route.corners_m
    lift_m = np.array([0, 0, CLEAR_OF_GROUND_M - corners_m[:, 2].min()])
    corners_m, holds_s = corners_m + lift_m, route.still_s

    def fly(points_m: Floats) -> tuple[AutopilotFlight, LoggedTrack, Ints]:
        mission = Mission(points_m, hold_s=holds_s)
        flight = fly_as_autopilot(vehicle, mission, options, route.speeds_mps)
        track = evenly_sampled(*flight.track[:3])
        return flight, track, apexes(track, corners_m, flight.waypoint_times_s)

    _, track, turns = fly(corners_m)
    outward, lengths_m = bisectors(corners_m), np.linalg.norm(np.diff(corners_m, axis=0), axis=1)
    cuts_m = np.einsum("ij,ij->i", corners_m - track.position_m[turns], outward)
    most_m = np.pad(MAX_CUT_SHARE * np.minimum(lengths_m[1:], lengths_m[:-1]), 1)
    waypoints_m = corners_m + outward * cuts_m.clip(-most_m, most_m)[:, None]
    flight, track, turns = fly(waypoints_m)
    logged_turns_s = route.track.time_s[route.vertices[:, 0]]
    return Comparison(
        _checkpoint_times_s(route.track, route.corners_m, logged_turns_s),
        _checkpoint_times_s(track, corners_m, track.time_s[turns]),
        _flown_spans(route),
        waypoints_m,
        flight,
    )


def corner_waits_s(route: LoggedRoute, compared: Comparison) -> Floats:
    """Return the hold that explains each corner between regular legs, or NaN if it has no stop."""
    still_s, errors_s = route.still_s[1:-1], compared.errors_s[CHECKPOINTS - 1 :: CHECKPOINTS]
    return np.where(still_s > 0, still_s - errors_s, np.nan)[route.regular[1:] & route.regular[:-1]]


def take_off_delay_s(vehicle: Vehicle, route: LoggedRoute, options: Options) -> float | None:
    """Return how much later than the model the aircraft reached the middle of its first leg.

    It is None unless the track starts with a climb to the route. It raises as `compare` does.
    """
    track, (first_m, second_m) = route.track, route.corners_m[:2]
    ground_m, start = track.position_m[0], route.vertices[0, 1]
    climb_m, aside_m = first_m[2] - ground_m[2], np.hypot(*(first_m - ground_m)[:2])
    if climb_m < STRAIGHT_M or aside_m > climb_m or np.hypot(*track.velocity_mps[0, :2]) > 1:
        return None
    points_m = np.array([[*first_m[:2], ground_m[2]], first_m, second_m])
    points_m -= (0, 0, ground_m[2])
    flight = fly_as_autopilot(vehicle, Mission(points_m), options, route.speeds_mps[0])
    logged_turns_s = track.time_s[[start, route.vertices[1, 0]]]
    logged_s = _checkpoint_times_s(track, route.corners_m[:2], logged_turns_s) - track.time_s[0]
    modelled = evenly_sampled(*flight.track[:3])
    modelled_s = _checkpoint_times_s(modelled, points_m[1:], flight.waypoint_times_s[1:])
    return float((logged_s - modelled_s)[CHECKPOINTS // 2])


def _checkpoint_times_s(track: LoggedTrack, corners_m: Floats, turns_s: Floats) -> Floats:
    """When a track that turns at `turns_s` first passes each checkpoint, measured along its leg."""
    chords_m = np.diff(corners_m, axis=0)
    lengths_m = np.linalg.norm(chords_m, axis=1).clip(1e-6)
    starts_m = lengths_m.cumsum() - lengths_m
    rows = slice(*np.searchsorted(track.time_s, turns_s[[0, -1]]) + np.array([0, 1]))
    leg = np.searchsorted(turns_s[1:-1], track.time_s[rows])
    along_m = np.einsum("ij,ij->i", track.position_m[rows] - corners_m[leg], chords_m[leg])
    progress_m = starts_m[leg] + (along_m / lengths_m[leg]).clip(0, lengths_m[leg])
    ends_m = lengths_m[:, None]
    near_m = np.minimum(CHECKPOINT_SHARES * ends_m, CHECKPOINT_M)
    checkpoints_m = starts_m[:, None] + np.hstack([near_m, ends_m / 2, ends_m - near_m[:, ::-1]])
    return np.interp(checkpoints_m.ravel(), np.maximum.accumulate(progress_m), track.time_s[rows])


def _flown_spans(route: LoggedRoute) -> Bools:
    """Half a leg counts only if the leg beyond that end is regular too, since it sets the speed."""
    regular, half = np.pad(route.regular, 1), CHECKPOINTS // 2
    entered, left = regular[:-2] & route.regular, route.regular & regular[2:]
    turned = left & (route.still_s[1:] == 0)
    return np.column_stack([entered] * half + [left] * half + [turned]).ravel()[:-1]
