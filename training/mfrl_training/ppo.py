"""Proximal policy optimisation's update (Schulman et al., 2017), for any policy and any task."""

from collections.abc import Callable, Sequence
from typing import Generic, NamedTuple, TypeVar

import torch
from torch import Tensor

from mfrl_training.optimising import gradient_step

Observations = TypeVar("Observations")


class Experience(NamedTuple, Generic[Observations]):
    """One batch. Advantages need only broadcast against the log-probabilities."""

    observations: Observations
    actions: Tensor
    log_probabilities: Tensor  # under the policy that acted
    advantages: Tensor


class BatchEvaluation(NamedTuple):
    """A batch evaluated under the current policy."""

    log_probabilities: Tensor
    other_loss: Tensor  # a value loss, an entropy bonus, or anything else to minimise with it


def clipped_loss(ratios: Tensor, advantages: Tensor, clip: float) -> Tensor:
    """Return PPO's clipped objective, negated. `ratios` are new over old action probabilities."""
    return -torch.minimum(ratios * advantages, ratios.clamp(1 - clip, 1 + clip) * advantages).mean()


def ppo_update(
    optimiser: torch.optim.Optimizer,
    batches: Sequence[Experience[Observations]],
    evaluate: Callable[[Experience[Observations]], BatchEvaluation],
    *,
    epochs: int,
    clip: float,
    learning_rate: float,
) -> float:
    """Take a step for each batch in each epoch, and return the share of clipped ratios."""
    clipped = 0.0
    for _ in range(epochs):
        for index in torch.randperm(len(batches)).tolist():
            batch = batches[index]
            log_probabilities, other_loss = evaluate(batch)
            ratios = (log_probabilities - batch.log_probabilities).exp()
            loss = clipped_loss(ratios, batch.advantages, clip) + other_loss
            gradient_step(optimiser, loss, learning_rate)
            clipped += float(((ratios - 1).abs() > clip).float().mean())
    return clipped / (epochs * len(batches))
