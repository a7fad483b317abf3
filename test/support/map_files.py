"""Elevation files and point clouds, written as other programs write them."""

from pathlib import Path

import laspy
import numpy as np
import pyproj
import rasterio
from rasterio.transform import Affine

from mfrl_planner.mission.geodesy import Home

HOME = Home(47.4, 8.5, 400.0)
UTM = "EPSG:32632"


def projected(crs, home=HOME):
    return pyproj.Transformer.from_crs(4326, crs, always_xy=True).transform(home[1], home[0])


def write_tiff(path, values, pixel=10.0, crs=UTM, home=HOME, nodata=None, **properties) -> Path:
    """The middle of the array is at home."""
    east, north = projected(crs, home) if crs else (0, 0)
    rows, columns = values.shape
    place = Affine(pixel, 0, east - pixel * columns / 2, 0, -pixel, north + pixel * rows / 2)
    shape = {"width": columns, "height": rows, "count": 1, "dtype": values.dtype}
    with rasterio.open(
        path, "w", "GTiff", crs=crs, transform=place, nodata=nodata, **shape
    ) as file:
        file.write(values, 1)
        for name, value in properties.items():
            setattr(file, name, [value])
    return path


def write_ply(path, points_m) -> Path:
    fields = "".join(f"property float {axis}\n" for axis in "xyz")
    header = f"ply\nformat binary_little_endian 1.0\nelement vertex {len(points_m)}\n{fields}"
    path.write_bytes(f"{header}end_header\n".encode() + np.asarray(points_m, "<f4").tobytes())
    return path


def write_las(path, points, crs=None, classes=1) -> Path:
    header = laspy.LasHeader(point_format=6, version="1.4")
    header.offsets, header.scales = points.min(axis=0).round(), [0.001] * 3
    if crs:
        header.add_crs(pyproj.CRS(crs))
    cloud = laspy.LasData(header)
    cloud.x, cloud.y, cloud.z = points.T
    cloud.classification = np.broadcast_to(classes, len(points))
    cloud.write(path)
    return path
