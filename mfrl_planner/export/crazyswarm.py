"""Crazyswarm's polynomial CSV, which the Crazyflie's high-level commander flies."""

import math

import numpy as np

from mfrl_planner.export.destination import PathLike, write_text
from mfrl_planner.trajectory.polynomial import AXES, TERMS, YAW, Trajectory

COLUMNS = ("duration", *(f"{axis}^{n}" for axis in ("x", "y", "z", "yaw") for n in range(TERMS)))
FIRMWARE_MEMORY_BYTES = 4096
FIRMWARE_PIECES = FIRMWARE_MEMORY_BYTES // (4 * len(COLUMNS))
MAX_UNREPORTED_ERROR_M = 0.001


def export_crazyswarm(trajectory: Trajectory, path: PathLike) -> list[str]:
    """Write a trajectory as Crazyswarm's CSV, at full precision.

    Returns:
        Notes for the user, if the trajectory exceeds the firmware's memory or precision.

    Raises:
        ExportError: The file cannot be written.
    """
    if len(trajectory.durations_s) == 1:  # Crazyswarm's loader fails on a file with one row
        trajectory = _halved(trajectory)
    durations_s, count = trajectory.durations_s, len(trajectory.durations_s)
    rows = np.column_stack([durations_s, trajectory.coefficients.reshape(count, AXES * TERMS)])
    write_text(path, (",".join(map(str, row)) + "\n" for row in [COLUMNS, *rows.tolist()]))
    notes = []
    if count > FIRMWARE_PIECES:
        notes.append(
            f"Its {count:,} pieces exceed the firmware's memory, which holds {FIRMWARE_PIECES}. "
            "Stream it from the ground, or plan fewer waypoints; --method policy makes the fewest "
            "pieces."
        )
    if (error_m := single_precision_error_m(trajectory)) > MAX_UNREPORTED_ERROR_M:
        notes.append(f"The firmware's 32-bit numbers move it by up to {1000 * error_m:,.1f} mm.")
    return notes


def _halved(trajectory: Trajectory) -> Trajectory:
    """The same motion of one piece, in two."""
    half_s, first = trajectory.duration_s / 2, trajectory.coefficients[0]
    shift = [
        [math.comb(old, new) * half_s ** max(old - new, 0) for new in range(TERMS)]
        for old in range(TERMS)
    ]
    return Trajectory(np.full(2, half_s), np.stack([first, first @ np.array(shift)]))


def single_precision_error_m(trajectory: Trajectory) -> float:
    """Return the largest position error from evaluating the pieces in 32-bit floats."""
    times_s = trajectory.durations_s[:, None, None] * np.linspace(0, 1, 9)
    terms = np.moveaxis(trajectory.coefficients[:, :YAW, :, None], 2, 0)
    exact_m, rounded_m = (
        np.polynomial.polynomial.polyval(times_s.astype(kind), terms.astype(kind), tensor=False)
        for kind in (np.float64, np.float32)
    )
    return float(np.linalg.norm(exact_m - rounded_m, axis=1).max())
