"""Solving a whole route: split it at its pauses, fall back where a method fails, and join."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from mfrl_planner.arrays import Floats
from mfrl_planner.energy.forecast import power_profile
from mfrl_planner.errors import InfeasibleError
from mfrl_planner.planning.methods.stop_and_go import pause, stop_and_go
from mfrl_planner.planning.problem.route import Route
from mfrl_planner.planning.problem.segment import Attempt, Method, Outcome, RouteSegment
from mfrl_planner.trajectory.curve import Curve

MAX_SLOWDOWN = 3.0  # over the guessed duration; one min-snap piece at a speed limit takes 2.2
MAX_SPLITS = 32  # levels of recursion; each level solves the remaining legs again


class SegmentInfeasible(Exception):
    """Even the stop-and-go fallback cannot satisfy the limits on the leg with this index."""

    def __init__(self, leg: int) -> None:
        self.leg = leg

    def explained(self, route: Route) -> InfeasibleError:
        """Return the error for the user, which names the leg by its waypoint."""
        return InfeasibleError(
            f"no trajectory was found that satisfies the limits on {route.describe(self.leg)}"
        )


class Solution(NamedTuple):
    """A curve that has passed the checker, with its usage of each limit."""

    curve: Curve
    usage: Floats
    outcome: Outcome
    iterations: float

    @property
    def duration_s(self) -> float:
        """The duration, summed as `Trajectory` sums it, so that the two agree exactly."""
        return float(self.curve.durations_s.cumsum()[-1])


def solve_route(whole: RouteSegment, method: Method) -> Solution:
    """Solve each segment between pauses by `method`, or raise `SegmentInfeasible`."""
    paused = whole.legs["length_m"] == 0
    return _solve_in_parts(whole, paused.nonzero()[0].tolist(), pause, method)


def solve_from_rest(route: Route, whole: RouteSegment, method: Method) -> Solution:
    """Like `solve_route`, but raise an `InfeasibleError` that names the leg of `route`."""
    try:
        return solve_route(whole, method)
    except SegmentInfeasible as failure:
        raise failure.explained(route) from None


def joined(parts: list[Solution]) -> Solution:
    """Join consecutive solutions, each of which counts its legs from 0."""
    if len(parts) == 1:
        return parts[0]
    durations, coefficients, legs = zip(*(part.curve for part in parts), strict=True)
    firsts = np.cumsum([0] + [of_piece[-1] + 1 for of_piece in legs[:-1]])
    curve = Curve(
        np.concatenate(durations),
        np.concatenate(coefficients),
        np.concatenate([of_piece + first for of_piece, first in zip(legs, firsts, strict=True)]),
    )
    usage = np.concatenate([part.usage for part in parts])
    return Solution(
        curve, usage, max(part.outcome for part in parts), sum(part.iterations for part in parts)
    )


def accepted(attempt: Attempt) -> Solution:
    """Return an attempt's solution, or raise `SegmentInfeasible` if it has none."""
    if attempt.curve is None or attempt.usage is None:
        raise SegmentInfeasible(int(attempt.failed_legs[0]))
    return Solution(attempt.curve, attempt.usage, attempt.outcome, attempt.iterations)


def _solve_in_parts(
    segment: RouteSegment, special_legs: list[int], special: Method, method: Method, splits: int = 0
) -> Solution:
    """Solve each of `special_legs` alone by `special`, and the legs between them by `method`."""
    alone = set(special_legs)
    stops = sorted({0, len(segment.legs), *alone, *(leg + 1 for leg in alone)})
    parts = []
    for first, stop in pairwise(stops):
        part = segment.between(first, stop)
        try:
            parts.append(
                accepted(special(part))
                if first in alone
                else _solve_with_fallback(part, method, splits)
            )
        except SegmentInfeasible as failure:
            raise SegmentInfeasible(first + failure.leg) from None
    return joined(parts)


def _solve_with_fallback(segment: RouteSegment, method: Method, splits: int) -> Solution:
    if segment.out_of_time() or splits > MAX_SPLITS:
        return accepted(stop_and_go(segment))
    attempt = method(segment)
    if attempt.curve is None:
        if segment.out_of_time() or (segment.moving and attempt.failed_legs[0] == 0):
            return accepted(stop_and_go(segment))
        return _solve_in_parts(
            segment, attempt.failed_legs.tolist(), stop_and_go, method, splits + 1
        )
    if attempt.outcome != Outcome.OPTIMISED or _is_too_slow(segment, attempt.curve):
        fallback, attempt_j = stop_and_go(segment), cost_j(segment, attempt.curve)
        if fallback.curve is not None and cost_j(segment, fallback.curve) < attempt_j:
            return accepted(fallback)
    return accepted(attempt)


def _is_too_slow(segment: RouteSegment, curve: Curve) -> bool:
    """Return whether uniform time scaling has let one slow leg slow down all the others.

    The paper's setting has no tilt limit. There its methods stay as published, for comparison.
    """
    limited = segment.envelope.limits.tilt_rad < np.inf
    return limited and curve.durations_s.sum() > MAX_SLOWDOWN * segment.guess.durations_s.sum()


def cost_j(segment: RouteSegment, curve: Curve) -> float:
    """Return a curve's energy plus its duration at the segment's price of time."""
    profile = power_profile(segment.envelope.physics, curve.durations_s, curve.coefficients)
    return float(profile.steps_s @ (profile.power_w + segment.time_price_w))
