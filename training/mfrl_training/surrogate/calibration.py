"""Making the GP's 90 % interval hold 90 % of flights that it has not seen."""

import math

import torch
from torch import Tensor, nn

from mfrl_planner.energy.forecast import NORMAL_90
from mfrl_training.optimising import gradient_step, warmup_cosine

COVERAGE = 0.9
HIDDEN = 8
STEPS = 300
LEARNING_RATE = 0.05
PRIOR_WEIGHT = 2.0  # in flights; it keeps the factor near one constant where there are few


class StdCalibration(nn.Module):
    """A factor on the GP's standard deviation, from a summary of the flight. It starts as 1.

    One factor for all would leave the planner's own flights far under the coverage and the
    paper's far over it.
    """

    def __init__(self, features: int) -> None:
        super().__init__()
        self.hidden, self.log_factor = nn.Linear(features, HIDDEN), nn.Linear(HIDDEN, 1)
        for weights in self.log_factor.parameters():
            nn.init.zeros_(weights)

    def forward(self, summaries: Tensor) -> Tensor:
        """Return the logarithm of the factor."""
        return self.log_factor(self.hidden(summaries).relu())

    def fit(self, summaries: Tensor, errors: Tensor) -> None:
        """Fit by quantile regression to held-out errors, given in the GP's standard deviations."""
        targets = (errors.abs().float() / NORMAL_90).clamp_min(1e-6).log()
        nn.init.constant_(self.log_factor.bias, float(targets.quantile(COVERAGE)))
        optimiser = torch.optim.Adam(self.parameters())
        for step in range(STEPS):
            excess = targets - self(summaries)[:, 0]
            pinball = torch.maximum(COVERAGE * excess, (COVERAGE - 1) * excess).sum()
            size = self.hidden.weight.square().sum() + self.log_factor.weight.square().sum()
            loss = (pinball + PRIOR_WEIGHT * size) / len(targets)
            gradient_step(optimiser, loss, LEARNING_RATE * warmup_cosine(step, STEPS))
        with torch.no_grad():  # the split-conformal rule for the offset
            rank = min(math.ceil(COVERAGE * (len(targets) + 1)), len(targets))
            self.log_factor.bias.add_((targets - self(summaries)[:, 0]).kthvalue(rank).values)
