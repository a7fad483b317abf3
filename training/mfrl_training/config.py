"""Training settings. Unknown keys are refused."""

from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    NonNegativeFloat,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
)


class Settings(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


class NetworkSizes(Settings):
    hidden: PositiveInt = Field(default=64, multiple_of=2)  # half for each direction of the encoder
    latent: PositiveInt = 16
    head_layers: PositiveInt = 3
    attention_reach: PositiveInt = 2


class PretrainSettings(Settings):
    missions: PositiveInt = 30_000
    epochs: PositiveInt = 50
    batch: PositiveInt = 128
    learning_rate: PositiveFloat = 4e-3
    reconstruction_weight: NonNegativeFloat = 0.003
    divergence_weight: NonNegativeFloat = 1e-4


class Config(Settings):
    seed: NonNegativeInt = 0
    network: NetworkSizes = NetworkSizes()
    pretrain: PretrainSettings = PretrainSettings()
