"""Fly a simulated mission through the nodes, and compare the charge with its forecast."""

import argparse
import json
import signal
import sys
from contextlib import ExitStack
from pathlib import Path

import numpy as np
from geometry_msgs.msg import Point

from mfrl_planner import msg
from mfrl_planner.autopilot.parameters import FIRMWARE_NAMES
from mfrl_planner.autopilot_override import override_autopilot
from mfrl_planner.errors import MfrlError
from mfrl_planner.nodes.client import NodeClient
from mfrl_planner.nodes.demo.plot import save_plot
from mfrl_planner.nodes.demo.run import DemoFlight, fly
from mfrl_planner.nodes.sandbox import node_process, private_network
from mfrl_planner.onboard.scenario import (
    DEFAULT_FIRMWARE_VEHICLE,
    DEFAULT_VEHICLE,
    Scenario,
)
from mfrl_planner.onboard.settings import checked
from mfrl_planner.simulation.firmware.runner.program import (
    autopilot_of,
    checked_program,
    matching_autopilot,
)
from mfrl_planner.vehicle import load_vehicle

SOC = 0.9
SIMULATOR_NAMES = {"gazebo": "Gazebo", "builtin": "the built-in simulator"}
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
HEADLESS_TIME_SCALE = 5.0


def main() -> None:
    """Start the nodes, fly the demo mission, print the result and save its plot."""
    flags = _flags()
    scenario = _scenario(flags)
    where = _checked_description(scenario)
    onboard = scenario.model_dump(include={"vehicle", "autopilot"}) | {"use_sim_time": True}
    nodes = {
        "planner": onboard,
        "executor": onboard,
        "simulator": scenario.model_dump(exclude_unset=True),
    }
    print(f"Starting the nodes to fly the {scenario.vehicle} vehicle {where}.", flush=True)
    with private_network(), ExitStack() as running:
        processes = [
            running.enter_context(node_process(name, *_arguments(parameters)))
            for name, parameters in nodes.items()
        ]
        with NodeClient(alive=lambda: all(one.poll() is None for one in processes)) as client:
            flight = fly(client, _mission(), 1.0 if flags.window else HEADLESS_TIME_SCALE)
    _print_flight(flight)
    save_plot(flags.plot, WAYPOINTS_M, flight, where)
    print(f"\nPlot: {flags.plot.resolve()}")


def _flags() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="pixi run demo", description=__doc__)
    add = parser.add_argument
    add("--plot", type=Path, default=Path("runs/demo.png"), help="image to write")
    add("--window", action="store_true", help="watch in Gazebo, in real time")
    add("--simulator", choices=list(SIMULATOR_NAMES), default="gazebo", help="default: gazebo")
    add("--firmware", default="", metavar="PROGRAM", help="a PX4 or ArduCopter SITL program")
    add("--autopilot", default="", help="px4, ardupilot, ideal, a parameter file or a log")
    add(
        "--vehicle",
        help=f"default: {DEFAULT_VEHICLE}, or {DEFAULT_FIRMWARE_VEHICLE} with --firmware",
    )
    return parser.parse_args()


def _scenario(flags: argparse.Namespace) -> Scenario:
    vehicle = flags.vehicle or (DEFAULT_FIRMWARE_VEHICLE if flags.firmware else DEFAULT_VEHICLE)
    autopilot = flags.autopilot
    if flags.firmware and not autopilot:
        autopilot = matching_autopilot(load_vehicle(vehicle), flags.firmware)
    given = {name: getattr(flags, name) for name in ("firmware", "simulator", "window")}
    given |= {"vehicle": vehicle, "autopilot": autopilot, "publish_clock": True, "soc": SOC}
    return checked(Scenario, given)


def _checked_description(scenario: Scenario) -> str:
    """Such as "in Gazebo on PX4". A bad vehicle or program is refused before any node starts."""
    vehicle = override_autopilot(load_vehicle(scenario.vehicle), scenario.autopilot or None)
    where = f"in {SIMULATOR_NAMES[scenario.simulator]}"
    if not scenario.firmware:
        return where
    firmware = autopilot_of(vehicle).firmware
    checked_program(scenario.firmware, firmware)
    return f"{where} on {FIRMWARE_NAMES[firmware]}"


def _arguments(parameters: dict[str, object]) -> list[str]:
    """ROS reads each value as YAML, so text is quoted."""
    return [
        word
        for name, value in parameters.items()
        for word in ("-p", f"{name}:={json.dumps(value, ensure_ascii=False)}")
    ]


def _mission() -> msg.Waypoints:
    points = [msg.Waypoint(position=Point(x=x, y=y, z=z)) for x, y, z in WAYPOINTS_M.tolist()]
    points[HOLD_WAYPOINT].hold_s = HOLD_S
    return msg.Waypoints(waypoints=points)


def _print_flight(flight: DemoFlight) -> None:
    plan, predicted, errors_m = flight.trajectory, flight.prediction, flight.tracking_m
    print(
        f"\nPlanned {len(WAYPOINTS_M)} waypoints by the {plan.method} method in "
        f"{plan.solve_ms:.1f} ms, and flew them in {plan.waypoint_times_s[-1]:.0f} s.\n\n"
        f"                   predicted    flown\n"
        f"Charge at take-off {predicted.soc_start:9.1%}{flight.readings[0, 1]:9.1%}\n"
        f"Charge on landing  {predicted.soc_end:9.1%}{flight.soc_end:9.1%}"
        f"   (90 % interval: {predicted.soc_end_low:.1%} to {predicted.soc_end_high:.1%})\n"
        f"Energy, Wh         {predicted.energy_wh:9.2f}{flight.energy_wh:9.2f}\n"
        f"Tracking: {np.sqrt(np.mean(errors_m**2)):.3f} m rms, {errors_m.max():.3f} m at most"
    )


if __name__ == "__main__":
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that the nodes are stopped
    try:
        main()
    except (OSError, MfrlError) as error:
        sys.exit(f"The demo failed: {error}")
    except KeyboardInterrupt:
        sys.exit(130)
