"""One fidelity: a sparse variational GP on the embedding, and on the fidelity below it."""

import gpytorch
import torch
from gpytorch.distributions import MultivariateNormal
from gpytorch.variational import CholeskyVariationalDistribution, VariationalStrategy
from torch import Tensor, nn

from mfrl_training.surrogate.kernel import FidelityKernel
from mfrl_training.surrogate.labels import LabelTransform

JITTER = 1e-3  # single precision must be able to factor the inducing points' covariance
MIN_NOISE = 1e-4  # a variance, for labels of variance 1


class FidelityLevel(gpytorch.models.ApproximateGP):
    """Its inputs are the embedding, and then the mean of the level below if there is one.

    The noise depends on the embedding: a violent flight is
    much harder to predict than a gentle one, and one variance would misjudge both.
    """

    def __init__(self, inducing_points: Tensor, embedding: int, labels: LabelTransform) -> None:
        distribution = CholeskyVariationalDistribution(len(inducing_points))
        super().__init__(
            VariationalStrategy(self, inducing_points, distribution, jitter_val=JITTER)
        )
        self.variational_strategy.variational_params_initialized.fill_(1)  # at the prior
        self.kernel = FidelityKernel(embedding, stacked=inducing_points.shape[1] > embedding)
        self.log_noise = nn.Linear(embedding, 1)
        nn.init.zeros_(self.log_noise.weight)
        nn.init.constant_(self.log_noise.bias, -2.0)
        self.labels = labels

    @property
    def posterior(self) -> MultivariateNormal:
        """q(u), whitened."""
        return self.variational_strategy._variational_distribution()

    def forward(self, inputs: Tensor) -> MultivariateNormal:
        """Return the GP prior at the inputs."""
        return MultivariateNormal(inputs.new_zeros(len(inputs)), self.kernel(inputs))

    def noise(self, embedded: Tensor) -> Tensor:
        """Return the noise variance at each embedding."""
        return self.log_noise(embedded)[:, 0].exp() + MIN_NOISE

    def whitening(self) -> Tensor:
        """Return the inverse Cholesky factor of the inducing points' prior covariance."""
        points = self.variational_strategy.inducing_points
        identity = torch.eye(len(points), dtype=torch.float64, device=points.device)
        covariance = self.kernel(points).to_dense().double() + JITTER * identity
        return torch.linalg.cholesky(covariance).inverse()

    @torch.no_grad()
    def solve(self, inputs: Tensor, labels: Tensor, noise: Tensor) -> None:
        """Set q(u) to the minimum of (9), which has a closed form for Gaussian noise."""
        strategy = self.variational_strategy
        basis = self.whitening() @ self.kernel(strategy.inducing_points, inputs).to_dense().double()
        weighted = basis / noise
        covariance = (torch.eye(len(basis)) + weighted @ basis.T).inverse()
        distribution = strategy._variational_distribution
        distribution.variational_mean.copy_(covariance @ (weighted @ labels.double()))
        distribution.chol_variational_covar.copy_(torch.linalg.cholesky(covariance))
