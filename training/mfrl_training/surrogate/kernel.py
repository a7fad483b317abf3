"""Equation (6) of the energy paper."""

import math
from typing import Any

from gpytorch.kernels import Kernel, RBFKernel, ScaleKernel
from gpytorch.kernels.linear_kernel import LinearKernel
from torch import Tensor


class FidelityKernel(Kernel):
    """On the embedding and, if `stacked`, one more input: the mean of the fidelity below.

    Its parts are evaluated at once. As a lazy sum of lazy products they take twice as long.
    """

    def __init__(self, embedding: int, stacked: bool) -> None:
        super().__init__()
        self.stacked = stacked
        self.bias = ScaleKernel(RBFKernel(embedding))
        self.bias.base_kernel.lengthscale = math.sqrt(embedding)
        if stacked:
            self.correlation = RBFKernel(embedding)
            self.linear = LinearKernel()
            self.previous = ScaleKernel(RBFKernel())
            # Start by assuming that this level mostly follows the one below, everywhere.
            self.correlation.lengthscale, self.bias.outputscale = 4.0, 0.2

    def forward(self, x1: Tensor, x2: Tensor, diag: bool = False, **_: Any) -> Tensor:
        """Return the covariance between the rows of `x1` and `x2`, or only its diagonal."""
        if not self.stacked:
            return self.bias.forward(x1, x2, diag=diag)
        space, below = (x1[:, :-1], x2[:, :-1]), (x1[:, -1:], x2[:, -1:])
        products = (below[0] * below[1])[:, 0] if diag else below[0] @ below[1].T
        followed = self.linear.variance[0] * products + self.previous.forward(*below, diag=diag)
        correlation = self.correlation.forward(*space, diag=diag)
        return correlation * followed + self.bias.forward(*space, diag=diag)
