"""Writing a network as an ONNX file that the onboard package accepts."""

import io
import warnings
from pathlib import Path

import onnx
import torch

from mfrl_planner.files import replacing
from mfrl_planner.planning.features import FEATURES
from mfrl_planner.planning.onnx_model import KIND_KEY, VERSION_KEY
from mfrl_planner.planning.policy import POLICY_KIND, POLICY_VERSION
from mfrl_training.policy.network import PolicyNetwork

OPSET = 17


def export_policy(network: PolicyNetwork, path: Path) -> None:
    graph = io.BytesIO()
    with warnings.catch_warnings():
        # The tracing exporter is deprecated, but the newer one has frozen the lengths of GRUs.
        warnings.simplefilter("ignore")
        torch.onnx.export(
            network.cpu().eval(),
            (torch.zeros(1, 7, FEATURES),),
            graph,  # type: ignore[arg-type]
            dynamo=False,
            opset_version=OPSET,
            input_names=["features"],
            output_names=["outputs"],
            dynamic_axes={"features": {1: "legs"}, "outputs": {1: "legs"}},
        )
    model = onnx.load_from_string(graph.getvalue())
    onnx.helper.set_model_props(model, {KIND_KEY: POLICY_KIND, VERSION_KEY: str(POLICY_VERSION)})
    with replacing(path) as scratch:
        scratch.write_bytes(model.SerializeToString())
