"""The ONNX file gives torch's numbers at every length."""

import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose

from mfrl_planner import Planner
from mfrl_planner.errors import ModelError
from mfrl_planner.models.onnx_model import OnnxModel
from mfrl_planner.planning.methods.policy import POLICY_FILE, POLICY_KIND, POLICY_VERSION
from mfrl_planner.planning.methods.policy_features import FEATURES
from mfrl_training.config import NetworkSizes, load_config
from mfrl_training.export import export_policy
from mfrl_training.policy.network import PolicyNetwork
from support.missions import ZIGZAG
from support.recheck import faults_of

SMALL = NetworkSizes(hidden=10, latent=3, head_layers=1, attention_reach=4)


def exported(folder, sizes, noise=0.1):
    """Noise gives every weight a part to play, those that start at zero too."""
    torch.manual_seed(0)
    network = PolicyNetwork(sizes).requires_grad_(False)
    for weights in network.parameters():
        weights += noise * torch.randn_like(weights)
    export_policy(network, folder / POLICY_FILE)
    return network


@pytest.mark.parametrize("sizes", [load_config("default").network, SMALL], ids=["default", "small"])
def test_onnx_equals_torch(tmp_path, sizes):
    network = exported(tmp_path, sizes)
    model = OnnxModel(tmp_path / POLICY_FILE, POLICY_KIND, POLICY_VERSION)
    for legs in (*range(1, 41), 5000):
        features = torch.randn(1, legs, FEATURES)
        expected = network(features).numpy()
        assert np.abs(expected).max() > 0.01
        assert_allclose(model.run(features.numpy()), expected, atol=2e-5)


def test_even_a_wild_network_gives_only_valid_plans(tmp_path, planners):
    exported(tmp_path, SMALL, noise=1.0)
    planner = Planner("reference", models=tmp_path)
    for method in ("policy", "shaped"):
        plan = planner.plan(ZIGZAG, method=method)
        assert faults_of(plan, planner.vehicle) == []
        assert plan.forecast != planners["reference"].plan(ZIGZAG, method=method).forecast


def test_a_network_that_diverged_is_refused(tmp_path):
    exported(tmp_path, SMALL, noise=np.nan)
    with pytest.raises(ModelError, match="finite numbers"):
        Planner("reference", models=tmp_path)
