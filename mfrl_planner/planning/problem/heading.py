"""Which way the aircraft faces along a route, and the time that turning takes."""

import math
from typing import NamedTuple

import numpy as np

from mfrl_planner.arrays import Bools, Floats
from mfrl_planner.constraints.bounds import Agility
from mfrl_planner.planning.problem.route import Route
from mfrl_planner.trajectory.curve import Curve
from mfrl_planner.trajectory.polynomial import YAW
from mfrl_planner.trajectory.yaw import snapped_to_breaks, with_yaw, yaw_curve

# A smooth turn from rest to rest peaks at these multiples of angle / time and angle / time^2.
PEAK_RATE = 1.95
PEAK_ACCELERATION = 6.0
STEEPEST_SLOPE = 0.98  # a leg that is nearer the vertical has no heading of its own


class Headings(NamedTuple):
    """Yaw angles in radians, unwrapped so that every turn is the short way round."""

    at_points: Floats  # kept where `given`, and wherever the aircraft stops
    given: Bools
    along_legs: Floats  # NaN where a leg has none

    def between(self, first: int, stop: int) -> "Headings":
        """Return the headings of the legs from `first` up to `stop`."""
        points = slice(first, stop + 1)
        return Headings(self.at_points[points], self.given[points], self.along_legs[first:stop])


def headings_of(route: Route, follow_path: bool, turning: bool) -> Headings | float:
    """Return the route's headings, or one angle in radians if the yaw never changes."""
    given = ~np.isnan(route.yaw_rad)
    if not (follow_path or turning):
        angles = route.yaw_rad[given]
        if angles.size == 0 or angles.min() == angles.max():
            return float(angles[0]) if angles.size else 0.0
    targets = np.full(2 * len(route.points) - 1, np.nan)  # points and legs by turns
    targets[::2] = route.yaw_rad
    if follow_path:
        east, north, up = route.legs["direction"].T
        turns_itself = (np.abs(up) < STEEPEST_SLOPE) & (route.legs["length_m"] > 0)
        turns_itself &= ~(given[:-1] & given[1:])
        targets[1::2] = np.where(turns_itself, np.arctan2(north, east), np.nan)
    known = np.flatnonzero(~np.isnan(targets))
    if known.size == 0:
        return 0.0
    targets[known] = np.unwrap(targets[known])

    # Between legs with headings the turn is shared evenly; otherwise it goes with distance.
    steps = np.ones(len(route.legs)) if follow_path else route.legs["length_m"] + 1e-9
    progress = np.concatenate(([0.0], np.repeat(steps, 2).cumsum()))
    filled = np.interp(progress, progress[known], targets[known])
    return Headings(filled[::2], given, targets[1::2])


def turning_times_s(headings: Headings, agility: Agility) -> tuple[Floats, Floats]:
    """Return each leg's time to turn onto its heading, and then on to the next point's."""
    at_points, along = headings.at_points, headings.along_legs
    halfway = np.where(np.isnan(along), (at_points[:-1] + at_points[1:]) / 2, along)
    halves = np.column_stack([halfway - at_points[:-1], at_points[1:] - halfway]).ravel()
    # Each half is half of a turn. One that goes on as its neighbours do needs no acceleration.
    kinks = np.abs(np.diff(halves, prepend=0.0, append=0.0))
    sharp = np.minimum(np.abs(halves), np.convolve(kinks, [1, 1, 1], "valid")[::2].repeat(2))
    times_s = np.maximum(
        PEAK_RATE * np.abs(halves) / agility.yaw_rate_rad_per_s,
        np.sqrt(PEAK_ACCELERATION * sharp / (2 * agility.yaw_acceleration_rad_per_s2)),
    )
    return times_s[::2], times_s[1::2]


def add_yaw(
    curve: Curve, headings: Headings | float, agility: Agility, start: Floats, settled_end: bool
) -> Curve:
    """Return the curve with yaw. `start` is the yaw rate and acceleration; NaN leaves one free."""
    if isinstance(headings, float):
        curve.coefficients[:, YAW, 0] = headings
        return curve
    breaks_s = np.concatenate(([0.0], curve.durations_s.cumsum()))
    arrivals_s = breaks_s[np.searchsorted(curve.leg_of_piece, np.arange(len(headings.at_points)))]
    times_s, angles_rad = _knots(headings, arrivals_s, agility, start)
    times_s, unique = np.unique(snapped_to_breaks(times_s, breaks_s), return_index=True)
    terms = yaw_curve(times_s, angles_rad[unique], start, settled_end)
    durations_s, coefficients, parents = with_yaw(
        curve.durations_s, breaks_s, curve.coefficients, times_s, terms
    )
    return Curve(durations_s, coefficients, curve.leg_of_piece[parents])


def _knots(
    headings: Headings, arrivals_s: Floats, agility: Agility, start: Floats
) -> tuple[Floats, Floats]:
    kept = headings.given.copy()
    kept[[0, -1]] = True
    times_s, angles_rad = [arrivals_s[kept]], [headings.at_points[kept]]

    own = ~np.isnan(headings.along_legs)
    if own.any():
        # Face along a leg from the end of one turn to the start of the next, or else halfway.
        onto_s, onward_s = (2 * times + 0.05 for times in turning_times_s(headings, agility))
        begin_s, end_s = arrivals_s[:-1] + onto_s, arrivals_s[1:] - onward_s
        has_room = end_s - begin_s > 0.2
        shared_s = arrivals_s[:-1] + np.diff(arrivals_s) * onto_s / (onto_s + onward_s)
        times_s += [np.where(has_room, begin_s, shared_s)[own], end_s[own & has_room]]
        angles_rad += [headings.along_legs[own], headings.along_legs[own & has_room]]

    # Stop a turn that is under way at once, or the yaw would drift far over a long first leg.
    rate, acceleration = start[0], np.nan_to_num(start[1])
    stopping_s = 0.3 + 2 * abs(rate) / agility.yaw_acceleration_rad_per_s2
    if (rate or acceleration) and 2 * stopping_s < min(
        t[t > 0].min(initial=math.inf) for t in times_s
    ):
        swing_rad = rate * stopping_s / 2 + acceleration * stopping_s**2 / 12
        times_s.append(np.array([stopping_s]))
        angles_rad.append(headings.at_points[:1] + swing_rad)
    return np.concatenate(times_s), np.concatenate(angles_rad)
