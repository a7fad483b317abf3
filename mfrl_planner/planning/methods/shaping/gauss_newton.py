"""The Gauss-Newton iteration. Later steps cover only the legs that have not converged."""

from dataclasses import dataclass, field

import numpy as np

from mfrl_planner.arrays import Ints
from mfrl_planner.constraints.barrier import Softness
from mfrl_planner.planning.methods.shaping.newton import newton_step, smooth
from mfrl_planner.planning.methods.shaping.problem import (
    SearchState,
    ShapingProblem,
    Spline,
    Window,
)
from mfrl_planner.planning.problem.segment import RouteSegment

# Barriers start soft, so that the first steps can be long.
SCHEDULE = [Softness(0.002, 3.0, 0.05), Softness(0.002, 20.0, 0.05), Softness(0.001, 100.0, 0.035)]
CONVERGED = 2e-3  # a predicted decrease, over the hover energy, that makes a step the last
SMOOTHING_S = 0.17
MAX_FINAL_STEPS = 16
MARGIN_SPANS = 8


@dataclass(eq=False)
class GaussNewton:
    """The optimiser for one segment. Its methods improve `spline` in place."""

    segment: RouteSegment
    problem: ShapingProblem
    spline: Spline
    iterations: float = 0.0  # in Newton steps on the whole segment
    search: SearchState = field(init=False)

    def __post_init__(self) -> None:
        self.search = SearchState(*np.ones((2, len(self.problem.legs))))

    def solve(self, window: Window) -> None:
        """Smooth the initial guess on a window, and optimise it with ever stiffer barriers."""
        smoothing_s = SMOOTHING_S * float(self.segment.envelope.agility.sluggishness)
        smooth(self.problem, self.spline, self.search, window, smoothing_s)
        for softness in SCHEDULE[:-1]:
            if not self.segment.out_of_time():
                self._step(window, softness)
        self.refine(window, MAX_FINAL_STEPS)

    def refine(self, window: Window, steps: int) -> None:
        """Take at most `steps` steps with the stiffest barriers, until the window converges."""
        first_span = self.problem.first_span
        for left in range(steps - 1, -1, -1):
            if self.segment.out_of_time() or self._step(window, SCHEDULE[-1]) < CONVERGED:
                return
            unconverged = self.search.predicted_decrease[slice(*window)] > 2 * CONVERGED
            legs = window.first_leg + unconverged.nonzero()[0]
            parts = self.windows_around(first_span[legs], first_span[legs + 1])
            if 0 < sum(stop - first for first, stop in parts) < 0.8 * (window[1] - window[0]):
                for part in parts:
                    self.refine(part, left)
                return

    def windows_around(self, first_spans: Ints, stop_spans: Ints) -> list[Window]:
        """Return windows that cover each range of spans, with `MARGIN_SPANS` on both sides."""
        first_span = self.problem.first_span
        firsts = (first_span.searchsorted(first_spans - MARGIN_SPANS, "right") - 1).tolist()
        stops = first_span.searchsorted(stop_spans + MARGIN_SPANS).tolist()
        windows: list[Window] = []
        for first, stop in zip(firsts, stops, strict=True):
            if windows and first < windows[-1].stop_leg:
                first = windows.pop().first_leg
            windows.append(Window(max(first, 0), min(stop, len(first_span) - 1)))
        return windows

    def _step(self, window: Window, softness: Softness) -> float:
        self.iterations += (window.stop_leg - window.first_leg) / len(self.problem.legs)
        physics = self.segment.envelope.physics
        return newton_step(physics, self.problem, self.spline, self.search, window, softness)
