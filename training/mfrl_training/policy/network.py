"""The energy paper's policy network: GRU encoder, VAE, and a GRU decoder with attention."""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from mfrl_planner.planning.methods.policy_features import FEATURES, OUTPUTS
from mfrl_training.config import NetworkSizes
from mfrl_training.layers import mlp


class PolicyPass(NamedTuple):
    """The outputs of one forward pass, with the autoencoder's terms."""

    outputs: Tensor  # (batch, legs, OUTPUTS)
    reconstruction: Tensor
    divergence: Tensor  # of each sequence's latent from the unit Gaussian


class PolicyNetwork(nn.Module):
    """The time-allocation network. Every sequence of a batch has the same length.

    Attention covers the legs near each step, not all of them: a leg's best duration depends on
    little else, and time and memory then grow linearly with the mission.
    """

    offsets: Tensor

    def __init__(self, sizes: NetworkSizes) -> None:
        super().__init__()
        hidden = sizes.hidden
        self.reach = sizes.attention_reach
        self.embedding = nn.Sequential(nn.Linear(FEATURES, hidden), nn.ReLU())
        self.encoder = nn.GRU(hidden, hidden // 2, bidirectional=True)
        self.to_latent = mlp(hidden, hidden, 2 * sizes.latent, 2)
        self.from_latent = nn.Linear(sizes.latent, hidden)
        self.decoder = nn.GRU(hidden, hidden)
        self.nearness = nn.Parameter(torch.zeros(2 * self.reach + 1, 1))
        self.head = mlp(3 * hidden, hidden, OUTPUTS, sizes.head_layers)
        self.reconstructor = mlp(hidden, hidden, FEATURES, 2)
        self.register_buffer("offsets", torch.arange(-self.reach, self.reach + 1), persistent=False)

    def forward(self, features: Tensor) -> Tensor:
        """Return the outputs at the latent's mean. This is what is exported."""
        return self.run(features, sample=False).outputs

    def run(self, features: Tensor, sample: bool) -> PolicyPass:
        """Run (batch, legs, FEATURES) through the network, sampling the latent if `sample`."""
        embedded = self.embedding(features.transpose(0, 1))
        encoded, last = self.encoder(embedded)
        mean, log_variance = self.to_latent(torch.cat([last[0], last[1]], -1)).chunk(2, -1)
        latent = mean + torch.randn_like(mean) * (log_variance / 2).exp() if sample else mean
        decoded, _ = self.decoder(encoded, self.from_latent(latent).tanh()[None])
        context = self._attend(decoded, encoded)
        outputs = self.head(torch.cat([decoded, context, embedded], -1))
        divergence = (mean**2 + log_variance.exp() - log_variance - 1).sum(-1) / 2
        reconstruction = self.reconstructor(decoded)
        return PolicyPass(outputs.transpose(0, 1), reconstruction.transpose(0, 1), divergence)

    def _attend(self, queries: Tensor, memory: Tensor) -> Tensor:
        legs = memory.shape[0]
        # Steps past either end repeat the end leg, whose features mark it as an end.
        steps = torch.arange(legs, device=memory.device)[:, None] + self.offsets
        near = memory[steps.clamp(0, legs - 1)]  # (legs, window, batch, hidden)
        scores = (near * queries[:, None]).sum(-1) * queries.shape[-1] ** -0.5 + self.nearness
        return (scores.softmax(1)[..., None] * near).sum(1)
