"""The executor's setpoint stream under load, and what the idle suite costs."""

import contextlib
import io
import os
import tempfile
import time
from pathlib import Path

import numpy as np
import psutil

from benchmarks.measure import SEED, table
from nodes.flying import running_suite
from nodes.running import waypoints

VEHICLE = {"vehicle": "x500"}
IDLE_S, LONG_MISSIONS = 15.0, 10


def _cpu_percent(flying, processes):
    watched = [psutil.Process(process.pid) for process in processes.values()]
    before_s, began_at = [sum(one.cpu_times()[:2]) for one in watched], time.monotonic()
    flying.pause(IDLE_S)
    used_s = np.subtract([sum(one.cpu_times()[:2]) for one in watched], before_s)
    return [f"{share:.1f}" for share in 100 * used_s / (time.monotonic() - began_at)]


def _gaps_ms(flying, work):
    """Between the arrivals in another process, as the middleware timed them."""
    first = len(flying.arrivals_s)
    work()
    gaps_ms = 1000 * np.diff(flying.arrivals_s[first:])
    return [len(gaps_ms), *(f"{gap:.1f}" for gap in np.percentile(gaps_ms, (50, 99, 100)))]


def _long_missions(flying):
    random = np.random.default_rng(SEED)
    for _ in range(LONG_MISSIONS):
        angles = random.normal(0, 0.3, 1000).cumsum()
        steps_m = np.column_stack([np.cos(angles), np.sin(angles), 0 * angles])
        flying.start(waypoints(((0, 0, 10) + 0.8 * steps_m.cumsum(axis=0)).tolist()))
        flying.pause(2.5)


def run():
    nodes = {"planner": VEHICLE, "executor": VEHICLE, "simulator": VEHICLE}
    with (
        tempfile.TemporaryDirectory() as folder,
        contextlib.redirect_stdout(io.StringIO()),  # the nodes' log
        running_suite(Path(folder), **nodes) as (flying, processes),
    ):
        flying.client.state()
        flying.pause(5)
        cpu = [["idle", *_cpu_percent(flying, processes)]]
        flying.result(flying.start([(0.0, 0.0, 10.0)]))
        cpu.append(["holding", *_cpu_percent(flying, processes)])
        gaps = [["holding", *_gaps_ms(flying, lambda: flying.pause(IDLE_S))]]
        label = f"taking up {LONG_MISSIONS} missions of 1,000 waypoints"
        gaps.append([label, *_gaps_ms(flying, lambda: _long_missions(flying))])
    print(f"Load average {os.getloadavg()[0]:.1f}\n")
    table(["% of a core", *nodes], cpu)
    table(["Setpoint gaps, ms", "Count", "p50", "p99", "Longest"], gaps)
