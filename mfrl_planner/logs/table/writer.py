"""A flight log as a table."""

import os
from pathlib import Path

import numpy as np

from mfrl_planner.errors import LogError
from mfrl_planner.files import replacing
from mfrl_planner.logs.log import FlightLog
from mfrl_planner.logs.table.columns import HEADINGS


def write_log(log: FlightLog, path: str | os.PathLike[str]) -> None:
    """Write a log as a CSV table that `read_log` reads.

    Args:
        log: The log. Its times are written as Unix time if that is known.
        path: The file to write or replace. It is compressed if the name ends in `.gz`.

    Raises:
        LogError: The file cannot be written.
    """
    titles, columns = ["time"], [log.time_s + (log.start_unix_s or 0.0)]
    for field, headings in HEADINGS.items():
        if (values := getattr(log, field)) is not None:
            titles += headings[: 1 if values.ndim == 1 else values.shape[1]]
            columns.append(values)
    formats = ["%.6f"] + ["%.10g"] * (len(titles) - 1)
    try:
        with replacing(Path(path)) as scratch:
            rows = np.column_stack(columns)
            np.savetxt(scratch, rows, formats, ",", header=",".join(titles), comments="")
    except OSError as error:
        raise LogError(f"{path}: cannot write it: {error.strerror or error}") from error
