"""The surrogate: a GRU encoder and a stack of GPs, one for each fidelity."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor, nn

from mfrl_training.config import SurrogateSettings
from mfrl_training.layers import mlp
from mfrl_training.surrogate.calibration import StdCalibration
from mfrl_training.surrogate.labels import LabelTransform
from mfrl_training.surrogate.level import FidelityLevel
from mfrl_training.surrogate.samples import Samples, joined

CHUNK = 2000  # flights at a time, to bound the memory


class GpPrediction(NamedTuple):
    """The predicted fraction of the pack for each flight, and its standard deviation."""

    soc_needed: Tensor
    std: Tensor


class Encoder(nn.Module):
    """A GRU that embeds a flight's standardised sequence in a vector."""

    centre: Tensor
    gain: Tensor

    def __init__(self, settings: SurrogateSettings, examples: Samples) -> None:
        super().__init__()
        rows, hidden = examples.rows, settings.hidden
        self.register_buffer("centre", rows.mean(0))
        self.register_buffer("gain", 1 / rows.std(0).clamp_min(1e-3))
        self.gru = nn.GRU(rows.shape[1], hidden)
        self.head = mlp(hidden, hidden, settings.embedding, settings.layers)

    def forward(self, samples: Samples) -> Tensor:
        """Return a row of the embedding for each flight."""
        states, _ = self.gru(((samples.sequences - self.centre) * self.gain).transpose(0, 1))
        return self.head(states[samples.lengths - 1, torch.arange(samples.size)])

    def summary(self, samples: Samples) -> Tensor:
        """The mean of each standardised feature. It has no weights, so it cannot overfit."""
        return (samples.sequences.sum(1) / samples.lengths[:, None] - self.centre) * self.gain


class MultiFidelityGp(nn.Module):
    """The multi-fidelity GP. With one level it is the single-fidelity control.

    A level takes the mean of the one below, not a sample of it, so that a forecast is repeatable.
    """

    def __init__(self, settings: SurrogateSettings, examples: Samples) -> None:
        super().__init__()
        self.settings = settings
        self.encoder = Encoder(settings, examples)
        self.ladder = nn.ModuleList()
        self.widening = StdCalibration(examples.sequences.shape[2])  # of the top level

    @property
    def levels(self) -> list[FidelityLevel]:
        """The fidelities, from the lowest."""
        return list(self.ladder)  # type: ignore[arg-type]

    @torch.no_grad()
    def add_level(self, samples: Samples) -> None:
        """Add a top fidelity, with its inducing points on some of its samples."""
        chosen = samples.take(torch.randperm(samples.size)[: self.settings.inducing_points])
        points = self._inputs(self.encoder(chosen), len(self.ladder))
        labels = LabelTransform(
            samples.soc_needed / samples.divisors, self.settings.inputs == "physical"
        )
        self.ladder.append(FidelityLevel(points, self.settings.embedding, labels))
        self.widening = StdCalibration(samples.sequences.shape[2])

    def loss(self, data: Sequence[Samples]) -> Tensor:
        """Return the negative ELBO per sample, equations (9)-(10), on a batch of each fidelity."""
        batches = [samples.batch(self.settings.batch) for samples in data]
        # Each level sees its own batch and those above it in one call, which is what takes time.
        inputs = embedded = self.encoder(joined(batches))
        total = torch.zeros(())
        for level, batch, samples in zip(self.levels, batches, data, strict=True):
            latent, own, above = level(inputs), slice(batch.size), slice(batch.size, None)
            errors = level.labels(batch.soc_needed / batch.divisors) - latent.mean[own]
            noise = level.noise(embedded[own])
            misfit = (errors**2 + latent.variance[own]) / noise + (2 * math.pi * noise).log()
            divergence = level.variational_strategy.kl_divergence()
            total = total + misfit.mean() / 2 + divergence / samples.size
            embedded = embedded[above]
            inputs = torch.cat([embedded, latent.mean[above, None]], 1)
        return total

    @torch.no_grad()
    def solve(self, index: int, samples: Samples) -> None:
        """Condition one level on all these samples, with the encoder and kernels as they are."""
        level, embedded = self.levels[index], self._embedded(samples)
        inputs = torch.cat([self._inputs(part, index) for part in embedded])
        labels = level.labels(samples.soc_needed / samples.divisors)
        level.solve(inputs, labels, level.noise(torch.cat(embedded)))

    @torch.no_grad()
    def predict(self, samples: Samples, index: int = -1) -> GpPrediction:
        """Predict the charge at the fidelity `index`, by default the highest."""
        level, means, variances = self.levels[index], [], []
        for embedded in self._embedded(samples):
            latent = level(self._inputs(embedded, index))
            means.append(latent.mean)
            variances.append(latent.variance + level.noise(embedded))
        ratios, derivatives = level.labels.undo(torch.cat(means))
        stds = derivatives * torch.cat(variances).sqrt()
        if level is self.levels[-1]:
            stds = stds * self.widening(self.encoder.summary(samples))[:, 0].exp()
        return GpPrediction(samples.divisors * ratios, samples.divisors * stds)

    def _embedded(self, samples: Samples) -> list[Tensor]:
        starts = range(0, samples.size, CHUNK)
        return [self.encoder(samples.take(slice(start, start + CHUNK))) for start in starts]

    def _inputs(self, embedded: Tensor, index: int) -> Tensor:
        inputs = embedded
        for level in self.levels[:index]:
            inputs = torch.cat([embedded, level(inputs).mean[:, None]], 1)
        return inputs
