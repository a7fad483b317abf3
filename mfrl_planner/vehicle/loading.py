"""Finding and reading vehicle files."""

from functools import cache
from pathlib import Path
from typing import Any

import yaml
from pydantic import ValidationError

from mfrl_planner.errors import VehicleError
from mfrl_planner.vehicle.description import FORMAT_VERSION, Vehicle

MAX_FILE_BYTES = 200_000
_PRESETS = Path(__file__).parent / "presets"


class _UniqueKeyLoader(yaml.SafeLoader):
    """PyYAML lets the last of two equal keys win, which would hide an edit to the first."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        seen = set()
        for key, _ in node.value:
            if not isinstance(key, yaml.ScalarNode) or key.value == "<<":
                raise yaml.MarkedYAMLError(None, None, "keys must be plain names", key.start_mark)
            if key.value in seen:
                raise yaml.MarkedYAMLError(
                    None, None, f"{key.value} is given twice", key.start_mark
                )
            seen.add(key.value)
        return super().construct_mapping(node, deep)


def preset_names() -> list[str]:
    return sorted(path.stem for path in _PRESETS.glob("*.yaml"))


def load_vehicle(name_or_path: str | Path) -> Vehicle:
    """A preset by name, or a vehicle file by path."""
    if isinstance(name_or_path, str) and name_or_path.lower() in preset_names():
        return _preset(name_or_path.lower())
    return _read(Path(name_or_path))


@cache
def _preset(name: str) -> Vehicle:
    return _read(_PRESETS / f"{name}.yaml")


def _read(path: Path) -> Vehicle:
    content = _parse(path)
    if not isinstance(content, dict):
        raise VehicleError(f"{path}: not a vehicle file; it must be a YAML mapping of sections")
    version = content.get("format_version")
    if isinstance(version, int) and version > FORMAT_VERSION:
        raise VehicleError(f"{path}: format_version {version} needs a newer mfrl_planner")
    try:
        return Vehicle.model_validate(content)
    except ValidationError as error:
        faults = [
            f"{'.'.join(map(str, fault['loc']))}: "
            + ("unknown key" if fault["type"] == "extra_forbidden" else fault["msg"])
            for fault in error.errors(include_input=False)[:8]
        ]
        raise VehicleError(f"{path}: " + "; ".join(faults)) from None


def _parse(path: Path) -> object:
    try:
        if not path.is_file():
            raise VehicleError(
                f"vehicle {str(path)!r} is neither a file nor a preset ({', '.join(preset_names())})"
            )
        if path.stat().st_size > MAX_FILE_BYTES:
            raise VehicleError(f"{path}: larger than the limit of {MAX_FILE_BYTES:,} bytes")
        return yaml.load(path.read_bytes(), _UniqueKeyLoader)
    except RecursionError:
        raise VehicleError(f"{path}: nested too deeply to be a vehicle file") from None
    except yaml.MarkedYAMLError as error:
        line = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
        raise VehicleError(f"{path}{line}: {error.problem}") from None
    except (OSError, ValueError, yaml.YAMLError) as error:
        raise VehicleError(f"{path}: cannot be read as YAML: {error}") from None
