"""Robust least squares on numbers of the vehicle file, with priors and uncertainty."""

import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy.optimize import least_squares

from mfrl_planner.arrays import Bools, Floats

OUTLIER_STDS = 2.0  # beyond this, a misfit counts in proportion and not as its square
MAX_CORRELATION = 0.95
IDENTIFIED_SHARE = 0.7  # of the prior's standard deviation, which the logs must get below
TOLERANCE = 1e-5
ON_BOUND_STDS = 1e-4
SIGNIFICANT_DIGITS = 5


class FitParameter(NamedTuple):
    """`key` is "section.name" in the vehicle file, or a bare name for what is not stored there."""

    key: str
    prior: float
    std: float
    low: float = 0.0
    high: float = math.inf


class Estimate(NamedTuple):
    prior: float
    value: float
    std: float
    identified: bool


class Misfits(NamedTuple):
    """Errors of one kind, in the order of time. Their spread is learnt, down to `min_std`."""

    values: Floats
    min_std: float


Values = Mapping[str, float]
Estimates = dict[str, Estimate]
Misfit = Callable[[Values], Sequence[Misfits]]


def values_of(estimates: Estimates) -> dict[str, float]:
    return {key: estimate.value for key, estimate in estimates.items()}


def rounded(value: Any) -> Any:
    """For a file that people read. Rows become tuples."""
    if np.ndim(value):
        return tuple(map(rounded, value))
    return float(f"{value:.{SIGNIFICANT_DIGITS}g}") if abs(value) > 1e-14 else 0.0


def robust_std(values: Floats) -> float:
    return 1.4826 * float(np.median(np.abs(values)))


def estimate(
    misfit: Misfit, unknowns: Sequence[FitParameter], start: Values | None = None
) -> Estimates:
    """What the logs do not identify is held at its prior, and the rest is fitted again."""
    problem = _Problem(misfit, unknowns)
    begun = [(start or {}).get(unknown.key, unknown.prior) for unknown in unknowns]
    steps = (np.array(begun) - problem.priors) / problem.stds
    free = np.ones(len(unknowns), bool)
    for _ in range(2):  # the second time with the spread of the misfits that remain
        steps, information = problem.solve(steps, free)
    shares = np.sqrt(np.diag(np.linalg.inv(information)))
    while free.any():
        left = np.diag(np.linalg.inv(information[np.ix_(free, free)]))
        if left.max() < IDENTIFIED_SHARE**2:
            break
        free[np.flatnonzero(free)[left.argmax()]] = False
    steps[~free] = 0.0
    if free.any() and not free.all():
        steps, _ = problem.solve(steps, free)
    values = problem.values(problem.snapped(steps))
    return {
        key: Estimate(
            prior, rounded(values[key]) if known else prior, float(share * std), bool(known)
        )
        for (key, prior, std, *_), share, known in zip(unknowns, shares, free, strict=True)
    }


class _Problem:
    """Its variables are steps from the priors, in their standard deviations."""

    def __init__(self, misfit: Misfit, unknowns: Sequence[FitParameter]) -> None:
        self._misfit, self._keys = misfit, [unknown.key for unknown in unknowns]
        self.priors, self.stds, *ends = np.array([unknown[1:] for unknown in unknowns]).T
        self._bounds = (np.array(ends) - self.priors) / self.stds

    def values(self, steps: Floats) -> dict[str, float]:
        return dict(zip(self._keys, (self.priors + self.stds * steps).tolist(), strict=True))

    def snapped(self, steps: Floats) -> Floats:
        """The solver stays strictly inside its bounds, which would write 4e-08 for 0."""
        for bound in self._bounds:
            steps = np.where(np.abs(steps - bound) < ON_BOUND_STDS, bound, steps)
        return steps

    def solve(self, steps: Floats, free: Bools) -> tuple[Floats, Floats]:
        """The best steps, and the information matrix of the free ones."""
        steps = steps.clip(*self._bounds)
        scales = [_scale(group) for group in self._misfit(self.values(steps))]

        def standardised(free_steps: Floats) -> Floats:
            steps[free] = free_steps
            groups = zip(self._misfit(self.values(steps)), scales, strict=True)
            parts = [worth * _softened(group.values / std) for group, (std, worth) in groups]
            return np.concatenate([*parts, free_steps])

        # Started on a bound, the solver takes its first tiny step for convergence.
        low, high = self._bounds[:, free]
        begun = steps[free].clip(low + 0.01, high - 0.01)
        best = least_squares(
            standardised, begun, bounds=(low, high), ftol=TOLERANCE, xtol=TOLERANCE, max_nfev=40
        )
        steps[free] = best.x
        return steps, best.jac.T @ best.jac


def _scale(group: Misfits) -> tuple[float, float]:
    """The spread, and what one misfit is worth: neighbours in time mostly repeat each other."""
    values = group.values.reshape(len(group.values), -1)
    repeated = np.sum(values[1:] * values[:-1]) / (np.sum(values**2) + 1e-30)
    correlation = float(np.clip(repeated, 0.0, MAX_CORRELATION))
    return max(robust_std(values), group.min_std), math.sqrt((1 - correlation) / (1 + correlation))


def _softened(misfits: Floats) -> Floats:
    """Their squares are the pseudo-Huber loss. SciPy's own would soften the priors too."""
    return (misfits * np.sqrt(2 / (1 + np.sqrt(1 + (misfits / OUTLIER_STDS) ** 2)))).ravel()
