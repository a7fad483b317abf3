"""A good GNSS receiver without corrections. Sizes are standard deviations, east, north and up."""

import math
from typing import NamedTuple

import numpy as np

from mfrl_planner.autopilot.link.local_frame import coordinates_deg
from mfrl_planner.mission.geodesy import Home
from mfrl_planner.simulation.physics.state import Aircraft

GNSS_PERIOD_S = 0.1  # also its latency: a fix is delivered when the next is taken
GNSS_NOISE_M = np.array([0.2, 0.2, 0.4])
GNSS_VELOCITY_NOISE_MPS = np.array([0.05, 0.05, 0.1])
GNSS_DRIFT_M, GNSS_DRIFT_TIME_S = 0.1, 60.0  # a first-order Gauss-Markov process
# What the receiver says of itself.
REPORTED_HORIZONTAL_M, REPORTED_VERTICAL_M, REPORTED_SPEED_MPS = 0.3, 0.5, 0.25
SATELLITES, FIX_3D = 14, 3
START_UNIX_S = 1_735_732_800  # noon on 1 January 2025, which dates the logs


class GnssFix(NamedTuple):
    """A GNSS position, with its altitude above sea level, and a velocity."""

    latitude_deg: float
    longitude_deg: float
    altitude_m: float
    east_mps: float
    north_mps: float
    up_mps: float


class GnssReceiver:
    """A simulated receiver. Call `sample` once in each `GNSS_PERIOD_S`."""

    def __init__(self, home: Home, seed: int) -> None:
        self._home, self._random = home, np.random.default_rng([seed, 2])
        self._drift_m = self._random.normal(0, GNSS_DRIFT_M, 3)
        self._held: GnssFix | None = None
        self.offset_m = np.zeros(3)  # a fault: it is added to every fix

    def sample(self, aircraft: Aircraft) -> GnssFix | None:
        """Measure a new fix, and return the previous one, or None on the first call."""
        wander, position, velocity = self._random.standard_normal((3, 3))
        decay = math.exp(-GNSS_PERIOD_S / GNSS_DRIFT_TIME_S)
        self._drift_m = decay * self._drift_m + GNSS_DRIFT_M * math.sqrt(1 - decay**2) * wander
        place_m = aircraft.position_m + self._drift_m + GNSS_NOISE_M * position
        x_m, y_m, z_m = (place_m + self.offset_m).tolist()
        fix = GnssFix(
            *coordinates_deg(self._home, x_m, y_m),
            self._home.altitude_m + z_m,
            *(aircraft.velocity_mps + GNSS_VELOCITY_NOISE_MPS * velocity).tolist(),
        )
        delivered, self._held = self._held, fix
        return delivered
