"""Data sets as numbered files, each of which depends only on its recipe and its number."""

import math
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from distributed import Client, KilledWorker, as_completed
from numpy.typing import NDArray

from mfrl_planner.files import replacing
from mfrl_training.errors import TrainingError
from mfrl_training.progress import with_progress
from mfrl_training.recipe import check_recipe

Columns = dict[str, NDArray]


@dataclass(frozen=True)
class DataSet:
    """A data set on disk. `make` generates the samples of one range of indices.

    A larger set with the same recipe begins with the shards of a smaller one.
    """

    folder: Path
    recipe: str
    make: Callable[[range], Columns]
    shard_size: int
    count: int

    @property
    def shards(self) -> range:
        """The shards' numbers."""
        return range(math.ceil(self.count / self.shard_size))

    def path(self, shard: int) -> Path:
        """Return a shard's file."""
        return self.folder / f"{shard:06}.npz"

    def missing(self) -> list[int]:
        """Return the shards not yet on disk. Raises `TrainingError` for another recipe's data."""
        present = {shard for shard in self.shards if self.path(shard).exists()}
        if present:
            self._read(min(present))
        return [shard for shard in self.shards if shard not in present]

    def load(self) -> Columns:
        """Return the columns of whole shards, so there may be more samples than `count`."""
        parts = [self._read(shard) for shard in self.shards]
        return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}

    def write(self, shard: int, columns: Columns) -> None:
        """Write a shard atomically, with its recipe."""
        with replacing(self.path(shard)) as scratch, scratch.open("wb") as file:
            np.savez(file, recipe=np.array(self.recipe), **columns)  # type: ignore[arg-type]

    def _read(self, shard: int) -> Columns:
        path = self.path(shard)
        try:
            with path.open("rb") as file, np.load(file, allow_pickle=False) as stored:
                columns = dict(stored)
            check_recipe(path, str(columns.pop("recipe")), self.recipe)
        except TrainingError:
            raise
        except Exception as error:  # those of zipfile, zlib and numpy share no base class
            cause = f"{path}: not a readable shard ({error}); delete it to have it made again"
            raise TrainingError(cause) from None
        return columns


def generate(client: Client, sets: Sequence[DataSet]) -> None:
    """Make the missing shards. This process writes them, so workers need no shared disk."""
    if not client.nthreads():
        print("waiting for a worker to join the scheduler", file=sys.stderr, flush=True)
    for data in sets:
        shards = data.missing()
        ranges = [range(n * data.shard_size, (n + 1) * data.shard_size) for n in shards]
        futures = dict(zip(client.map(data.make, ranges, pure=False), shards, strict=True))
        finished = as_completed(futures, loop=client.loop)
        for future in with_progress(finished, f"data/{data.folder.name}", len(shards)):
            shard = futures.pop(future)
            try:
                data.write(shard, future.result())
            except KilledWorker:
                cause = f"{data.path(shard)}: every worker that tried to make it died"
                raise TrainingError(cause) from None
