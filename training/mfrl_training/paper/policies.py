"""Section IV-C: policies trained as the paper trains them, from one that imitates min-snap."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from mfrl_planner.planning.methods.policy import POLICY_FILE, Policy
from mfrl_training.config import PpoSettings
from mfrl_training.export import export_policy
from mfrl_training.policy.examples import by_length
from mfrl_training.policy.network import PolicyNetwork
from mfrl_training.policy.pretrain import pretrain
from mfrl_training.policy.reinforce import PolicyFineTuner
from mfrl_training.policy.rewards import FlightTime, Objective, PredictedCharge, SimulatedCharge
from mfrl_training.stages import Stages

PRETRAINED, MIN_TIME = "Pretrained on MinSnap", "MinTime"
MIN_ENERGY_SIM, MIN_ENERGY_MFGP = "MinEnergy Sim", "MinEnergy MFGP"


class TrainedPolicy(NamedTuple):
    """An exported policy, and the number of simulations that its training took."""

    name: str
    policy: Policy
    simulations: int


def paper_policies(stages: Stages) -> Iterator[TrainedPolicy]:
    """Train and yield the pretrained policy and the paper's three fine-tuned ones."""
    run, config = stages.run, stages.run.config
    study, vehicle = config.comparison, run.vehicle

    def exported(name: str, network: PolicyNetwork, simulations: int) -> TrainedPolicy:
        path = run.folder / "paper" / "policies" / _slug(name) / POLICY_FILE
        export_policy(network, path)
        return TrainedPolicy(name, Policy(path), simulations)

    run.ensure([run.min_snap_labels()])
    examples = by_length(run.min_snap_labels())
    recipe = {**run.setting, "network": config.network, "pretrain": study.pretrain}
    start = pretrain(
        stages.loop("paper/pretrain", **recipe), config.network, examples, study.pretrain
    )
    yield exported(PRETRAINED, start, 0)

    def reinforced(
        name: str, objective: Objective, settings: PpoSettings, **more: Any
    ) -> TrainedPolicy:
        loop = stages.loop(f"paper/{_slug(name)}", **recipe, ppo=settings, **more)
        ppo = PolicyFineTuner(
            vehicle, config.missions, settings, study.pretrain, objective, examples
        )
        return exported(name, ppo.train(loop, start), objective.simulations)

    yield reinforced(MIN_TIME, FlightTime(), study.ppo)
    smaller = study.ppo.model_copy(update={"missions": study.simulated_missions})
    yield reinforced(MIN_ENERGY_SIM, SimulatedCharge(vehicle), smaller)
    predicted = PredictedCharge(vehicle, stages.surrogate, stages.samples, study.ppo)
    predicted.simulations = config.surrogate.high_samples
    yield reinforced(MIN_ENERGY_MFGP, predicted, study.ppo, surrogate=config.surrogate)


def _slug(name: str) -> str:
    return name.lower().replace(" ", "_")
