"""Fine-tuning the policy by PPO: equation (25) of the energy paper.

Each leg's duration is an action, and the whole flight earns one reward. There is no critic:
exploration noise is drawn in antithetic pairs, and each of a pair is the other's baseline.
"""

import copy
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor
from torch.distributions import Normal

from mfrl_planner.planning.methods.policy import WIDEST_OUTPUT
from mfrl_planner.planning.methods.policy_features import ALLOCATION, encode
from mfrl_planner.vehicle.description import Vehicle
from mfrl_training.checkpoints import TrainingLoop
from mfrl_training.config import MissionSettings, PpoSettings, PretrainSettings
from mfrl_training.missions import paper_points, paper_segment, waypoint_count
from mfrl_training.optimising import warmup_cosine
from mfrl_training.policy.examples import Batch, random_batch
from mfrl_training.policy.network import PolicyNetwork
from mfrl_training.policy.pretrain import autoencoder_loss, label_loss
from mfrl_training.policy.rewards import Objective, within_top_speed
from mfrl_training.ppo import BatchEvaluation, Experience, ppo_update

MAX_ADVANTAGE = 3.0  # standard deviations; one failed flight must not dominate a batch


@dataclass(frozen=True)
class PolicyFineTuner:
    """PPO with a supervised loss on `examples`.

    That loss preserves what the reward does not cover: other vehicles, and the start for `shaped`.
    """

    vehicle: Vehicle
    missions: MissionSettings
    settings: PpoSettings
    pretraining: PretrainSettings
    objective: Objective
    examples: Sequence[Batch]

    def train(self, loop: TrainingLoop, pretrained: PolicyNetwork) -> PolicyNetwork:
        """Return a fine-tuned copy of the network."""
        network, settings = copy.deepcopy(pretrained), self.settings
        kind = torch.optim.Adam if settings.optimiser == "adam" else torch.optim.RMSprop
        optimiser = kind(network.parameters(), foreach=True)
        for step in loop.steps(
            settings.steps, network=network, optimiser=optimiser, objective=self.objective
        ):
            rng = np.random.default_rng(loop.reseed(step))
            batches, rewards = zip(
                *(self._rollout(network, rng) for _ in range(settings.batches)), strict=True
            )
            clipped = ppo_update(
                optimiser,
                batches,
                lambda batch: self._evaluate(network, batch),
                epochs=settings.epochs,
                clip=settings.clip,
                learning_rate=settings.learning_rate * warmup_cosine(step, settings.steps),
            )
            self.objective.learn()
            loop.log(reward_per_leg=float(np.mean(rewards)), clipped_share=clipped)
        return network

    @torch.no_grad()
    def _rollout(
        self, network: PolicyNetwork, rng: np.random.Generator
    ) -> tuple[Experience[Tensor], float]:
        settings, waypoints = self.settings, waypoint_count(rng, self.missions)
        segments = [
            paper_segment(self.vehicle, paper_points(rng, waypoints, self.missions.space_m))
            for _ in range(settings.missions)
        ]
        encodings = [encode(segment) for segment in segments]
        features = torch.as_tensor(np.concatenate([each.features for each in encodings]))
        means = network(features)[..., ALLOCATION]
        noise = settings.exploration * torch.randn(settings.pairs, *means.shape)
        actions = torch.stack([means + noise, means - noise])  # (2, pairs, missions, legs)

        multiples = actions.clamp(-WIDEST_OUTPUT, WIDEST_OUTPUT).exp().cpu().numpy()
        durations_s = multiples * np.array([each.allocation_s for each in encodings])
        flights, slowings = zip(
            *(
                within_top_speed(segment, allocation_s)
                for attempt in durations_s.reshape(-1, *means.shape)
                for segment, allocation_s in zip(segments, attempt, strict=True)
            ),
            strict=True,
        )
        rewards = -self.objective.costs(flights) - (np.array(slowings) - 1)
        advantages = paired_advantages(torch.as_tensor(rewards).reshape(*actions.shape[:-1], 1))
        log_probabilities = Normal(means, settings.exploration).log_prob(actions)
        experience = Experience(features, actions, log_probabilities, advantages)
        return experience, float(rewards.mean()) / (waypoints - 1)

    def _evaluate(self, network: PolicyNetwork, batch: Experience[Tensor]) -> BatchEvaluation:
        # A sampled latent would change the ratios even where the weights had not moved.
        result = network.run(batch.observations, sample=False)
        policy = Normal(result.outputs[..., ALLOCATION], self.settings.exploration)
        loss = autoencoder_loss(result, batch.observations, self.pretraining)
        if self.settings.supervised_weight:
            known = random_batch(self.examples, self.pretraining.batch)
            fit = label_loss(network(known.features), known.labels)
            loss = loss + self.settings.supervised_weight * fit
        return BatchEvaluation(policy.log_prob(batch.actions), loss)


def paired_advantages(rewards: Tensor) -> Tensor:
    """Return standardised advantages, relative to the mean of each pair along the first axis."""
    baseline = rewards.mean(0)
    gains = (rewards - baseline) / baseline.abs()
    return (gains / (gains.std() + 1e-12)).clamp(-MAX_ADVANTAGE, MAX_ADVANTAGE).float()
