"""Writing vehicle files."""

import math
from pathlib import Path
from typing import Any

import yaml

from mfrl_planner.errors import VehicleError
from mfrl_planner.files import replacing
from mfrl_planner.schema import VehicleSection
from mfrl_planner.vehicle.description import Vehicle
from mfrl_planner.vehicle.loading import load_vehicle
from mfrl_planner.vehicle.plausibility import implausibility


def save_vehicle(vehicle: Vehicle, path: str | Path, *, overwrite: bool = False) -> None:
    """Write a vehicle file atomically, after checking that it reads back equal.

    Args:
        vehicle: What to write.
        path: The YAML file.
        overwrite: Whether an existing file may be replaced.

    Raises:
        VehicleError: The vehicle is implausible, or the file exists or cannot be written.
    """
    path = Path(path)
    if fault := implausibility(vehicle):
        raise VehicleError(f"{path}: not written: {fault}")
    try:
        if path.exists() and not overwrite:
            raise VehicleError(f"{path}: it exists already, and was left as it is")
        with replacing(path) as scratch:
            scratch.write_text(vehicle_text(vehicle), encoding="utf-8")
            if load_vehicle(scratch) != vehicle:
                raise VehicleError(f"{path}: not written, because it would not read back the same")
    except OSError as error:
        raise VehicleError(f"{path}: cannot write it: {error.strerror}") from None


def vehicle_text(vehicle: Vehicle) -> str:
    """Return YAML laid out for editing, with each section's sources after its numbers."""
    parts = []
    for key, value in vehicle.model_dump().items():
        if isinstance(value, dict):
            parts.append("\n")
            value = _sources_last(value)
        if value is not None:
            parts.append(_yaml({key: value}))
    return "".join(parts)


def section_text(section: VehicleSection) -> str:
    """Return one section as YAML, laid out as in `vehicle_text`."""
    return _yaml(_sources_last(section.model_dump()))


def _sources_last(section: dict[str, Any]) -> dict[str, Any]:
    if sources := section.pop("sources", None):
        section["sources"] = sources
    return section


def _yaml(content: dict[str, Any]) -> str:
    text = yaml.dump(content, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=math.inf)
    return text.replace("\xa0", r"\_")  # the reader takes a bare no-break space for a space


class _Dumper(yaml.SafeDumper):
    def ignore_aliases(self, data: object) -> bool:
        """With an alias, editing one value would change another."""
        return True

    def represent_text(self, text: str) -> yaml.Node:
        """Only double quotes allow escapes."""
        style = None if text.isprintable() else '"'
        return self.represent_scalar("tag:yaml.org,2002:str", text, style)

    def represent_row(self, items: tuple[Any, ...]) -> yaml.Node:
        """Numbers share a line; a rotor has a line of its own."""
        node = self.represent_sequence("tag:yaml.org,2002:seq", items)
        mappings = [item for item in node.value if isinstance(item, yaml.MappingNode)]
        node.flow_style = not mappings
        for mapping in mappings:
            mapping.flow_style = True
        return node


_Dumper.add_representer(str, _Dumper.represent_text)
_Dumper.add_representer(tuple, _Dumper.represent_row)
