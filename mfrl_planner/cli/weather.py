"""The wind and the air: from flags to an `Environment`, and back into words."""

import math
import re
from dataclasses import replace

import numpy as np

from mfrl_planner.arrays import Floats
from mfrl_planner.energy.weather import Weather
from mfrl_planner.environment import WindProfile
from mfrl_planner.environment.wind import FORECAST_HEIGHT_M
from mfrl_planner.environment.wind_text import EXAMPLES, read_wind
from mfrl_planner.errors import OptionError
from mfrl_planner.planning.options import Options
from mfrl_planner.planning.plan import Plan
from mfrl_planner.vehicle import Vehicle
from mfrl_planner.vehicle.density import in_air

_COMPASS = (
    "north",
    "north-east",
    "east",
    "south-east",
    "south",
    "south-west",
    "west",
    "north-west",
)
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


def wind_words(plan: Plan) -> str:
    """The wind as a weather report gives it, so that one typed the wrong way round is noticed."""
    environment, (east_mps, north_mps) = plan.environment, plan.options.wind_mps
    if not (environment and environment.wind):
        from_deg = math.degrees(math.atan2(-east_mps, -north_mps))
        speed_mps = math.hypot(east_mps, north_mps)
        return _wind_from(speed_mps, from_deg) if speed_mps else "still air"
    wind = environment.wind
    words = f"{_wind_from(wind.speed_mps, wind.from_deg)} at 10 m"
    if wind.gust_mps is not None:
        words += f", gusting to {wind.gust_mps:.3g} m/s"
    top_m = float(environment.heights_m(_positions_m(plan)).max())
    return f"{words}, with a mean of {wind.speeds_mps(top_m):.3g} m/s at {top_m:.0f} m"


def air_facts(plan: Plan) -> list[tuple[str, str]]:
    """Describe the air, if it is not that of the vehicle file."""
    if not (plan.environment and (air := plan.environment.air)):
        return []
    home = "home's altitude is unknown; give --altitude"
    if air.altitude_m is not None:
        home = f"home is {air.altitude_m:,.0f} m above sea level"
    warmth = "the standard temperature"
    if air.temperature_c is not None:
        warmth = f"{air.temperature_c:g} deg C"
    return [("Air", f"as thin as {plan.air_density_kg_per_m3:.3f} kg/m^3, at {warmth}; {home}")]


def _wind_from(speed_mps: float, from_deg: float) -> str:
    whole_deg = round(from_deg) % 360
    point = _COMPASS[round(whole_deg / 45) % 8]
    return f"wind of {speed_mps:.3g} m/s from the {point} ({whole_deg:03}°)"


def _positions_m(plan: Plan) -> Floats:
    return np.vstack([plan.trajectory.coefficients[:, :3, 0], plan.waypoints_m])
