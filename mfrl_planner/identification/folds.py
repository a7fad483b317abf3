"""Cross-validation: every log is predicted by a fit that never saw it."""

from collections.abc import Iterator, Sequence
from typing import TypeVar

FOLDS = 5
Item = TypeVar("Item")


def folds(items: Sequence[Item]) -> Iterator[tuple[list[Item], list[Item]]]:
    """Yield the training items and the held-out items of each fold. One item gives no fold."""
    count = min(FOLDS, len(items)) if len(items) > 1 else 0
    for fold in range(count):
        kept = [item for index, item in enumerate(items) if index % count != fold]
        yield kept, list(items[fold::count])
