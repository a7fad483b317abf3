"""The energy paper's method: a trained network gives the time allocation."""

from functools import cache
from pathlib import Path

import numpy as np

from mfrl_planner.arrays import Floats
from mfrl_planner.errors import ModelError
from mfrl_planner.models.onnx_model import SHIPPED_MODELS, OnnxModel
from mfrl_planner.planning.methods.allocation import fly_allocation
from mfrl_planner.planning.methods.policy_features import (
    ALLOCATION,
    FEATURES,
    OUTPUTS,
    SHAPED_DURATION,
    Encoding,
    encode,
)
from mfrl_planner.planning.problem.segment import Attempt, RouteSegment

POLICY_FILE = "policy.onnx"
POLICY_KIND = "policy"
POLICY_VERSION = 1
WIDEST_OUTPUT = 3.0


class Policy:
    """The network in an ONNX file. Calling it on a segment is the `policy` method.

    Raises:
        ModelError: The file is missing, damaged, or not a policy.
    """

    def __init__(self, path: Path) -> None:
        self._model = OnnxModel(path, POLICY_KIND, POLICY_VERSION)
        for legs in (1, 3):
            outputs = self._model.run(np.zeros((1, legs, FEATURES), np.float32))
            if outputs.shape != (1, legs, OUTPUTS) or not np.isfinite(outputs).all():
                raise ModelError(f"{path}: does not give {OUTPUTS} finite numbers for each leg")

    def __call__(self, segment: RouteSegment) -> Attempt:
        """Return the min-snap curve for the network's time allocation."""
        return fly_allocation(segment, self.allocation_s(segment))

    def allocation_s(self, segment: RouteSegment) -> Floats:
        """Return each leg's min-snap duration. Raise `ModelError` if the network gives NaN."""
        encoding = encode(segment)
        outputs = self._outputs(encoding, ALLOCATION)
        if outputs is None:
            raise ModelError(f"{self._model.path}: gave a duration that is not a number")
        return encoding.allocation_s * np.exp(outputs)

    def shaped_start_s(self, segment: RouteSegment) -> Floats:
        """Return the optimiser's initial durations, or the analytic guess if the network fails."""
        encoding = encode(segment)
        outputs = self._outputs(encoding, SHAPED_DURATION)
        guess_s = segment.guess.durations_s
        return guess_s if outputs is None else guess_s * np.exp(encoding.leeway * outputs)

    def _outputs(self, encoding: Encoding, column: int) -> Floats | None:
        outputs = self._model.run(encoding.features)[0, :, column].astype(np.float64)
        widest = np.abs(outputs).max()
        if widest > WIDEST_OUTPUT:
            return outputs.clip(-WIDEST_OUTPUT, WIDEST_OUTPUT)
        return outputs if widest <= WIDEST_OUTPUT else None


@cache
def shipped_policy() -> Policy:
    """Return the policy that comes with the package."""
    return Policy(SHIPPED_MODELS / POLICY_FILE)
