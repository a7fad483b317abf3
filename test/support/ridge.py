"""A ridge between home and a waypoint, as a formula and as a file."""

import numpy as np

from mfrl_planner.mission.geodesy import east_north_m
from mfrl_planner.onboard.scenario import Scenario

ROUND_THE_RIDGE_M = [(0, 0, 15), (0, 260, 15), (200, 260, 15), (200, 0, 15)]


def ridge_m(x_m, y_m):
    """It is 40 m high, runs north and south along x = 100 m, and ends 230 m to the north."""
    return 40.0 * np.exp(-(((x_m - 100.0) / 30.0) ** 2)) * np.clip((230.0 - y_m) / 50.0, 0.0, 1.0)


def write_ridge(path):
    """A GeoTIFF in latitude and longitude, around the simulator's origin."""
    import rasterio

    home, step_deg, count = Scenario(vehicle="x500").origin, 1e-4, 241
    north_deg, west_deg = home[0] + step_deg * count / 2, home[1] - step_deg * count / 2
    rows, columns = (np.mgrid[:count, :count] + 0.5).reshape(2, -1)
    places_deg = np.column_stack([north_deg - step_deg * rows, west_deg + step_deg * columns])
    heights_m = ridge_m(*east_north_m(home, places_deg, count**2 * [""]).T) + home.altitude_m
    transform = rasterio.Affine(step_deg, 0, west_deg, 0, -step_deg, north_deg)
    with rasterio.open(
        path, "w", "GTiff", count, count, 1, "EPSG:4326", transform, "float32"
    ) as tif:
        tif.write(heights_m.reshape(1, count, count).astype(np.float32))
