"""The trained multi-fidelity GP, which corrects the physics only inside its training domain."""

import hashlib
import json
import math
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from mfrl_planner.battery.charge import Charge
from mfrl_planner.battery.circuit import Pack
from mfrl_planner.energy.flight_profile import FlightProfile
from mfrl_planner.energy.forecast import PHYSICS_ALONE, EnergyCorrection, PowerProfile
from mfrl_planner.energy.profile_features import WINDOW_FEATURES, WINDOWS, summarise, within
from mfrl_planner.errors import ModelError
from mfrl_planner.models.onnx_model import SHIPPED_MODELS, OnnxModel
from mfrl_planner.trajectory.polynomial import Trajectory
from mfrl_planner.vehicle.description import Vehicle

SURROGATE_FILE = "surrogate.onnx"
SURROGATE_KIND = "surrogate"
SURROGATE_VERSION = 1
DOMAIN_KEY = "mfrl_domain"
AT_REST_MPS = 1e-6
MAX_WEAR = 0.1  # an estimated capacity further than this from the file's is another pack
MAX_RATIO = 2.0  # a larger correction, or its inverse, means that the model has failed
# Changing these does not change the charge that a given trajectory takes.
_NO_EFFECT = {
    "autopilot",
    *("format_version", "name", "summary", "sources", "limits", "flights"),
    *("relative_std", "capacity_relative_std", "reserve_soc", "cell_cutoff_v"),
}


class Domain(NamedTuple):
    """What a surrogate was trained on, always from rest, in still air and with no payload."""

    vehicle_digest: str
    waypoints: tuple[int, int]
    battery_temperature_c: tuple[float, float]
    features: dict[str, tuple[float, float]]


def digest_of(vehicle: Vehicle) -> str:
    """Return a hash of the vehicle's numbers that affect the charge that a trajectory takes.

    Defaults are left out, so that a new optional key does not invalidate existing models.
    """

    def effective(part: Any) -> Any:
        if not isinstance(part, dict):
            return part
        return {key: effective(value) for key, value in part.items() if key not in _NO_EFFECT}

    numbers = json.dumps(effective(vehicle.model_dump(exclude_defaults=True)), sort_keys=True)
    return hashlib.sha256(numbers.encode()).hexdigest()[:16]


class Surrogate:
    """A surrogate loaded from an ONNX file. Raises `ModelError` if a trial inference fails."""

    def __init__(self, path: Path) -> None:
        self._model = OnnxModel(path, SURROGATE_KIND, SURROGATE_VERSION)
        self.path, self.metadata = path, self._model.metadata
        try:
            self.domain = Domain(**json.loads(self.metadata[DOMAIN_KEY]))
            ranges = [self.domain.features[name] for name in WINDOW_FEATURES]
            ends = np.array([*ranges, self.domain.waypoints, self.domain.battery_temperature_c])
            self._ranges = ends.astype(np.float64).reshape(len(ends), 2)[:-2]
        except (KeyError, TypeError, ValueError):
            raise ModelError(f"{path}: does not say what it was trained on") from None
        middle = self._ranges.mean(axis=1, dtype=np.float32)
        outputs = self._model.run(np.tile(middle, (1, WINDOWS, 1)))
        if outputs.shape != (1, 2) or not np.isfinite(outputs).all():
            raise ModelError(f"{path}: does not give a finite mean and variance")

    def knows(self, vehicle: Vehicle) -> bool:
        """Return whether the surrogate was trained for this vehicle."""
        return self.domain.vehicle_digest == digest_of(vehicle)

    def covers(self, vehicle: Vehicle, flight: FlightProfile, charge: Charge) -> bool:
        """Return whether the flight and the pack are in the training domain of a known vehicle.

        The ranges of the features are checked later, by `correction`.
        """
        battery, pack = vehicle.battery, charge.pack
        temperature_c = (
            battery.temperature_c if charge.temperature_c is None else charge.temperature_c
        )
        wear = 0.0 if pack is None else 1 - pack.capacity_as / (3600 * battery.capacity_ah)
        min_waypoints, max_waypoints = self.domain.waypoints
        coldest_c, warmest_c = self.domain.battery_temperature_c
        return (
            isinstance(flight.motion, Trajectory)
            and not (flight.conditions.payload_kg or any(flight.conditions.wind_mps))
            and flight.weather is None
            and abs(wear) <= MAX_WEAR
            and min_waypoints <= len(flight.waypoint_times_s) <= max_waypoints
            and coldest_c <= temperature_c <= warmest_c
            and math.hypot(*flight.motion.coefficients[0, :3, 1].tolist()) < AT_REST_MPS
        )

    def correction(self, pack: Pack, profile: PowerProfile, soc: float) -> EnergyCorrection:
        """Return the correction for a profile drawn from `soc`; PHYSICS_ALONE if out of range."""
        windows = summarise(pack, *profile, float(soc)).windows
        if not within(windows, self._ranges):
            return PHYSICS_ALONE
        ratio, variance = self._model.run(windows)[0].tolist()
        if not (1 / MAX_RATIO < ratio < MAX_RATIO and 0 < variance < 1):
            return PHYSICS_ALONE
        return EnergyCorrection("surrogate", ratio, math.sqrt(variance) / ratio)


@cache
def shipped_surrogate() -> Surrogate:
    """Return the surrogate that comes with the package, which is loaded only once."""
    return Surrogate(SHIPPED_MODELS / SURROGATE_FILE)
