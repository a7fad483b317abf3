"""Refusing bad input: the real commands under a memory cap, with and without compiled kernels"""

import os
import resource
import tempfile
from pathlib import Path

import numpy as np

from benchmarks.measure import SEED, command_cost, duration, table
from mfrl_planner.logs import write_log
from mfrl_planner.models.onnx_model import SHIPPED_MODELS
from mission.mission_files import command, takeoff, waypoint, wpl
from support.logs import SORTIE, flight, write_bag, write_dataflash, write_telemetry, write_ulog
from support.models import with_damaged_weights, with_external_weights

MEMORY_CAP_BYTES = 10**9
SMALL_MISSION = "x,y,z\n0,0,10\n40,0,10\n"


def missions(folder):
    loop = [takeoff(20), waypoint(9, 0, 20), waypoint(9, 9, 20)]
    for case, name, text in [
        ("3 million rows", "rows.csv", "x,y,z\n" + "10,20,5\n" * 3_000_000),
        ("500,000 levels", "nested.plan", '{"mission":' * 500_000),
        ("5 million items", "items.plan", '{"mission":{"items":[' + "{}," * 5_000_000 + "{}]}}"),
        ("Jumps in jumps", "jumps.txt", wpl([*loop, *[command(177, 2, 30_000)] * 3])),
        ("Jumps that add no leg", "idle.txt", wpl([*loop, command(177, 3, 2e9)])),
        ("300 km long", "far.csv", "x,y,z\n0,0,9\n300000,0,9\n"),
    ]:
        (folder / name).write_text(text)
        yield case, ["plan", name]


def logs(folder):
    """Ten minutes of flight, cut in the air and inside a record."""
    log = flight([*SORTIE[:2], (600, SORTIE[2][1]), *SORTIE[3:]])
    writers = {"csv": write_log, "csv.gz": write_log, "ulg": write_ulog}
    for ending, write in (writers | {"bin": write_dataflash, "tlog": write_telemetry}).items():
        write(log, folder / f"cut.{ending}")
    for ending in ("db3", "mcap"):
        write_bag(log, folder / ending, mcap=ending == "mcap")
        next((folder / ending).glob(f"*.{ending}")).rename(folder / f"cut.{ending}")
    for path in sorted(folder.glob("cut.*")):
        os.truncate(path, path.stat().st_size * 3 // 5 + 3)
        yield f"Truncated {''.join(path.suffixes)}", ["predict", path.name]


def models(folder):
    (folder / "small.csv").write_text(SMALL_MISSION)
    whole = (SHIPPED_MODELS / "surrogate.onnx").read_bytes()
    for case, content in {
        "random": np.random.default_rng(SEED).bytes(len(whole)),
        "truncated": whole[: len(whole) // 2],
        "damaged": with_damaged_weights(whole),
        "external": with_external_weights(whole, folder),
    }.items():
        (folder / case).mkdir()
        (folder / case / "surrogate.onnx").write_bytes(content)
        yield f"Model: {case}", ["plan", "small.csv", "--models", case]


def measure(folder, words, **variables):
    cost = command_cost(
        "mfrl",
        *words,
        "--vehicle",
        "x500",
        cwd=folder,
        env=os.environ | variables,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_CAP_BYTES,) * 2),
    )
    said = " ".join(cost.said.split())[:200] if cost.status == 2 else f"NOT REFUSED: {cost.status}"
    return f"{duration(cost.wall_s)} ({cost.cpu_s:.2f})", cost.peak_mb, said


def run():
    rows = []
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for case, words in [*missions(folder), *logs(folder), *models(folder)]:
            warm, warm_mb, _ = measure(folder, words)
            with tempfile.TemporaryDirectory() as empty:
                cold, cold_mb, said = measure(folder, words, NUMBA_CACHE_DIR=empty)
            rows.append([case, warm, cold, f"{max(warm_mb, cold_mb):.0f} MB", said])
    table(["Input", "Time (CPU, s)", "With no kernels cached", "Peak memory", "Message"], rows)
