"""Consecutive legs that are flown without a stop: the problem that each method solves."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from enum import IntEnum
from functools import cached_property
from typing import NamedTuple

import numpy as np

from mfrl_planner.arrays import Floats, Ints
from mfrl_planner.compiled.clock import solve_clock_s
from mfrl_planner.compiled.records import Table
from mfrl_planner.constraints.checker import ALLOWED, usage_of
from mfrl_planner.planning.problem.envelope import Envelope, cruise_speeds
from mfrl_planner.planning.problem.heading import Headings, add_yaw
from mfrl_planner.planning.problem.timing import InitialTiming, guess_timing
from mfrl_planner.planning.problem.weather_limits import WeatherChecker
from mfrl_planner.trajectory.curve import NO_FLAW, Curve, find_flaw
from mfrl_planner.trajectory.polynomial import STATE_ORDERS

AT_REST_YAW = np.zeros(2)
NO_LEGS = np.zeros(0, np.int64)


class Outcome(IntEnum):
    """How a plan was produced, from best to worst. Every plan has passed the checker."""

    OPTIMISED = 0
    SLOWED = 1  # the optimiser's path, flown more slowly to meet a limit
    INTERRUPTED = 2  # the optimiser's path when the compute budget ran out
    STOP_AND_GO = 3  # the fallback, on one leg or more


class Attempt(NamedTuple):
    """A method's result: a curve, or the legs on which it could not satisfy the limits."""

    curve: Curve | None
    failed_legs: Ints = NO_LEGS
    outcome: Outcome = Outcome.OPTIMISED
    iterations: float = 0.0
    usage: Floats | None = None  # the checker's table for the curve


@dataclass(frozen=True, eq=False)
class RouteSegment:
    """Consecutive legs that end at rest. Snap is zero where two segments meet."""

    envelope: Envelope
    points: Floats
    legs: Table
    headings: Headings | float
    start: Floats  # rows from position to jerk, or to snap
    start_yaw: Floats  # rate, and acceleration or NaN
    settled_end: bool
    time_price_w: float
    give_up_at: float  # on the clock of `solve_clock_s`
    weather_checker: WeatherChecker | None = None  # where the wind or the air changes with height

    @cached_property
    def moving(self) -> bool:
        """Whether the segment starts in motion."""
        return bool(self.start[1:].any())

    @cached_property
    def lengths_m(self) -> Floats:
        """The distance between consecutive points. On a resumed leg it is what remains."""
        return np.linalg.norm(np.diff(self.points, axis=0), axis=1)

    @cached_property
    def cruise_mps(self) -> Floats:
        """Each leg's steady speed of least cost."""
        physics, limits, agility, *_ = self.envelope
        return cruise_speeds(physics, limits, agility, self.points, self.legs, self.time_price_w)

    @cached_property
    def guess(self) -> InitialTiming:
        """The analytic initial guess of the timing."""
        agility = self.envelope.agility
        return guess_timing(agility, self.points, self.legs, self.cruise_mps, self.start)

    def out_of_time(self) -> bool:
        """Return whether the compute budget has run out."""
        return solve_clock_s() > self.give_up_at

    def between(self, first: int, stop: int) -> "RouteSegment":
        """Return the legs from `first` up to `stop`, at rest at each new end."""
        if (first, stop) == (0, len(self.legs)):
            return self
        rest = np.zeros((STATE_ORDERS, 3))
        rest[0] = self.points[first]
        headings = self.headings
        return replace(
            self,
            points=self.points[first : stop + 1],
            legs=self.legs[first:stop],
            headings=headings if isinstance(headings, float) else headings.between(first, stop),
            start=rest if first else self.start,
            start_yaw=AT_REST_YAW if first else self.start_yaw,
            settled_end=self.settled_end or stop < len(self.legs),
        )

    def with_yaw(self, path: Curve) -> Curve:
        """Return the path with this segment's yaw added."""
        return add_yaw(path, self.headings, self.envelope.agility, self.start_yaw, self.settled_end)

    def usage(self, curve: Curve) -> Floats:
        """Return the checker's usage of each limit (column) on each piece (row)."""
        if self.weather_checker:
            return self.weather_checker.usage(self.envelope.limits, self.legs, curve)
        return usage_of(self.envelope.physics, self.envelope.limits, self.legs, *curve)

    def conclude(
        self,
        curve: Curve,
        usage: Floats,
        outcome: Outcome = Outcome.OPTIMISED,
        iterations: float = 0.0,
    ) -> Attempt:
        """Return an attempt with the curve if it is valid, and otherwise with the failing legs."""
        if not usage.max() <= ALLOWED:
            failed = np.unique(curve.leg_of_piece[~(usage <= ALLOWED).all(axis=1)])
            return Attempt(None, failed, outcome, iterations)
        flaw, leg = find_flaw(self.points, self.legs["radius_m"].copy(), self.start, *curve)
        if flaw != NO_FLAW:
            return Attempt(None, np.array([leg]), outcome, iterations)
        return Attempt(curve, NO_LEGS, outcome, iterations, usage)


Method = Callable[[RouteSegment], Attempt]
