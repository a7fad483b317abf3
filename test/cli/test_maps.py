"""`--terrain`, `--obstacles` and their limits, from the files to the JSON and the page."""

import subprocess
import sys

import numpy as np
import pytest
from scipy.spatial import KDTree

from cli.command import ROOT, mfrl, plan_json, written
from mfrl_planner.cli.clearance import clearances_of
from mfrl_planner.cli.report.surroundings import thinned
from mfrl_planner.environment import FLAT, Environment, index_cloud, loading
from mfrl_planner.mission import Mission
from support.map_files import write_ply, write_tiff

LINE = "x,y,z\n0,0,10\n40,0,10\n"
WALL_M = np.stack(np.meshgrid([20.0], np.arange(-4, 4, 0.25), np.arange(0, 30, 0.25)), -1)
WALL_M = WALL_M.reshape(-1, 3)


def path_m(record):
    return np.vstack(
        [
            np.polynomial.polynomial.polyval(
                np.linspace(0, piece["duration"], 50), np.array([piece[axis] for axis in "xyz"]).T
            ).T
            for piece in record["pieces"]
        ]
    )


def wpl(path, home_m, frame, altitude_m):
    rows = [(0, 16, 47.4, home_m), (frame, 22, 47.4, altitude_m), (frame, 16, 47.401, altitude_m)]
    lines = [
        f"{index}\t0\t{frame}\t{command}\t0\t0\t0\t0\t{latitude}\t8.5\t{up_m}\t1"
        for index, (frame, command, latitude, up_m) in enumerate(rows)
    ]
    return written(path, "\n".join(["QGC WPL 110", *lines]))


@pytest.fixture
def level(tmp_path):
    return "--terrain", str(write_tiff(tmp_path / "level.tif", np.full((99, 99), 400.0)))


def test_a_blocked_leg_is_refused_or_rerouted_and_flown_clear(tmp_path, monkeypatch):
    line = written(tmp_path / "line.csv", LINE)
    flags = "--obstacles", str(write_ply(tmp_path / "wall.ply", WALL_M)), "--clearance", "1"
    assert "--reroute" in plan_json(line, *flags).records[0]["error"]

    indexed = []
    monkeypatch.setattr(loading, "index_cloud", lambda m: indexed.append(1) or index_cloud(m))
    run = mfrl("simulate", line, line, "--vehicle", "reference", "--json", "--reroute", *flags)
    record = run.records[0]
    planned_m = KDTree(WALL_M).query(path_m(record))[0].min()
    assert (run.status, len(indexed), len(record["waypoints"])) == (0, 1, 2)
    assert planned_m >= 1 and record["map_ms"] > 0
    assert record["flown_clearance_m"] == pytest.approx(planned_m, abs=0.05)


def test_a_table_is_placed_on_the_terrain_and_the_page_draws_it(tmp_path):
    ridge = 400 + 30 * np.exp(-(((np.arange(99) - 59) / 3) ** 2)) * np.ones((99, 1))
    flags = "--terrain", str(write_tiff(tmp_path / "ridge.tif", ridge)), "--ceiling", "40"
    line, page = written(tmp_path / "a.csv", "x,y,z\n0,0,20\n200,0,20\n"), tmp_path / "a.html"
    assert "--home" in plan_json(line, *flags).records[0]["error"]
    run = plan_json(line, *flags, "--home", "47.4,8.5", "--reroute", "--report", str(page))
    x_m, _, z_m = path_m(run.records[0]).T
    heights_m = z_m - np.interp(x_m, 10 * (np.arange(99) - 49), ridge[0] - 400)
    assert heights_m.min() > 5 and heights_m.max() < 40
    assert all(name in page.read_text() for name in ('"Ground"', '"Ceiling"', "1 of 1 legs"))


def test_home_altitudes_that_disagree_with_the_terrain(tmp_path, level):
    def planned(*items):
        return plan_json(wpl(tmp_path / "a.txt", *items), *level, "--onboard").records[0]

    assert "392.0 m" in planned(392, 3, 10)["notes"][-1]
    assert planned(350, 3, 10)["verdict"]["headline"].endswith("check the heights")
    assert "error" not in planned(400, 0, 410) and "error" not in planned(392, 0, 425)
    # These are 10 and 30 m above the stated home, but 2 m over the ground and 20 m under it.
    assert "over the terrain" in planned(392, 0, 402)["error"]
    assert "cannot be placed" in planned(350, 0, 380)["error"]


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--clearance 3", "--clearance needs"),
        ("--terrain flat --clearance -1", "--clearance is -1"),
        ("--ceiling high", "--ceiling is 'high'"),
        ("--ceiling 5", "the ceiling is 5 m"),
        ("--terrain flat --clearance 12", "the clearance is 12 m"),
        ("--terrain flat --home 91,0", "--home is '91,0'"),
        ("--home 47,8", "add --terrain"),
        ("--obstacles gone.ply", "gone.ply: no such file"),
        ("--reroute --unconstrained", "--unconstrained"),
    ],
)
def test_refusals(tmp_path, flags, cause):
    run = plan_json(written(tmp_path / "line.csv", LINE), *flags.split())
    assert run.status == 2 and cause in run.records[0]["error"]


def test_a_flown_path_that_breaks_a_limit_is_named_but_its_take_off_is_not():
    environment = Environment(terrain=FLAT, obstacles=index_cloud([[20, 3, 10]]), clearance_m=4)
    track_m = np.array([[0, 0, 0], [0, 0, 10], [10, 0, 10], [40, 0, 10.0]])
    flown = clearances_of(environment, Mission(track_m), track_m)
    assert (flown.obstacle_m, flown.terrain_m, flown.fault_row) == pytest.approx((3, 10, 2))
    assert "3.00 m from an obstacle" in flown.fault


def test_thinning_keeps_a_wire_beside_a_dense_block():
    block_m = np.random.default_rng(1).uniform(0, 10, (50_000, 3))
    wire_m = np.linspace((20, 0, 5), (60, 0, 5), 20)
    kept_m = thinned(np.vstack([block_m, wire_m]), 1000)
    assert len(kept_m) <= 1000 and (kept_m[:, 0] >= 20).sum() == 20


def test_a_plain_cloud_needs_no_slow_import():
    code = (
        "import sys, mfrl_planner.cli.maps, mfrl_planner.cli.app;"
        "sys.exit(bool({'rasterio', 'pyproj', 'laspy'} & {*sys.modules}))"
    )
    assert subprocess.run([sys.executable, "-c", code], cwd=ROOT).returncode == 0
