"""Running one node as a process that Ctrl-C ends cleanly."""

import os
import signal
import threading
from collections.abc import Callable

import rclpy
from rclpy.node import Node

STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM)
GRACE_S = 1.0


def run_node(make_node: Callable[[], Node]) -> None:
    """On a signal, rclpy's own handler shuts ROS down, which ends the spin, and then calls ours."""
    for number in STOP_SIGNALS:
        signal.signal(number, _exit_soon)
    rclpy.init()
    try:
        rclpy.spin(make_node())
    except Exception:
        if rclpy.ok():  # otherwise ROS was shut down under the call that failed
            raise
    # One Ctrl-C arrives twice: from the terminal, and passed on by pixi or `ros2 launch`.
    for number in STOP_SIGNALS:
        signal.signal(number, signal.SIG_IGN)


def _exit_soon(*_: object) -> None:
    """A compilation can last a minute, and a KeyboardInterrupt cannot safely unwind LLVM."""
    deadline = threading.Timer(GRACE_S, os._exit, [0])
    deadline.daemon = True
    deadline.start()
