"""Correcting a forecast by the real flights that a vehicle file holds."""

import math
import time
from collections.abc import Callable
from functools import lru_cache, partial
from typing import NamedTuple

import numpy as np

from mfrl_planner.arrays import Floats
from mfrl_planner.energy.flights_gp import FlightsGp
from mfrl_planner.energy.forecast import REAL_FLIGHTS, EnergyCorrection, PowerProfile, power_profile
from mfrl_planner.mission.ground import is_on_ground
from mfrl_planner.planning.options import Options
from mfrl_planner.planning.problem.envelope import hover_power
from mfrl_planner.trajectory.polynomial import Trajectory
from mfrl_planner.vehicle.description import Flights, Vehicle
from mfrl_planner.vehicle.physics import physics_of

SPEED_SAMPLES = (np.arange(64) + 0.5) / 64
# Three directions give the mean and the spread of a smooth function of the wind's.
_DIRECTIONS = [(math.cos(turn), math.sin(turn)) for turn in 2 * math.pi * np.arange(3) / 3]

Wind = tuple[float, float]


class FlightSummary(NamedTuple):
    """A flight as the physics sees it. The means are over the time in the air."""

    energy_wh: float
    airborne_s: float
    payload_kg: float
    wind_mps: float
    speed_mps: float
    relative_std: float = 0.0  # from not knowing the wind

    def features(self, vehicle: Vehicle, hover_w: float) -> Floats:
        """FLIGHT_FEATURES. The last carries the fidelity below into the kernel."""
        share = self.payload_kg / vehicle.airframe.mass_kg
        mean_w = 3600 * self.energy_wh / self.airborne_s
        return np.array([share, self.wind_mps, self.speed_mps, mean_w / hover_w])


def over_winds(
    energy_wh_in: Callable[[Wind], float], told_mps: Wind, usual_mps: float
) -> tuple[float, float, float]:
    """The mean energy, the wind's speed, and the energy's relative standard deviation.

    A flight told of less wind than the aircraft usually met may meet the rest from any side.
    """
    east_mps, north_mps = told_mps
    speed_mps = math.hypot(east_mps, north_mps)
    if speed_mps >= usual_mps:
        return energy_wh_in(told_mps), speed_mps, 0.0
    rest_mps = math.sqrt(usual_mps**2 - speed_mps**2)
    winds = [(east_mps + rest_mps * x, north_mps + rest_mps * y) for x, y in _DIRECTIONS]
    energies_wh = np.array([energy_wh_in(wind) for wind in winds])
    mean_wh = float(energies_wh.mean())
    return mean_wh, usual_mps, float(energies_wh.std()) / mean_wh


class RealFlights:
    def __init__(self, vehicle: Vehicle, flights: Flights) -> None:
        self._vehicle, self.flights, self._gp = vehicle, flights, FlightsGp(flights)
        self._physics = lru_cache(64)(partial(physics_of, vehicle))

    def ratio(self, sketch: FlightSummary, unix_s: float | None) -> tuple[float, float]:
        """The energy over the sketch's, and its relative standard deviation."""
        hover_w = hover_power(self._physics(sketch.payload_kg))
        ratio, std = self._gp.predict(unix_s, sketch.features(self._vehicle, hover_w))
        return ratio, math.hypot(std, sketch.relative_std)

    def correction(
        self, below: EnergyCorrection, trajectory: Trajectory, power: PowerProfile, options: Options
    ) -> EnergyCorrection:
        """For a plan flown now. `below` turns exact tracking into motion such as logs hold."""

        def energy_wh_in(wind_mps: Wind) -> float:
            physics = self._physics(options.payload_kg, wind_mps)
            return power_profile(physics, trajectory.durations_s, trajectory.coefficients).energy_wh

        usual_mps, duration_s = self.flights.usual_wind_m_per_s, trajectory.duration_s
        energy_wh, wind_mps, wind_std = over_winds(energy_wh_in, options.wind_mps, usual_mps)
        velocities_mps = trajectory.sample(duration_s * SPEED_SAMPLES, 1)[:, :3]
        speed_mps = float(np.linalg.norm(velocities_mps, axis=1).mean())
        energy_wh *= below.ratio
        sketch = FlightSummary(
            energy_wh, duration_s, options.payload_kg, wind_mps, speed_mps, wind_std
        )
        ratio, std = self.ratio(sketch, time.time())
        if is_on_ground(trajectory.coefficients[0, 2, 0]):
            energy_wh += self.flights.take_off_wh
        ratio *= energy_wh / power.energy_wh
        return EnergyCorrection(REAL_FLIGHTS, ratio, math.hypot(std, below.relative_std))


def real_flights_of(vehicle: Vehicle) -> RealFlights | None:
    return RealFlights(vehicle, vehicle.flights) if vehicle.flights else None
