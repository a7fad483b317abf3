"""One training of a racing policy: its checkpoint, its ONNX file and its card."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
import torch

from mfrl_planner.energy.surrogate import digest_of
from mfrl_planner.racing.policy import RACE_FILE, RaceDomain, RacePolicy
from mfrl_planner.racing.runs import RaceOptions, race, scores_of
from mfrl_training.checkpoints import TrainingLoop
from mfrl_training.export import export_race_policy
from mfrl_training.provenance import write_report
from mfrl_training.racing.learning import RaceTrainer, RaceTrainingSettings
from mfrl_training.recipe import recipe_of

SCORED_RUNS = 200
Scores = dict[str, Any]


def learn(domain: RaceDomain, settings: RaceTrainingSettings, folder: Path) -> RacePolicy:
    """Train a policy in `folder`, resuming from any checkpoint there, and export it."""
    torch.set_num_threads(1)  # the environment is on the CPU, and the networks are small
    recipe = recipe_of(domain=domain, settings=settings)
    learner = RaceTrainer(domain, settings, TrainingLoop(folder, "race", settings.seed, recipe))
    learner.train()
    export_race_policy(learner.actor, domain, folder / RACE_FILE)
    return RacePolicy(folder)


def train_racer(
    domain: RaceDomain, settings: RaceTrainingSettings, folder: Path, command: str
) -> list[Scores]:
    """Train a policy, write its card, and return its scores across its domain."""
    policy = learn(domain, settings, folder)
    low, middle, high = np.linspace(*domain.thrust_to_weight, 3).round(2).tolist()
    cases = [RaceOptions(limit, runs=SCORED_RUNS) for limit in (low, middle, high)]
    cases += [RaceOptions(middle, offset, runs=SCORED_RUNS) for offset in domain.camera_offset_deg]
    cases.append(RaceOptions(high, soc=domain.soc[0], runs=SCORED_RUNS))
    scores = [asdict(options) | scores_of(race(policy, options)) for options in cases]
    write_report(
        policy.path.with_suffix(".json"),
        model="racing policy",
        command=command,
        seed=settings.seed,
        data={
            "source": "the built-in simulator",
            "track": domain.track.name,
            "vehicle": domain.vehicle.name,
            "vehicle_digest": digest_of(domain.vehicle),
            "policy_steps": settings.rounds * settings.round_steps * settings.aircraft,
        },
        domain=domain.model_dump(exclude={"track", "vehicle"}),
        settings=settings,
        scores=scores,
    )
    return scores


def score_lines(scores: list[Scores]) -> str:
    """Return a sentence for each score."""

    def worded(score: Scores) -> str:
        asked = (
            "Thrust-to-weight {thrust_to_weight:g}, camera {camera_offset_deg:g}, charge {soc:g}"
        )
        lap = ", at {lap_time_s:.2f} s a lap" if score["completed"] else ""
        return (asked + ": {completed} of {runs} finish" + lap).format(**score)

    return "\n".join(map(worded, scores))
