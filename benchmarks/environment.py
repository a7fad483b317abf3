"""Plans among obstacles, over terrain, and with acceptance radii"""

import json
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

import numpy as np
import pymap3d
from scipy.interpolate import RegularGridInterpolator

from benchmarks.measure import SEED, paper_missions, seconds, table, yardstick_s
from benchmarks.savings import BASELINE
from mfrl_planner import Environment, Mission, Outcome, Planner
from mfrl_planner.environment import index_cloud
from mfrl_planner.environment.loading import MapFiles
from mfrl_planner.mission.geodesy import Home
from support.worlds import KINDS, outcome_of, path_of, world_of

SHARED = Path(__file__).parents[2] / "shared"
WORLDS_SCRIPT, TILE = SHARED / "referee" / "worlds.py", SHARED / "data/terrain/S36E149.hgt.zip"
TERRAIN_MISSIONS, TERRAIN_LEG_M, CLEARANCE_M, CEILING_M = 10, 10_000, 30, 120
# The clearance and ceiling; then GCOPTER's energy in Wh with a 1 s search, and its time in
# yardsticks with a 20 ms search, on the worlds of seed 1.
FAMILIES = {
    "forest": (0.5, 6, 0.956, 5600),
    "rooms": (0.5, 3.5, 0.467, 2000),
    "town": (2, 60, 1.877, 4500),
}
RANDOM_WORLDS, RADIUS_MISSIONS = 2000, 300
IMPOSSIBLE_SHARE = 0.05  # of the random worlds, for each kind that has no way through


def _referee(*words, **run):
    command = [sys.executable, WORLDS_SCRIPT, *map(str, words)]
    return subprocess.run(command, capture_output=True, text=True, check=False, **run).stdout


def _cluttered_row(planner, folder, family):
    clearance_m, ceiling_m, peer_wh, peer_yardsticks = FAMILIES[family]
    _referee("make", folder, "--family", family, "--seed", 1, "--count", 20)
    lines, times = [], []
    for path in sorted(Path(folder).glob(f"{family}_*.csv")):
        data = path.with_suffix(".ply").read_bytes().split(b"end_header\n", 1)[1]
        points = np.frombuffer(data, "<f4").reshape(-1, 3)
        world = Environment(
            obstacles=index_cloud(points), clearance_m=clearance_m, ceiling_m=ceiling_m
        )
        plans = [planner.plan(path, environment=world, reroute=True) for _ in range(3)]
        lines.append(json.dumps({"mission": str(path), **plans[0].to_dict()}))
        map_s = min(seconds(lambda points=points: index_cloud(points)) for _ in range(3))
        times.append((min(plan.solve_ms for plan in plans) / 1000, map_s))
    score = json.loads(_referee("score", input="\n".join(lines)))
    solve, indexing = np.median(times, axis=0) / yardstick_s()
    energy = f"{score['energy_wh']:.3f}", f"{100 * (1 - score['energy_wh'] / peer_wh):.1f}"
    speed = f"{solve:.0f}", f"{peer_yardsticks / solve:.1f}x", f"{indexing:.0f}"
    return [f"`{family}`", score["plans"], score["invalid"], *energy, *speed]


def cluttered(planner):
    if not WORLDS_SCRIPT.exists():
        print(f"The cluttered worlds are skipped: there is no {WORLDS_SCRIPT}.\n")
        return
    with tempfile.TemporaryDirectory() as folder:
        rows = [_cluttered_row(planner, folder, family) for family in FAMILIES]
    header = ["Worlds", "Planned", "Invalid", "Energy, Wh", "Less than GCOPTER, %"]
    table([*header, "Plan, yardsticks", "Faster than GCOPTER", "Index, yardsticks"], rows)


def random_worlds(planner, total=RANDOM_WORLDS):
    impossible = [kind for kind in KINDS if world_of(kind, np.random.default_rng(0)).refusal]
    each_impossible = round(IMPOSSIBLE_SHARE * total)
    each_possible = -((each_impossible * len(impossible) - total) // (len(KINDS) - len(impossible)))
    rows = []
    for number, kind in enumerate(KINDS):
        margins_m, optimised, named, longest_s = [], 0, 0, 0.0
        count = each_impossible if kind in impossible else each_possible
        for draw in range(count):
            world = world_of(kind, np.random.default_rng([SEED, number, draw]))
            result, plan, plan_s = outcome_of(planner, world)
            longest_s = max(longest_s, plan_s)
            if plan is None:
                named += bool(world.refusal and world.refusal in result)
            else:
                margins_m.append(result)
                optimised += plan.outcome == Outcome.OPTIMISED
        broken = sum(not margin_m >= 0 for margin_m in margins_m)
        rows.append([kind, count, len(margins_m), optimised, broken, named, f"{longest_s:.2f}"])
    header = ["Kind", "Worlds", "Planned", "Optimised", "Limit broken", "Rightly refused"]
    table([*header, "Longest, s of CPU"], rows)


def _sampled_heights_m(home, path_m):
    """Heights over the tile's own bilinear surface, by another library's geodesy."""
    with zipfile.ZipFile(TILE) as archive:
        tile = np.frombuffer(archive.read(archive.namelist()[0]), ">i2")
    side = round(len(tile) ** 0.5)
    axes = np.linspace(-36, -35, side), np.linspace(149, 150, side)
    surface = RegularGridInterpolator(axes, tile.reshape(side, side)[::-1].astype(float))
    latitudes, longitudes, _ = pymap3d.enu2geodetic(*path_m[:, :2].T, 0, *home[:2], 0)
    return path_m[:, 2] + surface(home[:2]) - surface((latitudes, longitudes))


def over_terrain():
    if not TILE.exists():
        print(f"The terrain is skipped: there is no {TILE}.\n")
        return
    rng, rows = np.random.default_rng(SEED), {"reference": [], "x500": []}
    planners = {name: Planner(name) for name in rows}
    maps = MapFiles(terrain=TILE, clearance_m=CLEARANCE_M, ceiling_m=CEILING_M)
    for _ in range(TERRAIN_MISSIONS):
        home, turn = Home(rng.uniform(-35.8, -35.2), rng.uniform(149.2, 149.8)), rng.uniform(0, 6.3)
        ends_m = np.array([(0, 0, 0), (np.cos(turn), np.sin(turn), 0)]) * TERRAIN_LEG_M
        _, world = maps.around(Mission(ends_m, home=home))
        ends_m[:, 2] = world.ground_m(ends_m) + 60
        for name, planner in planners.items():
            plans = [planner.plan(ends_m, environment=world, reroute=True) for _ in range(2)]
            heights_m = _sampled_heights_m(home, path_of(plans[0].trajectory, 1))
            rows[name].append((plans[1].solve_ms, heights_m.min(), heights_m.max()))
    cells = []
    for name, figures in rows.items():
        times_ms, lows_m, highs_m = np.transpose(figures)
        numbers = np.median(times_ms), times_ms.max(), lows_m.min(), highs_m.max()
        cells.append([f"`{name}`", *(f"{number:.0f}" for number in numbers)])
    table(["Vehicle", "Median plan, ms", "Longest, ms", "Lowest, m", "Highest, m"], cells)


def radii(planner):
    missions, rows = paper_missions(RADIUS_MISSIONS), []
    baseline = np.array([planner.plan(one, **BASELINE).forecast.soc_needed for one in missions])
    for radius_m in (0, 1, 2):
        plans = [planner.plan(Mission(points, radius_m=radius_m)) for points in missions]
        saved = 100 * (1 - np.array([plan.forecast.soc_needed for plan in plans]) / baseline)
        error = saved.std() / len(saved) ** 0.5
        rows.append([radius_m, f"{saved.mean():.1f} ± {error:.1f}"])
    table(["Acceptance radius, m", "Charge saved against the paper's baseline, %"], rows)


def run():
    planner = Planner("reference")
    cluttered(planner)
    over_terrain()
    radii(planner)
    random_worlds(planner)
