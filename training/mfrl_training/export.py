"""Writing a network as an ONNX file that the onboard package accepts."""

import copy
import io
import json
import warnings
from pathlib import Path

import onnx
import torch
from torch import Tensor, nn

from mfrl_planner.energy.profile_features import WINDOW_FEATURES, WINDOWS
from mfrl_planner.energy.surrogate import DOMAIN_KEY, SURROGATE_KIND, SURROGATE_VERSION, Domain
from mfrl_planner.files import replacing
from mfrl_planner.models.onnx_model import KIND_KEY, VERSION_KEY, with_checksum
from mfrl_planner.planning.methods.policy import POLICY_KIND, POLICY_VERSION
from mfrl_planner.planning.methods.policy_features import FEATURES
from mfrl_planner.racing.observations import OBSERVATIONS
from mfrl_planner.racing.policy import RACE_KIND, RACE_VERSION, RaceDomain
from mfrl_training.policy.network import PolicyNetwork
from mfrl_training.provenance import PROVENANCE_KEY, Provenance
from mfrl_training.surrogate.frozen import FrozenSurrogate
from mfrl_training.surrogate.model import MultiFidelityGp

OPSET = 17


def export_policy(network: PolicyNetwork, path: Path) -> None:
    """Write the time-allocation policy, for missions of any number of legs."""
    metadata = {KIND_KEY: POLICY_KIND, VERSION_KEY: str(POLICY_VERSION)}
    lengths = {"features": {1: "legs"}, "outputs": {1: "legs"}}
    _export(network, torch.zeros(1, 7, FEATURES), lengths, metadata, path)


def export_surrogate(
    model: MultiFidelityGp, domain: Domain, provenance: Provenance, path: Path
) -> None:
    """Write the surrogate, with the domain in which it is valid and how it was trained."""
    metadata = {
        KIND_KEY: SURROGATE_KIND,
        VERSION_KEY: str(SURROGATE_VERSION),
        DOMAIN_KEY: json.dumps(domain._asdict()),
        PROVENANCE_KEY: provenance.model_dump_json(exclude_defaults=True),
    }
    example = torch.zeros(1, WINDOWS, len(WINDOW_FEATURES))
    _export(FrozenSurrogate(model), example, {}, metadata, path)


def export_race_policy(actor: nn.Module, domain: RaceDomain, path: Path) -> None:
    """Write the racing policy, with the track and vehicle that it was trained for."""
    metadata = {
        KIND_KEY: RACE_KIND,
        VERSION_KEY: str(RACE_VERSION),
        DOMAIN_KEY: domain.model_dump_json(exclude_defaults=True),
    }
    lengths = {"features": {0: "aircraft"}, "outputs": {0: "aircraft"}}
    _export(actor, torch.zeros(1, OBSERVATIONS), lengths, metadata, path)


def _export(
    network: nn.Module,
    example: Tensor,
    lengths: dict[str, dict[int, str]],
    metadata: dict[str, str],
    path: Path,
) -> None:
    graph = io.BytesIO()
    with warnings.catch_warnings(), torch.device("cpu"):
        # The tracing exporter is deprecated, but the newer one has frozen the lengths of GRUs.
        warnings.simplefilter("ignore")
        torch.onnx.export(
            copy.deepcopy(network).cpu().eval(),
            (example.cpu(),),
            graph,  # type: ignore[arg-type]
            dynamo=False,
            opset_version=OPSET,
            input_names=["features"],
            output_names=["outputs"],
            dynamic_axes=lengths,
        )
    model = onnx.load_from_string(graph.getvalue())
    onnx.helper.set_model_props(model, metadata)
    with replacing(path) as scratch:
        scratch.write_bytes(with_checksum(model.SerializeToString()))
