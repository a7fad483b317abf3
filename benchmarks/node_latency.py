"""Time from publishing 14 waypoints to holding their trajectory, in another process."""

import argparse
import subprocess
import time

import numpy as np
from geometry_msgs.msg import Point

from mfrl_planner import Options, msg
from mfrl_planner.nodes.client import PlannerClient
from mfrl_planner.nodes.sandbox import node_process, private_network


def _idle(client: PlannerClient, duration_s: float) -> None:
    """Keep receiving, so that the forecast and the path are not counted against the next plan."""
    until = time.monotonic() + duration_s
    client.wait_for(lambda: time.monotonic() > until)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--method", default=Options.method)
    parser.add_argument("--missions", type=int, default=300)
    parser.add_argument("--pause-s", type=float, default=0.1, help="between missions")
    given = parser.parse_args()
    parameters = "-p", "vehicle:=reference", "-p", f"method:={given.method}"
    random, rows = np.random.default_rng(1), []
    with (
        private_network(),
        node_process("planner", *parameters, stderr=subprocess.DEVNULL) as process,
        PlannerClient(alive=lambda: process.poll() is None) as client,
    ):
        if client.state() != "active":
            raise SystemExit("the planner node could not start")
        for _ in range(given.missions + 1):
            points_m = random.uniform((0, 0, 10), (100, 100, 20), (14, 3)).tolist()
            mission = msg.Waypoints(
                waypoints=[msg.Waypoint(position=Point(x=x, y=y, z=z)) for x, y, z in points_m]
            )
            began_at = time.perf_counter()
            answer = client.plan(mission)
            round_trip_ms = 1000 * (time.perf_counter() - began_at)
            rows.append((round_trip_ms, answer.solve_ms, round_trip_ms - answer.solve_ms))
            pieces = len(answer.segments)
            _idle(client, given.pause_s)
    print(f"{given.method}, {given.missions} missions; the last has {pieces} pieces")
    for name, column in zip(("round trip", "solve", "the rest"), np.array(rows[1:]).T, strict=True):
        median_ms, worst_ms = np.percentile(column, (50, 99))
        print(f"{name:>10}: p50 {median_ms:.2f} ms, p99 {worst_ms:.2f} ms")


if __name__ == "__main__":
    main()
