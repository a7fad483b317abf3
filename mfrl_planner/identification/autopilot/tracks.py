"""The path of a flight, and the straight legs that it is made of."""

from typing import NamedTuple

import numpy as np
from scipy.interpolate import CubicHermiteSpline

from mfrl_planner.arrays import Floats, Ints
from mfrl_planner.logs.motion import MotionSamples
from mfrl_planner.logs.stillness import runs
from mfrl_planner.trajectory.corners import MIN_TURN_RAD, turns_rad

STEP_S = 0.2
STRAIGHT_M = 2.5  # how far an autopilot strays from a straight leg
ROUNDED_M = 3.5  # the same, beside a corner that it cuts
STILL_MPS, MIN_STOP_S = 0.4, 1.5


class LoggedTrack(NamedTuple):
    """The time in the air of one take-off, at even steps."""

    time_s: Floats
    position_m: Floats
    velocity_mps: Floats


def tracks_of(samples: MotionSamples) -> list[LoggedTrack]:
    """Return a track for each take-off in a log's motion."""
    landings = np.flatnonzero(np.diff(samples.time_s) > 2 * samples.step_s[1:]) + 1
    flights = np.split(np.arange(len(samples.time_s)), landings)
    thinned = (samples.take(rows).thinned(STEP_S) for rows in flights)
    tracks = (LoggedTrack(one.time_s, one.position_m, one.velocity_mps) for one in thinned)
    return [track for track in tracks if len(track.time_s) > 2]


def evenly_sampled(time_s: Floats, position_m: Floats, velocity_mps: Floats) -> LoggedTrack:
    """Return the track through samples at uneven times, as the autopilot's model gives them."""
    distinct = np.diff(time_s, append=np.inf) > 1e-6
    curve = CubicHermiteSpline(time_s[distinct], position_m[distinct], velocity_mps[distinct])
    even_s = np.append(np.arange(time_s[0], time_s[-1], STEP_S), time_s[-1])
    return LoggedTrack(even_s, curve(even_s), curve(even_s, 1))


def vertices_of(track: LoggedTrack) -> Ints:
    """Return a row for each corner, stop and end: the samples of the arrival and the departure."""
    position_m, last = track.position_m, len(track.time_s) - 1
    stops = runs(np.linalg.norm(track.velocity_mps, axis=1) < STILL_MPS) - (0, 1)
    stops = stops[np.diff(track.time_s[stops]).ravel() >= MIN_STOP_S]
    vertices = [[0, 0]]
    for arrival, departure in [*stops.tolist(), [last, last]]:
        start = vertices[-1][1]
        path_m = position_m[start : arrival + 1]
        if np.ptp(path_m, axis=0).max() < STRAIGHT_M:  # it has not left the last stop
            vertices[-1][1] = departure
            continue
        vertices += [[start + corner] * 2 for corner in _corners(path_m)] + [[arrival, departure]]
    return np.array(vertices)


def apexes(track: LoggedTrack, points_m: Floats, times_s: Floats) -> Ints:
    """Return the sample that reaches furthest into each corner, which is passed near `times_s`."""
    corner = np.searchsorted((times_s[1:] + times_s[:-1]) / 2, track.time_s)
    reach_m = np.einsum("ij,ij->i", track.position_m, bisectors(points_m)[corner])
    lasts = np.searchsorted(corner, np.arange(len(points_m)), side="right") - 1
    return np.lexsort((reach_m, corner))[lasts.clip(0)]


def bisectors(points_m: Floats) -> Floats:
    """Return the unit vector that points out of each corner. At an end, it is along the leg."""
    return _unit(-np.diff(np.pad(_unit(np.diff(points_m, axis=0)), ((1, 1), (0, 0))), axis=0))


def _unit(vectors: Floats) -> Floats:
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True).clip(1e-9)


def _corners(path_m: Floats) -> list[int]:
    """The inner corners of a path, by the Ramer-Douglas-Peucker method."""
    kept, spans = [0, len(path_m) - 1], [(0, len(path_m) - 1)]
    while spans:
        start, end = spans.pop()
        corner, distance_m = _furthest(path_m, start, end)
        if distance_m > STRAIGHT_M:
            kept.append(corner)
            spans += [(start, corner), (corner, end)]
    kept = _with_rounded_corners_joined(path_m, _without_needless(path_m, sorted(kept)))
    for index in range(1, len(kept) - 1):
        kept[index] = _furthest(path_m, kept[index - 1], kept[index + 1])[0]
    return kept[1:-1]


def _without_needless(path_m: Floats, kept: list[int]) -> list[int]:
    """Where laps overlap, the furthest point may lie in the middle of a leg."""
    while len(kept) > 2:
        spans = list(zip(kept, kept[2:], strict=False))
        distances_m = np.array([_furthest(path_m, *span)[1] for span in spans])
        is_slight = (turns_rad(path_m[kept]) < MIN_TURN_RAD) & (distances_m < 2 * STRAIGHT_M)
        needless = np.flatnonzero((distances_m < STRAIGHT_M) | is_slight)
        if not len(needless):
            break
        for index in needless[np.diff(needless, prepend=-2) > 1][::-1]:  # never two neighbours
            del kept[index + 1]
    return kept


def _with_rounded_corners_joined(path_m: Floats, kept: list[int]) -> list[int]:
    """A wide turn may have a vertex at each end, where one in its middle will do."""
    for index in range(len(kept) - 3, 0, -1):
        if index + 2 < len(kept):
            before, first, second, after = kept[index - 1 : index + 3]
            middle = (first + second) // 2
            spans = (before, middle), (middle, after)
            if max(_furthest(path_m, *span)[1] for span in spans) < ROUNDED_M:
                kept[index : index + 2] = [middle]
    return kept


def _furthest(path_m: Floats, start: int, end: int) -> tuple[int, float]:
    """The sample between two others that strays most from their chord, and by how far.

    To turn back along the chord is to stray from it too.
    """
    if end - start < 2:
        return start, 0.0
    offsets_m, chord_m = path_m[start + 1 : end] - path_m[start], path_m[end] - path_m[start]
    length_m = max(float(np.linalg.norm(chord_m)), 1e-9)
    along_m = (offsets_m @ chord_m / length_m).clip(0, length_m)
    aside_m = np.linalg.norm(offsets_m - np.outer(along_m / length_m, chord_m), axis=1)
    back_m = np.maximum.accumulate(along_m) - along_m
    distances_m = aside_m if aside_m.max() >= back_m.max() else back_m
    return start + 1 + int(distances_m.argmax()), float(distances_m.max())
