"""Training the surrogate one fidelity at a time, and calibrating its variance."""

import copy
import math
from collections.abc import Sequence
from typing import Any

import torch
from linear_operator.utils.errors import NanError, NotPSDError

from mfrl_training.checkpoints import TrainingLoop
from mfrl_training.config import SurrogateSettings
from mfrl_training.optimising import gradient_step, warmup_cosine
from mfrl_training.surrogate.model import MultiFidelityGp
from mfrl_training.surrogate.samples import Samples

STEPS_IN_ROUND = 25
MAX_HELD_OUT = 1000
MAX_SOLVED_EACH_ROUND = 2000


class _Best:
    """The weights that have done best on the held-out samples."""

    def __init__(self) -> None:
        self.state: dict[str, Any] = {"error": math.inf, "weights": {}}

    def offer(self, model: MultiFidelityGp, error: float) -> None:
        if error < self.state["error"]:
            self.state = {"error": error, "weights": copy.deepcopy(model.state_dict())}

    def state_dict(self) -> dict[str, Any]:
        return self.state

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self.state = state


def mape_pct(model: MultiFidelityGp, samples: Samples) -> float:
    """Return the mean absolute percentage error, equation (26)."""
    return 100 * float((model.predict(samples).soc_needed / samples.soc_needed - 1).abs().mean())


def first_level(
    loop: TrainingLoop, settings: SurrogateSettings, samples: Samples, steps: int
) -> MultiFidelityGp:
    """Return a new model of one fidelity, trained for `steps` gradient steps."""
    loop.reseed()
    return with_next_level(loop, MultiFidelityGp(settings, samples), [samples], steps)


def with_next_level(
    loop: TrainingLoop, below: MultiFidelityGp, data: Sequence[Samples], steps: int
) -> MultiFidelityGp:
    """Return a copy with one more fidelity, trained jointly. `data` has samples for each.

    Each fold holds out its own share of the top samples, and its errors on them calibrate the model
    of the first fold. That model is then conditioned on every sample.
    """
    loop.reseed()
    settings, top = below.settings, data[-1]
    order = torch.randperm(top.size)
    spare = min(int(settings.held_out_share * top.size), MAX_HELD_OUT)
    models, summaries, errors = [], [], []
    for fold in range(min(settings.folds, top.size // spare, math.ceil(MAX_HELD_OUT / spare))):
        held_out, training = map(top.take, order.roll(-fold * spare).tensor_split([spare]))
        model = _trained(loop.part(f"fold_{fold}"), below, [*data[:-1], training], held_out, steps)
        soc_needed, std = model.predict(held_out)
        models.append(model)
        summaries.append(model.encoder.summary(held_out))
        errors.append((held_out.soc_needed - soc_needed) / std)
    models[0].widening.fit(torch.cat(summaries), torch.cat(errors))
    models[0].solve(-1, top)
    return models[0]


def _trained(
    loop: TrainingLoop,
    below: MultiFidelityGp,
    data: Sequence[Samples],
    held_out: Samples,
    steps: int,
) -> MultiFidelityGp:
    loop.reseed()
    model = copy.deepcopy(below)
    model.add_level(data[-1])
    optimiser, best = torch.optim.Adam(model.parameters(), fused=True), _Best()
    rounds = math.ceil(steps / STEPS_IN_ROUND)
    for done in loop.steps(rounds, model=model, optimiser=optimiser, best=best):
        try:
            for step in range(done * STEPS_IN_ROUND, (done + 1) * STEPS_IN_ROUND):
                loss, share = model.loss(data), warmup_cosine(step, rounds * STEPS_IN_ROUND)
                gradient_step(optimiser, loss, share * model.settings.learning_rate)
            if data[-1].size <= MAX_SOLVED_EACH_ROUND:  # gradients alone are slow to settle q(u)
                model.solve(-1, data[-1])
            error_pct = mape_pct(model, held_out)
        except (NanError, NotPSDError, torch.linalg.LinAlgError):
            raise loop.diverged() from None
        best.offer(model, error_pct)
        loop.log(loss=loss.item(), held_out_mape_pct=error_pct)
    model.load_state_dict(best.state["weights"])
    return model
