"""The environment's wind and air, as the simulators take them."""

import numpy as np

from mfrl_planner.arrays import Floats
from mfrl_planner.energy.weather import Weather
from mfrl_planner.environment import Environment
from mfrl_planner.mission.mission import Mission
from mfrl_planner.planning.options import Options
from mfrl_planner.trajectory.polynomial import Trajectory
from mfrl_planner.vehicle.density import in_air
from mfrl_planner.vehicle.description import Vehicle

SAMPLES = np.linspace(0, 1, 257)  # as fractions of the duration
USUAL_SPEEDS_MPS = np.array([5.0, 5.0, 2.0])  # in mission mode: east, north, up


def in_weather(
    vehicle: Vehicle,
    wind_mps: tuple[float, float],
    environment: Environment | None,
    flight: Trajectory | Floats,
) -> tuple[Vehicle, tuple[float, float]]:
    """Return the vehicle in the flight's mean density, and the wind that its plan was made for.

    `flight` is a trajectory, or positions that are evenly spaced in time.

    Raises:
        OptionError: Both `wind_mps` and the environment give a wind.
    """
    if environment is None:
        return vehicle, wind_mps
    checked = Options(wind_mps=wind_mps, environment=environment)
    if isinstance(flight, Trajectory):
        flight = flight.sample(flight.duration_s * SAMPLES)[:, :3]
    weather = Weather(vehicle, environment, wind_mps=checked.wind_mps)
    speeds_mps, densities = weather.at(flight)
    if environment.air:
        vehicle = in_air(vehicle, float(densities.mean()))
    return vehicle, weather.wind_mps(float(speeds_mps.max()))


def winds_along(environment: Environment | None, positions_m: Floats) -> Floats | None:
    """Return the environment's mean wind at each position, or None if it has no wind."""
    return environment.wind_mps(positions_m) if environment and environment.wind else None


def positions_along(mission: Mission) -> Floats:
    """Return positions on a mission's legs that are about evenly spaced in time."""
    legs_m = np.abs(np.diff(mission.positions_m, axis=0))
    legs_s = (legs_m / USUAL_SPEEDS_MPS).max(axis=1) + mission.hold_s[1:]
    times_s = np.append(0.0, legs_s.cumsum())
    axes_m = [np.interp(SAMPLES * times_s[-1], times_s, axis) for axis in mission.positions_m.T]
    return np.column_stack(axes_m)
