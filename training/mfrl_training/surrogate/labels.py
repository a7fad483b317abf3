"""Equation (19): from a flight's charge over its divisor to the number that the GP learns."""

import torch
from torch import Tensor, nn

MIN_SPREAD = 1e-9


class LabelTransform(nn.Module):
    """The standardisation of the ratios.

    The physics is nearly exact on most flights, and a hundred times worse on a few. With `warped`,
    asinh compresses those few, so they do not dominate the fit and get a wider interval.
    """

    centre: Tensor
    spread: Tensor
    stretch: Tensor  # the std after warping; checkpoints store it under this name

    def __init__(self, ratios: Tensor, warped: bool) -> None:
        super().__init__()
        self.warped = warped
        centre = ratios.median() if warped else ratios.mean()
        spread = (ratios - centre).abs().median() if warped else ratios.std()
        self.register_buffer("centre", centre)
        self.register_buffer("spread", spread.clamp_min(MIN_SPREAD))
        self.register_buffer("stretch", torch.ones_like(centre))
        self.stretch = self(ratios).double().std().clamp_min(MIN_SPREAD)

    def forward(self, ratios: Tensor) -> Tensor:
        """Return the labels for these ratios."""
        scaled = (ratios - self.centre) / self.spread
        return ((scaled.asinh() if self.warped else scaled) / self.stretch).float()

    def undo(self, labels: Tensor) -> tuple[Tensor, Tensor]:
        """Return the ratios for these labels, and their derivatives with respect to the labels."""
        scaled = labels.double() * self.stretch
        value, derivative = (scaled.sinh(), scaled.cosh()) if self.warped else (scaled, 1.0)
        return self.centre + self.spread * value, self.spread * self.stretch * derivative
