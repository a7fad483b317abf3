"""The hyperparameters of the GP over whole flights, averaged over their posterior.

A few days cannot show how much days differ. The likeliest variance is then too small, but the
posterior's mean keeps what the prior allows, so few days give wide intervals.
"""

import numpy as np
from scipy.linalg import cho_factor, cho_solve
from scipy.special import softmax
from scipy.stats import norm, qmc

from mfrl_planner.arrays import Floats
from mfrl_planner.energy.flights_gp import Hyperparameters, KnownFlights

# The medians of log-normal priors. That of `payload_std` depends on how well the mass is known.
USUAL = Hyperparameters(
    flight_std=0.02,
    outing_std=0.015,
    outing_days=0.2,
    season_std=0.012,
    season_days=20.0,
    trend_std=0.005,
    local_std=0.005,
    payload_std=0.0,
)
KNOWN_MASS_STD, BASE_MASS_STD, ANY_MASS_STD = 0.07, 0.15, 0.7
LOG_PRIOR_STD = 0.7
# The priors' Cholesky factor, in logs. An aircraft whose flights scatter has outings that do too.
# The season has the longest tail, as it stands for any change that the logged days have not seen.
_PRIOR_ROOT = np.diag(
    Hyperparameters(*[LOG_PRIOR_STD] * len(USUAL))._replace(outing_std=0.5, season_std=0.9)
)
_PRIOR_ROOT[USUAL._fields.index("outing_std"), USUAL._fields.index("flight_std")] = 0.6
MAX_ITERATIONS, SETTLED_STEP, DIFFERENCE_STEP = 20, 0.05, 1e-4
DRAWS, PROPOSAL_WIDENING = 256, 1.1
_IS_STD = np.array([name.endswith("_std") for name in Hyperparameters._fields])


def posterior_hyperparameters(
    known: KnownFlights, log_ratios: Floats, payload_std: float
) -> Hyperparameters:
    """Return the posterior's rms of each standard deviation, and its geometric mean of each time.

    The posterior is integrated by importance sampling round its mode, at fixed quasi-random points.
    `payload_std` is the median of that hyperparameter's prior.
    """
    posterior = _Posterior(known, log_ratios, USUAL._replace(payload_std=payload_std))
    mode, information = posterior.mode()
    # The first points of a Sobol sequence lie on a grid from 0, so this centres them in its cells.
    normals = norm.ppf(qmc.Sobol(len(mode), scramble=False).random(DRAWS) + 0.5 / DRAWS)
    draws = mode + PROPOSAL_WIDENING * normals @ np.linalg.cholesky(np.linalg.inv(information)).T
    log_densities = np.array([posterior.log_density(steps) for steps in draws])
    weights = softmax(log_densities + (normals**2).sum(axis=1) / 2)
    values = posterior.values(draws)
    means = np.where(_IS_STD, np.sqrt(weights @ values**2), np.exp(weights @ np.log(values)))
    return Hyperparameters(*means.tolist())


class _Posterior:
    """The posterior in variables, called steps, whose prior is the standard normal."""

    def __init__(self, known: KnownFlights, log_ratios: Floats, medians: Hyperparameters) -> None:
        self._known, self._log_ratios, self._medians = known, log_ratios, np.array(medians)

    def values(self, steps: Floats) -> Floats:
        """Return the hyperparameters at these steps."""
        return self._medians * np.exp(steps @ _PRIOR_ROOT.T)

    def _covariance(self, steps: Floats) -> Floats:
        return self._known.covariance(Hyperparameters(*self.values(steps)))

    def log_density(self, steps: Floats) -> float:
        """Return the log of the posterior's density, up to a constant."""
        factor = cho_factor(self._covariance(steps), check_finite=False)
        misfit = self._log_ratios @ cho_solve(factor, self._log_ratios, check_finite=False)
        return -float(misfit / 2 + np.log(np.diag(factor[0])).sum() + steps @ steps / 2)

    def mode(self) -> tuple[Floats, Floats]:
        """Return the likeliest steps and their information matrix, by Fisher scoring."""
        steps, identity = np.zeros(len(self._medians)), np.eye(len(self._medians))
        for _ in range(MAX_ITERATIONS):
            covariance = self._covariance(steps)
            shifted = np.array([self._covariance(steps + DIFFERENCE_STEP * it) for it in identity])
            gradients, precision = (
                (shifted - covariance) / DIFFERENCE_STEP,
                np.linalg.inv(covariance),
            )
            weights, relative = precision @ self._log_ratios, precision @ gradients
            score = (gradients @ weights @ weights - np.einsum("kii->k", relative)) / 2 - steps
            information = np.einsum("kij,lji->kl", relative, relative) / 2 + identity
            change = np.linalg.solve(information, score)
            # Scoring overshoots where the flights are far from the prior, so it is damped.
            steps = (steps + 0.7 * change.clip(-1, 1)).clip(-4, 4)
            if np.abs(change).max() < SETTLED_STEP:
                break
        return steps, information
