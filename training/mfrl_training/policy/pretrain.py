"""Supervised training of the policy: equation (21) of the energy paper."""

import math
from collections.abc import Iterator

import torch
from torch import Tensor
from torch.nn import functional

from mfrl_training.config import PretrainSettings
from mfrl_training.policy.examples import Batch, shuffled
from mfrl_training.policy.network import PolicyNetwork, PolicyPass

# Errors count squared up to this, then linearly: some problems have two good allocations.
SQUARED_UP_TO = 0.1


def autoencoder_loss(result: PolicyPass, features: Tensor, settings: PretrainSettings) -> Tensor:
    """The reconstruction and VAE terms of (21) and (25)."""
    reconstruction = functional.mse_loss(result.reconstruction, features)
    divergence = result.divergence.mean()
    return settings.reconstruction_weight * reconstruction + settings.divergence_weight * divergence


def label_loss(outputs: Tensor, labels: Tensor) -> Tensor:
    known = labels.isfinite()
    return functional.huber_loss(outputs[known], labels[known], delta=SQUARED_UP_TO) / SQUARED_UP_TO


def pretrain(
    network: PolicyNetwork, groups: list[Batch], settings: PretrainSettings
) -> Iterator[float]:
    """Train in place, yielding each epoch's mean loss on the labels."""
    batches = sum(math.ceil(len(group.labels) / settings.batch) for group in groups)
    optimiser = torch.optim.AdamW(network.parameters(), settings.learning_rate, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimiser, settings.learning_rate, total_steps=settings.epochs * batches, pct_start=0.1
    )
    for _ in range(settings.epochs):
        total = 0.0
        for batch in shuffled(groups, settings.batch):
            result = network.run(batch.features, sample=True)
            fit = label_loss(result.outputs, batch.labels)
            optimiser.zero_grad()
            (fit + autoencoder_loss(result, batch.features, settings)).backward()
            torch.nn.utils.clip_grad_norm_(network.parameters(), 1.0)
            optimiser.step()
            schedule.step()
            total += fit.item()
        yield total / batches
