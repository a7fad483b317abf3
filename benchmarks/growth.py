"""Each command on a usual input, and on one ten times the size"""

import json
import tempfile
from dataclasses import replace
from pathlib import Path

from benchmarks.measure import command_cost, duration, table
from cli.report.pages import survey_m
from mfrl_planner.logs import read_log, write_log
from mission.mission_files import RETURN, at, plan, takeoff, waypoint
from support.logs import SORTIE, flight
from support.real_flights import M100_LOGS

X500 = "--vehicle", "x500"


def survey(folder, count):
    points = [waypoint(*point) for point in survey_m(count, spacing_m=2000 / count)]
    path = folder / f"survey_{count}.plan"
    path.write_text(json.dumps(plan([takeoff(40, at(0, 0)), *points, RETURN])))
    return path


def circuit(folder, count):
    """Short legs, so that one pack lasts and the simulator flies them all."""
    path = folder / f"circuit_{count}.csv"
    path.write_text("".join(f"{2 * (i % 2)},{2 * (i // 2 % 2)},10\n" for i in range(count)))
    return path


def long_log(folder, minutes):
    path = folder / f"log_{minutes}.csv"
    write_log(flight([*SORTIE[:2], (60 * minutes, SORTIE[2][1]), *SORTIE[3:]], rate_hz=50), path)
    return path


def m100_logs(folder, years):
    """The flights again in each later year, on a pack that reads a little higher."""
    paths = []
    for index, log in enumerate([read_log(path) for path in M100_LOGS] * years):
        year = index // len(M100_LOGS)
        later = {
            "start_unix_s": log.start_unix_s + year * 3e7,
            "voltage_v": log.voltage_v + year / 500,
        }
        paths.append(folder / f"flight_{index}.csv")
        write_log(replace(log, **later), paths[-1])
    return paths


def cases(folder, scale):
    mission, log = survey(folder, 450 * scale), long_log(folder, 20 * scale)
    yield "`mfrl plan`, 450 waypoints", ["mfrl", "plan", mission, *X500]
    yield (
        "The same with `--report`",
        ["mfrl", "plan", mission, *X500, "--report", folder / "a.html"],
    )
    yield "`mfrl simulate`, 30 waypoints", ["mfrl", "simulate", circuit(folder, 30 * scale), *X500]
    yield "`mfrl predict`, 20 minutes at 50 Hz", ["mfrl", "predict", log, "--vehicle", "m100"]
    yield "`mfrl soc`, the same log", ["mfrl", "soc", log, *X500]
    yield "`mfrl race`, 100 runs", ["mfrl", "race", "--runs", 100 * scale]
    if M100_LOGS:
        paths, out = m100_logs(folder, scale), ("--out", folder / "fitted.yaml")
        yield "`mfrl predict`, 148 flights", ["mfrl", "predict", *paths, "--vehicle", "m100"]
        yield (
            "`mfrl-train fit`, 148 flights",
            ["mfrl-train", "fit", *paths, "--base", "x500", "--mass", 3.68, *out],
        )
        yield (
            "`mfrl-train fit-battery`, 148 flights",
            ["mfrl-train", "fit-battery", *paths, "--base", "m100", *out],
        )


def measured(name, words):
    cost = command_cost(*words)
    if "compiling" in cost.said:
        cost = command_cost(*words)
    assert cost.status < 2, f"{name}: {cost.said}"
    return cost


def run():
    with tempfile.TemporaryDirectory() as folder:
        usual, large = (
            {name: measured(name, words) for name, words in cases(Path(folder), scale)}
            for scale in (1, 10)
        )
    rows = [
        [
            name,
            duration(small.wall_s),
            f"{small.peak_mb:.0f} MB",
            f"{duration(big.wall_s)} ({big.wall_s / small.wall_s:.1f}x)",
            f"{big.peak_mb:.0f} MB",
        ]
        for (name, small), big in zip(usual.items(), large.values(), strict=True)
    ]
    table(["Usual", "Time", "Memory", "Ten times the size", "Memory"], rows)
