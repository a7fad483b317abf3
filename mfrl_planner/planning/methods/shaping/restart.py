"""Restarting with longer durations on the legs where tighter targets did not help."""

from dataclasses import replace

import numpy as np

from mfrl_planner.arrays import Bools, Floats
from mfrl_planner.constraints.checker import ALLOWED
from mfrl_planner.planning.methods.shaping.gauss_newton import GaussNewton
from mfrl_planner.planning.methods.shaping.problem import ShapingProblem, Spline
from mfrl_planner.planning.methods.shaping.setup import set_up
from mfrl_planner.trajectory.curve import Curve

SLOWER = 1.25
CENTRE = 3  # control point k + CENTRE belongs with span k


def restarted(old: GaussNewton, curve: Curve, usage: Floats) -> GaussNewton:
    """Return a solved optimiser in which each leg that violated a limit takes longer.

    Legs far from those keep their solution.
    """
    before = old.segment
    # A diverged optimiser can return any durations, so they are capped.
    taken_s = np.fmin(
        np.bincount(curve.leg_of_piece, curve.durations_s), SLOWER * before.guess.durations_s
    )
    failed = curve.leg_of_piece[~(usage <= ALLOWED).all(axis=1)]
    legs = before.legs.copy()
    min_s = legs["min_duration_s"]
    min_s[failed] = SLOWER * np.maximum(taken_s, min_s)[failed]
    segment = replace(before, legs=legs)

    changed = segment.guess.durations_s != before.guess.durations_s
    changed[failed] = True
    redo = np.convolve(changed, np.ones(5))[2:-2] > 0
    problem, spline = _spliced(old, *set_up(segment, segment.guess.durations_s), redo)
    optimiser = GaussNewton(segment, problem, spline, old.iterations)
    firsts, stops = problem.first_span[:-1][redo], problem.first_span[1:][redo]
    for window in optimiser.windows_around(firsts, stops):
        optimiser.solve(window)
    return optimiser


def _spliced(
    old: GaussNewton, problem: ShapingProblem, spline: Spline, new_legs: Bools
) -> tuple[ShapingProblem, Spline]:
    """Return the new problem and spline on `new_legs`, joined to the old ones on the others."""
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
