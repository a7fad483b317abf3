"""The stages of a run. Each runs the earlier stages that it needs, unless they are on disk."""

from collections.abc import Sequence
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import Any

from mfrl_planner.energy.profile_features import WINDOW_FEATURES
from mfrl_planner.energy.surrogate import SURROGATE_FILE, Domain, digest_of
from mfrl_planner.planning.methods.policy import POLICY_FILE
from mfrl_training.checkpoints import TrainingLoop, use_best_device
from mfrl_training.data.shards import DataSet
from mfrl_training.errors import TrainingError
from mfrl_training.evaluation import Scores, policy_scores, surrogate_scores
from mfrl_training.export import export_policy, export_surrogate
from mfrl_training.missions import waypoint_range
from mfrl_training.policy.examples import Batch, by_length
from mfrl_training.policy.network import PolicyNetwork
from mfrl_training.policy.pretrain import pretrain
from mfrl_training.policy.reinforce import PolicyFineTuner
from mfrl_training.policy.rewards import PredictedCharge
from mfrl_training.provenance import Provenance, write_report
from mfrl_training.recipe import recipe_of
from mfrl_training.run import TrainingRun
from mfrl_training.surrogate.fitting import first_level, with_next_level
from mfrl_training.surrogate.model import MultiFidelityGp
from mfrl_training.surrogate.samples import Samples, joined, stored

PRETRAINED_FOLDER = "pretrained"
RANGE_MARGIN = 0.05  # of each feature's range, so that a flight like the others is seldom refused


class Stages:
    """The stages of one run. `command` is recorded on the model cards, to reproduce them."""

    def __init__(self, run: TrainingRun, command: str) -> None:
        if run.config.surrogate.inputs != "physical":
            raise TrainingError("surrogate.inputs: only a model with physical inputs runs onboard")
        use_best_device()
        self.run, self._config, self._command = run, run.config, command

    def loop(self, name: str, **inputs: Any) -> TrainingLoop:
        """Return a training loop whose checkpoint is valid only for these `inputs`."""
        seed = self._config.seed
        return TrainingLoop(self.run.folder, name, seed, recipe_of(**{"seed": seed} | inputs))

    @cached_property
    def samples(self) -> list[Samples]:
        """The surrogate's training samples, for each fidelity from the lowest."""
        sets = self.run.surrogate_data(self._config.surrogate)
        self.run.ensure(list(chain(*sets)))
        return [joined([stored(data, "physical") for data in level]) for level in sets]

    @cached_property
    def surrogate(self) -> MultiFidelityGp:
        """The trained multi-fidelity GP."""
        settings = self._config.surrogate
        loop = self.loop("surrogate", **self.run.setting, surrogate=settings)
        low = first_level(loop.part("low"), settings, self.samples[0], settings.low_steps)
        return with_next_level(loop.part("high"), low, self.samples, settings.joint_steps)

    @cached_property
    def examples(self) -> list[Batch]:
        """The policy's labelled problems, grouped by length."""
        self.run.ensure([self.run.optimal_labels()])
        return by_length(self.run.optimal_labels())

    @cached_property
    def pretrained(self) -> PolicyNetwork:
        """The policy after supervised training."""
        sizes, settings = self._config.network, self._config.pretrain
        loop = self.loop("pretrain", network=sizes, pretrain=settings)
        return pretrain(loop, sizes, self.examples, settings)

    def write_surrogate(self) -> None:
        """Train, export and score the surrogate, and write its card."""
        config, (low, high), path = self._config, self.samples, self.run.folder / SURROGATE_FILE
        provenance = Provenance(
            vehicle=self.run.vehicle,
            missions=config.missions,
            low_fidelity_samples=low.size,
            high_fidelity_samples=high.size,
        )
        domain = self._domain(high)
        export_surrogate(self.surrogate, domain, provenance, path)
        scores = surrogate_scores(path.parent, config.score_flights, config.seed)
        sets = list(chain(*self.run.surrogate_data(config.surrogate)))
        self._card(path, sets, scores, surrogate=config.surrogate, domain=domain._asdict())

    def write_pretrained(self) -> Scores:
        """Pretrain and export the policy, write its card, and return its scores."""
        config, path = self._config, self.run.folder / PRETRAINED_FOLDER / POLICY_FILE
        export_policy(self.pretrained, path)
        scores = self._policy_scores(path)
        sets = [self.run.optimal_labels()]
        self._card(path, sets, scores, network=config.network, pretrain=config.pretrain)
        return scores

    def write_policy(self) -> None:
        """Fine-tune, export and score the policy, and write its card."""
        config, vehicle, path = self._config, self.run.vehicle, self.run.folder / POLICY_FILE
        settings = config.model_dump(include={"network", "pretrain", "ppo"})
        objective = PredictedCharge(vehicle, self.surrogate, self.samples, config.ppo)
        before = self.write_pretrained()
        reinforcement = PolicyFineTuner(
            vehicle, config.missions, config.ppo, config.pretrain, objective, self.examples
        )
        loop = self.loop("ppo", **self.run.setting, **settings, surrogate=config.surrogate)
        export_policy(reinforcement.train(loop, self.pretrained), path)
        self._card(
            path,
            [self.run.optimal_labels()],
            self._policy_scores(path),
            scores_before_ppo=_rounded(before),
            simulations_during_ppo=objective.simulations,
            **settings,
        )

    def _policy_scores(self, path: Path) -> Scores:
        config = self._config
        return policy_scores(
            path.parent, self.run.vehicle, config.missions, config.score_flights, config.seed
        )

    def _domain(self, high: Samples) -> Domain:
        least, most = high.rows.aminmax(dim=0)
        margin, missions = RANGE_MARGIN * (most - least), self._config.missions
        lows, soc = least - margin, WINDOW_FEATURES.index("soc")
        lows[soc] = lows[soc].clamp_min(0)  # no flight in the data outlasts its pack
        ranges = zip(lows.tolist(), (most + margin).tolist(), strict=True)
        return Domain(
            digest_of(self.run.vehicle),
            waypoint_range(missions),
            missions.battery_temperature_c,
            dict(zip(WINDOW_FEATURES, ranges, strict=True)),
        )

    def _card(self, model: Path, sets: Sequence[DataSet], scores: Scores, **more: Any) -> None:
        write_report(
            model.with_suffix(".json"),
            command=self._command,
            seed=self._config.seed,
            vehicle=self.run.vehicle.name,
            data={data.folder.name: data.count for data in sets},
            scores=_rounded(scores),
            missions=self._config.missions,
            **more,
        )


def _rounded(scores: Scores) -> Scores:
    return {name: round(value, 4) for name, value in scores.items()}
