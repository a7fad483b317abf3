"""`mfrl plan`, from start to answer"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

from benchmarks.measure import SEED, duration, median_seconds, seconds, table
from support.missions import box


def run():
    with tempfile.TemporaryDirectory() as folder:
        environment = os.environ | {"NUMBA_CACHE_DIR": folder}

        def command(waypoints, *flags):
            path = Path(folder, f"{waypoints}.csv")
            np.savetxt(path, box(np.random.default_rng(SEED), waypoints), delimiter=",")
            words = [sys.executable, "-m", "mfrl_planner.cli", "plan", path, "--vehicle", "x500"]

            def call():
                result = subprocess.run([*words, *flags], env=environment, capture_output=True)
                assert result.returncode < 2, result.stderr

            return call

        rows = [["First run, which compiles", duration(seconds(command(14)))]]
        for name, call in {
            "14 waypoints": command(14),
            "1,000 waypoints, `--json`": command(1000, "--json"),
            "14 waypoints, `--method policy`": command(14, "--method", "policy"),
        }.items():
            rows.append([name, duration(median_seconds(call))])
    table(["Run", "Time"], rows)
