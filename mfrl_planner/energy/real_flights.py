"""How a flight is summarised for comparison with the logged flights in a vehicle file."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from mfrl_planner.arrays import Floats
from mfrl_planner.vehicle.description import Vehicle

# Three directions give the mean and variance of a function that is smooth in the wind's direction.
_DIRECTIONS = [(math.cos(turn), math.sin(turn)) for turn in 2 * math.pi * np.arange(3) / 3]

Wind = tuple[float, float]


class FlightSummary(NamedTuple):
    """A flight's modelled energy and its conditions. The means are over the time in the air."""

    energy_wh: float
    airborne_s: float
    payload_kg: float
    wind_mps: float
    speed_mps: float
    relative_std: float = 0.0  # of the energy, caused by the unknown part of the wind

    def features(self, vehicle: Vehicle, hover_w: float) -> Floats:
        """Return its FLIGHT_FEATURES. The last, power over hover, comes from the lower fidelity."""
        share = self.payload_kg / vehicle.airframe.mass_kg
        mean_w = 3600 * self.energy_wh / self.airborne_s
        return np.array([share, self.wind_mps, self.speed_mps, mean_w / hover_w])


def over_winds(
    energy_wh_in: Callable[[Wind], float], stated_mps: Wind, usual_mps: float
) -> tuple[float, float, float]:
    """Return the mean energy in Wh, the wind speed in m/s, and the energy's relative std.

    If the stated wind is weaker than the usual wind of the logs, an unknown wind of sqrt(usual^2 -
    stated^2) is added, and the energy is averaged over its direction.
    """
    east_mps, north_mps = stated_mps
    speed_mps = math.hypot(east_mps, north_mps)
    if speed_mps >= usual_mps:
        return energy_wh_in(stated_mps), speed_mps, 0.0
    unknown_mps = math.sqrt(usual_mps**2 - speed_mps**2)
    winds = [(east_mps + unknown_mps * x, north_mps + unknown_mps * y) for x, y in _DIRECTIONS]
    energies_wh = np.array([energy_wh_in(wind) for wind in winds])
    mean_wh = float(energies_wh.mean())
    return mean_wh, usual_mps, float(energies_wh.std()) / mean_wh
