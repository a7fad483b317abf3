"""The unknowns and the data of one shaping problem."""

from typing import NamedTuple

import numpy as np

from mfrl_planner.arrays import Bools, Floats, Ints
from mfrl_planner.compiled.jit import inlined
from mfrl_planner.compiled.records import Record, Table
from mfrl_planner.constraints.registry import AIM_FIELDS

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


class Span(Record, more_floats=AIM_FIELDS):
    """What the optimiser aims for on one span: a little inside each limit; infinity for none."""

    leg: int
    owner: int  # the leg whose duration scales this span, or FIXED
    rule: int
    snap_weight: float  # snap is weighed and limited where the span begins
    snap_mps4: float
    limit_weight_s: float


class Spline(NamedTuple):
    durations_s: Floats
    control: Floats


class Search(NamedTuple):
    """What the optimiser remembers about each leg."""

    damping: Floats  # of its duration
    promise: Floats  # the decrease that the last step predicted there, for each second of flight


class Problem(NamedTuple):
    points: Floats
    legs: Table
    spans: Table
    first_span: Ints  # of each leg, and then the number of spans
    level: Bools  # control points whose height is fixed, because they lie on a floor
    head: int  # control points that the start fixes
    tail: int
    price_w: float
    unit_w: float  # the merit counts seconds at this power


class Window(NamedTuple):
    """Whole legs to optimise, while the state at each inner edge stays as it is."""

    first_leg: int
    stop_leg: int


@inlined
def free_control(problem: Problem, window: Window) -> tuple[int, int]:
    first, stop = problem.first_span[window.first_leg], problem.first_span[window.stop_leg]
    return (
        first + DEGREE if first > 0 else problem.head,
        stop if stop < len(problem.spans) else stop + DEGREE - problem.tail,
    )


@inlined
def owned_spans(problem: Problem, leg: int) -> tuple[int, int]:
    first, stop = problem.first_span[leg], problem.first_span[leg + 1]
    while problem.spans[first].owner == FIXED:
        first += 1
    while problem.spans[stop - 1].owner == FIXED:
        stop -= 1
    return first, stop


@inlined
def has_free_duration(problem: Problem, window: Window, leg: int) -> bool:
    first, stop = problem.first_span[window.first_leg], problem.first_span[window.stop_leg]
    low, high = owned_spans(problem, leg)
    return (first == 0 or low >= first + REACH) and (
        stop == len(problem.spans) or high <= stop - REACH
    )


@inlined
def leg_times_s(problem: Problem, durations_s: Floats, leg: int) -> tuple[float, float]:
    """A leg's duration, and the part of it that can change."""
    total_s = owned_s = 0.0
    for span in range(problem.first_span[leg], problem.first_span[leg + 1]):
        total_s += durations_s[span]
        owned_s += durations_s[span] * (problem.spans[span].owner == leg)
    return total_s, owned_s
