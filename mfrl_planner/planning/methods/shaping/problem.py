"""The unknowns and the data of one shaping problem."""

from typing import NamedTuple

import numpy as np

from mfrl_planner.arrays import Bools, Floats, Ints
from mfrl_planner.compiled.jit import inlined
from mfrl_planner.compiled.records import Record, Table
from mfrl_planner.constraints.registry import TARGET_FIELDS

DEGREE = 5  # the lowest with continuous snap
POINTS = DEGREE + 1  # control points that shape one span
REACH = DEGREE - 1  # spans on each side whose durations shape it too
FIXED = -1  # the owner of a span whose duration does not change

# Quadrature rules on [0, 1], as rows padded to one length.
SHORT_RULE, EDGE_RULE, CLOSED_RULE, LONG_RULE = range(4)
_CLOSED = (np.sqrt([1, 3 / 7, 0, 3 / 7, 1]) * [-1, -1, 0, 1, 1], np.array([9, 49, 64, 49, 9]) / 90)
_GAUSS = np.polynomial.legendre.leggauss
_RULES = [_GAUSS(3), _GAUSS(4), _CLOSED, _GAUSS(8)]
RULE_SIZES = np.array([len(nodes) for nodes, _ in _RULES])
RULE_NODES = np.array([np.resize(np.add(nodes, 1) / 2, 8) for nodes, _ in _RULES])
RULE_WEIGHTS = np.array([np.resize(weights / 2, 8) for _, weights in _RULES])


class Span(Record, more_floats=TARGET_FIELDS):
    """One span's quadrature rule, weights and targets. An infinite target means no limit."""

    leg: int
    owner: int  # the leg whose duration scales this span, or FIXED
    rule: int
    snap_weight: float  # snap is weighed and limited where the span begins
    snap_mps4: float
    limit_weight_s: float


class Spline(NamedTuple):
    """The unknowns: each span's duration, and the control points in metres."""

    durations_s: Floats
    control: Floats


class SearchState(NamedTuple):
    """What the optimiser keeps for each leg between steps."""

    damping: Floats  # Levenberg-Marquardt damping of the leg's log-duration
    predicted_decrease: Floats  # of the merit in the last step, per second of flight


class ShapingProblem(NamedTuple):
    """The data that describe the optimisation of one segment."""

    points: Floats
    legs: Table
    spans: Table
    first_span: Ints  # of each leg, and then the number of spans
    level: Bools  # control points whose height is fixed, because they lie on a floor
    head: int  # control points that the start fixes
    tail: int
    price_w: float
    unit_w: float  # the merit is energy divided by this power, in seconds


class Window(NamedTuple):
    """A range of legs to optimise, while the state at each inner edge stays fixed."""

    first_leg: int
    stop_leg: int


@inlined
def free_control(problem: ShapingProblem, window: Window) -> tuple[int, int]:
    """Return the range (first, stop) of the control points that may move in a window."""
    first, stop = problem.first_span[window.first_leg], problem.first_span[window.stop_leg]
    return (
        first + DEGREE if first > 0 else problem.head,
        stop if stop < len(problem.spans) else stop + DEGREE - problem.tail,
    )


@inlined
def owned_spans(problem: ShapingProblem, leg: int) -> tuple[int, int]:
    """Return the range (first, stop) of the spans that scale with a leg's duration."""
    first, stop = problem.first_span[leg], problem.first_span[leg + 1]
    while problem.spans[first].owner == FIXED:
        first += 1
    while problem.spans[stop - 1].owner == FIXED:
        stop -= 1
    return first, stop


@inlined
def has_free_duration(problem: ShapingProblem, window: Window, leg: int) -> bool:
    """Return whether a leg's duration can change with no effect outside the window."""
    first, stop = problem.first_span[window.first_leg], problem.first_span[window.stop_leg]
    low, high = owned_spans(problem, leg)
    return (first == 0 or low >= first + REACH) and (
        stop == len(problem.spans) or high <= stop - REACH
    )


@inlined
def leg_times_s(problem: ShapingProblem, durations_s: Floats, leg: int) -> tuple[float, float]:
    """Return a leg's duration, and the part of it that can change."""
    total_s = owned_s = 0.0
    for span in range(problem.first_span[leg], problem.first_span[leg + 1]):
        total_s += durations_s[span]
        owned_s += durations_s[span] * (problem.spans[span].owner == leg)
    return total_s, owned_s
