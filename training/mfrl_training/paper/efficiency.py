"""Section IV-B: the surrogate's error against its count of high-fidelity samples."""

from collections.abc import Iterator, Sequence
from itertools import chain
from typing import NamedTuple

import torch

from mfrl_planner.arrays import Floats
from mfrl_planner.energy.forecast import NORMAL_90
from mfrl_training.config import Inputs, SurrogateSettings
from mfrl_training.data.shards import DataSet
from mfrl_training.missions import stream
from mfrl_training.run import TrainingRun
from mfrl_training.stages import Stages
from mfrl_training.surrogate.fitting import first_level, with_next_level
from mfrl_training.surrogate.model import MultiFidelityGp
from mfrl_training.surrogate.samples import Samples, joined, stored

MULTI, SINGLE, LOW_ONLY = "multi-fidelity", "single-fidelity", "low fidelity alone"


class ScoredSurrogate(NamedTuple):
    """One trained model, and how it did on the test flights."""

    inputs: Inputs
    kind: str
    high_samples: int
    seed: int
    model: MultiFidelityGp
    errors_pct: Floats
    coverage_pct: float


def held_out_flights(run: TrainingRun) -> DataSet:
    """Describe the high-fidelity data set that the surrogates are tested on."""
    return run.flights("paper", "high", run.config.comparison.test_flights, use="test")


def scored_surrogates(stages: Stages) -> list[ScoredSurrogate]:
    """Train and score a surrogate for each encoding, kind, sample count and seed."""
    config = stages.run.config
    return [
        *_with_inputs(stages, config.comparison.surrogate, config.comparison.high_samples),
        *_with_inputs(stages, config.surrogate, config.comparison.physical_high_samples),
    ]


def _with_inputs(
    stages: Stages, settings: SurrogateSettings, counts: Sequence[int]
) -> Iterator[ScoredSurrogate]:
    """Each seed has its own weights, and its own draw from one pool of high-fidelity samples."""
    run, inputs = stages.run, settings.inputs
    sets = run.surrogate_data(settings.model_copy(update={"high_samples": 2 * max(counts)}))
    run.ensure([*chain(*sets), held_out_flights(run)])
    low, pool = (joined([stored(data, inputs) for data in level]) for level in sets)
    test = stored(held_out_flights(run), inputs)
    study = stages.loop(f"paper/{inputs}_inputs", **run.setting, surrogate=settings, pool=pool.size)
    for seed in range(run.config.comparison.seeds):
        loop = study.part(f"seed_{seed}")
        order = torch.as_tensor(stream(run.config.seed, "pool", seed).permutation(pool.size))
        below = first_level(loop.part("low"), settings, low, settings.low_steps)
        yield ScoredSurrogate(inputs, LOW_ONLY, 0, seed, below, *_scores(below, test))
        for count in counts:
            high, steps = pool.take(order[:count]), settings.joint_steps
            multi = with_next_level(loop.part(f"multi_{count}"), below, [low, high], steps)
            # It starts from nothing, so it gets more steps; the best on held-out flights is kept.
            steps = max(steps, min(count, settings.low_steps + steps))
            single = first_level(loop.part(f"single_{count}"), settings, high, steps)
            for kind, model in ((MULTI, multi), (SINGLE, single)):
                yield ScoredSurrogate(inputs, kind, count, seed, model, *_scores(model, test))


def _scores(model: MultiFidelityGp, test: Samples) -> tuple[Floats, float]:
    soc_needed, std = model.predict(test)
    errors = (soc_needed - test.soc_needed).abs()
    covered = float((errors <= NORMAL_90 * std).double().mean())
    return 100 * (errors / test.soc_needed).cpu().numpy(), 100 * covered
