"""Encoded flights as tensors."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from mfrl_training.config import Inputs
from mfrl_training.data.encoding import Encoded, as_columns
from mfrl_training.data.shards import Columns, DataSet


class Samples(NamedTuple):
    """Encoded flights with their labels; each tensor has a row for each flight."""

    sequences: Tensor  # (flights, longest, features), padded at the end
    lengths: Tensor
    divisors: Tensor
    soc_needed: Tensor  # NaN until labelled

    @property
    def size(self) -> int:
        """The number of flights."""
        return len(self.lengths)

    @property
    def rows(self) -> Tensor:
        """Every step of every sequence, without the padding."""
        return self.sequences[torch.arange(self.sequences.shape[1]) < self.lengths[:, None]]

    def take(self, which: Tensor | slice) -> "Samples":
        """Return the selected flights."""
        return Samples(*(column[which] for column in self))

    def batch(self, size: int) -> "Samples":
        """Draw `size` flights with replacement, or return all if there are no more than that."""
        return self.take(torch.randint(self.size, (size,))) if size < self.size else self


def from_columns(columns: Columns, inputs: Inputs) -> Samples:
    """Return a data set's columns as padded tensors, in the encoding `inputs`."""
    rows, lengths = columns[f"{inputs}_rows"], columns[f"{inputs}_lengths"]
    sequences = np.zeros((len(lengths), lengths.max(), rows.shape[1]), np.float32)
    sequences[np.arange(lengths.max()) < lengths[:, None]] = rows
    soc_needed = columns.get("soc_needed", np.full(len(lengths), np.nan))
    parts = sequences, lengths, columns[f"{inputs}_divisors"], soc_needed
    return Samples(*map(torch.as_tensor, parts))


def stored(data: DataSet, inputs: Inputs) -> Samples:
    """Load exactly `data.count` samples, in the encoding `inputs`."""
    return from_columns(data.load(), inputs).take(slice(data.count))


def unlabelled(encoded: Sequence[Encoded]) -> Samples:
    """Return encoded flights as samples whose labels are NaN."""
    return from_columns(as_columns("paper", encoded), "paper")


def joined(parts: Sequence[Samples]) -> Samples:
    """Concatenate samples, padding them to the longest sequence."""
    longest = max(part.sequences.shape[1] for part in parts)
    sequences, *others = zip(*parts, strict=True)
    padded = [functional.pad(part, (0, 0, 0, longest - part.shape[1])) for part in sequences]
    return Samples(torch.cat(padded), *map(torch.cat, others))
