"""A flight as the surrogate sees it, with the paper's inputs or with the physical ones."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from mfrl_planner.battery.circuit import Pack
from mfrl_planner.energy.forecast import power_profile
from mfrl_planner.energy.profile_features import summarise
from mfrl_planner.vehicle.physics import Physics
from mfrl_training.data.flights import TrainingFlight
from mfrl_training.data.shards import Columns
from mfrl_training.missions import Space


class Encoded(NamedTuple):
    """Equation (19) divides the charge by `divisor`, and the GP learns what is left."""

    rows: NDArray[np.float32]
    divisor: float


def physical_inputs(physics: Physics, pack: Pack, flight: TrainingFlight) -> Encoded:
    """Encode a flight as windows of its power profile. The divisor is the physics' charge."""
    profile = power_profile(physics, flight.curve.durations_s, flight.curve.coefficients)
    windows, soc_needed = summarise(pack, *profile, float(flight.soc))
    return Encoded(windows[0], soc_needed)


def paper_inputs(flight: TrainingFlight, space_m: Space) -> Encoded:
    """Encode a flight by equation (18). The divisor is its duration in seconds.

    The encoder standardises each column, which divides out the average speed.
    """
    trajectory, leg_of_piece = flight.trajectory, flight.curve.leg_of_piece
    times_s = trajectory.breaks_s[leg_of_piece.searchsorted(np.arange(leg_of_piece[-1] + 2))]
    poses = trajectory.sample(times_s)
    points, yaw_rad = poses[:, :3], poses[:, 3]
    mean_leg_m = np.linalg.norm(np.diff(points, axis=0), axis=1).mean()
    rows = np.column_stack(
        [
            (points - points.mean(axis=0)) / np.multiply(space_m, 0.5),
            np.cos(yaw_rad),
            np.sin(yaw_rad),
            times_s == times_s[-1],
            np.diff(times_s, prepend=0.0) / mean_leg_m,
        ]
    )
    return Encoded(rows.astype(np.float32), trajectory.duration_s)


def as_columns(inputs: str, encoded: Sequence[Encoded]) -> Columns:
    """Return encoded flights as a shard's columns, whose names begin with `inputs`."""
    return {
        f"{inputs}_rows": np.concatenate([item.rows for item in encoded]),
        f"{inputs}_lengths": np.array([len(item.rows) for item in encoded]),
        f"{inputs}_divisors": np.array([item.divisor for item in encoded]),
    }
