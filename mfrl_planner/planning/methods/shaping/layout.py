"""The placement of the knots: short spans around each waypoint, and one long span for cruise."""

import numpy as np

from mfrl_planner.arrays import Bools, Floats, Ints
from mfrl_planner.compiled.jit import inlined, inner, kernel
from mfrl_planner.compiled.records import Table
from mfrl_planner.constraints.bounds import Agility
from mfrl_planner.planning.methods.shaping.problem import DEGREE, FIXED, REACH
from mfrl_planner.planning.problem.timing import InitialTiming

# Times are for a body of sluggishness 1.
CORNER_SPAN_S = 0.25
REST_SPAN_S = 0.2
MOVING_START_SPAN_S = 0.05  # the start fixes the first spans almost wholly, so they are short
GROWTH = 1.4
QUICK_GROWTH = 2.0  # up to the corner span, beside a leg that is shorter than that
MIN_RAMP_S = 1.7
MAX_RAMP_SPANS = 14
ON_FLOOR_M = 0.05


@inlined
def _next_span_s(span_s: float, corner_s: float) -> float:
    return max(GROWTH * span_s, min(QUICK_GROWTH * span_s, corner_s))


@inner
def _fill_ramp(first_s: float, corner_s: float, cover_s: float, ramp: Floats) -> tuple[int, float]:
    """Fill `ramp` with growing durations. Return how many cover `cover_s`, and their sum."""
    needed, total_s = 0, 0.0
    for step in range(MAX_RAMP_SPANS):
        ramp[step] = _next_span_s(ramp[step - 1], corner_s) if step else first_s
        if total_s < cover_s or step < REACH:
            needed, total_s = step + 1, total_s + ramp[step]
    return needed, total_s


@kernel
def on_floor(points: Floats, legs: Table, moving: bool) -> Bools:
    """Return which points lie on a floor, and so must be passed in level flight."""
    touching = np.zeros(len(points), np.bool_)
    for leg in range(len(legs)):
        for point in (leg, leg + 1):
            touching[point] |= points[point, 2] - legs[leg].floor_m < ON_FLOOR_M
    touching[0] &= not moving
    return touching


@kernel
def lay_spans(
    agility: Agility,
    cruise_mps: Floats,
    timing: InitialTiming,
    touching: Bools,
    moving: bool,
    scale: float,
) -> tuple[Floats, Ints, Ints]:
    """Return each span's duration in seconds, each span's owner, and each leg's first span.

    `scale` multiplies the durations of the short spans.
    """
    times_s, count, time_scale = timing.durations_s, len(cruise_mps), scale * agility.sluggishness
    corner_s = CORNER_SPAN_S * time_scale
    room = count * (2 * MAX_RAMP_SPANS + 1) + REACH
    durations_s, owners = np.empty(room), np.empty(room, np.int64)
    first_span = np.zeros(count + 1, np.int64)
    ramp = np.empty((2, MAX_RAMP_SPANS))
    for leg in range(count):
        time_s, starts_moving = times_s[leg], moving and leg == 0
        taken, ramps_s = [0, 0], 0.0
        for side in range(2):
            point = leg + side
            if 0 < point < count:
                first_s = min(corner_s, min(times_s[point - 1], times_s[point]) / 2)
            elif point == 0 and moving:
                first_s = min(2 * MOVING_START_SPAN_S * time_scale, time_s / 8)
            else:
                first_s = REST_SPAN_S * time_scale
            ramp_s = abs(cruise_mps[leg] - timing.corner_mps[point]) / agility.acceleration_mps2
            cover_s = max(0.9 * ramp_s, MIN_RAMP_S * time_scale)
            taken[side], covered_s = _fill_ramp(first_s, corner_s, cover_s, ramp[side])
            ramps_s += covered_s
        held = REACH if starts_moving else 0
        held_s = ramp[0, 0] / 2  # each
        time_s -= held * held_s

        cruising = time_s - ramps_s > 1.35 * min(ramp[0, taken[0] - 1], ramp[1, taken[1] - 1])
        if not cruising:  # the fewest spans that cover the leg, from its two ends by turns
            least = 3 + 2 * (leg == 0 or leg == count - 1) + (count == 1)
            least = max(least, DEGREE + 1 if touching[leg] or touching[leg + 1] else 0)
            taken[0], taken[1], ramps_s = 0, 0, 0.0
            while (ramps_s < time_s or sum(taken) < least) and max(taken) < MAX_RAMP_SPANS:
                side = int(ramp[1, taken[1]] < ramp[0, taken[0]])
                ramps_s += ramp[side, taken[side]]
                taken[side] += 1

        first = first_span[leg] + held
        durations_s[first - held : first], owners[first - held : first] = held_s, FIXED
        stop = first_span[leg + 1] = first + taken[0] + cruising + taken[1]
        fit = 1.0 if cruising else time_s / ramps_s
        for span in range(first, stop):
            step = span - first
            if cruising and step == taken[0]:
                durations_s[span], owners[span] = time_s - ramps_s, leg
                continue
            span_s = ramp[0, step] if step < taken[0] else ramp[1, stop - 1 - span]
            durations_s[span], owners[span] = (span_s, FIXED) if cruising else (span_s * fit, leg)
    return durations_s[: first_span[count]].copy(), owners[: first_span[count]], first_span
