"""The cost of `mfrl plan` with large maps"""

import tempfile
from pathlib import Path

import numpy as np
import rasterio
from rasterio.transform import Affine

from benchmarks.measure import SEED, command_cost, table
from support.map_files import HOME, UTM, projected, write_las, write_ply

POINTS, PIXELS = 10_000_000, 16_000


def _forest():
    """Trunks 20 m high, with a clearing at each end of the mission."""
    random = np.random.default_rng(SEED)
    trunks_m = random.uniform((10, -100), (190, 100), (400, 2)).repeat(POINTS // 400, axis=0)
    return np.column_stack([trunks_m, np.zeros(POINTS)]) + random.random((POINTS, 3)) * (
        0.5,
        0.5,
        20,
    )


def _hills(path):
    """Hills of 1 m pixels, with home in the middle."""
    east, north = projected(UTM)
    place = Affine(1, 0, east - PIXELS / 2, 0, -1, north + PIXELS / 2)
    shape = {"width": PIXELS, "height": PIXELS, "count": 1, "dtype": "float32"}
    waves = np.sin((np.arange(PIXELS, dtype="f4") - PIXELS / 2) / 300)
    with rasterio.open(path, "w", "GTiff", crs=UTM, transform=place, **shape) as file:
        for row in range(0, PIXELS, 500):
            heights_m = 400 + 40 * np.outer(waves[row : row + 500], waves)
            file.write(heights_m, 1, window=((row, row + 500), (0, PIXELS)))
    return path


def _row(name, folder, waypoints, flag, path):
    mission, home = folder / "mission.csv", ",".join(map(str, HOME))
    mission.write_text(waypoints)
    words = "plan", mission, "--vehicle", "reference", "--reroute", "--home", home, flag, path
    cost = command_cost("mfrl", *words)
    print(cost.said, end="")
    size_mb = path.stat().st_size / 1e6
    path.unlink()
    return name, f"{size_mb:,.0f}", cost.status, f"{cost.cpu_s:.1f}", f"{cost.peak_mb:,.0f}"


def run():
    across, far = "0,0,5\n200,0,5\n", "-3500,-3500,60\n3600,3600,60\n"
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        ply = write_ply(folder / "a.ply", _forest())
        rows = [_row("10 million points, PLY", folder, across, "--obstacles", ply)]
        laz = write_las(
            folder / "a.laz", np.add(_forest(), (*projected(UTM), HOME.altitude_m)), UTM
        )
        rows.append(_row("The same as LAZ, in UTM", folder, across, "--obstacles", laz))
        tiff = _hills(folder / "a.tif")
        rows.append(_row("GeoTIFF of 1 m pixels; a 10 km leg", folder, far, "--terrain", tiff))
    table(["Map", "File, MB", "Exit status", "CPU, s", "Peak memory, MB"], rows)
