"""From the mission's frame to the estimator's.

Each firmware projects latitude and longitude on a sphere, so its metres differ from those of
WGS 84 by up to 0.7 %. Its origin is wherever it had its first fix.
"""

import math
from typing import NamedTuple, TypeVar

import numpy as np

from mfrl_planner.arrays import Floats
from mfrl_planner.autopilot.parameters import ARDUPILOT, PX4
from mfrl_planner.mission.geodesy import Home

EQUATOR_RADIUS_M, ECCENTRICITY_SQUARED = 6_378_137.0, 6.69437999014e-3  # WGS 84
SPHERE_RADIUS_M = {PX4: 6_371_000.0, ARDUPILOT: 6_378_100.0}
Values = TypeVar("Values", float, Floats)


def coordinates_deg(home: Home, east_m: Values, north_m: Values) -> tuple[Values, Values]:
    """The inverse of `geodesy.east_north_m`, to second order. `home` must have an altitude."""
    latitude = math.radians(home.latitude_deg)
    shape = 1 - ECCENTRICITY_SQUARED * math.sin(latitude) ** 2
    normal_m = EQUATOR_RADIUS_M / math.sqrt(shape) + home.altitude_m
    meridian_m = EQUATOR_RADIUS_M * (1 - ECCENTRICITY_SQUARED) / shape**1.5 + home.altitude_m
    northward = (north_m - east_m**2 * math.tan(latitude) / (2 * normal_m)) / meridian_m
    eastward = east_m / (normal_m * math.cos(latitude) - north_m * math.sin(latitude))
    longitude_deg = home.longitude_deg + eastward * (180 / math.pi)
    return home.latitude_deg + northward * (180 / math.pi), (longitude_deg + 180) % 360 - 180


def projected_m(
    firmware: str, origin: Home, latitude_deg: Floats, longitude_deg: Floats
) -> tuple[Floats, Floats]:
    """East and north of the origin, as that firmware's estimator gives them."""
    latitude, longitude = np.radians(latitude_deg), np.radians(longitude_deg)
    origin_latitude, origin_longitude = np.radians(origin[:2])
    across = (longitude - origin_longitude + math.pi) % math.tau - math.pi
    along = latitude - origin_latitude
    if firmware == PX4:  # azimuthal equidistant, to second order
        east = across * np.cos(latitude)
        north = along + 0.5 * east * across * math.sin(origin_latitude)
    else:  # equirectangular, at the mean latitude
        east, north = across * np.cos(origin_latitude + along / 2), along
    return SPHERE_RADIUS_M[firmware] * east, SPHERE_RADIUS_M[firmware] * north


class EstimatorFrame(NamedTuple):
    """Converts positions in metres between the mission's frame and the autopilot estimator's."""

    firmware: str
    home: Home  # of the mission's frame
    origin: Home  # of the estimator's, as the autopilot reports it
    origin_height_m: float  # z of the estimator's origin in the mission's frame

    def from_mission(self, positions_m: Floats) -> Floats:
        """One position, or rows of them, as the estimator would give it."""
        east_m, north_m, up_m = positions_m.T
        coordinates = coordinates_deg(self.home, east_m, north_m)
        east_m, north_m = projected_m(self.firmware, self.origin, *coordinates)
        return np.array([east_m, north_m, up_m - self.origin_height_m]).T
