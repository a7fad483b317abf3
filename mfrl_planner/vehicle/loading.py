"""Finding and reading vehicle files."""

from pathlib import Path

from mfrl_planner.errors import VehicleError
from mfrl_planner.vehicle.description import FORMAT_VERSION, Vehicle
from mfrl_planner.vehicle.plausibility import implausibility
from mfrl_planner.vehicle.yaml_format import YamlFormat

_FILES = YamlFormat(
    "vehicle", Vehicle, FORMAT_VERSION, VehicleError, Path(__file__).parent / "presets"
)


def preset_names() -> list[str]:
    return _FILES.preset_names()


def load_vehicle(name_or_path: str | Path) -> Vehicle:
    """A preset by name, or a vehicle file by path."""
    vehicle = _FILES.load(name_or_path)
    if fault := implausibility(vehicle):
        raise VehicleError(f"{name_or_path}: {fault}")
    return vehicle
