"""Labelled problems, grouped by length so that batches need no padding."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from mfrl_training.data.shards import DataSet


class Batch(NamedTuple):
    """Problems of one length, with their labels."""

    features: Tensor  # (problems, legs, FEATURES)
    labels: Tensor  # (problems, legs, OUTPUTS)


def by_length(data: DataSet) -> list[Batch]:
    """Load a data set as one batch for each number of legs."""
    columns = data.load()
    legs = columns["legs"][: data.count]
    firsts = legs.cumsum() - legs
    groups = []
    for length in np.unique(legs):
        rows = firsts[legs == length, None] + np.arange(length)
        groups.append(Batch(*(torch.as_tensor(columns[name][rows]) for name in Batch._fields)))
    return groups


def shuffled(groups: list[Batch], size: int) -> Iterator[Batch]:
    """Yield every example once, in random batches of at most `size`."""
    picks = [
        (group, rows) for group in groups for rows in torch.randperm(len(group.labels)).split(size)
    ]
    for index in torch.randperm(len(picks)).tolist():
        group, rows = picks[index]
        yield Batch(group.features[rows], group.labels[rows])


def random_batch(groups: Sequence[Batch], size: int) -> Batch:
    """Draw `size` examples of one length, so that every example is equally likely."""
    counts = torch.tensor([float(len(group.labels)) for group in groups])
    group = groups[int(counts.multinomial(1))]
    rows = torch.randint(len(group.labels), (size,))
    return Batch(group.features[rows], group.labels[rows])
