"""Tightening the optimiser's targets on the spans where the checker found a violation."""

import numpy as np

from mfrl_planner.arrays import Floats, Ints
from mfrl_planner.compiled.algebra import norm
from mfrl_planner.compiled.jit import kernel
from mfrl_planner.compiled.vectors import vec
from mfrl_planner.constraints.bounds import Agility
from mfrl_planner.constraints.checker import ALLOWED
from mfrl_planner.constraints.registry import KINDS, ROTOR_HIGH, ROTOR_LOW, repair_all
from mfrl_planner.planning.methods.shaping.problem import CLOSED_RULE, LONG_RULE, ShapingProblem
from mfrl_planner.trajectory.curve import Curve

NEIGHBOUR_SHARE = 0.4
WEIGHT_GROWTH = 1.3  # of the barriers on a span, for each limit that it breaks
MARGIN = 0.006  # beyond the excess, for each round so far
MIN_SNAP_MPS4 = 30.0  # a snap below this is not the cause of a rotor's overload


@kernel
def tighten(
    agility: Agility, problem: ShapingProblem, path: Curve, curve: Curve, usage: Floats, rounds: int
) -> Ints:
    """Tighten the targets where `curve` violates a limit, and return the indices of those spans.

    `curve` is `path` with yaw added, and `rounds` counts the earlier repairs.
    """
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

    broken, amounts = np.zeros(len(spans), np.bool_), np.empty(KINDS)
    for index, span in enumerate(spans):
        before, after = max(index - 1, 0), min(index + 1, len(spans) - 1)
        for kind in range(KINDS):
            beside = max(excess[before, kind], excess[after, kind])
            amounts[kind] = max(excess[index, kind], NEIGHBOUR_SHARE * beside)
            if amounts[kind] > 0:
                span.limit_weight_s *= WEIGHT_GROWTH
            broken[index] |= excess[index, kind] > 0
        repair_all((span, legs[span.leg], agility), amounts)
        if broken[index]:  # use more quadrature points, since the violation lay between them
            span.rule = CLOSED_RULE if span.rule < CLOSED_RULE else LONG_RULE
        rotors = 0.0
        for kind in (ROTOR_HIGH, ROTOR_LOW):
            rotors = max(rotors, excess[before, kind], excess[index, kind])
        if rotors > 0:
            terms = path.coefficients[index]
            snap_mps4 = max(24 * norm(vec(terms[0, 4], terms[1, 4], terms[2, 4])), MIN_SNAP_MPS4)
            span.snap_mps4 = min(span.snap_mps4, snap_mps4) / (1 + min(1.5 * rotors, 1.0))
    return broken.nonzero()[0]
