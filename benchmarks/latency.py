"""The planner node from another process: waypoints to trajectory, wear, and cost when idle"""

import subprocess
import time

import numpy as np
import psutil
from geometry_msgs.msg import Point
from nav_msgs.msg import Odometry
from sensor_msgs.msg import BatteryState

from benchmarks.measure import table
from mfrl_planner import msg
from mfrl_planner.nodes.sandbox import node_process, private_network
from support.planner_client import PlannerClient

IDLE_S = 10.0
MISSIONS, PAUSE_S, WEARING_MISSIONS = 300, 0.1, 10_000


def _idle(client: PlannerClient, duration_s: float) -> None:
    """Keep receiving, so that the forecast and the path are not counted against the next plan."""
    until = time.monotonic() + duration_s
    client.wait_for(lambda: time.monotonic() > until)


def _time_missions(client: PlannerClient, count: int, pause_s: float, seed: int) -> np.ndarray:
    """Rows of the round trip and the planning within it, in ms."""
    random, rows = np.random.default_rng(seed), []
    for _ in range(count):
        points_m = random.uniform((0, 0, 10), (100, 100, 20), (14, 3)).tolist()
        mission = msg.Waypoints(
            waypoints=[msg.Waypoint(position=Point(x=x, y=y, z=z)) for x, y, z in points_m]
        )
        began_at = time.perf_counter()
        answer = client.plan(mission)
        rows.append((1000 * (time.perf_counter() - began_at), answer.solve_ms))
        if pause_s:
            _idle(client, pause_s)
    return np.array(rows)


def _row(title: str, rows_ms: np.ndarray, node: psutil.Process) -> list[str]:
    (trip, solve), (slow_trip, _) = np.percentile(rows_ms, (50, 99), axis=0)
    megabytes = f"{node.memory_info().rss / 1e6:.0f}"
    return [title, *(f"{ms:.2f}" for ms in (trip, slow_trip, solve)), megabytes]


def run() -> None:
    with (
        private_network(),
        node_process("planner", "-p", "vehicle:=reference", stderr=subprocess.DEVNULL) as process,
        PlannerClient(alive=lambda: process.poll() is None) as client,
    ):
        if client.state() != "active":
            raise SystemExit("the planner node could not start")
        node, apart = psutil.Process(process.pid), f"{PAUSE_S} s apart"
        _time_missions(client, 1, PAUSE_S, seed=0)
        rounds = [
            (f"{MISSIONS} missions, {apart}", MISSIONS, PAUSE_S, 1),
            (f"{WEARING_MISSIONS:,} more, back to back", WEARING_MISSIONS, 0, 2),
            (f"{MISSIONS} more, {apart}", MISSIONS, PAUSE_S, 1),
        ]
        rows = [_row(title, _time_missions(client, *how), node) for title, *how in rounds]
        table(["", "p50, ms", "p99, ms", "Of which planning, p50", "The node's memory, MB"], rows)
        battery = BatteryState(present=True, voltage=16.0, current=-0.5)
        with client.repeating(battery, 0.1), client.repeating(Odometry(), 0.02):
            _idle(client, 1.0)
            node.cpu_percent()
            _idle(client, IDLE_S)
            print(f"Idle, battery at 10 Hz, odometry at 50 Hz: {node.cpu_percent()} % of a core\n")
