"""The multi-fidelity GP, on a function whose truth is known."""

import copy

import gpytorch
import pytest
import torch
from torch.testing import assert_close

from mfrl_planner.energy.forecast import NORMAL_90
from mfrl_planner.energy.profile_features import WINDOW_FEATURES, WINDOWS
from mfrl_planner.energy.surrogate import SURROGATE_KIND, SURROGATE_VERSION, shipped_surrogate
from mfrl_planner.models.onnx_model import OnnxModel
from mfrl_training.checkpoints import TrainingLoop
from mfrl_training.config import load_config
from mfrl_training.export import export_surrogate
from mfrl_training.provenance import provenance_of
from mfrl_training.recipe import recipe_of
from mfrl_training.surrogate.calibration import StdCalibration
from mfrl_training.surrogate.fitting import first_level, mape_pct, with_next_level
from mfrl_training.surrogate.model import MultiFidelityGp
from mfrl_training.surrogate.samples import Samples, joined
from support.training import toy_samples

SETTINGS = load_config(
    "default", surrogate={"learning_rate": 0.04, "embedding": 2, "folds": 1}
).surrogate
LOW, HIGH, TEST = toy_samples(1000, 0, 0), toy_samples(32, 1, 0), toy_samples(3000, 1, 1)


@pytest.fixture(scope="module")
def loop(tmp_path_factory):
    return TrainingLoop(tmp_path_factory.mktemp("toy"), "toy", 0, recipe_of())


@pytest.fixture(scope="module")
def model(loop):
    below = first_level(loop.part("low"), SETTINGS, LOW, 250)
    return with_next_level(loop.part("high"), below, [LOW, HIGH], 75)


def untrained(levels, features=2):
    """With every parameter away from its start, so that none can be left out unnoticed."""
    torch.manual_seed(levels)
    data = [toy_samples(60, level, 2, features) for level in range(levels)]
    model = MultiFidelityGp(SETTINGS, data[0])
    for level, samples in enumerate(data):
        model.add_level(samples)
        for weights in model.parameters():
            weights.data += 0.1 * torch.randn_like(weights)
        model.solve(level, samples)
    model.widening.log_factor.weight.data += 0.3
    return model, data


def test_cheap_samples_make_few_dear_ones_go_further(loop, model):
    single = first_level(loop.part("single"), SETTINGS, HIGH, 150)
    assert mape_pct(model, TEST) < 0.4 * mape_pct(single, TEST)


def test_the_calibrated_interval_covers_nine_in_ten(model):
    model = copy.deepcopy(model)
    model.levels[-1].log_noise.bias.data += 3  # far too unsure
    model.widening, unseen = StdCalibration(2), toy_samples(1000, 1, 3)
    soc_needed, std = model.predict(unseen)
    model.widening.fit(model.encoder.summary(unseen), (soc_needed - unseen.soc_needed) / std)
    soc_needed, std = model.predict(TEST)
    assert 0.87 < ((soc_needed - TEST.soc_needed).abs() < NORMAL_90 * std).double().mean() < 0.93


def test_calibration_covers_the_easy_and_the_hard_flights_alike():
    torch.manual_seed(0)
    hard = (torch.arange(4000) % 2).float()
    widening, errors = StdCalibration(1), torch.randn(4000) * (1 + 9 * hard)
    widening.fit(hard[:, None], errors)
    factors = widening(torch.tensor([[0.0], [1.0]])).exp().flatten().tolist()
    assert factors == pytest.approx([1, 10], rel=0.08)


def test_the_kernel_is_equation_6():
    kernel, (a, b) = untrained(2)[0].levels[1].kernel, torch.randn(2, 1, 3)

    def rbf(part, columns):
        return (-(((a - b)[:, columns] / part.lengthscale) ** 2).sum() / 2).exp()

    linear = kernel.linear.variance * a[0, 2] * b[0, 2]
    previous = kernel.previous.outputscale * rbf(kernel.previous.base_kernel, [2])
    bias = kernel.bias.outputscale * rbf(kernel.bias.base_kernel, [0, 1])
    expected = rbf(kernel.correlation, [0, 1]) * (linear + previous) + bias
    assert_close(kernel(a, b).to_dense(), expected)


def test_the_loss_is_gpytorchs_variational_bound():
    model, (samples,) = untrained(1)
    level, embedded = model.levels[0], model.encoder(samples)
    likelihood = gpytorch.likelihoods.FixedNoiseGaussianLikelihood(level.noise(embedded))
    bound = gpytorch.mlls.VariationalELBO(likelihood, level, samples.size)
    assert_close(model.loss([samples]), -bound(level(embedded), level.labels(samples.soc_needed)))


def test_the_closed_form_leaves_the_loss_no_slope():
    model, data = untrained(2)
    weights = list(model.levels[-1].variational_strategy.variational_parameters())

    def steepest():
        return max(slope.abs().max() for slope in torch.autograd.grad(model.loss(data), weights))

    solved = steepest()
    weights[0].data += 0.1
    assert solved < 0.01 * steepest()


def test_padding_changes_no_prediction(model):
    longer = TEST.take(slice(1))._replace(sequences=torch.ones(1, 5, 2), lengths=torch.tensor([5]))
    padded = model.predict(joined([HIGH, longer])).soc_needed[:-1]
    assert_close(padded, model.predict(HIGH).soc_needed, rtol=1e-4, atol=0)


@pytest.mark.parametrize("levels", [1, 2, 3])
def test_onnx_equals_gpytorch(tmp_path, levels):
    model, path, like = (
        untrained(levels, len(WINDOW_FEATURES))[0],
        tmp_path / "gp",
        shipped_surrogate(),
    )
    export_surrogate(model, like.domain, provenance_of(like), path)
    graph, one = OnnxModel(path, SURROGATE_KIND, SURROGATE_VERSION), torch.ones(1)
    for _ in range(20):
        sequence = torch.randn(1, WINDOWS, len(WINDOW_FEATURES))
        mean, std = model.predict(Samples(sequence, torch.tensor([WINDOWS]), one, one))
        expected = [float(mean), float(std) ** 2]
        assert graph.run(sequence.numpy())[0].tolist() == pytest.approx(expected, rel=2e-3)
