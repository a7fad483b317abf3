"""The track file: gates to fly through in order, lap after lap."""

import math
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from mfrl_planner.errors import MfrlError
from mfrl_planner.schema import Number, StrictModel
from mfrl_planner.vehicle.yaml_format import YamlFormat

FORMAT_VERSION = 1
MAX_GATES = 32
MAX_LEG_M = 50.0
LOWEST_START_M = 0.5

Metres = Annotated[Number, Field(ge=-1000, le=1000)]


class TrackError(MfrlError):
    """A track file is malformed, or the aircraft does not fit the track."""


class Pose(StrictModel):
    """A gate stands upright, and is flown through toward its yaw."""

    position_m: tuple[Metres, Metres, Annotated[Metres, Field(gt=0)]]
    yaw_deg: Annotated[Number, Field(ge=-360, le=360)]


class Track(StrictModel):
    """A race track: a start, and square gates in the order that they are passed."""

    format_version: Literal[1]
    name: Annotated[str, Field(min_length=1, max_length=100)]
    summary: str = ""
    start: Pose
    gates: Annotated[tuple[Pose, ...], Field(min_length=2, max_length=MAX_GATES)]
    opening_m: Annotated[Number, Field(ge=0.2, le=10)] = 1.5
    frame_m: Annotated[Number, Field(ge=0.01, le=1)] = 0.15
    margin_m: Annotated[Number, Field(ge=1, le=100)] = 5.0

    @property
    def layout(self) -> dict[str, object]:
        """The fields that affect a flight, without the name and the summary."""
        return self.model_dump(exclude={"format_version", "name", "summary"})

    @model_validator(mode="after")
    def _can_be_flown(self) -> Self:
        if self.start.position_m[2] < LOWEST_START_M:
            raise ValueError(f"start is a hover, and must be at least {LOWEST_START_M} m up")
        places = {"start": self.start} | {f"gate {n}": gate for n, gate in enumerate(self.gates, 1)}
        names = list(places)
        for before, after in zip(names, [*names[1:], names[1]], strict=True):
            leg_m = math.dist(places[before].position_m, places[after].position_m)
            if not self.opening_m <= leg_m <= MAX_LEG_M:
                raise ValueError(
                    f"{before} is {leg_m:.3g} m from {after}, but must be from "
                    f"opening_m ({self.opening_m:g}) to {MAX_LEG_M:g} m away"
                )
        return self


_FILES = YamlFormat("track", Track, FORMAT_VERSION, TrackError, Path(__file__).parent / "tracks")


def load_track(name_or_path: str | Path) -> Track:
    """Return a shipped track by name, or a track file by path.

    Raises:
        TrackError: If the file cannot be read or is malformed.
    """
    return _FILES.load(name_or_path)
