"""The track of an autopilot's own flight, cut into the steps of a power profile."""

import numpy as np

from mfrl_planner.arrays import Floats, Ints
from mfrl_planner.autopilot.mission_mode.track import FlightTrack, track_power
from mfrl_planner.energy.forecast import MAX_PANELS, PowerProfile
from mfrl_planner.energy.weather import PowerIn, Weather, WeatherSteps
from mfrl_planner.vehicle.physics import Physics

MAX_STEP_S = 5.0  # the longest step in which the battery's discharge is integrated


def steps_of(
    track: FlightTrack, real_s: Floats, power_factors: Floats | float = 1.0
) -> tuple[Ints, Floats, PowerIn]:
    """Return the number of steps between each two samples, their durations, and their power.

    `real_s` and `power_factors` are the samples' times and the power as the logs correct them.
    """
    durations_s = np.diff(real_s)
    parts = np.minimum(np.ceil(durations_s / MAX_STEP_S), MAX_PANELS).astype(np.int64)
    parts[0] += not parts.any()  # a forecast needs a step, but cannot time an empty one
    steps_s = (durations_s / np.maximum(parts, 1)).repeat(parts)

    def power_in(physics: Physics) -> PowerProfile:
        power_w = power_factors * track_power(physics, track.times_s, track.velocities_mps)
        return PowerProfile(steps_s, power_w.repeat(parts))

    return parts, steps_s, power_in


def weather_on(track: FlightTrack, steps_s: Floats, weather: Weather) -> WeatherSteps:
    """Return the weather at the middle of each step."""
    middles_s = track.times_s[0] + steps_s.cumsum() - steps_s / 2
    axes_m = [np.interp(middles_s, track.times_s, axis) for axis in track.positions_m.T]
    return weather.along(steps_s, np.column_stack(axes_m))
