"""The description of a flight that `EnergyModel.predict` takes, whoever flies it."""

import math
from typing import NamedTuple

import numpy as np

from mfrl_planner.arrays import Floats
from mfrl_planner.energy.forecast import PowerProfile, power_profile
from mfrl_planner.energy.weather import PowerIn, Weather, WeatherSteps
from mfrl_planner.trajectory.polynomial import Trajectory
from mfrl_planner.vehicle.physics import Physics

SPEED_SAMPLES = (np.arange(64) + 0.5) / 64  # as fractions of the duration


class EnergyConditions(NamedTuple):
    """The payload, and the wind that the user stated, as the air's east and north velocity."""

    payload_kg: float = 0.0
    wind_mps: tuple[float, float] = (0.0, 0.0)


class GroundMotion(NamedTuple):
    """A motion over the ground, in the form that the logged flights' correction needs."""

    power_in: PowerIn  # the power of the same motion in another wind
    mean_speed_mps: float
    start_height_m: float


class FlightProfile(NamedTuple):
    """A flight, and the power that the physics gives for it.

    Attributes:
        power: The power in `conditions`, before any correction.
        waypoint_times_s: The time of arrival at each remaining waypoint.
        motion: A trajectory, or the summary of another kind of motion. With None, neither the
            surrogate nor the logged flights correct the power.
        conditions: The payload and the wind.
        passed: The number of the mission's waypoints before the first of `waypoint_times_s`.
        motion_relative_std: The error in the energy that comes from not knowing the motion.
        weather: The wind and the air at each step of `power`, if they change along the flight.
    """

    power: PowerProfile
    waypoint_times_s: Floats
    motion: Trajectory | GroundMotion | None
    conditions: EnergyConditions = EnergyConditions()
    passed: int = 0
    motion_relative_std: float = 0.0
    weather: WeatherSteps | None = None

    def in_weather(self, weather: WeatherSteps, power_in: PowerIn) -> "FlightProfile":
        """Return the flight with each step's power in its own wind and air, gusts included."""
        power, gust_std = weather.power(power_in)
        return self._replace(
            power=power,
            conditions=self.conditions._replace(wind_mps=weather.mean_wind_mps),
            motion_relative_std=math.hypot(self.motion_relative_std, gust_std),
            weather=weather,
        )


def trajectory_profile(
    trajectory: Trajectory,
    physics: Physics,
    waypoint_times_s: Floats,
    conditions: EnergyConditions,
    passed: int,
    weather: Weather | None,
) -> FlightProfile:
    """Return the flight that tracks a trajectory exactly, in `weather` or else with `physics`."""
    power = power_profile(physics, trajectory.durations_s, trajectory.coefficients)
    flight = FlightProfile(power, waypoint_times_s, trajectory, conditions, passed)
    if weather is None:
        return flight
    steps = weather.along_trajectory(trajectory, power.steps_s)
    return flight.in_weather(steps, ground_motion_of(trajectory).power_in)


def ground_motion_of(trajectory: Trajectory) -> GroundMotion:
    """Summarise a trajectory that is tracked exactly."""
    velocities_mps = trajectory.sample(trajectory.duration_s * SPEED_SAMPLES, 1)[:, :3]
    return GroundMotion(
        lambda physics: power_profile(physics, trajectory.durations_s, trajectory.coefficients),
        float(np.linalg.norm(velocities_mps, axis=1).mean()),
        float(trajectory.coefficients[0, 2, 0]),
    )
