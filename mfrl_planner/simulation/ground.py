"""The built-in simulator, with ground to stand on at z = 0."""

import math

from numpy.typing import ArrayLike

from mfrl_planner.simulation.fleet import Fleet
from mfrl_planner.simulation.physics.state import Aircraft
from mfrl_planner.simulation.setting import Setting


class GroundedFleet(Fleet):
    """A fleet over ground at z = 0, which acts after each command. Keep commands under 0.1 s."""

    def __init__(self, setting: Setting, setpoints: ArrayLike, *, soc: float = 1.0) -> None:
        super().__init__(setting, setpoints, soc=soc)
        for aircraft in self.aircraft:
            stand_if_on_ground(aircraft)

    def _meet_ground(self) -> None:
        below = self.aircraft["position_m"][:, 2] < 0
        if below.any():  # under power it may skim the ground, so only the descent is stopped
            self.aircraft["position_m"][below, 2] = 0.0
            self.aircraft["velocity_mps"][below, 2] = 0.0

    def drive(self, rotor_speeds_rad_per_s: ArrayLike, duration_s: float) -> None:
        """Do as `Fleet.drive`, and then stand any aircraft below the ground level on it."""
        before_m = self.aircraft["position_m"].copy()
        super().drive(rotor_speeds_rad_per_s, duration_s)
        for aircraft, place_m in zip(self.aircraft, before_m, strict=True):
            if aircraft.position_m[2] < 0:
                aircraft.position_m[:2] = place_m[:2]
                _stand(aircraft)


def stand_if_on_ground(aircraft: Aircraft) -> None:
    """If the aircraft is at or below z = 0, stand it there with its rotors stopped."""
    if aircraft.position_m[2] <= 0:
        _stand(aircraft)
        aircraft.rotor_speeds_rad_per_s[:] = 0.0


def heading_of(aircraft: Aircraft) -> float:
    """Return the yaw, in rad, that the aircraft would have if levelled by the shortest rotation."""
    return 2 * math.atan2(*aircraft.attitude_xyzw[2:])


def _stand(aircraft: Aircraft) -> None:
    half_yaw_rad = heading_of(aircraft) / 2
    aircraft.attitude_xyzw[:] = 0.0, 0.0, math.sin(half_yaw_rad), math.cos(half_yaw_rad)
    aircraft.position_m[2] = aircraft.velocity_mps[:] = aircraft.rates_rad_per_s[:] = 0.0
