"""The mission that a track was flown to: its corners, stops and commanded speeds."""

from typing import NamedTuple

import numpy as np

from mfrl_planner.arrays import Bools, Floats, Ints
from mfrl_planner.identification.autopilot.tracks import LoggedTrack, apexes, vertices_of
from mfrl_planner.trajectory.corners import is_level, turns_rad

MIN_LEG_M = 6.0
MIDDLE = 0.15, 0.85  # the part of a leg that is clear of its corners
MAX_COURSE_ERROR_RAD = np.radians(10)
MAX_BEND_SHARE = 0.15  # of the turns at a leg's ends; on a circle it is 0.2
MAX_DIP_SHARE = 0.25  # of a leg's top speed
MIN_LEGS, MIN_REGULAR_SHARE = 2, 0.7
CRUISE_SHARE, MIN_CRUISE_S = 0.94, 2.0  # a leg cruises if it keeps this share of its top speed
NEW_SPEED_SHARE = 0.1
# A slope may be flown at the vertical limit if it has this share of the flight's highest rate.
LIMIT_SHARE, MIN_VERTICAL_LIMIT_MPS = 0.7, 0.6
SETTLING_S = 6.0  # on a longer leg, the very highest speed is an overshoot or a gust
# People command round speeds: each step in m/s, and by what share a flown speed may miss it.
ROUND_SPEEDS = (1.0, 0.045), (0.5, 0.03)


class LoggedRoute(NamedTuple):
    """The part of a track that an autopilot flew. A leg joins each vertex to the next."""

    track: LoggedTrack
    vertices: Ints  # the samples of the arrival and of the departure
    regular: Bools  # for each leg: whether it is straight, about level and evenly flown
    speeds_mps: Floats  # for each leg: the commanded horizontal speed
    limits_mps: Floats  # for each leg: its rate of climb if that holds it back, and else 0

    @property
    def corners_m(self) -> Floats:
        """Where the aircraft turned or stopped, which may be short of the waypoint."""
        return self.track.position_m[self.vertices[:, 0]]

    @property
    def still_s(self) -> Floats:
        """How long the aircraft stood still at each vertex."""
        return np.diff(self.track.time_s[self.vertices]).ravel()

    def part(self, first: int, count: int) -> "LoggedRoute":
        """Return `count` legs from the leg `first`, or as many as there are."""
        legs, vertices = slice(first, first + count), self.vertices[first : first + count + 1]
        speeds_mps, limits_mps = self.speeds_mps[legs], self.limits_mps[legs]
        return LoggedRoute(self.track, vertices, self.regular[legs], speeds_mps, limits_mps)


class _LegMotion(NamedTuple):
    regular: bool
    top_mps: float  # horizontal
    cruises: bool  # whether it keeps that speed for a while
    rise_mps: float  # at that speed


_IRREGULAR = _LegMotion(False, 0.0, False, 0.0)


def route_of(track: LoggedTrack) -> LoggedRoute | None:
    """Return the track from its first regular leg to its last, or None if it is not a mission."""
    vertices = vertices_of(track)
    if len(vertices) <= MIN_LEGS:
        return None
    passes = vertices[:, 1] == vertices[:, 0]
    points_m, times_s = track.position_m[vertices[:, 0]], track.time_s[vertices[:, 0]]
    vertices[passes] = apexes(track, points_m, times_s)[passes, None]
    points_m = track.position_m[vertices[:, 0]]
    turns = np.where(passes, np.pad(turns_rad(points_m), 1, constant_values=np.pi), np.pi)
    legs = [
        _leg_motion(track, vertices[leg, 1], vertices[leg + 1, 0], turns[leg : leg + 2].mean())
        for leg in range(len(vertices) - 1)
    ]
    regular, top_mps, cruises, rise_mps = map(np.array, zip(*legs, strict=True))
    level_m = np.hypot(*np.diff(points_m, axis=0)[:, :2].T)
    if (regular & cruises).sum() < MIN_LEGS or level_m @ regular < MIN_REGULAR_SHARE * sum(level_m):
        return None
    first, last = np.flatnonzero(regular)[[0, -1]].tolist()
    lowest_mps, highest_mps = np.quantile(track.velocity_mps[:, 2], [0.02, 0.98])
    fastest = np.abs(rise_mps) > LIMIT_SHARE * np.where(rise_mps > 0, highest_mps, -lowest_mps)
    at_limit = fastest & (np.abs(rise_mps) > MIN_VERTICAL_LIMIT_MPS)
    speeds_mps = _commanded_mps(legs, at_limit)
    held_back = at_limit & regular & cruises & (top_mps < (1 - NEW_SPEED_SHARE) * speeds_mps)
    route = LoggedRoute(track, vertices, regular, speeds_mps, held_back * rise_mps)
    return route.part(first, last + 1 - first)


def _leg_motion(track: LoggedTrack, start: int, end: int, turn_rad: float) -> _LegMotion:
    chord_m = track.position_m[end] - track.position_m[start]
    length_m = float(np.linalg.norm(chord_m))
    if end <= start or length_m < MIN_LEG_M or not is_level(chord_m):
        return _IRREGULAR
    along = (track.position_m[start:end] - track.position_m[start]) @ chord_m / length_m**2
    middle = start + np.flatnonzero((along > MIDDLE[0]) & (along < MIDDLE[1]))
    if len(middle) < 3:
        return _IRREGULAR
    velocity_mps = track.velocity_mps[middle, :2] @ (1, 1j)
    speed_mps, error_rad = np.abs(velocity_mps), np.angle(velocity_mps / (chord_m[:2] @ (1, 1j)))
    step_s = track.time_s[1] - track.time_s[0]
    top_mps = float(np.quantile(speed_mps, 0.85 if len(middle) * step_s > SETTLING_S else 1.0))
    before, after = np.maximum.accumulate(speed_mps), np.maximum.accumulate(speed_mps[::-1])[::-1]
    is_even = (np.minimum(before, after) - speed_mps).max() < MAX_DIP_SHARE * top_mps
    allowed_rad = min(MAX_COURSE_ERROR_RAD, MAX_BEND_SHARE * turn_rad)
    return _LegMotion(
        bool(is_even and np.sqrt(np.mean(error_rad**2)) < allowed_rad),
        top_mps,
        (speed_mps > CRUISE_SHARE * top_mps).sum() * step_s >= MIN_CRUISE_S,
        top_mps * chord_m[2] / np.hypot(*chord_m[:2]),
    )


def _commanded_mps(legs: list[_LegMotion], at_limit: Bools) -> Floats:
    """A command lasts until a leg is faster, or cruises more slowly.

    Short legs never reach it, and nor may those that climb or descend `at_limit`.
    """
    speeds_mps = np.empty(len(legs))
    cruises_mps: list[float] = []
    start, commanded_mps = 0, 0.0
    for index, (regular, top_mps, cruises, _) in enumerate(legs):
        cruises &= not (at_limit[index] and top_mps < (1 - NEW_SPEED_SHARE) * commanded_mps)
        change = top_mps / commanded_mps - 1 if cruises_mps else 0.0
        if regular and (abs(change) if cruises else change) > NEW_SPEED_SHARE:
            start, cruises_mps = index, []
        if regular and cruises:
            cruises_mps.append(top_mps)
            commanded_mps = as_commanded(float(np.median(cruises_mps)))
        elif regular and not cruises_mps:
            commanded_mps = max(commanded_mps, top_mps)
        speeds_mps[start : index + 1] = commanded_mps
    return speeds_mps


def as_commanded(speed_mps: float) -> float:
    """Return the round speed that a flown speed is close to, or else the speed itself."""
    for step_mps, share in ROUND_SPEEDS:
        nearest_mps = step_mps * round(speed_mps / step_mps)
        if abs(nearest_mps - speed_mps) < share * speed_mps:
            return nearest_mps
    return speed_mps
