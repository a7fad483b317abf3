"""The limits in a wind and an air that change with position.

A plan is optimised for the strongest wind and the thinnest air of its mission. The checker then
judges each piece in the wind and the air of its own heights.
"""

import math
from collections import defaultdict
from itertools import product
from typing import NamedTuple

import numpy as np

from mfrl_planner.arrays import Floats
from mfrl_planner.compiled.records import Table
from mfrl_planner.constraints.bounds import Limits
from mfrl_planner.constraints.checker import usage_of
from mfrl_planner.constraints.registry import KINDS
from mfrl_planner.energy.weather import Weather, weather_environment
from mfrl_planner.errors import InfeasibleError
from mfrl_planner.mission.geodesy import Home
from mfrl_planner.planning.options import Options
from mfrl_planner.planning.problem.envelope import Envelope, envelope_of
from mfrl_planner.trajectory.curve import Curve
from mfrl_planner.trajectory.polynomial import TERMS
from mfrl_planner.vehicle.density import in_air
from mfrl_planner.vehicle.description import Vehicle

PIECE_SAMPLES = np.linspace(0, 1, 17)
SAMPLES_PER_CELL, MAX_SAMPLES = 4, 200_000  # of the terrain under the legs
# Each piece's range is widened to multiples of these, so that like pieces are checked together.
WIND_GRID_MPS, DENSITY_GRID_KG_PER_M3 = 0.02, 0.001


def weather_of(
    vehicle: Vehicle, options: Options, home: Home | None, positions_m: Floats
) -> Weather | None:
    """Return the weather of a flight, or None for a uniform wind in the vehicle file's own air."""
    environment = weather_environment(vehicle, options.environment, home, positions_m)
    if environment is None:
        return None
    return Weather(vehicle, environment, options.payload_kg, options.wind_mps)


def worst_envelope(weather: Weather, options: Options, path_m: Floats) -> Envelope:
    """Return the envelope in the strongest wind and the thinnest air along straight legs.

    Raises:
        InfeasibleError: The vehicle cannot fly there. The message names the wind and the air.
    """
    environment, wind = weather.environment, weather.environment.wind
    if environment.terrain is not None and environment.has_relief:
        path_m = _resampled(path_m, environment.terrain.step_m / SAMPLES_PER_CELL)
    speeds_mps, densities = weather.at(path_m)
    speed_mps, density = float(speeds_mps.max()), float(densities.min())
    try:
        return envelope_of(
            in_air(weather.vehicle, density),
            options.payload_kg,
            weather.wind_mps(speed_mps),
            options.unconstrained,
            options.climb_mps,
            options.descent_mps,
            wind.gust_excess_mps if wind else None,
        )
    except InfeasibleError as error:
        causes = [str(error)]
        if air := environment.air:
            top_m = path_m[:, 2].max() + (air.altitude_m or 0.0)
            share = density / weather.vehicle.power.air_density_kg_per_m3
            causes.append(
                f"The air {top_m:,.0f} m above {'home' if air.altitude_m is None else 'sea level'} "
                f"has a density of {density:.3f} kg/m^3, {100 * share:.0f} % of the vehicle file's"
            )
        if wind and speed_mps:
            causes.append(
                f"The wind of {wind.speed_mps:.1f} m/s at 10 m is {speed_mps:.1f} m/s at the "
                f"mission's greatest height, {environment.heights_m(path_m).max():.0f} m"
            )
        raise InfeasibleError(". ".join(causes)) from None


class WeatherChecker(NamedTuple):
    """The checker, for curves whose positions are counted from `origin_m`."""

    weather: Weather
    origin_m: Floats

    def usage(self, limits: Limits, legs: Table, curve: Curve) -> Floats:
        """Return each piece's greatest usage at the ends of its range of wind and of density."""
        powers = np.outer(curve.durations_s, PIECE_SAMPLES)[..., None] ** np.arange(TERMS)
        positions_m = powers @ curve.coefficients[:, :3].transpose(0, 2, 1) + self.origin_m
        # A curve that is not finite fails in any weather.
        positions_m = np.nan_to_num(positions_m, posinf=0.0, neginf=0.0)
        speeds_mps, densities = self.weather.at(positions_m.reshape(-1, 3))
        pieces_in = defaultdict(list)
        ranges = _ranges(speeds_mps, WIND_GRID_MPS), _ranges(densities, DENSITY_GRID_KG_PER_M3)
        for piece, (speeds, piece_densities) in enumerate(zip(*ranges, strict=True)):
            for corner in set(product(speeds, piece_densities)):
                pieces_in[corner].append(piece)
        usage = np.full((len(curve.durations_s), KINDS), -math.inf)
        for corner, pieces in pieces_in.items():
            part = curve.durations_s[pieces], curve.coefficients[pieces], curve.leg_of_piece[pieces]
            found = usage_of(self.weather.physics(*corner), limits, legs, *part)
            usage[pieces] = np.maximum(usage[pieces], found)
        return usage


def _ranges(samples: Floats, grid: float) -> list[list[float]]:
    """The least and the greatest value on each piece, rounded outwards unless all are equal."""
    rows = samples.reshape(-1, len(PIECE_SAMPLES))
    ends = rows[:, :2]
    if samples.min() < samples.max():
        lows, highs = np.floor(rows.min(axis=1) / grid), np.ceil(rows.max(axis=1) / grid)
        ends = grid * np.column_stack([lows, highs])
    return list(ends.tolist())


def _resampled(path_m: Floats, step_m: float) -> Floats:
    """The path with points added, since a leg may be highest over a valley between its ends."""
    along_m = np.append(0, np.linalg.norm(np.diff(path_m, axis=0), axis=1).cumsum())
    count = min(int(along_m[-1] / step_m) + 2, MAX_SAMPLES)
    at_m = np.append(along_m, np.linspace(0, along_m[-1], count))
    return np.column_stack([np.interp(at_m, along_m, axis) for axis in path_m.T])
