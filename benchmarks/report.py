"""`mfrl plan --report` on a survey that takes many packs, from start to written page"""

import json
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

from benchmarks.measure import duration, median_seconds, table
from cli.report.pages import survey_m
from mission.mission_files import RETURN, plan, takeoff, waypoint


def run():
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        mission, page = Path(folder, "survey.plan"), Path(folder, "survey.html")
        for count in (450, 5000):
            points = [waypoint(*point) for point in survey_m(count, spacing_m=2000 / count)]
            mission.write_text(json.dumps(plan([takeoff(40), *points, RETURN])))
            plain_s = median_seconds(partial(_plan, mission))
            reported_s = median_seconds(partial(_plan, mission, "--report", page))
            size = f"{page.stat().st_size / 1e6:.1f} MB"
            rows.append([f"{count:,}", duration(plain_s), duration(reported_s), size])
    table(["Waypoints", "Without", "With `--report`", "Page"], rows)


def _plan(mission, *flags):
    words = [sys.executable, "-m", "mfrl_planner.cli", "plan", mission, "--vehicle", "x500"]
    result = subprocess.run([*words, *flags], capture_output=True)
    assert result.returncode < 2, result.stderr
