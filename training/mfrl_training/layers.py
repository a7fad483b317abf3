"""Pieces that the networks share."""

from torch import nn


def mlp(inputs: int, hidden: int, outputs: int, layers: int) -> nn.Sequential:
    """Return a multilayer perceptron of `layers` linear layers, with ReLU between them."""
    stack: list[nn.Module] = []
    for layer in range(layers - 1):
        stack += [nn.Linear(hidden if layer else inputs, hidden), nn.ReLU()]
    return nn.Sequential(*stack, nn.Linear(hidden if layers > 1 else inputs, outputs))
