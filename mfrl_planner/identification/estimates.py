"""Robust maximum a posteriori estimation of vehicle parameters, with their uncertainty."""

import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy.optimize import least_squares

from mfrl_planner.arrays import Bools, Floats

OUTLIER_STDS = 2.0  # beyond this, the loss grows linearly and not quadratically
MAX_CORRELATION = 0.95
IDENTIFIED_SHARE = 0.7  # a parameter is identified if posterior std / prior std is below this
TOLERANCE = 1e-5
ON_BOUND_STDS = 1e-4
SIGNIFICANT_DIGITS = 5


class FitParameter(NamedTuple):
    """A parameter with its Gaussian prior and its bounds.

    `key` is "section.name" in the vehicle file, or a bare name for what is not stored there.
    """

    key: str
    prior: float
    std: float
    low: float = 0.0
    high: float = math.inf


class Estimate(NamedTuple):
    """A fitted value and its posterior standard deviation. If not `identified`, it is the prior."""

    prior: float
    value: float
    std: float
    identified: bool


class Misfits(NamedTuple):
    """Errors of one kind, in time order. Their noise is estimated, but is at least `min_std`."""

    values: Floats
    min_std: float


Values = Mapping[str, float]
Estimates = dict[str, Estimate]
Misfit = Callable[[Values], Sequence[Misfits]]


def values_of(estimates: Estimates) -> dict[str, float]:
    """Return each estimate's value by its key."""
    return {key: estimate.value for key, estimate in estimates.items()}


def rounded(value: Any, digits: int = SIGNIFICANT_DIGITS) -> Any:
    """Round to significant `digits`, for a file that people read. Arrays become nested tuples."""
    if np.ndim(value):
        return tuple(rounded(item, digits) for item in value)
    return float(f"{value:.{digits}g}") if abs(value) > 1e-14 else 0.0


def robust_std(values: Floats) -> float:
    """Return the standard deviation of zero-mean values, as 1.4826 x median(|values|)."""
    return 1.4826 * float(np.median(np.abs(values)))


def estimate(
    misfit: Misfit, unknowns: Sequence[FitParameter], start: Values | None = None
) -> Estimates:
    """Fit `unknowns` by minimising the pseudo-Huber loss of `misfit` plus the priors' cost.

    A parameter that the data do not identify is held at its prior, and the rest are fitted again.
    `start` gives initial values by key; the others start at their priors.
    """
    problem = _Problem(misfit, unknowns)
    initial = [(start or {}).get(unknown.key, unknown.prior) for unknown in unknowns]
    steps = (np.array(initial) - problem.priors) / problem.stds
    free = np.ones(len(unknowns), bool)
    for _ in range(2):  # the second pass uses the noise that the first one leaves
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
    """The least-squares problem in standardised variables: step = (value - prior) / std."""

    def __init__(self, misfit: Misfit, unknowns: Sequence[FitParameter]) -> None:
        self._misfit, self._keys = misfit, [unknown.key for unknown in unknowns]
        self.priors, self.stds, *ends = np.array([unknown[1:] for unknown in unknowns]).T
        self._bounds = (np.array(ends) - self.priors) / self.stds

    def values(self, steps: Floats) -> dict[str, float]:
        """Return the parameters' values, by key, at these steps."""
        return dict(zip(self._keys, (self.priors + self.stds * steps).tolist(), strict=True))

    def snapped(self, steps: Floats) -> Floats:
        """Move steps that nearly touch a bound onto it, so that 0 is not written as 4e-08."""
        for bound in self._bounds:
            steps = np.where(np.abs(steps - bound) < ON_BOUND_STDS, bound, steps)
        return steps

    def solve(self, steps: Floats, free: Bools) -> tuple[Floats, Floats]:
        """Return the optimal steps, and the information matrix of the `free` ones."""
        steps = steps.clip(*self._bounds)
        scales = [_scale(group) for group in self._misfit(self.values(steps))]

        def standardised(free_steps: Floats) -> Floats:
            steps[free] = free_steps
            groups = zip(self._misfit(self.values(steps)), scales, strict=True)
            parts = [weight * _pseudo_huber(group.values / std) for group, (std, weight) in groups]
            return np.concatenate([*parts, free_steps])

        # Started on a bound, the solver takes its first tiny step for convergence.
        low, high = self._bounds[:, free]
        initial = steps[free].clip(low + 0.01, high - 0.01)
        best = least_squares(
            standardised, initial, bounds=(low, high), ftol=TOLERANCE, xtol=TOLERANCE, max_nfev=40
        )
        steps[free] = best.x
        return steps, best.jac.T @ best.jac


def _scale(group: Misfits) -> tuple[float, float]:
    """Return the noise, and a weight sqrt((1 - r) / (1 + r)) for the lag-one autocorrelation r."""
    values = group.values.reshape(len(group.values), -1)
    repeated = np.sum(values[1:] * values[:-1]) / (np.sum(values**2) + 1e-30)
    correlation = float(np.clip(repeated, 0.0, MAX_CORRELATION))
    return max(robust_std(values), group.min_std), math.sqrt((1 - correlation) / (1 + correlation))


def _pseudo_huber(misfits: Floats) -> Floats:
    """Return terms whose squares are the loss. SciPy's own loss would apply to the priors too."""
    return (misfits * np.sqrt(2 / (1 + np.sqrt(1 + (misfits / OUTLIER_STDS) ** 2)))).ravel()
