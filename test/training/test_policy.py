"""Labels, batches and supervised training."""

import numpy as np
import pytest
import torch
from numpy.testing import assert_array_equal

from mfrl_planner import load_vehicle
from mfrl_planner.energy.forecast import power_profile
from mfrl_planner.planning.methods.allocation import fly_allocation
from mfrl_planner.planning.methods.minsnap import minsnap
from mfrl_planner.planning.methods.policy_features import FEATURES, encode
from mfrl_training.config import load_config
from mfrl_training.data.policy_labels import best_allocation_s, optimal_examples
from mfrl_training.missions import paper_points
from mfrl_training.policy.examples import shuffled
from mfrl_training.policy.network import PolicyNetwork
from mfrl_training.policy.pretrain import label_loss
from support.curves import segment_of


@pytest.mark.parametrize("seed", range(4))
def test_the_labelled_allocation_takes_less_energy_than_the_baselines(seed):
    points = paper_points(np.random.default_rng(seed), 5 + 3 * seed)
    segment = segment_of(load_vehicle("reference"), points, unconstrained=True)
    labelled = fly_allocation(segment, best_allocation_s(segment, encode(segment)))
    best_wh, baseline_wh = (
        power_profile(segment.envelope.physics, *attempt.curve[:2]).energy_wh
        for attempt in (labelled, minsnap(segment))
    )
    assert best_wh < 0.995 * baseline_wh


def test_an_example_depends_only_on_its_seed_and_index(quick):
    stored, again = quick.run.optimal_labels().load(), optimal_examples(0, range(5, 7))
    rows = slice(stored["legs"][:5].sum(), stored["legs"][:7].sum())
    for name in ("features", "labels"):
        assert_array_equal(again[name], stored[name][rows])
    assert not np.array_equal(optimal_examples(1, range(5, 7))["features"], again["features"])


def test_an_epoch_holds_every_example_once(quick):
    stored, batches = quick.run.optimal_labels().load(), list(shuffled(quick.examples, 2))
    seen = sorted(rows.numpy().tobytes() for batch in batches for rows in batch.features)
    examples = np.split(stored["features"], stored["legs"].cumsum()[:-1])
    assert seen == sorted(features.tobytes() for features in examples)
    assert max(len(batch.labels) for batch in batches) == 2


def test_a_missing_label_teaches_nothing():
    outputs = torch.zeros(2, requires_grad=True)
    label_loss(outputs, torch.tensor([torch.nan, 1.0])).backward()
    assert outputs.grad.tolist() == pytest.approx([0, -1])


def test_sequences_of_a_batch_do_not_affect_one_another():
    torch.manual_seed(0)
    network, features = PolicyNetwork(load_config("default").network), torch.randn(3, 6, FEATURES)
    torch.testing.assert_close(network(features)[1:2], network(features[1:2]))


def test_training_lowers_the_loss(quick):
    def loss(network):
        return sum(label_loss(network(group.features), group.labels) for group in quick.examples)

    assert loss(quick.pretrained) < 0.7 * loss(PolicyNetwork(quick.run.config.network))
