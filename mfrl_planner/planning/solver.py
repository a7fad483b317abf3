"""Flying a whole route: splitting it at its pauses, falling back where a method fails, joining."""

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

CRAWL = 3.0  # times the guessed duration; a lone min-snap piece under a speed limit takes 2.2
MAX_SPLITS = 32  # one within another; each solves what is left again


class SegmentInfeasible(Exception):
    """Not even the last resort keeps the limits on this leg."""

    def __init__(self, leg: int) -> None:
        self.leg = leg

    def explained(self, route: Route) -> InfeasibleError:
        return InfeasibleError(
            f"no plan was found that keeps the limits on {route.describe(self.leg)}"
        )


class Solution(NamedTuple):
    """Checked curves that follow one another, joined."""

    curve: Curve
    usage: Floats
    outcome: Outcome
    iterations: float

    @property
    def duration_s(self) -> float:
        """Added in the trajectory's own order, so that the two agree to the last digit."""
        return float(self.curve.durations_s.cumsum()[-1])


def solve_route(whole: RouteSegment, method: Method) -> Solution:
    paused = whole.legs["length_m"] == 0
    return _around(whole, paused.nonzero()[0].tolist(), pause, method)


def joined(parts: list[Solution]) -> Solution:
    """Legs are counted from 0 in each part, and through the whole in the result."""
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
    if attempt.curve is None or attempt.usage is None:
        raise SegmentInfeasible(int(attempt.failed_legs[0]))
    return Solution(attempt.curve, attempt.usage, attempt.outcome, attempt.iterations)


def _around(
    stretch: RouteSegment, special_legs: list[int], special: Method, method: Method, splits: int = 0
) -> Solution:
    """Fly each special leg alone in its own way, and the runs between them by the method."""
    alone = set(special_legs)
    stops = sorted({0, len(stretch.legs), *alone, *(leg + 1 for leg in alone)})
    parts = []
    for first, stop in pairwise(stops):
        part = stretch.between(first, stop)
        try:
            parts.append(accepted(special(part)) if first in alone else _run(part, method, splits))
        except SegmentInfeasible as failure:
            raise SegmentInfeasible(first + failure.leg) from None
    return joined(parts)


def _run(stretch: RouteSegment, method: Method, splits: int) -> Solution:
    if stretch.out_of_time() or splits > MAX_SPLITS:
        return accepted(stop_and_go(stretch))
    attempt = method(stretch)
    if attempt.curve is None:
        if stretch.out_of_time() or (stretch.moving and attempt.failed_legs[0] == 0):
            return accepted(stop_and_go(stretch))
        return _around(stretch, attempt.failed_legs.tolist(), stop_and_go, method, splits + 1)
    if attempt.outcome != Outcome.OPTIMISED or _crawls(stretch, attempt.curve):
        plain = stop_and_go(stretch)
        if plain.curve is not None and cost_j(stretch, plain.curve) < cost_j(
            stretch, attempt.curve
        ):
            return accepted(plain)
    return accepted(attempt)


def _crawls(stretch: RouteSegment, curve: Curve) -> bool:
    """One time scale for a whole curve lets a single slow leg hold back all the others.

    The paper's setting has no tilt limit. There its methods stay as published, to be compared.
    """
    limited = stretch.envelope.limits.tilt_rad < np.inf
    return limited and curve.durations_s.sum() > CRAWL * stretch.guess.durations_s.sum()


def cost_j(stretch: RouteSegment, curve: Curve) -> float:
    """Energy, plus time at its price."""
    profile = power_profile(stretch.envelope.physics, curve.durations_s, curve.coefficients)
    return float(profile.steps_s @ (profile.power_w + stretch.time_price_w))
