"""Writing fitted values, with a note of their source, into a vehicle."""

from collections.abc import Mapping
from typing import Any

from mfrl_planner.identification.estimates import Estimates
from mfrl_planner.vehicle import Vehicle

NOT_IDENTIFIED = "not identified by the logs"
UNKNOWN_CAPACITY_STD = 0.5  # relative, for a pack that is not the base vehicle's


def value_at(vehicle: Vehicle, key: str) -> Any:
    """Return the value of a key such as "power.avionics_w"."""
    section, name = key.split(".")
    return getattr(getattr(vehicle, section), name)


def source_at(vehicle: Vehicle, key: str) -> str:
    """Return the note on where a key's value comes from, or "" if it has none."""
    section, name = key.split(".")
    return getattr(vehicle, section).sources.get(name, "")


def changed(vehicle: Vehicle, values: Mapping[str, Any], source: str | None = None) -> Vehicle:
    """Return a copy with new `values`, by keys such as "power.avionics_w", and their `source`.

    Keys without a section are skipped. The result is not validated.
    """
    for key, value in values.items():
        section_name, _, name = key.partition(".")
        if name:
            section, update = getattr(vehicle, section_name), {name: value}
            if source is not None:
                update["sources"] = section.sources | {name: source}
            vehicle = vehicle.model_copy(update={section_name: section.model_copy(update=update)})
    return vehicle


def with_estimates(vehicle: Vehicle, estimates: Estimates, logs: int) -> Vehicle:
    """Return a copy with the estimates' values, noting that they were fitted to `logs` logs."""
    for key, (_, value, std, identified) in estimates.items():
        if "." not in key:
            continue
        source = not_identified(source_at(vehicle, key))
        if identified:
            source = f"{fitted_to(logs)}, with a standard deviation of {std:.2g}"
        vehicle = changed(vehicle, {key: value}, source)
    return vehicle


def not_identified(source: str) -> str:
    """Return `source` with the note that the logs did not identify the value, added only once."""
    before = source.removesuffix(NOT_IDENTIFIED).removesuffix("; ")
    return "; ".join(filter(None, [before, NOT_IDENTIFIED]))


def fitted_to(logs: int) -> str:
    """Return words such as "fitted to 3 logs"."""
    return f"fitted to {logs} log{'s' * (logs != 1)}"
