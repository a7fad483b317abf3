"""The checked number types and base classes that vehicle and track files are built from."""

import re
from typing import Annotated, Self

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, model_validator

SMALLEST, LARGEST = 1e-15, 1e9  # far outside any aircraft; their squares do not overflow


def _not_boolean(value: object) -> object:
    if isinstance(value, bool):  # Python would count it as 0 or 1
        raise ValueError("must be a number")
    return value


def _plausible(value: float) -> float:
    if value and not SMALLEST <= abs(value) <= LARGEST:
        raise ValueError(f"must be a finite number, of a size from {SMALLEST:g} to {LARGEST:g}")
    return value


Number = Annotated[float, BeforeValidator(_not_boolean), AfterValidator(_plausible)]
Positive = Annotated[Number, Field(gt=0)]
NonNegative = Annotated[Number, Field(ge=0)]
Fraction = Annotated[Number, Field(ge=0, le=1)]
CellCount = Annotated[int, BeforeValidator(_not_boolean), Field(ge=1, le=200)]


class StrictModel(BaseModel):
    """An immutable model that refuses unknown keys and numbers that are not finite."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, defer_build=True)


class VehicleSection(StrictModel):
    """A section of a vehicle file. Keys end in their unit, and `sources` gives their origins."""

    sources: dict[str, str] = {}

    @model_validator(mode="after")
    def _sources_name_keys(self) -> Self:
        for key in self.sources.keys() - type(self).model_fields.keys():
            raise ValueError(f"sources names {key!r}, which is not a key of this section")
        for key, source in self.sources.items():
            if re.fullmatch(r"[-+.\deE]+", source):  # its default would silently take its place
                raise ValueError(f"{key} is indented under sources, where its number has no effect")
        return self
