"""Training loops that can be killed and resumed, and that report to TensorBoard."""

import time
import zlib
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, Protocol

import torch
from torch.utils.tensorboard import SummaryWriter

from mfrl_planner.files import replacing
from mfrl_training.errors import TrainingError
from mfrl_training.progress import with_progress
from mfrl_training.recipe import check_recipe

SAVE_EVERY_S = 20.0


class Stateful(Protocol):
    """Anything that a checkpoint can save and restore, as it does a torch module."""

    def state_dict(self) -> Any:
        """Return the state, as tensors and plain containers."""

    def load_state_dict(self, state: Any, /) -> Any:
        """Restore what `state_dict` returned."""


def use_best_device() -> None:
    """Use CUDA if there is one, and one CPU thread so that results repeat exactly."""
    torch.set_num_threads(1)
    if torch.cuda.is_available():
        torch.set_default_device("cuda")


class TrainingLoop:
    """A named, resumable loop. Each step has its own seed, so resuming changes no result."""

    def __init__(self, folder: Path, name: str, seed: int, recipe: str) -> None:
        self._folder, self._name, self._seed, self._recipe = folder, name, seed, recipe
        self._path = folder / "checkpoints" / f"{name}.pt"
        self._scalars: dict[str, float] = {}

    def part(self, name: str) -> "TrainingLoop":
        """Return a nested loop, with its own checkpoint and seeds."""
        return TrainingLoop(self._folder, f"{self._name}/{name}", self._seed, self._recipe)

    def reseed(self, step: int = -1) -> int:
        """Seed torch for a step, or by default for initialisation, and return the seed."""
        seed = zlib.crc32(f"{self._seed} {self._name} {step}".encode())
        torch.manual_seed(seed)
        return seed

    def log(self, **scalars: float) -> None:
        """Record values for TensorBoard, which are written at the end of the step."""
        self._scalars.update(scalars)

    def diverged(self) -> TrainingError:
        """Return the error to raise when training has diverged."""
        return TrainingError(f"{self._name}: training diverged; lower its learning_rate")

    def steps(self, count: int, **parts: Stateful) -> Iterator[int]:
        """Restore `parts`, then yield each remaining step, saving them from time to time.

        Raises `TrainingError` if the checkpoint is unreadable or another run's, or on divergence.
        """
        first = self._restore(parts)
        if first == count:
            return
        saved_at = time.monotonic()
        with SummaryWriter(self._folder / "tensorboard" / self._name, purge_step=first) as board:
            for step in with_progress(range(first, count), self._name, count - first):
                self.reseed(step)
                yield step
                for name, value in self._scalars.items():
                    board.add_scalar(name, value, step)
                if step == count - 1 or time.monotonic() - saved_at > SAVE_EVERY_S:
                    self._save(step + 1, parts)
                    saved_at = time.monotonic()

    def _save(self, done: int, parts: Mapping[str, Stateful]) -> None:
        states = {name: part.state_dict() for name, part in parts.items()}
        if not _finite(states):
            raise self.diverged()
        with replacing(self._path) as scratch, scratch.open("wb") as file:
            torch.save({"recipe": self._recipe, "done": done, "states": states}, file)

    def _restore(self, parts: Mapping[str, Stateful]) -> int:
        if not self._path.exists():
            return 0
        try:
            # Before torch 2.10, a file could run code even so.
            stored = torch.load(self._path, torch.get_default_device(), weights_only=True)
            check_recipe(self._path, stored["recipe"], self._recipe)
            for name, part in parts.items():
                part.load_state_dict(stored["states"][name])
            return int(stored["done"])
        except TrainingError:
            raise
        except Exception as error:  # torch's errors share no base class
            raise TrainingError(
                f"{self._path}: not a readable checkpoint ({type(error).__name__}); "
                "delete it to train that part again"
            ) from None


def _finite(state: Any) -> bool:
    if isinstance(state, Mapping):
        return all(map(_finite, state.values()))
    return not (isinstance(state, torch.Tensor) and bool(state.isnan().any()))
