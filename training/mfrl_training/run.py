"""One training run: its settings, its folder, and the data sets in it."""

import tempfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import Any

from mfrl_planner.energy.surrogate import digest_of
from mfrl_planner.planning.problem.envelope import envelope_of
from mfrl_planner.vehicle import Vehicle, load_vehicle
from mfrl_training.config import Config, SurrogateSettings
from mfrl_training.data.cluster import connected
from mfrl_training.data.flights import FAMILIES
from mfrl_training.data.labelling import flight_shard
from mfrl_training.data.policy_labels import min_snap_examples, optimal_examples
from mfrl_training.data.shards import Columns, DataSet, generate
from mfrl_training.errors import TrainingError
from mfrl_training.recipe import recipe_of

# Where these are unset they stay out of the setting, so that stored data sets are still found.
_OPTIONAL_LIMITS = ("acceleration_m_per_s2", "jerk_m_per_s3")


@dataclass(frozen=True)
class TrainingRun:
    """A run's settings and folder. Raises `TrainingError` if the folder is not writable."""

    config: Config
    folder: Path
    scheduler: str | None = None
    workers: int | None = None

    def __post_init__(self) -> None:
        envelope_of(self.vehicle)  # an aircraft that cannot fly is refused now
        try:
            self.folder.mkdir(parents=True, exist_ok=True)
            tempfile.TemporaryFile(dir=self.folder).close()
        except OSError as error:
            raise TrainingError(f"{self.folder}: not a writable folder: {error.strerror}") from None

    @cached_property
    def vehicle(self) -> Vehicle:
        """The vehicle with an ideal autopilot, since the models learn only the airframe."""
        return load_vehicle(self.config.vehicle).with_autopilot("ideal")

    @cached_property
    def setting(self) -> dict[str, Any]:
        """What every flight and mission of this run depends on."""
        unset = {name for name in _OPTIONAL_LIMITS if getattr(self.vehicle.limits, name) is None}
        config, limits = self.config, self.vehicle.limits.model_dump(exclude={"sources", *unset})
        vehicle = {"digest": digest_of(self.vehicle), "limits": limits}
        return {"seed": config.seed, "vehicle": vehicle, "missions": config.missions}

    def flights(self, family: str, fidelity: str, count: int, use: str = "train") -> DataSet:
        """Describe a data set of `count` labelled flights. `ensure` generates it."""
        name, config = f"{use}_{family}_{fidelity}", self.config
        make = partial(
            flight_shard, self.vehicle, config.missions, family, fidelity, config.seed, name
        )
        return self._data_set(name, make, getattr(config.shards, fidelity), count, self.setting)

    def surrogate_data(self, settings: SurrogateSettings) -> list[list[DataSet]]:
        """Describe the data sets of each fidelity. The paper's inputs suit only its own flights."""
        families = list(FAMILIES) if settings.inputs == "physical" else ["paper"]
        return [
            [
                self.flights(family, fidelity, (count + index) // len(families))
                for index, family in enumerate(families)
            ]
            for fidelity, count in (("low", settings.low_samples), ("high", settings.high_samples))
        ]

    def min_snap_labels(self) -> DataSet:
        """Describe the data set of min-snap durations that the paper pretrains on."""
        config = self.config
        make = partial(min_snap_examples, self.vehicle, config.missions, config.seed)
        count = config.comparison.pretrain.missions
        return self._data_set("min_snap_labels", make, config.shards.labels, count, self.setting)

    def optimal_labels(self) -> DataSet:
        """Describe the data set of optimal durations that the shipped policy pretrains on."""
        seed, size = self.config.seed, self.config.shards.labels
        count = self.config.pretrain.missions
        make = partial(optimal_examples, seed)
        return self._data_set("optimal_labels", make, size, count, {"seed": seed})

    def ensure(self, sets: Sequence[DataSet]) -> None:
        """Generate the missing shards, starting a cluster only if there are any."""
        unfinished = [data for data in sets if data.missing()]
        if unfinished:
            with connected(self.scheduler, self.workers) as client:
                generate(client, unfinished)

    def _data_set(
        self,
        name: str,
        make: Callable[[range], Columns],
        shard_size: int,
        count: int,
        inputs: dict[str, Any],
    ) -> DataSet:
        recipe = recipe_of(**inputs, shard_size=shard_size)
        return DataSet(self.folder / "data" / name, recipe, make, shard_size, count)
