"""A Gaussian process (GP) on how logged missions differed from the model of their autopilot.

It has two outputs, ln(logged time / modelled time) and the same for the mean power. They share one
covariance, which is fitted to their sum: the error in energy.
"""

import math
from typing import NamedTuple

import numpy as np

from mfrl_planner.arrays import Floats
from mfrl_planner.trajectory.corners import MIN_TURN_RAD, is_level, turns_rad
from mfrl_planner.vehicle.description import MISSION_FEATURES, LoggedMissions

# A notable change in each of MISSION_FEATURES; in the log of the first two.
FEATURE_UNITS = np.array([1.0, 1.0, 1.0, 0.3])


class MotionCorrection(NamedTuple):
    """The real flight along the level legs over the modelled one, and the std of its energy."""

    time_ratio: float = 1.0
    power_ratio: float = 1.0
    relative_std: float = 0.0


def mission_features(points_m: Floats, speeds_mps: Floats) -> Floats | None:
    """Return the MISSION_FEATURES of a route with a speed for each leg, or None if none is level.

    Points on a straight line do not count as corners, since a log does not show them.
    """
    chords_m = np.diff(points_m, axis=0)
    level = is_level(chords_m)
    if not level.any():
        return None
    chords_m = chords_m[level]
    lengths_m = np.hypot(*chords_m[:, :2].T)
    turns = turns_rad(np.vstack([np.zeros(3), chords_m.cumsum(axis=0)]))
    turns, length_m = turns[turns > MIN_TURN_RAD], lengths_m.sum()
    return np.array(
        [
            length_m / (len(turns) + 1),
            length_m / (lengths_m / speeds_mps[level]).sum(),
            turns.mean() if len(turns) else math.pi,  # a single leg ends in a stop
            np.abs(chords_m[:, 2]).sum() / length_m,
        ]
    )


def similarity(first: Floats, second: Floats, length_scale: float) -> Floats:
    """Return the correlation between two sets of rows of MISSION_FEATURES: a Matern 3/2 kernel."""
    first, second = (np.hstack([np.log(x[:, :2]), x[:, 2:]]) for x in (first, second))
    distance = np.linalg.norm((first[:, None] - second) / FEATURE_UNITS, axis=2)
    distance *= math.sqrt(3) / length_scale
    return (1 + distance) * np.exp(-distance)


class MissionsGp:
    """The GP, conditioned on the missions in a vehicle file."""

    def __init__(self, missions: LoggedMissions) -> None:
        self._missions = missions
        self._features = np.array([getattr(missions, key) for key in MISSION_FEATURES]).T
        noise = missions.mission_std**2 * np.eye(len(self._features))
        self.precision = np.linalg.inv(self._covariance(self._features) + noise)
        self._weights = self.precision @ np.log([missions.time_ratio, missions.power_ratio]).T

    def predict(self, features: Floats) -> MotionCorrection:
        """Return a mission's correction. Unlike all logged ones, it gets none, and a wider std."""
        cross, missions = self._covariance(features[None])[0], self._missions
        latent = max(missions.route_std**2 - cross @ self.precision @ cross, 0.0)
        time_ratio, power_ratio = np.exp(cross @ self._weights).tolist()
        return MotionCorrection(
            time_ratio, power_ratio, math.sqrt(latent + missions.mission_std**2)
        )

    def _covariance(self, features: Floats) -> Floats:
        missions = self._missions
        return missions.route_std**2 * similarity(features, self._features, missions.length_scale)
