"""PPO on the racing environment, with generalised advantage estimates."""

import math
from typing import NamedTuple

import numpy as np
import torch
from pydantic import NonNegativeInt, PositiveInt
from torch import Tensor, nn

from mfrl_planner.racing.observations import ACTIONS, OBSERVATIONS, PERIOD_S
from mfrl_planner.racing.policy import RaceDomain
from mfrl_planner.schema import StrictModel
from mfrl_training.checkpoints import TrainingLoop
from mfrl_training.layers import mlp
from mfrl_training.optimising import warmup_cosine
from mfrl_training.ppo import BatchEvaluation, Experience, ppo_update
from mfrl_training.racing.environment import RaceEnv

VALUE_SCALE = 10.0
MAX_ACTION_MEAN, OUTSIDE_WEIGHT = 1.2, 0.1  # a clipped action has no gradient


class RaceTrainingSettings(StrictModel):
    """The hyperparameters of PPO. A round is one rollout and one update."""

    seed: NonNegativeInt = 0
    rounds: PositiveInt = 1200
    aircraft: PositiveInt = 1024
    round_steps: PositiveInt = 32
    batch: PositiveInt = 2048
    epochs: PositiveInt = 3
    hidden: PositiveInt = 96
    layers: PositiveInt = 3
    learning_rate: float = 1e-3
    clip: float = 0.2
    noise: tuple[float, float] = (0.5, 0.12)  # of an action, in the first round and the last
    horizon_s: float = 2.5  # of the discount
    trace_s: float = 0.4  # of the advantage estimate
    coarse_share: float = 0.7  # of the rounds: each action is held twice as long, to learn sooner
    # If the perception reward starts before it can lap, the policy learns to hover facing a gate.
    perception_rise: tuple[float, float] = (0.15, 0.4)  # shares of the rounds


class CriticBatch(NamedTuple):
    """Observations, and the returns that the critic is fitted to."""

    observations: Tensor
    returns: Tensor


def _new_actor(settings: RaceTrainingSettings) -> nn.Sequential:
    actor = mlp(OBSERVATIONS, settings.hidden, ACTIONS, settings.layers)
    with torch.no_grad():
        for parameter in actor[-1].parameters():
            parameter.mul_(0.01)
    return actor


def advantages_of(
    rewards: Tensor, values: Tensor, ended: Tensor, discount: float, trace: float
) -> Tensor:
    """Return generalised advantage estimates. Rows are steps, and `values` has one more."""
    advantages, later = torch.empty_like(rewards), torch.zeros_like(rewards[0])
    for step in reversed(range(len(rewards))):
        kept = discount * ~ended[step]
        later = rewards[step] + kept * (values[step + 1] + trace * later) - values[step]
        advantages[step] = later
    return advantages


class _Flights:
    """The environment's state, for a checkpoint."""

    def __init__(self, env: RaceEnv) -> None:
        tables = env.fleet.aircraft, env.progress, env.resets.states
        self._bytes = [torch.from_numpy(table.view(np.uint8)) for table in tables]

    def state_dict(self) -> list[Tensor]:
        return self._bytes

    def load_state_dict(self, state: list[Tensor]) -> None:
        for table, stored in zip(self._bytes, state, strict=True):
            table.copy_(stored)


class RaceTrainer:
    """An actor, a critic and their environment."""

    def __init__(
        self, domain: RaceDomain, settings: RaceTrainingSettings, loop: TrainingLoop
    ) -> None:
        self._settings, self._loop, self._noise = settings, loop, settings.noise[0]
        self._env = RaceEnv(domain, settings.aircraft)
        self._env.reset(seed=loop.reseed())
        self.actor = _new_actor(settings)
        self._critic = mlp(OBSERVATIONS, settings.hidden, 1, settings.layers)
        groups = [{"params": network.parameters()} for network in (self.actor, self._critic)]
        self._optimiser = torch.optim.Adam(groups, fused=True)

    def train(self) -> None:
        """Run the remaining rounds, updating `actor` in place."""
        settings, env = self._settings, self._env
        first_noise, last_noise = settings.noise
        for done in self._loop.steps(
            settings.rounds,
            actor=self.actor,
            critic=self._critic,
            optimiser=self._optimiser,
            flights=_Flights(env),
        ):
            share = done / settings.rounds
            env.np_random = np.random.default_rng(torch.initial_seed())
            env.period_s = PERIOD_S * (2 if share < settings.coarse_share else 1)
            env.perception_share = float(np.interp(share, settings.perception_rise, (0, 1)))
            self._noise = first_noise * (last_noise / first_noise) ** share
            clipped = ppo_update(
                self._optimiser,
                self._rollout(),
                self._evaluate,
                epochs=settings.epochs,
                clip=settings.clip,
                learning_rate=settings.learning_rate * warmup_cosine(done, settings.rounds),
            )
            self._loop.log(clipped=clipped)

    def _value(self, observations: Tensor) -> Tensor:
        return VALUE_SCALE * self._critic(observations).squeeze(-1)

    def _log_probabilities(self, actions: Tensor, means: Tensor) -> Tensor:
        """Up to a constant, which no ratio sees."""
        return (actions - means).square().sum(-1) * (-0.5 / self._noise**2)

    def _evaluate(self, batch: Experience[CriticBatch]) -> BatchEvaluation:
        observations, returns = batch.observations
        means = self.actor(observations)
        value_loss = ((self._value(observations) - returns) / VALUE_SCALE).square().mean()
        outside = (means.abs() - MAX_ACTION_MEAN).relu().square().mean()
        return BatchEvaluation(
            self._log_probabilities(batch.actions, means), value_loss + OUTSIDE_WEIGHT * outside
        )

    @torch.no_grad()
    def _rollout(self) -> list[Experience[CriticBatch]]:
        settings, env = self._settings, self._env
        discount = math.exp(-env.period_s / settings.horizon_s)
        seen, steps, passes, faults = torch.from_numpy(env.observations()), [], 0, 0
        for _ in range(settings.round_steps):
            means = self.actor(seen)
            actions = means + self._noise * torch.randn_like(means)
            following, earned, terminated, truncated, info = env.step(actions.numpy())
            rewards = torch.from_numpy(earned).float()
            if truncated.any():  # the race would have gone on
                last = torch.from_numpy(info["final_obs"][truncated])
                rewards[torch.from_numpy(truncated)] += discount * self._value(last)
            ended = torch.from_numpy(terminated | truncated)
            steps.append((seen, self._value(seen), actions, means, rewards, ended))
            seen = torch.from_numpy(following)
            passes, faults = passes + info["passed_gate"].sum(), faults + terminated.sum()
        observations, values, actions, means, rewards, ended = map(
            torch.stack, zip(*steps, strict=True)
        )
        simulated_s = rewards.numel() * env.period_s
        self._loop.log(gates_per_s=passes / simulated_s, faults_per_gate=faults / max(passes, 1))

        trace = math.exp(-env.period_s / settings.trace_s)
        all_values = torch.cat([values, self._value(seen)[None]])
        advantages = advantages_of(rewards, all_values, ended, discount, trace)
        scaled = (advantages - advantages.mean()) / (advantages.std() + 1e-8)
        likelihoods = self._log_probabilities(actions, means)
        order = torch.randperm(rewards.numel())
        columns = (
            column.flatten(0, 1).index_select(0, order).split(settings.batch)
            for column in (observations, values + advantages, actions, likelihoods, scaled)
        )
        return [
            Experience(CriticBatch(*parts[:2]), *parts[2:]) for parts in zip(*columns, strict=True)
        ]
