"""Putting fitted numbers, and where they come from, into a vehicle."""

from collections.abc import Mapping
from typing import Any

from mfrl_planner.identification.estimates import Estimates
from mfrl_planner.vehicle import Vehicle

NOT_IDENTIFIED = "not identified by the logs"


def value_at(vehicle: Vehicle, key: str) -> Any:
    section, name = key.split(".")
    return getattr(getattr(vehicle, section), name)


def source_at(vehicle: Vehicle, key: str) -> str:
    section, name = key.split(".")
    return getattr(vehicle, section).sources.get(name, "")


def changed(vehicle: Vehicle, values: Mapping[str, Any], source: str | None = None) -> Vehicle:
    """By keys such as "power.avionics_w"; bare names are skipped. It does not validate."""
    for key, value in values.items():
        section_name, _, name = key.partition(".")
        if name:
            section, update = getattr(vehicle, section_name), {name: value}
            if source is not None:
                update["sources"] = section.sources | {name: source}
            vehicle = vehicle.model_copy(update={section_name: section.model_copy(update=update)})
    return vehicle


def with_estimates(vehicle: Vehicle, estimates: Estimates, logs: int) -> Vehicle:
    for key, (_, value, std, identified) in estimates.items():
        if "." not in key:
            continue
        source = not_identified(source_at(vehicle, key))
        if identified:
            source = f"{fitted_to(logs)}, with a standard deviation of {std:.2g}"
        vehicle = changed(vehicle, {key: value}, source)
    return vehicle


def not_identified(source: str) -> str:
    """The source of a number that a fit left alone. It says so once, however often it is fitted."""
    before = source.removesuffix(NOT_IDENTIFIED).removesuffix("; ")
    return "; ".join(filter(None, [before, NOT_IDENTIFIED]))


def fitted_to(logs: int) -> str:
    return f"fitted to {logs} log{'s' * (logs != 1)}"
