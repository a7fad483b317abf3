"""Reading a log of any kind."""

import os
from pathlib import Path

import numpy as np

from mfrl_planner.errors import LogError
from mfrl_planner.logs.autopilot.dataflash import read_dataflash
from mfrl_planner.logs.autopilot.telemetry import read_telemetry
from mfrl_planner.logs.autopilot.ulog import read_ulog
from mfrl_planner.logs.formats.bag import read_bag
from mfrl_planner.logs.formats.matlab import read_matlab
from mfrl_planner.logs.log import FlightLog
from mfrl_planner.logs.table.reader import read_table

MAX_FILE_BYTES = 400_000_000

_READERS = {
    ".ulg": read_ulog,
    ".bin": read_dataflash,
    ".tlog": read_telemetry,
    ".mat": read_matlab,
}


def read_log(path: str | os.PathLike[str]) -> FlightLog:
    """Read a PX4 or ArduPilot log, a ROS 2 bag, a MATLAB file or a table.

    Args:
        path: The file, or a bag's folder. The extension decides the format.

    Returns:
        The log on one time base, in SI units and east-north-up axes.

    Raises:
        LogError: The file is unreadable, damaged or too large, or has neither motion nor a battery.
    """
    name = os.fspath(path)
    try:
        # Corrupt records overflow and give NaN, and are then dropped as impossible.
        with np.errstate(all="ignore"):
            return _read(name)
    except OSError as error:
        raise LogError(f"{name}: cannot read it: {error.strerror or error}") from error
    except LogError as error:
        raise LogError(f"{name}: {error}") from error


def check_size(size: int) -> None:
    """Refuse a file that is empty, or too large to hold in memory."""
    if size == 0:
        raise LogError("it is empty")
    if size > MAX_FILE_BYTES:
        raise LogError(f"its size is past the limit of {MAX_FILE_BYTES // 10**6} MB")


def _read(name: str) -> FlightLog:
    path = Path(name)
    suffix, size = path.suffix.lower(), path.stat().st_size
    if path.is_dir() or (size and suffix in (".db3", ".mcap")):
        return read_bag(name)
    check_size(size)
    return _READERS.get(suffix, read_table)(name)
