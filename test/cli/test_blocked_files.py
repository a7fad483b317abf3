"""A ground station's file over terrain, as a user of the command meets it."""

from pathlib import Path

import numpy as np
import pytest

from cli.command import mfrl, plan_json, written
from mission.mission_files import wpl
from support.blocked_files import out_and_back, ridge


@pytest.fixture(autouse=True)
def _beside_a_ridge(tmp_path, monkeypatch):
    rasterio = pytest.importorskip("rasterio")
    monkeypatch.chdir(tmp_path)
    heights_m = ridge().terrain.heights_m + 500
    rows, columns = heights_m.shape
    corner = rasterio.Affine(10, 0, -405, 0, -10, 805)
    with rasterio.open("a.tif", "w", "GTiff", columns, rows, 1, None, corner, "float64") as file:
        file.write(heights_m, 1)
    written(Path("a.txt"), wpl(out_and_back(400)))


@pytest.mark.parametrize(
    ("flags", "advice"),
    [
        ([], "add --reroute and --export"),
        (["--reroute"], "add --export"),
        (["--reroute", "--export", "a.json"], "or --onboard"),
    ],
)
def test_a_file_that_flies_into_a_hill_is_refused_with_advice(flags, advice):
    run = plan_json("a.txt", "--terrain", "a.tif", *flags)
    assert run.status == 2
    assert all(text in run.records[0]["error"] for text in ("item 4", "under the terrain", advice))


def test_the_export_is_judged_and_is_itself_clear():
    flags = "--vehicle", "x500", "--terrain", "a.tif", "--ceiling", "45"
    (record,) = plan_json("a.txt", *flags, "--reroute", "--export", "b.txt").records
    assert (record["verdict"]["flight"], record["own_flight"]) == ("export", None)
    assert record["export"]["added_waypoints"] > 0
    assert plan_json("b.txt", *flags).status == 0
    assert plan_json("a.txt", *flags, "--reroute", "--onboard").status == 0
    run = mfrl("plan", "a.txt", *flags, "--reroute", "--export", "b.txt", "--report", "a.html")
    assert run.status == 0
    assert "DO NOT FLY THE ORIGINAL" in Path("a.html").read_text()


def test_heights_above_ground_count_from_the_terrain_file():
    written(Path("a.txt"), wpl(out_and_back(200, frame=10)[:-1]))
    written(Path("a.csv"), "x,y\n200,0\n200,100\n")
    run = plan_json("a.txt", "a.csv", "--terrain", "a.tif", "--height", "20")
    np.testing.assert_allclose([each["waypoints"][-1][2] for each in run.records], 60, atol=0.3)
