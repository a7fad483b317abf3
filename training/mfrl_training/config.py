"""Training settings. Unknown keys are refused."""

from pydantic import BaseModel, ConfigDict, PositiveInt


class Settings(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


class NetworkSizes(Settings):
    hidden: PositiveInt = 64
    latent: PositiveInt = 16
    head_layers: PositiveInt = 3
    attention_reach: PositiveInt = 2
