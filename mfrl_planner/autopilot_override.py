"""Replacing a vehicle's autopilot, for `--autopilot` and the nodes' `autopilot` parameter."""

from mfrl_planner.autopilot.parameters import autopilots_of, parameter_values
from mfrl_planner.vehicle.description import Vehicle


def override_autopilot(vehicle: Vehicle, source: str | None) -> Vehicle:
    """`source` is a preset, a parameter file or a log. None keeps the vehicle's own section.

    The parameters are checked either way.
    """
    if source is not None:
        from mfrl_planner.autopilot.reader import PRESETS, read_autopilot

        readers = None
        if source.lower() not in PRESETS:  # the readers of logs are slow to load
            from mfrl_planner.logs.parameters import LOG_READERS

            readers = LOG_READERS
        vehicle = vehicle.with_autopilot(read_autopilot(source, readers))
    for section in autopilots_of(vehicle):
        parameter_values(section)
    return vehicle
