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
    """Return the names of the shipped vehicles, sorted."""
    return _FILES.preset_names()


def load_vehicle(name_or_path: str | Path) -> Vehicle:
    """Load a shipped vehicle or a vehicle file.

    Args:
        name_or_path: One of `preset_names()`, or the path of a YAML file.

    Returns:
        The validated vehicle.

    Raises:
        VehicleError: The file is unreadable or invalid, or a number is physically implausible.
    """
    vehicle = _FILES.load(name_or_path)
    if fault := implausibility(vehicle):
        raise VehicleError(f"{name_or_path}: {fault}")
    return vehicle
