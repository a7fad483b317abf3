"""A trained racing policy, and what it was trained for."""

from pathlib import Path

import numpy as np
from pydantic import BaseModel, ValidationError

from mfrl_planner.arrays import Floats
from mfrl_planner.compiled.records import Table
from mfrl_planner.energy.surrogate import DOMAIN_KEY, digest_of
from mfrl_planner.errors import ModelError, OptionError
from mfrl_planner.models.onnx_model import SHIPPED_MODELS, OnnxModel
from mfrl_planner.racing.geometry import TrackGeometry
from mfrl_planner.racing.observations import ACTIONS, OBSERVATIONS, commands_of, observe
from mfrl_planner.racing.track import Track
from mfrl_planner.vehicle.description import Vehicle

RACE_KIND, RACE_VERSION = "racing policy", 1
RACE_FILE = "race.onnx"


class RaceDomain(BaseModel):
    """The track, vehicle and ranges that a policy was trained for. The node refuses others."""

    track: Track
    vehicle: Vehicle
    thrust_to_weight: tuple[float, float]
    camera_offset_deg: tuple[float, float]
    soc: tuple[float, float]  # at the start of a race
    top_rates_rad_per_s: tuple[float, float, float]


class RacePolicy:
    """A trained racing policy, with its training conditions in `domain`."""

    def __init__(self, path: str | Path | None = None) -> None:
        """Load a file or folder from `mfrl-train race`, or by default the shipped policy.

        Raises `ModelError` if it is not a readable racing policy.
        """
        path = SHIPPED_MODELS if path is None else Path(path)
        self.path = path / RACE_FILE if path.is_dir() else path
        self.model = OnnxModel(self.path, RACE_KIND, RACE_VERSION)
        try:
            self.domain = RaceDomain.model_validate_json(self.model.metadata[DOMAIN_KEY])
        except (KeyError, ValidationError):
            raise ModelError(f"{self.path}: does not say what it was trained for") from None
        self._top_rates = np.array(self.domain.top_rates_rad_per_s)
        answer = self.model.run(np.zeros((1, OBSERVATIONS), np.float32))
        if answer.shape != (1, ACTIONS) or not np.isfinite(answer).all():
            raise ModelError(f"{self.path}: does not answer with {ACTIONS} finite numbers")

    def commands(self, geometry: TrackGeometry, fleet: Table, progresses: Table) -> Floats:
        """Return a row for each aircraft: thrust over mass (m/s2) and body rates (rad/s)."""
        actions = self.model.run(observe(geometry, fleet, progresses))
        return commands_of(actions, progresses, self._top_rates)

    def check_for(self, track: Track, vehicle: Vehicle) -> None:
        """Raise `ModelError` unless the policy was trained for this track and vehicle."""
        if mismatch := self._mismatch(track, vehicle):
            raise ModelError(mismatch)

    def retarget(self, track: Track, vehicle: Vehicle) -> str | None:
        """Use this track and vehicle in simulation. Return a warning if they are new, or None."""
        mismatch = self._mismatch(track, vehicle)
        self.domain = self.domain.model_copy(update={"track": track, "vehicle": vehicle})
        return mismatch

    def _mismatch(self, track: Track, vehicle: Vehicle) -> str | None:
        trained = self.domain
        for noun, same, asked, known in (
            ("track", track.layout == trained.track.layout, track, trained.track),
            ("vehicle", digest_of(vehicle) == digest_of(trained.vehicle), vehicle, trained.vehicle),
        ):
            if not same:
                return (
                    f"{self.path} was trained for the {noun} {known.name!r}, and the numbers of "
                    f"this {asked.name!r} differ; train for it with `mfrl-train race --{noun} "
                    "FILE --out DIR`, and give that folder as the policy"
                )
        return None

    def check_within(self, **asked: float) -> None:
        """Raise `OptionError` if a value is outside the domain's range of the same name."""
        for name, value in asked.items():
            low, high = getattr(self.domain, name)
            if not low <= value <= high:
                raise OptionError(
                    f"{name} is {value:g}, but the policy was trained for {low:g} to {high:g}"
                )
