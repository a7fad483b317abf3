"""The arguments and the exit status of `send_mission`."""

import argparse
import math
import signal
import sys
import time
from contextlib import suppress
from functools import partial
from pathlib import Path
from threading import Event
from typing import Any

import numpy as np
import rclpy
from rclpy.signals import SignalHandlerOptions
from rclpy.utilities import remove_ros_args

from mfrl_planner.action import FlyMission
from mfrl_planner.errors import MfrlError
from mfrl_planner.mission.goal_file import read_goal_file
from mfrl_planner.mission.reader import MAX_RETURN_HEIGHT_M
from mfrl_planner.nodes.process import STOP_SIGNALS
from mfrl_planner.nodes.send_mission.client import (
    ExecutorLostError,
    MissionClient,
    constant_name,
    percent,
)
from mfrl_planner.nodes.send_mission.goal import goal_of

SUCCEEDED, ENDED_EARLY, REFUSED = 0, 1, 2
REPEAT_S = 0.5  # one Ctrl-C arrives twice: from the terminal, and passed on by pixi or `ros2 run`


def main() -> int:
    """Send the file that the command line names, and return the exit status."""
    arguments = _parser().parse_args(remove_ros_args()[1:])
    interrupt = _interrupt_on_signals()
    # rclpy's own handler would shut ROS down before the goal is cancelled.
    rclpy.init(signal_handler_options=SignalHandlerOptions.NO)
    try:
        client = MissionClient(rclpy.create_node("send_mission"), arguments.timeout, interrupt)
        return _report(client.fly(_goal(arguments, client)))
    except KeyboardInterrupt:
        print("send_mission: interrupted, and nothing was sent", file=sys.stderr)
        return REFUSED
    except MfrlError as error:
        print(f"send_mission: {error}", file=sys.stderr)
        return ENDED_EARLY if isinstance(error, ExecutorLostError) else REFUSED
    finally:
        rclpy.try_shutdown()


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="send_mission",
        description="Have the executor fly a mission file. Ctrl-C cancels the flight.",
        epilog="For a namespace, add: --ros-args -r __ns:=/NAME. "
        "Exit status: 0 flown, 1 ended early, 2 refused or unreadable.",
    )
    parser.add_argument("file", type=Path, help="a .plan, QGC WPL file, table or stored plan")
    for flag, meaning in (
        ("--arm", "arm first, if the vehicle is disarmed"),
        ("--land", "land at the last waypoint, even if the file does not"),
        ("--below-home", "allow waypoints below the ground at home"),
        ("--heights-above-home", "read sea-level altitudes that are too low as heights"),
    ):
        parser.add_argument(flag, action="store_true", help=meaning)
    for flag, unit, default, meaning in (
        ("--payload", "KG", 0.0, "mass carried"),
        ("--speed", "MPS", 0.0, "cap on speed"),
        ("--corridor", "M", 0.0, "furthest from each leg"),
        ("--return-height", "M", None, "of a return to launch (default: the executor's vehicle's)"),
        ("--timeout", "S", 15.0, "how long to wait for the executor to answer (default: 15)"),
    ):
        parser.add_argument(flag, type=_non_negative, metavar=unit, default=default, help=meaning)
    parser.add_argument("--frame", help="default: wgs84 for a geographic file, and else home")
    return parser


def _non_negative(text: str) -> float:
    with suppress(ValueError):
        if 0 <= float(text) < math.inf:
            return float(text)
    raise argparse.ArgumentTypeError(f"{text!r} is not a number of 0 or more")


def _interrupt_on_signals() -> Event:
    interrupt, last_s = Event(), -math.inf

    def on_signal(*_: object) -> None:
        nonlocal last_s
        if time.monotonic() - last_s > REPEAT_S:
            last_s = time.monotonic()
            interrupt.set()

    for number in STOP_SIGNALS:
        signal.signal(number, on_signal)
    return interrupt


def _goal(arguments: argparse.Namespace, client: MissionClient) -> Any:
    read = partial(read_goal_file, arguments.file, heights_above_home=arguments.heights_above_home)
    if arguments.return_height is not None:
        file = read(arguments.return_height)
    else:
        # The executor is asked only if the route depends on the answer.
        file, high = read(0.0), read(MAX_RETURN_HEIGHT_M)
        if not np.array_equal(file.mission.positions_m, high.mission.positions_m):
            client.wait_for_executor()
            file = read(client.return_height_m())
    goal = goal_of(file, arguments.frame)
    goal.arm, goal.below_home = arguments.arm, arguments.below_home
    goal.land |= arguments.land
    options = goal.mission.options
    options.payload_kg, options.speed_mps = arguments.payload, arguments.speed
    options.corridor_m = arguments.corridor

    client.wait_for_executor()
    for note in file.notes:
        print(f"Note: {note}")
    if (speed_mps := file.mission.autopilot_speed_mps) and not arguments.speed:
        print(f"Note: The file's hoverSpeed is no cap. To make it one, add --speed {speed_mps:g}.")
    print(
        f"Sending {len(goal.mission.waypoints)} waypoints, {len(goal.mission.fences)} fences and "
        f"{len(goal.commands)} payload commands in frame {goal.mission.header.frame_id!r}. "
        f"The flight ends with a {'landing' if goal.land else 'hold in the air'}.",
        flush=True,
    )
    return goal


def _report(result: Any) -> int:
    if result.error_code == FlyMission.Result.NONE:
        print(f"The mission is flown. The charge is {percent(result.soc_end)}.")
        return SUCCEEDED
    is_refused = result.error_code < FlyMission.Result.CANCELLED
    name = constant_name(FlyMission.Result, result.error_code)
    verdict = "refused" if is_refused else "ended early"
    print(f"send_mission: {verdict}, {name}: {result.error_msg}", file=sys.stderr)
    return REFUSED if is_refused else ENDED_EARLY
