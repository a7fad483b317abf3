"""A plan's wind and air in words."""

import math

import numpy as np

from mfrl_planner.arrays import Floats
from mfrl_planner.planning.plan import Plan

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
