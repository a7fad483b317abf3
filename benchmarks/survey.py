"""A 450-waypoint survey from the command line, and what its exported speeds save"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks.measure import duration, median_seconds, table
from mission.mission_files import RETURN, at, plan, takeoff, waypoint


def run():
    ends_m = [(20, 170), (170, 20)]
    points = [waypoint(x_m, 4 * row, 40) for row in range(225) for x_m in ends_m[row % 2]]
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "in.plan").write_text(
            json.dumps(plan([takeoff(40, at(0, 0)), *points, RETURN]))
        )
        words = [sys.executable, "-m", "mfrl_planner.cli", "plan", "in.plan", "--vehicle", "x500"]

        def command(*flags):
            result = subprocess.run([*words, *flags], cwd=folder, capture_output=True)
            assert result.returncode < 2, result.stderr
            return result.stdout

        rows = [
            [name, duration(median_seconds(lambda flags=flags: command(*flags)))]
            for name, flags in {
                "Planned and split": [],
                "The same, with `--export out.plan`": ["--export", "out.plan"],
            }.items()
        ]
        record = json.loads(command("--json", "--export", "out.plan"))
    table(["Run", "Time"], rows)
    export = record["export"]
    flights = {
        "By the autopilot, at the file's 5 m/s": export["own_flight"],
        "By the autopilot, at the exported speeds": export["flight"],
        "As planned": record,
    }
    table(
        ["Flown", "Energy"], [[name, f"{at['energy_wh']:.0f} Wh"] for name, at in flights.items()]
    )
