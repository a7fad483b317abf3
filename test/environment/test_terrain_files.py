"""Elevation files become a grid that is within its stated error of the file's own surface."""

import sys
import zipfile

import numpy as np
import pyproj
import pytest
import rasterio
from scipy.interpolate import RegularGridInterpolator

from mfrl_planner.environment import Environment, terrain_reader
from mfrl_planner.environment.terrain_reader import ground_altitude_m, read_terrain
from mfrl_planner.errors import OptionError
from mfrl_planner.mission.geodesy import Home, east_north_m
from support.map_files import HOME, UTM, write_tiff

LEVEL = np.full((61, 61), 400.0)


def ground_m(terrain, places_m):
    return Environment(terrain=terrain).ground_m(np.insert(np.atleast_2d(places_m), 2, 0, axis=1))


def sampled(path, home, pixels):
    """The mission's x, y and the file's bilinear height at rows of (row, column)."""
    with rasterio.open(path) as file:
        values, place, crs = file.read(1), file.transform, file.crs.to_wkt()
    places = (place.c, place.f) + (pixels[:, ::-1] + 0.5) * (place.a, place.e)
    east, north = pyproj.Transformer.from_crs(crs, 4326, always_xy=True).transform(*places.T)
    degrees = np.column_stack([north, (east + 180) % 360 - 180])
    surface = RegularGridInterpolator([np.arange(count) for count in values.shape], values)
    return east_north_m(home, degrees, []), surface(pixels)


@pytest.mark.parametrize("nodes", [5e4, 2e3], ids=["finer", "coarser"])
@pytest.mark.parametrize(
    ("crs", "pixel", "home"),
    [
        (UTM, 10.0, HOME),
        ("EPSG:4326", 1e-4, HOME),
        ("EPSG:4326", 1e-4, Home(-16.8, 179.9995)),
        ("EPSG:3413", 10.0, Home(70.0, -10.0, 3000.0)),  # its grid is turned by 35 degrees
    ],
)
@pytest.mark.parametrize("relief", ["rough", "spike", "slope"])
def test_the_grid_is_within_its_error(tmp_path, monkeypatch, crs, pixel, home, nodes, relief):
    monkeypatch.setattr(terrain_reader, "REFINEMENTS", ((0.25, nodes),))
    monkeypatch.setattr(terrain_reader, "TILE_NODES", 60)
    random = np.random.default_rng(1)
    values = 400 + np.add.outer(np.arange(161.0), 2 * np.arange(161.0))
    values += random.normal(0, 3, values.shape) * (relief == "rough")
    values[85, 71] += 40 * (relief == "spike")
    path = write_tiff(tmp_path / "a.tif", values, pixel, crs, home)
    terrain = read_terrain(path, home, [[10, 10]], 400)
    pixels = np.vstack([[85, 71], random.uniform(55, 105, (5000, 2))])
    places_m, altitudes_m = sampled(path, home, pixels)
    worst_m = np.abs(ground_m(terrain, places_m) - altitudes_m + values[80, 80]).max()
    assert worst_m <= terrain.error_m < 8 * worst_m + 0.05
    assert ground_m(terrain, [0, 0]) == pytest.approx(0, abs=0.001)


@pytest.mark.parametrize("nodes", [5e4, 1e3], ids=["finer", "coarser"])
@pytest.mark.parametrize(
    ("void", "declared"), [(-32768, None), (-9999, None), (0, 0), (np.nan, None)]
)
def test_voids_and_the_outside_are_missing(tmp_path, monkeypatch, void, declared, nodes):
    monkeypatch.setattr(terrain_reader, "REFINEMENTS", ((0.25, nodes),))
    values = LEVEL.copy()
    values[17, 44] = void
    path = write_tiff(tmp_path / "a.tif", values, nodata=declared)
    terrain = read_terrain(path, HOME, [[0, 0]], 500)
    places_m, _ = sampled(
        path, HOME, np.random.default_rng(1).uniform((16, 43), (18, 45), (999, 2))
    )
    assert np.isnan(ground_m(terrain, [*places_m, [320, 0]])).all()
    assert np.nanmax(np.abs(terrain.heights_m)) < 1e-6


@pytest.mark.parametrize(
    ("crs", "properties", "altitude_m"),
    [
        (UTM, {"scales": 0.1, "offsets": 100.0}, 140.0),
        (UTM, {"units": "ft"}, 121.92),
        ("EPSG:32632+6360", {}, 121.92),  # heights in US survey feet
        (None, {}, 400.0),
    ],
)
def test_scale_offset_and_feet(tmp_path, crs, properties, altitude_m):
    path = write_tiff(tmp_path / "a.tif", LEVEL.astype("i2"), crs=crs, **properties)
    assert ground_altitude_m(path, crs and HOME) == pytest.approx(altitude_m, abs=0.001)


def test_an_srtm_tile_zipped_or_not(tmp_path):
    tile = tmp_path / "N47E008.hgt"
    np.add.outer(np.arange(1201), 2 * np.arange(1201)).astype(">i2").tofile(tile)
    with zipfile.ZipFile(f"{tile}.zip", "w") as archive:
        archive.write(tile, tile.name)
    for path in (tile, f"{tile}.zip"):  # the rows run from north to south
        assert ground_altitude_m(path, HOME) == pytest.approx(0.6 * 1200 + 2 * 0.5 * 1200)


def test_refusals_name_the_file_and_the_cause(tmp_path, monkeypatch):
    good = write_tiff(tmp_path / "good.tif", LEVEL)
    (tmp_path / "cut.tif").write_bytes(good.read_bytes()[:5000])
    (tmp_path / "virtual.tif").write_text(
        '<VRTDataset rasterXSize="61" rasterYSize="61"><VRTRasterBand dataType="Float64" band="1">'
        f"<SimpleSource><SourceFilename>{good}</SourceFilename></SimpleSource>"
        "</VRTRasterBand></VRTDataset>"
    )
    write_tiff(tmp_path / "void.tif", 0 * LEVEL - 9999)
    write_tiff(tmp_path / "feet.tif", LEVEL, crs="EPSG:2227", home=Home(37.5, -122))
    for name, home, cause in [
        ("gone.tif", HOME, "no such file"),
        ("cut.tif", HOME, "cut short"),
        ("virtual.tif", HOME, "not a whole GeoTIFF"),
        ("void.tif", HOME, "void"),
        ("feet.tif", Home(37.5, -122), "heights have no unit"),
        ("good.tif", None, "--home"),
        ("good.tif", Home(8.5, 47.4), "no data at home"),
    ]:
        with pytest.raises(OptionError, match=f"{name}: .*{cause}"):
            read_terrain(tmp_path / name, home, [[0, 0]])
    monkeypatch.setitem(sys.modules, "rasterio", None)
    with pytest.raises(OptionError, match=r"needs rasterio.*\[maps\]"):
        read_terrain(good, HOME, [[0, 0]])
