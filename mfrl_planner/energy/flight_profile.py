"""The description of a flight that `EnergyModel.predict` takes, whoever flies it."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from mfrl_planner.arrays import Floats
from mfrl_planner.energy.forecast import PowerProfile, power_profile
from mfrl_planner.trajectory.polynomial import Trajectory
from mfrl_planner.vehicle.physics import Physics

SPEED_SAMPLES = (np.arange(64) + 0.5) / 64  # as fractions of the duration


class EnergyConditions(NamedTuple):
    """The payload, and the wind that the user stated, as the air's east and north velocity."""

    payload_kg: float = 0.0
    wind_mps: tuple[float, float] = (0.0, 0.0)


class GroundMotion(NamedTuple):
    """A motion over the ground, in the form that the logged flights' correction needs."""

    power_in: Callable[[Physics], PowerProfile]  # the power of the same motion in another wind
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
    """

    power: PowerProfile
    waypoint_times_s: Floats
    motion: Trajectory | GroundMotion | None
    conditions: EnergyConditions = EnergyConditions()
    passed: int = 0
    motion_relative_std: float = 0.0


def ground_motion_of(trajectory: Trajectory) -> GroundMotion:
    """Summarise a trajectory that is tracked exactly."""
    velocities_mps = trajectory.sample(trajectory.duration_s * SPEED_SAMPLES, 1)[:, :3]
    return GroundMotion(
        lambda physics: power_profile(physics, trajectory.durations_s, trajectory.coefficients),
        float(np.linalg.norm(velocities_mps, axis=1).mean()),
        float(trajectory.coefficients[0, 2, 0]),
    )
