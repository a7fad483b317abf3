"""Calling `mfrl-train`, and small things to train on."""

import numpy as np
import torch
from typer.testing import CliRunner

from mfrl_training.cli import app
from mfrl_training.surrogate.samples import Samples


def mfrl_train(*arguments):
    """In this process. Returns the standard output."""
    result = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.stdout


def toy_samples(count, fidelity, seed, features=2):
    """A wavy function of a sequence. Each fidelity bends the one below, and adds noise."""
    rng = np.random.default_rng([seed, fidelity])
    sequences = rng.uniform(-1, 1, (count, 2, features))
    value = np.sin(4 * sequences[:, 0, 0] + 2 * sequences[:, 1, 1]) + sequences[:, 1, 0]
    for _ in range(fidelity):
        value = 1.2 * value + 0.1 * value**2
    value += 5 + 0.05 * rng.normal(size=count)
    columns = sequences.astype(np.float32), np.full(count, 2), np.ones(count), value
    return Samples(*map(torch.as_tensor, columns))
