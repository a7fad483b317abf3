"""Supervised training of the policy: equation (21) of the energy paper."""

import math

import torch
from torch import Tensor
from torch.nn import functional

from mfrl_training.checkpoints import TrainingLoop
from mfrl_training.config import NetworkSizes, PretrainSettings
from mfrl_training.optimising import gradient_step, warmup_cosine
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
    """Return the Huber loss over the labels that are not NaN."""
    known = labels.isfinite()
    return functional.huber_loss(outputs[known], labels[known], delta=SQUARED_UP_TO) / SQUARED_UP_TO


def pretrain(
    loop: TrainingLoop, sizes: NetworkSizes, groups: list[Batch], settings: PretrainSettings
) -> PolicyNetwork:
    """Train a new network on the labelled examples, and return it."""
    loop.reseed()
    network = PolicyNetwork(sizes)
    batches = sum(math.ceil(len(group.labels) / settings.batch) for group in groups)
    optimiser = torch.optim.AdamW(network.parameters(), fused=True)
    for epoch in loop.steps(settings.epochs, network=network, optimiser=optimiser):
        total = 0.0
        for index, batch in enumerate(shuffled(groups, settings.batch)):
            result = network.run(batch.features, sample=True)
            fit = label_loss(result.outputs, batch.labels)
            share = warmup_cosine(epoch * batches + index, settings.epochs * batches)
            loss = fit + autoencoder_loss(result, batch.features, settings)
            gradient_step(optimiser, loss, share * settings.learning_rate)
            total += fit.item()
        loop.log(label_loss=total / batches)
    return network
