"""Aiming further inside a limit on the spans where the checker found it broken."""

import math

import numpy as np

from mfrl_planner.arrays import Floats, Ints
from mfrl_planner.compiled.algebra import norm
from mfrl_planner.compiled.jit import inner, kernel
from mfrl_planner.compiled.vectors import vec
from mfrl_planner.planning.envelope import Agility
from mfrl_planner.planning.shaping.problem import (
    CLOSED_RULE,
    LONG_RULE,
    Problem,
    Span,
)
from mfrl_planner.trajectory.checker import ALLOWED, Curve
from mfrl_planner.trajectory.limits import (
    BODY_RATE,
    CLIMB,
    CORRIDOR,
    DESCENT,
    FLOOR,
    KINDS,
    ROTOR_HIGH,
    ROTOR_LOW,
    SPEED,
    TILT,
    Leg,
)

NEIGHBOUR_SHARE = 0.4
MARGIN = 0.006  # beyond the excess, for each round so far
LEAST_SNAP_MPS4 = 30.0  # less than this is not what overloads a rotor


@inner
def _tighten(agility: Agility, leg: Leg, span: Span, kind: int, excess: float) -> None:
    shrink = 1 / (1 + min(excess, 0.3))
    if kind in (ROTOR_HIGH, ROTOR_LOW):
        span.snap_weight *= 2
        span.body_rate_rad_per_s *= math.sqrt(shrink)
        if kind == ROTOR_HIGH:
            span.load = 1 + (min(span.load, agility.load) - 1) * shrink
    elif kind == SPEED:
        span.speed_mps = min(span.speed_mps, leg.speed_mps) * shrink
    elif kind == CLIMB:
        span.climb_mps *= shrink
    elif kind == DESCENT:
        span.descent_mps *= shrink
    elif kind == TILT:
        span.tilt_tangent *= shrink
    elif kind == BODY_RATE:
        span.body_rate_rad_per_s *= shrink
    elif kind == CORRIDOR:
        span.corridor_m *= shrink
    elif kind == FLOOR:
        span.floor_m = max(span.floor_m, leg.floor_m) + min(excess, 0.3 * span.floor_scale_m)
    span.limit_weight_s *= 1.3


@kernel
def tighten(
    agility: Agility, problem: Problem, path: Curve, curve: Curve, usage: Floats, rounds: int
) -> Ints:
    """Change the aims where `curve`, the `path` with yaw, breaks a limit; say on which spans."""
    spans, legs = problem.spans, problem.legs
    excess = np.zeros((len(spans), KINDS))
    index, span_end_s, clock_s = 0, path.durations_s[0], 0.0
    for piece, piece_s in enumerate(curve.durations_s):
        while clock_s + piece_s / 2 > span_end_s:
            index += 1
            span_end_s += path.durations_s[index]
        clock_s += piece_s
        for kind in range(KINDS):
            if not usage[piece, kind] <= ALLOWED:
                over = min(usage[piece, kind] - 1, 1.0) + MARGIN * (rounds + 1)
                excess[index, kind] = max(excess[index, kind], over)

    broken = np.zeros(len(spans), np.bool_)
    for index, span in enumerate(spans):
        before, after = max(index - 1, 0), min(index + 1, len(spans) - 1)
        for kind in range(KINDS):
            beside = max(excess[before, kind], excess[after, kind])
            amount = max(excess[index, kind], NEIGHBOUR_SHARE * beside)
            if amount > 0:
                _tighten(agility, legs[span.leg], span, kind, amount)
            broken[index] |= excess[index, kind] > 0
        if broken[index]:  # look where the checker did, between the points of a short rule
            span.rule = CLOSED_RULE if span.rule < CLOSED_RULE else LONG_RULE
        rotors = 0.0
        for kind in (ROTOR_HIGH, ROTOR_LOW):
            rotors = max(rotors, excess[before, kind], excess[index, kind])
        if rotors > 0:
            terms = path.coefficients[index]
            snap_mps4 = max(24 * norm(vec(terms[0, 4], terms[1, 4], terms[2, 4])), LEAST_SNAP_MPS4)
            span.snap_mps4 = min(span.snap_mps4, snap_mps4) / (1 + min(1.5 * rotors, 1.0))
    return broken.nonzero()[0]
