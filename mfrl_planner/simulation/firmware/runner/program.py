"""Checking which firmware a vehicle names, and that the program is not another."""

import mmap
import os
import shutil
from pathlib import Path

from mfrl_planner.autopilot.parameters import ARDUPILOT, FIRMWARE_NAMES, PX4
from mfrl_planner.errors import SimulatorError
from mfrl_planner.vehicle.description import AutopilotSection, Vehicle

PathLike = str | os.PathLike[str]
_SIGNATURES = {PX4: b"PX4 server already running", ARDUPILOT: b"ArduCopter V"}


def autopilot_of(vehicle: Vehicle) -> AutopilotSection:
    """Return the autopilot section, or raise `SimulatorError` if it names no real firmware."""
    section = vehicle.autopilot
    if section is None or section.firmware not in FIRMWARE_NAMES:
        has = "names no autopilot" if section is None else f"has the {section.firmware} autopilot"
        raise SimulatorError(
            f"{vehicle.name} {has}; to fly real firmware, its autopilot must be px4 or ardupilot"
        )
    return section


def checked_program(program: PathLike, firmware: str) -> Path:
    """Return the program's real path, or raise `SimulatorError` if it is not this firmware.

    An executable that is not recognised, such as a wrapper script, is accepted.
    """
    name, path = FIRMWARE_NAMES[firmware], Path(shutil.which(program) or program).resolve()
    if not path.is_file():
        fault = "is a folder or device, not a program" if path.exists() else "does not exist"
        raise SimulatorError(f"the {name} firmware {program} {fault}")
    if not os.access(path, os.R_OK | os.X_OK):
        raise SimulatorError(f"the {name} firmware {program} is not executable")
    if (found := _firmware_in(path)) not in (None, firmware):
        raise SimulatorError(
            f"{program} is {FIRMWARE_NAMES[str(found)]}, but the vehicle's autopilot is {name}"
        )
    return path


def matching_autopilot(vehicle: Vehicle, program: PathLike) -> str:
    """The preset that the vehicle needs to fly this program.

    It is empty if the vehicle's own section fits, or if the program is not recognised.
    """
    path = Path(shutil.which(program) or program)
    found = _firmware_in(path) if path.is_file() and os.access(path, os.R_OK) else None
    own = vehicle.autopilot.firmware if vehicle.autopilot else None
    return "" if found is None or found == own else found


def _firmware_in(path: Path) -> str | None:
    if path.stat().st_size == 0:
        return None
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, prot=mmap.PROT_READ) as contents:
        return next((name for name, text in _SIGNATURES.items() if contents.find(text) >= 0), None)
