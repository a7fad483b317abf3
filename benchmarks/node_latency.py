"""The planner node from another process: waypoints to trajectory, wear, and cost when idle."""

import argparse
import os
import subprocess
import time

import numpy as np
import psutil
from geometry_msgs.msg import Point
from nav_msgs.msg import Odometry
from sensor_msgs.msg import BatteryState

from mfrl_planner import Options, msg
from mfrl_planner.nodes.client import PlannerClient
from mfrl_planner.nodes.sandbox import node_process, private_network

IDLE_S = 10.0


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


def _report(title: str, rows_ms: np.ndarray, node: psutil.Process) -> None:
    (trip, solve), (slow_trip, slow_solve) = np.percentile(rows_ms, (50, 99), axis=0)
    print(
        f"{title}: round trip p50 {trip:.2f} ms, p99 {slow_trip:.2f} ms; "
        f"planning {solve:.2f}, {slow_solve:.2f}; memory {node.memory_info().rss / 1e6:.1f} MB; "
        f"load {os.getloadavg()[0]:.1f}",
        flush=True,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--method", default=Options.method)
    parser.add_argument("--missions", type=int, default=300, help="of 14 waypoints")
    parser.add_argument("--pause-s", type=float, default=0.1, help="between missions")
    parser.add_argument("--wear", type=int, default=10_000, help="plans before the second timing")
    given = parser.parse_args()
    parameters = "-p", "vehicle:=reference", "-p", f"method:={given.method}"
    with (
        private_network(),
        node_process("planner", *parameters, stderr=subprocess.DEVNULL) as process,
        PlannerClient(alive=lambda: process.poll() is None) as client,
    ):
        if client.state() != "active":
            raise SystemExit("the planner node could not start")
        node = psutil.Process(process.pid)
        _time_missions(client, 1, given.pause_s, seed=0)
        _report("fresh", _time_missions(client, given.missions, given.pause_s, seed=1), node)
        if given.wear:
            _report(f"{given.wear} on end", _time_missions(client, given.wear, 0, seed=2), node)
            _report("after", _time_missions(client, given.missions, given.pause_s, seed=1), node)
        battery = BatteryState(present=True, voltage=16.0, current=-0.5)
        with client.repeating(battery, 0.1), client.repeating(Odometry(), 0.02):
            _idle(client, 1.0)
            node.cpu_percent()
            _idle(client, IDLE_S)
            print(f"idle, battery at 10 Hz, odometry at 50 Hz: {node.cpu_percent()} % of a core")


if __name__ == "__main__":
    main()
