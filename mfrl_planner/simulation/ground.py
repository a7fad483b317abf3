"""The built-in simulator, with ground to stand on."""

import math

import numpy as np
from numpy.typing import ArrayLike

from mfrl_planner.simulation.fleet import Fleet


class GroundedFleet(Fleet):
    """The ground is at z = 0. It acts after each command, so keep those to tens of milliseconds."""

    def follow(self, setpoints: ArrayLike, duration_s: float) -> None:
        super().follow(setpoints, duration_s)
        below = self.aircraft["position_m"][:, 2] < 0
        if below.any():  # under power it may skim the ground, so only the descent is stopped
            self.aircraft["position_m"][below, 2] = 0.0
            self.aircraft["velocity_mps"][below, 2] = 0.0

    def drive(self, rotor_speeds_rad_per_s: ArrayLike, duration_s: float) -> None:
        before_m = self.aircraft["position_m"].copy()
        super().drive(rotor_speeds_rad_per_s, duration_s)
        for aircraft, (east_m, north_m, _) in zip(self.aircraft, before_m, strict=True):
            if aircraft.position_m[2] < 0:
                _, _, z, w = aircraft.attitude_xyzw
                half_yaw_rad = math.atan2(z, w)
                aircraft.position_m = east_m, north_m, 0.0
                aircraft.attitude_xyzw = 0.0, 0.0, math.sin(half_yaw_rad), math.cos(half_yaw_rad)
                aircraft.velocity_mps = aircraft.rates_rad_per_s = np.zeros(3)
