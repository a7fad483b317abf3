"""A yaw curve through targets, laid onto the pieces of a position curve."""

import numpy as np

from mfrl_planner.arrays import Floats, Ints
from mfrl_planner.compiled.algebra import zero
from mfrl_planner.compiled.jit import inner, kernel
from mfrl_planner.compiled.vectors import scratch
from mfrl_planner.trajectory.min_snap import min_acceleration
from mfrl_planner.trajectory.polynomial import (
    AXES,
    QUINTIC_TERMS,
    TERMS,
    YAW,
    expand_at,
    load_piece,
    piece_at,
)

OVERSHOOT_RAD = 0.005
STEEPEST_END = 1.5  # times the mean rate: a quintic with level ends no steeper is monotone
SNAP_TO_BREAK_S = 0.005


@inner
def _quintic(start: Floats, end: Floats, duration_s: float, terms: Floats) -> None:
    """Ascending coefficients from one (angle, rate, acceleration) to the next."""
    h = duration_s
    angle = end[0] - start[0] - h * start[1] - h * h * start[2] / 2
    rate = h * (end[1] - start[1] - h * start[2])
    acceleration = h * h * (end[2] - start[2])
    terms[0], terms[1], terms[2] = start[0], start[1], start[2] / 2
    terms[3] = (10 * angle - 4 * rate + acceleration / 2) / h**3
    terms[4] = (-15 * angle + 7 * rate - acceleration) / h**4
    terms[5] = (6 * angle - 3 * rate + acceleration / 2) / h**5


@inner
def _overshoots(terms: Floats, duration_s: float, end_rad: float) -> bool:
    low, high = min(terms[0], end_rad) - OVERSHOOT_RAD, max(terms[0], end_rad) + OVERSHOOT_RAD
    for step in range(1, 16):
        angle = 0.0
        for power in range(QUINTIC_TERMS - 1, -1, -1):
            angle = angle * duration_s * step / 16 + terms[power]
        if not low <= angle <= high:
            return True
    return False


@inner
def _limit_rate(states: Floats, durations_s: Floats, knot: int) -> None:
    """Limit the rate at a knot so that neither side of it overshoots."""
    before = (states[knot, 0] - states[knot - 1, 0]) / durations_s[knot - 1]
    after = (states[knot + 1, 0] - states[knot, 0]) / durations_s[knot]
    rate = min(abs(before + after) / 2, STEEPEST_END * min(abs(before), abs(after)))
    states[knot, 1] = np.sign(after) * rate if before * after > 0 else 0.0
    states[knot, 2] = 0.0


@kernel
def yaw_curve(times_s: Floats, angles_rad: Floats, start: Floats, settled_end: bool) -> Floats:
    """Quintic coefficients for each interval: the minimum-acceleration cubic where it can be.

    Beside a much shorter interval that cubic swings by whole turns, so wherever it overshoots its
    targets the rates are limited. `start` is the rate and the acceleration, or NaN for a free one.
    """
    count = len(times_s) - 1
    durations_s = np.empty(count)
    for i in range(count):
        durations_s[i] = times_s[i + 1] - times_s[i]
    cubic = min_acceleration(angles_rad, durations_s, start[0])
    states = np.zeros((count + 1, 3))
    for i in range(count):
        states[i, 0], states[i, 1], states[i, 2] = angles_rad[i], cubic[i, 1], 2 * cubic[i, 2]
    states[count, 0] = angles_rad[count]
    if not settled_end:
        states[count, 2] = 2 * cubic[-1, 2] + 6 * cubic[-1, 3] * durations_s[-1]
    if not np.isnan(start[1]):
        states[0, 2] = start[1]

    terms, limited = np.empty((count, QUINTIC_TERMS)), np.zeros(count, np.bool_)
    i = 0
    while i < count:
        _quintic(states[i], states[i + 1], durations_s[i], terms[i])
        if limited[i] or not _overshoots(terms[i], durations_s[i], angles_rad[i + 1]):
            i += 1
            continue
        limited[i] = True
        for knot in (i, i + 1):
            if 0 < knot < count:
                _limit_rate(states, durations_s, knot)
            elif knot == count or np.isnan(start[1]):
                states[knot, 2] = 0.0
        i = max(i - 1, 0)
    return terms


@kernel
def snapped_to_breaks(times_s: Floats, breaks_s: Floats) -> Floats:
    """Move each time onto a break that is very near, so that no sliver of a piece is left."""
    snapped = times_s.copy()
    for i, time_s in enumerate(times_s):
        piece = piece_at(breaks_s, time_s)
        before, after = breaks_s[piece], breaks_s[piece + 1]
        nearest = before if time_s - before < after - time_s else after
        if abs(nearest - time_s) < SNAP_TO_BREAK_S:
            snapped[i] = nearest
    return snapped


@kernel
def with_yaw(
    durations_s: Floats, breaks_s: Floats, coefficients: Floats, yaw_times_s: Floats, terms: Floats
) -> tuple[Floats, Floats, Ints]:
    """Durations and coefficients with yaw, cut at its knots; and the piece that each came from."""
    capacity = len(coefficients) + len(terms)
    lengths_s, parents = np.empty(capacity), np.empty(capacity, np.int64)
    cut = np.zeros((capacity, AXES, TERMS))
    position, unused = scratch(TERMS, zero()), scratch(TERMS, 0.0)
    moved, yaw = scratch(TERMS, zero()), scratch(TERMS, 0.0)
    count = interval = 0
    for piece in range(len(coefficients)):
        load_piece(coefficients, piece, position, unused)
        into_s, last = 0.0, False
        while not last:
            begin_s, yaw_end_s = breaks_s[piece] + into_s, yaw_times_s[interval + 1]
            last = yaw_end_s >= breaks_s[piece + 1]
            until_s = durations_s[piece] if last else yaw_end_s - breaks_s[piece]
            expand_at(position, TERMS, into_s, TERMS, moved)
            expand_at(
                terms[interval], QUINTIC_TERMS, begin_s - yaw_times_s[interval], QUINTIC_TERMS, yaw
            )
            for power in range(TERMS):
                cut[count, 0, power], cut[count, 1, power] = moved[power].x, moved[power].y
                cut[count, 2, power] = moved[power].z
                cut[count, YAW, power] = yaw[power] if power < QUINTIC_TERMS else 0.0
            lengths_s[count], parents[count], into_s = until_s - into_s, piece, until_s
            count += 1
            interval += yaw_end_s <= breaks_s[piece + 1]
    return lengths_s[:count], cut[:count], parents[:count]
