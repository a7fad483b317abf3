"""Opening and running the project's ONNX files, on one thread."""

import hashlib
import os
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from mfrl_planner.errors import ModelError

SHIPPED_MODELS = Path(__file__).parents[1] / "models"
MAX_MODEL_BYTES = 256 * 2**20
KIND_KEY = "mfrl_kind"
VERSION_KEY = "mfrl_format_version"
# As protobuf spells them: a metadata entry up to its 64 digits, and the key of a tensor's own file.
_CHECKSUM_ENTRY = b"\x72\x4f\x0a\x0bmfrl_sha256\x12\x40"
_EXTERNAL_DATA = b"\x0a\x08location\x12"


def with_checksum(model: bytes) -> bytes:
    """Return the model with a SHA-256 entry appended, because damaged weights would still load."""
    return model + _CHECKSUM_ENTRY + hashlib.sha256(model).hexdigest().encode()


def _read(path: Path) -> bytes:
    try:
        if not path.is_file():
            raise ModelError(f"{path}: no such model file")
        if path.stat().st_size > MAX_MODEL_BYTES:
            raise ModelError(f"{path}: larger than the limit of {MAX_MODEL_BYTES // 2**20} MiB")
        content = path.read_bytes()
    except OSError as error:
        raise ModelError(f"{path}: cannot read it: {error.strerror}") from None
    if _EXTERNAL_DATA in content:  # onnxruntime would look for it in the working folder
        raise ModelError(f"{path}: it names weights in another file, and must hold its own")
    model, has_checksum, _ = content.rpartition(_CHECKSUM_ENTRY)
    if has_checksum and with_checksum(model) != content:  # those of release 0.1.0 have none
        raise ModelError(f"{path}: damaged or edited since it was written: its checksum is wrong")
    return content


class OnnxModel:
    """A graph with one input and one output, whose metadata names its kind and format version.

    Raises:
        ModelError: The file is missing or damaged, or has another kind or a newer version.
    """

    def __init__(self, path: Path, kind: str, newest_version: int) -> None:
        self.path, content = path, _read(path)
        os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")  # some builds report home by default
        import onnxruntime

        settings = onnxruntime.SessionOptions()
        settings.intra_op_num_threads = settings.inter_op_num_threads = 1
        settings.add_session_config_entry("session.intra_op.allow_spinning", "0")
        settings.log_severity_level = 4  # its errors are raised, and need no second copy
        try:
            self._session = onnxruntime.InferenceSession(
                content, settings, ["CPUExecutionProvider"], enable_fallback=False
            )
        except Exception as error:  # onnxruntime's errors share no base class
            raise ModelError(f"{path}: not a readable ONNX model: {error}") from error
        self.metadata: dict[str, str] = self._session.get_modelmeta().custom_metadata_map
        if self.metadata.get(KIND_KEY) != kind or len(self._session.get_inputs()) != 1:
            raise ModelError(f"{path}: an ONNX model, but not a {kind} exported by mfrl-train")
        version = self.metadata.get(VERSION_KEY)
        if version not in map(str, range(1, newest_version + 1)):
            raise ModelError(f"{path}: format version {version} needs a newer mfrl_planner")
        self._input = self._session.get_inputs()[0].name
        self._outputs = [self._session.get_outputs()[0].name]

    def run(self, inputs: NDArray[np.floating]) -> NDArray[np.floating]:
        """Return the graph's output for these inputs, or raise a `ModelError`."""
        try:
            return self._session.run(self._outputs, {self._input: inputs})[0]
        except Exception as error:
            raise ModelError(f"{self.path}: cannot be run: {error}") from error
