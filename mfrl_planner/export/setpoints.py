"""A trajectory sampled at an even rate, for a program that streams it to an autopilot."""

import math
from collections.abc import Iterator

import numpy as np

from mfrl_planner.autopilot.feed_forward import FeedForward
from mfrl_planner.errors import ExportError
from mfrl_planner.export.destination import PathLike, write_text
from mfrl_planner.trajectory.polynomial import YAW, Trajectory

COLUMNS = ("time", "x", "y", "z", "vx", "vy", "vz", "ax", "ay", "az", "yaw", "yaw_rate")
USUAL_RATE_HZ = 50.0
MIN_RATE_HZ, MAX_RATE_HZ = 1.0, 1000.0
MAX_ROWS = 10_000_000
_CHUNK_ROWS = 20_000
_ROW = ",".join(["%.6f"] * len(COLUMNS)) + "\n"


def export_setpoints(
    trajectory: Trajectory,
    path: PathLike,
    rate_hz: float = USUAL_RATE_HZ,
    feed_forward: FeedForward | None = None,
) -> None:
    """Write a trajectory as CSV rows of setpoints, in SI units and east, north, up.

    Args:
        trajectory: What to sample. The last row is at or past its end, and so at rest.
        path: The file to write.
        rate_hz: Rows per second, from 1 to 1000.
        feed_forward: If given, the rows include the feed-forward for its autopilot.

    Raises:
        ExportError: The rate is out of range, the rows are too many, or the file cannot be written.
    """
    check_rate(rate_hz)
    count = math.ceil(trajectory.duration_s * rate_hz) + 1
    if count > MAX_ROWS:
        raise ExportError(f"{count:,} setpoints is past the limit of {MAX_ROWS:,}; lower the rate")
    write_text(path, _lines(trajectory, count, rate_hz, feed_forward))


def check_rate(rate_hz: float) -> None:
    """Raise `ExportError` if a rate of setpoints is out of range."""
    if not MIN_RATE_HZ <= rate_hz <= MAX_RATE_HZ:
        raise ExportError(
            f"the rate of setpoints is {rate_hz:g}, "
            f"but must be from {MIN_RATE_HZ:g} to {MAX_RATE_HZ:g} Hz"
        )


def _lines(
    trajectory: Trajectory, count: int, rate_hz: float, feed_forward: FeedForward | None
) -> Iterator[str]:
    yield ",".join(COLUMNS) + "\n"
    for first in range(0, count, _CHUNK_ROWS):
        times_s = np.arange(first, min(first + _CHUNK_ROWS, count)) / rate_hz
        states = trajectory.states(times_s)
        sent = feed_forward.setpoints(states, 1 / rate_hz) if feed_forward else states[:, :3]
        motion = sent.swapaxes(0, 1)
        yaw = [rows[:, YAW] for rows in motion[:2]]
        table = np.column_stack([times_s, *(rows[:, :YAW] for rows in motion), *yaw])
        yield from (_ROW % tuple(row) for row in table.tolist())
