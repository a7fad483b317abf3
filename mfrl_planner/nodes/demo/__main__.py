"""Send a mission and battery readings to the planner node, print its answers and plot them."""

import argparse
import math
import sys
from pathlib import Path

import numpy as np
from geometry_msgs.msg import Point
from sensor_msgs.msg import BatteryState

from mfrl_planner import msg
from mfrl_planner.nodes import topics
from mfrl_planner.nodes.client import PlannerClient
from mfrl_planner.nodes.demo.plot import save_plot
from mfrl_planner.nodes.from_messages import trajectory_from
from mfrl_planner.nodes.sandbox import node_process, private_network

VEHICLE = "reference"
WAYPOINTS_M = np.array(
    [
        [0.0, 0.0, 0.0],
        [0.0, 0.0, 12.0],
        [60.0, 10.0, 15.0],
        [120.0, 0.0, 15.0],
        [130.0, 50.0, 20.0],
        [70.0, 45.0, 20.0],
        [80.0, 95.0, 25.0],
        [15.0, 85.0, 18.0],
        [-10.0, 40.0, 14.0],
        [0.0, 0.0, 12.0],
        [0.0, 0.0, 0.0],
    ]
)
HOLD_WAYPOINT, HOLD_S = 6, 5.0
READINGS_SOC = (0.9, 0.6, 0.3)


def main() -> None:
    parser = argparse.ArgumentParser(prog="pixi run demo", description=__doc__)
    parser.add_argument("--plot", type=Path, default=Path("runs/demo.png"), help="image to write")
    plot_path = parser.parse_args().plot
    print(f"Starting the planner node for the {VEHICLE} vehicle.", flush=True)
    with (
        private_network(),
        node_process("planner", "-p", f"vehicle:={VEHICLE}") as process,
        PlannerClient(alive=lambda: process.poll() is None) as client,
    ):
        if client.state() != "active":
            sys.exit("The demo failed: the planner node could not start; its log above says why.")
        answer = client.plan(_mission())
        unread = client.receive(topics.PREDICTED_SOC, lambda got: got.trajectory_id == answer.id)
        predictions = [_report_charge(client, soc) for soc in READINGS_SOC]

    _print_plan(answer, unread.energy_wh)
    print(f"\nPredicted charge\n  before any reading: unknown ({unread.unknown_reason})")
    for prediction in predictions:
        print(f"  {_describe(prediction)}")
    save_plot(plot_path, WAYPOINTS_M, answer, predictions)
    print(f"\nPlot: {plot_path.resolve()}")


def _mission() -> msg.Waypoints:
    points = [msg.Waypoint(position=Point(x=x, y=y, z=z)) for x, y, z in WAYPOINTS_M.tolist()]
    points[HOLD_WAYPOINT].hold_s = HOLD_S
    points[-1].speed_mps = 2.0  # a gentle landing
    return msg.Waypoints(waypoints=points)


def _report_charge(client: PlannerClient, soc: float) -> msg.SocPrediction:
    reading = BatteryState(present=True, percentage=soc)
    return client.report(reading, lambda got: math.isclose(got.soc_start, soc, abs_tol=1e-6))


def _print_plan(answer: msg.PolynomialTrajectory, energy_wh: float) -> None:
    trajectory = trajectory_from(answer)
    print(
        f"\nPlan: {trajectory.duration_s:.1f} s and {energy_wh:.2f} Wh, in "
        f"{len(answer.segments)} pieces, by the {answer.method} method in {answer.solve_ms:.1f} ms"
    )
    print("  waypoint  east m  north m    up m  arrival s  speed m/s")
    speeds_mps = np.linalg.norm(trajectory.sample(answer.waypoint_times_s, 1)[:, :3], axis=1)
    rows = np.column_stack([WAYPOINTS_M, answer.waypoint_times_s, speeds_mps])
    for number, row in enumerate(rows, 1):
        print("{:10d}{:8.1f}{:9.1f}{:8.1f}{:11.1f}{:11.1f}".format(number, *row))


def _describe(prediction: msg.SocPrediction) -> str:
    verdict = "enough"
    if not prediction.enough_charge:
        limit = "reserve" if prediction.shortfall == prediction.RESERVE else "cut-off voltage"
        verdict = f"NOT enough, {limit} reached by waypoint {prediction.shortfall_waypoint + 1}"
    return (
        f"from {prediction.soc_start:.0%}, lands with {prediction.soc_end:.1%} "
        f"({prediction.soc_end_low:.1%} to {prediction.soc_end_high:.1%}): {verdict}"
    )


if __name__ == "__main__":
    try:
        main()
    except OSError as error:
        sys.exit(f"The demo failed: {error}")
    except KeyboardInterrupt:
        sys.exit(130)
