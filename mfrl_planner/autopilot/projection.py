"""Between latitude and longitude and the metres of an odometry frame, for any autopilot."""

import math
from collections.abc import Sequence

import numpy as np

from mfrl_planner.arrays import Floats
from mfrl_planner.autopilot.link.local_frame import SPHERE_RADIUS_M, coordinates_deg, projected_m
from mfrl_planner.errors import MissionError
from mfrl_planner.mission.geodesy import Home, east_north_m


def odometry_m(firmware: str, origin: Home, points_deg: Floats, labels: Sequence[str]) -> Floats:
    """Project rows of longitude, latitude as the firmware does, or on WGS 84 if there is none."""
    longitude_deg, latitude_deg = points_deg.T
    try:
        ground_m = east_north_m(origin, points_deg[:, ::-1], labels)
    except MissionError as error:
        raise MissionError(
            f"{error}. Are x and y swapped? x is the longitude and y the latitude, and the "
            f"origin is at x = {origin.longitude_deg:.4f}, y = {origin.latitude_deg:.4f}"
        ) from None
    if firmware not in SPHERE_RADIUS_M:
        return ground_m
    return np.column_stack(projected_m(firmware, origin, latitude_deg, longitude_deg))


def longitude_latitude_deg(home: Home, ground_m: Floats) -> Floats:
    """Invert `east_north_m`, by fixed-point iteration on its second-order inverse."""
    if math.isnan(home.altitude_m):
        home = home._replace(altitude_m=0.0)
    labels = ["a point"] * len(ground_m)
    guess_m = np.array(ground_m)
    for _ in range(4):
        points_deg = np.column_stack(coordinates_deg(home, guess_m[:, 0], guess_m[:, 1]))
        guess_m += ground_m - east_north_m(home, points_deg, labels)
    return points_deg[:, ::-1]
