"""From `--wind`, `--altitude` and `--temperature` to what the planner takes."""

import re
from dataclasses import replace

import numpy as np

from mfrl_planner.energy.weather import Weather
from mfrl_planner.environment import WindProfile
from mfrl_planner.environment.wind import FORECAST_HEIGHT_M
from mfrl_planner.environment.wind_text import EXAMPLES, read_wind
from mfrl_planner.errors import OptionError
from mfrl_planner.planning.options import Options
from mfrl_planner.vehicle import Vehicle
from mfrl_planner.vehicle.density import in_air

MAX_COMPONENT_MPS = 60.0  # no multirotor flies in more, so a larger first number is a direction


def parsed_wind(text: str) -> tuple[float, float] | WindProfile:
    """Return `--wind` as a uniform velocity or as a forecast's wind, or raise `OptionError`."""
    try:
        east_mps, north_mps = map(float, text.split(","))
    except ValueError:
        if not re.search(r"[a-z@/°]", text.lower()):
            raise OptionError(
                f"--wind is {text!r}, but must be EAST,NORTH in m/s, such as -3,2.5, or a "
                f"forecast with its unit, such as {EXAMPLES}"
            ) from None
        try:
            return read_wind(text)
        except OptionError as error:
            other = ", or be EAST,NORTH in m/s" if "must give a direction" in str(error) else ""
            raise OptionError(f"--{error}{other}") from None
    if MAX_COMPONENT_MPS < east_mps <= 360 and north_mps > 0:
        raise OptionError(
            f"--wind is {text!r}, but two bare numbers are EAST,NORTH in m/s; for a direction and "
            f"a speed, write {east_mps:g}@{north_mps:g}kt, or another unit"
        )
    return east_mps, north_mps


def at_forecast_height(vehicle: Vehicle, options: Options) -> tuple[Vehicle, Options]:
    """Return the vehicle in the air of 10 m above home, and options with that wind everywhere."""
    if options.environment is None:
        return vehicle, options
    weather = Weather(vehicle, options.environment, wind_mps=options.wind_mps)
    (speed_mps,), (density,) = weather.at(np.array([[0.0, 0.0, FORECAST_HEIGHT_M]]))
    uniform = replace(options, wind_mps=weather.wind_mps(speed_mps), environment=None)
    return in_air(vehicle, float(density)), uniform
