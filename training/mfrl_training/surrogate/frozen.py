"""The trained surrogate with its solves done in advance, for ONNX.

Onboard, time goes with the count of operations and hardly with their size. So every step that is
affine is merged into a matrix. Each matrix is built by applying its steps to the rows of an
identity, whose last row stands for the constant 1.
"""

import copy

import torch
from torch import Tensor, nn

from mfrl_training.surrogate.level import JITTER, MIN_NOISE, FidelityLevel
from mfrl_training.surrogate.model import MultiFidelityGp


def _inputs(*sizes: int) -> tuple[Tensor, ...]:
    """Rows of an identity for each part of a layer's input, and then the row for 1."""
    return torch.eye(sum(sizes) + 1, dtype=torch.float64).split([*sizes, 1])


def _layer(*rows: Tensor) -> nn.Linear:
    matrix = torch.cat(rows)
    layer = nn.Linear(matrix.shape[1] - 1, len(matrix))
    layer.weight.copy_(matrix[:, :-1])
    layer.bias.copy_(matrix[:, -1])
    return layer


def _through(layer: nn.Linear, rows: Tensor, one: Tensor) -> Tensor:
    return layer.weight.double() @ rows + layer.bias[:, None] * one


def _exponents(level: FidelityLevel, embedding: int) -> nn.Linear:
    """The log of each RBF term of (6), at each inducing point: affine in inputs and squares."""
    points, kernel = level.variational_strategy.inducing_points.double(), level.kernel
    space, space_squared, below, below_squared, one = _inputs(
        embedding, embedding, int(kernel.stacked), int(kernel.stacked)
    )

    def log_rbf(centres: Tensor, lengthscales: Tensor, rows: Tensor, squares: Tensor) -> Tensor:
        sharpness = lengthscales.double() ** -2
        constant = (centres**2 * sharpness).sum(1, keepdim=True) * one
        return (centres * sharpness) @ rows - (sharpness @ squares + constant) / 2

    centres, bias = points[:, :embedding], kernel.bias
    terms = [log_rbf(centres, bias.base_kernel.lengthscale, space, space_squared)]
    terms[0] += bias.outputscale.log() * one
    if kernel.stacked:
        correlation = log_rbf(centres, kernel.correlation.lengthscale, space, space_squared)
        previous = kernel.previous
        near = log_rbf(points[:, -1:], previous.base_kernel.lengthscale, below, below_squared)
        terms.append(correlation + near + previous.outputscale.log() * one)
        terms.append(correlation + kernel.linear.variance.log() * one)
    return _layer(*terms)


def _term_count(level: FidelityLevel) -> int:
    return len(level.variational_strategy.inducing_points) * (6 if level.kernel.stacked else 1)


def _whitened(level: FidelityLevel, terms: Tensor) -> Tensor:
    """Covariances with the inducing points, from the terms and those times the mean below."""
    if level.kernel.stacked:
        bias, previous, *_, linear = terms.chunk(6)
        terms = bias + previous + level.variational_strategy.inducing_points[:, -1:] * linear
    return level.whitening() @ terms


def _mean(level: FidelityLevel, terms: Tensor) -> Tensor:
    return level.posterior.mean.double()[None] @ _whitened(level, terms)


class FrozenSurrogate(nn.Module):
    """From physical inputs to the mean and the variance of the charge over the physics' own."""

    @torch.no_grad()
    def __init__(self, model: MultiFidelityGp) -> None:
        super().__init__()
        encoder, embedding = copy.deepcopy(model.encoder), model.settings.embedding
        self.gru, self.head = encoder.gru, encoder.head
        self.summary = copy.deepcopy(model.widening.hidden)
        for weight, bias in (
            (self.gru.get_parameter("weight_ih_l0"), self.gru.get_parameter("bias_ih_l0")),
            (self.summary.weight, self.summary.bias),
        ):  # each takes over the standardising of its inputs
            weight.mul_(encoder.gain)
            bias.sub_(weight @ encoder.centre)

        *lower, top = model.levels
        self.exponents = nn.ModuleList(_exponents(level, embedding) for level in model.levels)
        self.means = nn.ModuleList(
            _layer(_mean(level, _inputs(_term_count(level))[0])) for level in lower
        )

        terms, below, space, summary, one = _inputs(
            _term_count(top), 1, embedding, self.summary.out_features
        )
        # In these directions, each inducing value takes its own share off the prior's variance.
        shrinks, directions = torch.linalg.eigh(top.posterior.covariance_matrix.double())
        warped = top.labels.stretch * _mean(top, terms)
        widening = _through(model.widening.log_factor, summary, one)
        self.parts = _layer(
            directions.T @ _whitened(top, terms),
            below,
            _through(top.log_noise, space, one),
            *(warped, -warped),
            *(2 * (widening + warped), 2 * widening, 2 * (widening - warped)),
        )

        squares, exponentials, one = _inputs(self.parts.out_features, self.parts.out_features)
        noise, rising, falling, *cosh_terms = exponentials[-6:].split(1)
        kernel, labels = top.kernel, top.labels
        prior = (kernel.bias.outputscale + JITTER + MIN_NOISE) * one
        if kernel.stacked:
            prior += kernel.previous.outputscale * one + kernel.linear.variance * squares[-7]
        variance = prior + (shrinks - 1) @ squares[:-7] + noise
        ratio = labels.centre * one + labels.spread * (rising - falling) / 2
        widened_cosh_squared = (cosh_terms[0] + 2 * cosh_terms[1] + cosh_terms[2]) / 4
        self.results = _layer(ratio, variance)
        self.factors = _layer(one, (labels.spread * labels.stretch) ** 2 * widened_cosh_squared)

    def forward(self, sequence: Tensor) -> Tensor:
        """Map one flight's windows, (1, windows, features), to the ratio's mean and variance."""
        embedded = self.head(self.gru(sequence.transpose(0, 1))[1].flatten(1))
        space, below = [embedded, embedded * embedded], torch.zeros(1, 1)
        terms = [self.exponents[0](torch.cat(space, 1)).exp()]
        for level, mean_of in enumerate(self.means, 1):
            below = mean_of(torch.cat(terms, 1) if level > 1 else terms[0])
            plain = self.exponents[level](torch.cat([*space, below, below * below], 1)).exp()
            terms = [plain, plain * below]
        summary = self.summary(sequence.mean(1)).relu()
        parts = self.parts(torch.cat([*terms, below, embedded, summary], 1))
        powers = torch.cat([parts * parts, parts.exp()], 1)
        return self.results(powers) * self.factors(powers)
