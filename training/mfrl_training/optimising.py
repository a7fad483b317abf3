"""The gradient step and the learning-rate schedule that every trainer uses."""

import math

import torch
from torch import Tensor

WARM_UP_SHARE = 0.1
MAX_GRADIENT = 1.0


def warmup_cosine(step: int, steps: int) -> float:
    """Return the fraction of the peak learning rate: a linear warm-up, then a cosine decay."""
    progress = (step + 0.5) / steps
    if progress < WARM_UP_SHARE:
        return progress / WARM_UP_SHARE
    return (1 + math.cos(math.pi * (progress - WARM_UP_SHARE) / (1 - WARM_UP_SHARE))) / 2


def gradient_step(optimiser: torch.optim.Optimizer, loss: Tensor, learning_rate: float) -> None:
    """Take one optimiser step on `loss`, with the gradient's norm clipped."""
    optimiser.zero_grad()
    loss.backward()
    for group in optimiser.param_groups:
        group["lr"] = learning_rate
        torch.nn.utils.clip_grad_norm_(group["params"], MAX_GRADIENT, foreach=True)
    optimiser.step()
