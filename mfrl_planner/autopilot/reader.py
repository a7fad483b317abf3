"""Reading the autopilot section from a preset, a parameter file or a flight log."""

from collections.abc import Callable, Mapping
from pathlib import Path

from mfrl_planner.autopilot.parameter_file import read_parameters
from mfrl_planner.autopilot.parameter_list import ParameterList, autopilot_section
from mfrl_planner.autopilot.parameters import ARDUPILOT, IDEAL, PX4
from mfrl_planner.errors import MfrlError, VehicleError
from mfrl_planner.vehicle.description import AutopilotSection

PRESETS = (PX4, ARDUPILOT, IDEAL)


def read_autopilot(
    source: str | Path, log_readers: Mapping[str, Callable[[Path], ParameterList]] | None = None
) -> AutopilotSection:
    """The firmware and parameters of a preset (by name) or of a file (by path).

    To read flight logs too, pass `mfrl_planner.logs.parameters.LOG_READERS`, which this package
    cannot import. Raises `VehicleError`, with the file, the line and the cause.
    """
    if isinstance(source, str) and source.lower() in PRESETS:
        return AutopilotSection.model_validate({"firmware": source})
    path = Path(source)
    read = (log_readers or {}).get(path.suffix.lower(), read_parameters)
    try:
        if path.is_file():
            return autopilot_section(read(path), f"read from {path.name}")
    except OSError as error:
        raise VehicleError(f"{path}: cannot read it: {error.strerror or error}") from error
    except MfrlError as error:
        raise VehicleError(f"{path}: {error}") from error
    raise VehicleError(
        f"autopilot {str(source)!r} is neither a file nor a preset ({', '.join(PRESETS)})"
    )
