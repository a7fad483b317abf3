"""One aircraft in a wind and an air that change with position.

Kernels know one wind and one density. They are run for a few of each, and each part of the flight
takes the result for its own position.
"""

import math
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cache
from typing import NamedTuple

import numpy as np

from mfrl_planner.arrays import Floats
from mfrl_planner.energy.forecast import GAUSS_NODES, PowerProfile
from mfrl_planner.environment import Environment
from mfrl_planner.environment.air import assumed_air
from mfrl_planner.environment.wind import GUST_SHAPE
from mfrl_planner.mission.geodesy import Home
from mfrl_planner.trajectory.polynomial import Trajectory
from mfrl_planner.vehicle.density import in_air
from mfrl_planner.vehicle.description import Vehicle
from mfrl_planner.vehicle.physics import Physics, physics_of

WIND_STEP_MPS, DENSITY_STEP_KG_PER_M3 = 0.5, 0.03  # linear interpolation is then within 0.03 %
GUST_MEMORY_S = 20.0  # the correlation time of the wind's speed near the ground
# Equally weighted gusts that have the mean and the covariance of the real ones, for a std of 1.
_GUSTS = math.sqrt(3) * np.vstack([np.diag(GUST_SHAPE), -np.diag(GUST_SHAPE)])

PowerIn = Callable[[Physics], PowerProfile]


def weather_environment(
    vehicle: Vehicle, environment: Environment | None, home: Home | None, positions_m: Floats
) -> Environment | None:
    """Return the environment with home's altitude in its air.

    The result is None if a flight through the positions has a uniform wind and the vehicle file's
    own air.
    """
    air = environment.air if environment else None
    # Ground stations write an altitude of 0 where they know none.
    if home and abs(home.altitude_m) > 0:
        at_home = assumed_air(home.altitude_m)
        air = air.filled_from(at_home) if air else at_home
    if air and air.assumed:
        own, z_m = vehicle.power.air_density_kg_per_m3, positions_m[:, 2]
        if (air.densities_kg_per_m3((z_m.min(), z_m.max()), own) == own).all():
            air = None
    if air is None and not (environment and environment.wind):
        return None
    return replace(environment or Environment(), air=air)


class Weather:
    """The physics of one aircraft at each position.

    Args:
        vehicle: The aircraft, as its file describes it.
        environment: From `weather_environment`.
        payload_kg: The mass that it carries.
        wind_mps: A uniform wind, east and north, for an environment that has no wind.
    """

    def __init__(
        self,
        vehicle: Vehicle,
        environment: Environment,
        payload_kg: float = 0.0,
        wind_mps: tuple[float, float] = (0.0, 0.0),
    ) -> None:
        self.vehicle, self.environment, wind = vehicle, environment, environment.wind
        self.gust_std_mps = wind.gust_std_mps if wind else 0.0
        self._uniform_mps = np.array([*wind_mps, 0.0])
        self._direction = wind.direction if wind else np.zeros(3)
        self.still_air = cache(lambda density: physics_of(in_air(vehicle, density), payload_kg))

    def at(self, positions_m: Floats) -> tuple[Floats, Floats]:
        """Return the speed of the environment's wind, and the density, at each row of x, y, z."""
        own = self.vehicle.power.air_density_kg_per_m3
        speeds_mps = self.environment.wind_mps(positions_m) @ self._direction
        return speeds_mps, self.environment.air_density_kg_per_m3(positions_m, own)

    def wind_mps(self, speed_mps: float) -> tuple[float, float]:
        """Return the air's velocity, east and north, where `at` gives this speed."""
        east_mps, north_mps, _ = (self._uniform_mps + speed_mps * self._direction).tolist()
        return east_mps, north_mps

    def physics(self, speed_mps: float, density: float, added_mps: Floats | float = 0.0) -> Physics:
        """Return the physics for a speed and a density from `at`, with a wind added to it."""
        physics: Physics = np.array([self.still_air(density)], Physics.dtype)[0]
        physics.wind_mps = self._uniform_mps + speed_mps * self._direction + added_mps
        return physics

    def along(self, steps_s: Floats, positions_m: Floats) -> "WeatherSteps":
        """Return the weather at the steps of a power profile, which are at these positions."""
        return WeatherSteps(self, steps_s, *self.at(positions_m))

    def along_trajectory(self, trajectory: Trajectory, steps_s: Floats) -> "WeatherSteps":
        """Like `along`, for the steps that `power_profile` gives for a trajectory."""
        panels_s = steps_s.reshape(-1, len(GAUSS_NODES)).sum(axis=1, keepdims=True)
        times_s = panels_s.cumsum(axis=0) - panels_s * (1 - np.array(GAUSS_NODES))
        return self.along(steps_s, trajectory.sample(times_s.ravel())[:, :3])


class WeatherSteps(NamedTuple):
    """The wind's speed and the air's density at each step of a flight."""

    weather: Weather
    steps_s: Floats
    speeds_mps: Floats
    densities_kg_per_m3: Floats

    @property
    def mean_wind_mps(self) -> tuple[float, float]:
        """The wind, east and north, averaged over the time."""
        return self.weather.wind_mps(self._mean(self.speeds_mps))

    @property
    def mean_density_kg_per_m3(self) -> float:
        """The density, averaged over the time."""
        return self._mean(self.densities_kg_per_m3)

    def power(
        self, power_in: PowerIn, added_mps: Floats | float = 0.0
    ) -> tuple[PowerProfile, float]:
        """Return a motion's mean power over the gusts, and the relative std of its energy.

        `added_mps` is a further uniform wind: east, north and up.
        """
        weather = self.weather
        gusts_mps = weather.gust_std_mps * _GUSTS if weather.gust_std_mps else np.zeros((1, 3))
        powers_w = np.zeros((len(gusts_mps), len(self.steps_s)))
        for density, by_density in _levels(self.densities_kg_per_m3, DENSITY_STEP_KG_PER_M3):
            for speed_mps, by_speed in _levels(self.speeds_mps, WIND_STEP_MPS):
                if not (weights := by_density * by_speed).any():
                    continue
                for power_w, gust_mps in zip(powers_w, gusts_mps, strict=True):
                    physics = weather.physics(speed_mps, density, added_mps + gust_mps)
                    power_w += weights * power_in(physics).power_w
        mean = PowerProfile(self.steps_s, powers_w.mean(axis=0))
        # Gusts average out over a flight that is much longer than they are.
        memory_s = min(2 * GUST_MEMORY_S, float(self.steps_s.sum()))
        std_j = math.sqrt(memory_s * float(self.steps_s @ powers_w.var(axis=0)))
        return mean, std_j and std_j / (3600 * mean.energy_wh)

    def _mean(self, values: Floats) -> float:
        return float(np.average(values, weights=self.steps_s if self.steps_s.any() else None))


def _levels(values: Floats, step: float) -> Iterator[tuple[float, Floats]]:
    """Yield levels at most `step` apart, each with its weight in interpolating each value."""
    low, high = float(values.min()), float(values.max())
    intervals = math.ceil((high - low) / step - 1e-6)
    spacing = (high - low) / intervals if intervals else math.inf
    for level in np.linspace(low, high, intervals + 1).tolist():
        yield level, np.maximum(1 - np.abs(values - level) / spacing, 0.0)
