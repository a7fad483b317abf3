"""From latitude, longitude and compass heading to the local east-north-up frame."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from mfrl_planner.arrays import Floats
from mfrl_planner.errors import MissionError

EARTH_RADIUS_M = 6.371e6
MAX_RANGE_M = 200_000.0
MAX_HOME_ALTITUDE_M = 10_000.0


class Home(NamedTuple):
    """The local frame's origin on WGS 84. The altitude is above sea level, or NaN if unknown."""

    latitude_deg: float
    longitude_deg: float
    altitude_m: float = math.nan


def east_north_m(home: Home, coordinates_deg: ArrayLike, labels: Sequence[str]) -> Floats:
    """Project rows of latitude, longitude to rows of x, y in metres from `home`.

    Every point is projected at home's altitude, and its height is left to the caller. A climb
    therefore stays vertical, and a level leg stays level where the Earth curves away (31 m in 20
    km).

    Raises:
        MissionError: A point is invalid or too far from home. `labels` name the rows.
    """
    import pymap3d  # here, so that a mission in metres does not wait for the import

    coordinates = np.array(coordinates_deg, dtype=np.float64).reshape(-1, 2)
    _check_on_earth(coordinates, labels)
    _check_on_earth(np.array([home[:2]]), ["home"])
    level_m = 0.0 if math.isnan(home.altitude_m) else home.altitude_m
    if abs(level_m) > MAX_HOME_ALTITUDE_M:
        raise MissionError(f"home's altitude of {level_m:g} m is not on the ground anywhere")
    east, north, up = pymap3d.geodetic2enu(*coordinates.T, level_m, *home[:2], level_m)
    # With `up`, because the far side of the Earth also projects to near the origin.
    range_m = np.sqrt(east**2 + north**2 + up**2)
    if (range_m > MAX_RANGE_M).any():
        far = int((range_m > MAX_RANGE_M).argmax())
        raise MissionError(
            f"{labels[far]} is {range_m[far] / 1000:,.0f} km from home, "
            f"past the limit of {MAX_RANGE_M / 1000:.0f} km"
        )
    return np.column_stack([east, north])


def latitudes_longitudes_deg(home: Home, x_m: Floats, y_m: Floats) -> tuple[Floats, Floats]:
    """Return the latitudes and longitudes that `east_north_m` projects to these x and y."""
    import pymap3d

    level_m = 0.0 if math.isnan(home.altitude_m) else home.altitude_m
    up_m = -(x_m**2 + y_m**2) / (2 * EARTH_RADIUS_M)
    for _ in range(2):
        latitude, longitude, altitude_m = pymap3d.enu2geodetic(x_m, y_m, up_m, *home[:2], level_m)
        up_m = up_m + level_m - altitude_m
    return latitude, longitude


def yaw_from_heading(heading_rad: float) -> float:
    """Convert a compass heading (clockwise from north) to a yaw (counter-clockwise from east)."""
    return (1.5 * math.pi - heading_rad) % math.tau - math.pi


def _check_on_earth(coordinates_deg: Floats, labels: Sequence[str]) -> None:
    valid = np.abs(coordinates_deg) <= (90, 180)
    if not valid.all():
        row, axis = np.argwhere(~valid)[0]
        name, bound = (("latitude", 90), ("longitude", 180))[axis]
        raise MissionError(
            f"{labels[row]}: {name} is {coordinates_deg[row, axis]:.10g}, "
            f"but must be from -{bound} to {bound} degrees"
        )
