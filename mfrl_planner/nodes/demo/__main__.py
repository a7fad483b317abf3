"""Fly a mission in Gazebo through the nodes, and compare the charge with its forecast."""

import argparse
import sys
from contextlib import ExitStack
from pathlib import Path

import numpy as np
from geometry_msgs.msg import Point

from mfrl_planner import msg
from mfrl_planner.errors import MfrlError
from mfrl_planner.nodes.client import PlannerClient
from mfrl_planner.nodes.demo.flight import Flown, fly
from mfrl_planner.nodes.demo.plot import save_plot
from mfrl_planner.nodes.sandbox import node_process, private_network
from mfrl_planner.planning.touch_down import FINAL_DESCENT_M

VEHICLE, SOC = "reference", 0.9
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
        [0.0, 0.0, FINAL_DESCENT_M],
        [0.0, 0.0, 0.0],
    ]
)
HOLD_WAYPOINT, HOLD_S = 6, 5.0
HEADLESS_TIME_SCALE = 5.0


def main() -> None:
    parser = argparse.ArgumentParser(prog="pixi run demo", description=__doc__)
    parser.add_argument("--plot", type=Path, default=Path("runs/demo.png"), help="image to write")
    parser.add_argument("--window", action="store_true", help="watch in Gazebo, in real time")
    flags = parser.parse_args()
    truth = "simulator:=gazebo", "publish_clock:=true", f"window:={flags.window}", f"soc:={SOC}"
    nodes = {"planner": ("use_sim_time:=true",), "executor": ("use_sim_time:=true",)}
    print(f"Starting the nodes and Gazebo for the {VEHICLE} vehicle.", flush=True)
    with private_network(), ExitStack() as running:
        processes = [
            running.enter_context(node_process(name, *_parameters(f"vehicle:={VEHICLE}", *own)))
            for name, own in (nodes | {"simulator": truth}).items()
        ]
        with PlannerClient(alive=lambda: all(one.poll() is None for one in processes)) as client:
            flown = fly(client, _mission(), 1.0 if flags.window else HEADLESS_TIME_SCALE)
    _print_flight(flown)
    save_plot(flags.plot, WAYPOINTS_M, flown)
    print(f"\nPlot: {flags.plot.resolve()}")


def _parameters(*assignments: str) -> list[str]:
    return [word for assignment in assignments for word in ("-p", assignment)]


def _mission() -> msg.Waypoints:
    points = [msg.Waypoint(position=Point(x=x, y=y, z=z)) for x, y, z in WAYPOINTS_M.tolist()]
    points[HOLD_WAYPOINT].hold_s = HOLD_S
    return msg.Waypoints(waypoints=points)


def _print_flight(flown: Flown) -> None:
    plan, predicted, errors_m = flown.trajectory, flown.prediction, flown.tracking_m
    print(
        f"\nPlanned {len(WAYPOINTS_M)} waypoints by the {plan.method} method in "
        f"{plan.solve_ms:.1f} ms, and flew them in {plan.waypoint_times_s[-1]:.0f} s.\n\n"
        f"                   predicted    flown\n"
        f"Charge at take-off {predicted.soc_start:9.1%}{flown.readings[0, 1]:9.1%}\n"
        f"Charge on landing  {predicted.soc_end:9.1%}{flown.soc_end:9.1%}"
        f"   (90 % interval: {predicted.soc_end_low:.1%} to {predicted.soc_end_high:.1%})\n"
        f"Energy, Wh         {predicted.energy_wh:9.2f}{flown.energy_wh:9.2f}\n"
        f"Tracking: {np.sqrt(np.mean(errors_m**2)):.3f} m rms, {errors_m.max():.3f} m at most"
    )


if __name__ == "__main__":
    try:
        main()
    except (OSError, MfrlError) as error:
        sys.exit(f"The demo failed: {error}")
    except KeyboardInterrupt:
        sys.exit(130)
