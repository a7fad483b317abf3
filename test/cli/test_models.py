"""`--models` with files that are not a policy of this version."""

import re
from pathlib import Path

import pytest

from cli.command import plan_json
from mfrl_planner.models.onnx_model import KIND_KEY, SHIPPED_MODELS, VERSION_KEY
from mfrl_planner.planning.methods.policy import POLICY_FILE, POLICY_KIND, POLICY_VERSION

SHIPPED = (SHIPPED_MODELS / POLICY_FILE).read_bytes()
OURS = {KIND_KEY: POLICY_KIND, VERSION_KEY: str(POLICY_VERSION)}


def answer(corner: str, model: bytes | None) -> dict[str, object]:
    folder = Path(corner).parent
    if model is not None:
        (folder / POLICY_FILE).write_bytes(model)
    (record,) = plan_json(corner, "--models", str(folder)).records
    return record


def identity_graph(metadata: dict[str, str]) -> bytes:
    onnx = pytest.importorskip("onnx")
    make = onnx.helper
    given, result = (make.make_tensor_value_info(n, onnx.TensorProto.FLOAT, None) for n in "xy")
    graph = make.make_graph([make.make_node("Identity", ["x"], ["y"])], "other", [given], [result])
    model = make.make_model(graph, ir_version=8, opset_imports=[make.make_opsetid("", 17)])
    make.set_model_props(model, metadata)
    return model.SerializeToString()


def test_a_copy_of_the_shipped_models_gives_the_same_plan(corner: str) -> None:
    assert answer(corner, SHIPPED)["pieces"] == plan_json(corner).records[0]["pieces"]


@pytest.mark.parametrize(
    ("model", "cause"),
    [
        pytest.param(None, "no such model file", id="missing"),
        pytest.param(b"", "not a readable ONNX model", id="empty"),
        pytest.param(SHIPPED[::-1], "not a readable ONNX model", id="corrupt"),
        pytest.param(SHIPPED[: len(SHIPPED) // 2], "not a readable ONNX model", id="truncated"),
        pytest.param(b"version https://git-lfs", "not a readable ONNX model", id="pointer"),
    ],
)
def test_a_broken_file_is_named(corner: str, model: bytes | None, cause: str) -> None:
    assert f"{POLICY_FILE}: {cause}" in str(answer(corner, model)["error"])


@pytest.mark.parametrize(
    ("metadata", "cause"),
    [
        ({}, "an ONNX model, but not a policy"),
        (OURS | {KIND_KEY: "surrogate"}, "an ONNX model, but not a policy"),
        (OURS | {VERSION_KEY: str(POLICY_VERSION + 1)}, "needs a newer mfrl_planner"),
        (OURS, r"does not give \d+ finite numbers for each leg"),
    ],
)
def test_another_graph_is_named(corner: str, metadata: dict[str, str], cause: str) -> None:
    assert re.search(cause, str(answer(corner, identity_graph(metadata))["error"]))


def test_a_valid_graph_must_be_whole_and_as_written(corner: str, monkeypatch) -> None:
    models, folder = pytest.importorskip("support.models"), Path(corner).parent
    monkeypatch.chdir(folder)  # where onnxruntime would find the external weights
    assert "checksum is wrong" in str(answer(corner, models.with_damaged_weights(SHIPPED))["error"])
    external = models.with_external_weights(SHIPPED, folder)
    assert "weights in another file" in str(answer(corner, external)["error"])
    earlier = models.without_checksum(SHIPPED).SerializeToString()
    assert answer(corner, earlier)["pieces"] == plan_json(corner).records[0]["pieces"]
