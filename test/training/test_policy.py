"""Labels, batches and supervised training."""

import numpy as np
import pytest
import torch
from numpy.testing import assert_array_equal
from pydantic import ValidationError

from mfrl_planner import load_vehicle
from mfrl_planner.planning.allocation import fly_allocation
from mfrl_planner.planning.features import FEATURES, encode
from mfrl_planner.planning.forecast import power_profile
from mfrl_planner.planning.minsnap import minsnap
from mfrl_training.config import Config, NetworkSizes, PretrainSettings
from mfrl_training.missions import paper_points
from mfrl_training.policy.examples import by_length, example, shuffled
from mfrl_training.policy.labels import best_allocation_s
from mfrl_training.policy.network import PolicyNetwork
from mfrl_training.policy.pretrain import label_loss, pretrain
from support.curves import stretch_of


@pytest.fixture(scope="module")
def examples():
    return [example(0, index) for index in range(24)]


@pytest.mark.parametrize("seed", range(4))
def test_the_labelled_allocation_takes_less_energy_than_the_baselines(seed):
    points = paper_points(np.random.default_rng(seed))
    stretch = stretch_of(load_vehicle("reference"), points, unconstrained=True)
    labelled = fly_allocation(stretch, best_allocation_s(stretch, encode(stretch)))
    best_wh, baseline_wh = (
        power_profile(stretch.envelope.physics, *attempt.curve[:2]).energy_wh
        for attempt in (labelled, minsnap(stretch))
    )
    assert best_wh < 0.995 * baseline_wh


def test_an_example_depends_only_on_its_seed_and_index(examples):
    for again, first in zip(example(0, 5), examples[5], strict=True):
        assert_array_equal(again, first)
    assert not np.array_equal(example(1, 5)[0], examples[5][0])


def test_an_epoch_holds_every_example_once(examples):
    batches = list(shuffled(by_length(examples), 2))
    seen = sorted(rows.numpy().tobytes() for batch in batches for rows in batch.features)
    assert seen == sorted(features.astype(np.float32).tobytes() for features, _ in examples)
    assert max(len(batch.labels) for batch in batches) == 2


def test_a_missing_label_teaches_nothing():
    outputs = torch.zeros(2, requires_grad=True)
    label_loss(outputs, torch.tensor([torch.nan, 1.0])).backward()
    assert outputs.grad.tolist() == pytest.approx([0, -1])


def test_sequences_of_a_batch_do_not_affect_one_another():
    torch.manual_seed(0)
    network, features = PolicyNetwork(NetworkSizes()), torch.randn(3, 6, FEATURES)
    torch.testing.assert_close(network(features)[1:2], network(features[1:2]))


def test_training_lowers_the_loss(examples):
    torch.manual_seed(0)
    network = PolicyNetwork(NetworkSizes(hidden=16))
    settings = PretrainSettings(epochs=12, learning_rate=0.02)
    losses = list(pretrain(network, by_length(examples), settings))
    assert len(losses) == 12 and losses[-1] < 0.7 * losses[0]


@pytest.mark.parametrize("network", [{"hiden": 8}, {"hidden": 0}, {"hidden": 9}])
def test_sizes_that_make_no_network_are_refused(network):
    with pytest.raises(ValidationError, match=next(iter(network))):
        Config(network=network)
