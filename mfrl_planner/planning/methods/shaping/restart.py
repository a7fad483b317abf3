"""Starting again, more slowly, on the legs where tighter aims did not help."""

from dataclasses import replace

import numpy as np

from mfrl_planner.arrays import Bools, Floats
from mfrl_planner.constraints.checker import ALLOWED
from mfrl_planner.planning.methods.shaping.descent import Descent
from mfrl_planner.planning.methods.shaping.problem import Problem, Spline
from mfrl_planner.planning.methods.shaping.setup import set_up
from mfrl_planner.trajectory.curve import Curve

SLOWER = 1.25
CENTRE = 3  # control point k + CENTRE belongs with span k


def restarted(old: Descent, curve: Curve, usage: Floats) -> Descent:
    """Each leg that broke a limit must take longer than it did; far from those, nothing changes."""
    before = old.stretch
    # An optimiser that went astray may have taken any time at all.
    taken_s = np.fmin(
        np.bincount(curve.leg_of_piece, curve.durations_s), SLOWER * before.guess.durations_s
    )
    failed = curve.leg_of_piece[~(usage <= ALLOWED).all(axis=1)]
    legs = before.legs.copy()
    min_s = legs["min_duration_s"]
    min_s[failed] = SLOWER * np.maximum(taken_s, min_s)[failed]
    stretch = replace(before, legs=legs)

    changed = stretch.guess.durations_s != before.guess.durations_s
    changed[failed] = True
    redo = np.convolve(changed, np.ones(5))[2:-2] > 0
    problem, spline = _spliced(old, *set_up(stretch, stretch.guess.durations_s), redo)
    descent = Descent(stretch, problem, spline, old.work)
    for window in descent.windows_around(
        problem.first_span[:-1][redo], problem.first_span[1:][redo]
    ):
        descent.solve(window)
    return descent


def _spliced(
    old: Descent, problem: Problem, spline: Spline, new_legs: Bools
) -> tuple[Problem, Spline]:
    """The new problem on some legs and the old one on the others, which a B-spline allows."""
    kept, fresh = ~new_legs[old.problem.spans["leg"]], new_legs[problem.spans["leg"]]
    spans = np.concatenate(
        [old.problem.spans[kept], problem.spans[fresh]], dtype=problem.spans.dtype
    )
    order = spans["leg"].argsort(kind="stable")

    def by_span(old_rows: np.ndarray, new_rows: np.ndarray) -> np.ndarray:
        return np.concatenate([old_rows[kept], new_rows[fresh]])[order]

    def by_control_point(old_rows: np.ndarray, new_rows: np.ndarray) -> np.ndarray:
        head, tail = (new_rows if new_legs[end] else old_rows for end in (0, -1))
        middle = by_span(old_rows[CENTRE:-2], new_rows[CENTRE:-2])
        return np.concatenate([head[:CENTRE], middle, tail[-2:]])

    return (
        problem._replace(
            spans=spans[order],
            first_span=spans["leg"][order].searchsorted(np.arange(len(new_legs) + 1)),
            level=by_control_point(old.problem.level, problem.level),
        ),
        Spline(
            by_span(old.spline.durations_s, spline.durations_s),
            by_control_point(old.spline.control, spline.control),
        ),
    )
