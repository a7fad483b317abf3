"""Training settings: `configs/default.yaml`, with another file's keys laid over it."""

from pathlib import Path
from typing import Annotated, Any, Literal, TypeVar

from pydantic import (
    AfterValidator,
    Field,
    NonNegativeFloat,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
)

from mfrl_planner.schema import StrictModel
from mfrl_planner.vehicle import preset_names
from mfrl_planner.vehicle.yaml_format import YamlFormat
from mfrl_training.errors import TrainingError

CONFIG_VERSION = 1
_CONFIGS = Path(__file__).parent / "configs"


def _rising(ends: tuple[float, float]) -> tuple[float, float]:
    if ends[0] > ends[1]:
        raise ValueError("the low end must come first")
    return ends


End = TypeVar("End")
Range = Annotated[tuple[End, End], AfterValidator(_rising)]
SampleCount = Annotated[int, Field(ge=20)]  # fewer leave nothing to calibrate with
Inputs = Literal["physical", "paper"]


class MissionSettings(StrictModel):
    """The ranges that random missions are drawn from."""

    space_m: tuple[PositiveFloat, PositiveFloat, PositiveFloat]
    waypoints: Range[Annotated[int, Field(ge=2, le=1000)]]
    time_scales: Range[PositiveFloat]
    soc: Range[Annotated[float, Field(gt=0, le=1)]]
    battery_temperature_c: Range[Annotated[float, Field(ge=-60, le=100)]]


class ShardSizes(StrictModel):
    """The number of samples in one file, for each kind of data set."""

    low: PositiveInt
    high: PositiveInt
    labels: PositiveInt


class SurrogateSettings(StrictModel):
    """The surrogate's data, architecture and training."""

    inputs: Inputs
    low_samples: SampleCount
    high_samples: SampleCount
    held_out_share: Annotated[float, Field(ge=0.1, le=0.5)]
    folds: PositiveInt
    hidden: PositiveInt
    layers: PositiveInt
    embedding: PositiveInt
    inducing_points: Annotated[int, Field(ge=2)]
    low_steps: PositiveInt
    joint_steps: PositiveInt
    batch: PositiveInt
    learning_rate: PositiveFloat


class NetworkSizes(StrictModel):
    """The policy's architecture."""

    hidden: Annotated[int, Field(gt=0, multiple_of=2)]  # half reads each way
    latent: PositiveInt
    head_layers: PositiveInt
    attention_reach: PositiveInt


class PretrainSettings(StrictModel):
    """The policy's supervised training."""

    missions: PositiveInt
    epochs: PositiveInt
    batch: PositiveInt
    learning_rate: PositiveFloat
    reconstruction_weight: NonNegativeFloat
    divergence_weight: NonNegativeFloat


class PpoSettings(StrictModel):
    """The policy's fine-tuning by PPO."""

    steps: PositiveInt
    batches: PositiveInt
    missions: PositiveInt
    pairs: PositiveInt
    epochs: PositiveInt
    exploration: Annotated[float, Field(gt=0, le=0.5)]
    clip: PositiveFloat
    optimiser: Literal["adam", "rmsprop"]
    learning_rate: PositiveFloat
    supervised_weight: NonNegativeFloat
    relabel_low: NonNegativeInt
    relabel_high: NonNegativeInt


class ComparisonSettings(StrictModel):
    """The paper's experiments."""

    seeds: PositiveInt
    high_samples: Annotated[tuple[SampleCount, ...], Field(min_length=1)]
    physical_high_samples: Annotated[tuple[SampleCount, ...], Field(min_length=1)]
    test_flights: PositiveInt
    table_missions: Annotated[int, Field(ge=2)]
    surrogate: SurrogateSettings
    pretrain: PretrainSettings
    ppo: PpoSettings
    simulated_missions: PositiveInt


class Config(StrictModel):
    """All the settings of a training run."""

    format_version: Literal[1]
    seed: NonNegativeInt
    vehicle: str
    missions: MissionSettings
    shards: ShardSizes
    surrogate: SurrogateSettings
    network: NetworkSizes
    pretrain: PretrainSettings
    ppo: PpoSettings
    comparison: ComparisonSettings
    score_flights: Annotated[int, Field(ge=10)]


_FILES = YamlFormat("configuration", Config, CONFIG_VERSION, TrainingError, _CONFIGS)


def config_names() -> list[str]:
    """Return the names of the shipped configurations."""
    return _FILES.preset_names()


def load_config(name_or_path: str, **changes: Any) -> Config:
    """Load a shipped configuration or a file over the defaults, and then apply `changes`.

    Raises `TrainingError` if the result is invalid.
    """
    shipped = name_or_path in config_names()
    path = _CONFIGS / f"{name_or_path}.yaml" if shipped else Path(name_or_path)
    defaults = _FILES.load("default").model_dump(exclude={"format_version"})

    def completed(given: dict[str, Any]) -> Any:
        vehicle = given.get("vehicle")
        if isinstance(vehicle, str) and vehicle.lower() not in preset_names():
            given["vehicle"] = str(path.parent / vehicle)
        return _overlaid(_overlaid(defaults, given), changes)

    return _FILES.read(path, completed)


def _overlaid(base: Any, changes: Any) -> Any:
    if not (isinstance(base, dict) and isinstance(changes, dict)):
        return changes
    return base | {key: _overlaid(base.get(key), value) for key, value in changes.items()}
