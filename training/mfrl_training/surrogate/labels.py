"""Equation (19): from a flight's charge over its divisor to the number that the GP learns."""

import torch
from torch import Tensor, nn

MIN_SPREAD = 1e-9


class Labels(nn.Module):
    """Standardised ratios.

    The physics is all but exact on most flights and a hundred times further off on a few. With
    `warped`, the far ones are drawn in by asinh, so they neither drown the others nor get as
    narrow an interval.
    """

    centre: Tensor
    spread: Tensor
    stretch: Tensor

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
        scaled = (ratios - self.centre) / self.spread
        return ((scaled.asinh() if self.warped else scaled) / self.stretch).float()

    def undo(self, labels: Tensor) -> tuple[Tensor, Tensor]:
        """The ratios, and their slopes by the labels."""
        scaled = labels.double() * self.stretch
        value, slope = (scaled.sinh(), scaled.cosh()) if self.warped else (scaled, 1.0)
        return self.centre + self.spread * value, self.spread * self.stretch * slope
