"""Labelled problems, grouped by length so that batches need no padding."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from mfrl_planner.arrays import Floats
from mfrl_planner.planning.features import encode
from mfrl_training.missions import varied_stretch
from mfrl_training.policy.labels import labels_of


class Batch(NamedTuple):
    features: Tensor  # (problems, legs, FEATURES)
    labels: Tensor  # (problems, legs, OUTPUTS)


def example(seed: int, index: int) -> tuple[Floats, Floats]:
    """Features and labels that depend on nothing but the two numbers."""
    stretch = varied_stretch(np.random.default_rng([seed, index]))
    encoding = encode(stretch)
    return encoding.features[0].astype(np.float64), labels_of(stretch, encoding)


def by_length(examples: Iterable[tuple[Floats, Floats]]) -> list[Batch]:
    groups = defaultdict(list)
    for features, labels in examples:
        groups[len(features)].append((features, labels))
    return [
        Batch(
            *(
                torch.tensor(np.stack(part), dtype=torch.float32)
                for part in zip(*group, strict=True)
            )
        )
        for _, group in sorted(groups.items())
    ]


def shuffled(groups: list[Batch], size: int) -> Iterator[Batch]:
    """Every example once, in random batches of at most `size`."""
    picks = [
        (group, rows) for group in groups for rows in torch.randperm(len(group.labels)).split(size)
    ]
    for index in torch.randperm(len(picks)).tolist():
        group, rows = picks[index]
        yield Batch(group.features[rows], group.labels[rows])
