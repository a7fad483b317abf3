"""Running one node as a process that Ctrl-C ends cleanly."""

import gc
import os
import signal
import threading
import traceback
from collections.abc import Callable

import rclpy
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node

STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM)
GRACE_S = 1.0


def run_node(make_node: Callable[[], Node], spin: Callable[[Node], None] = rclpy.spin) -> None:
    """Create a node and spin it until SIGINT or SIGTERM.

    On a signal, rclpy's own handler shuts ROS down, which ends the spin, and then calls ours.
    """
    for number in STOP_SIGNALS:
        signal.signal(number, _exit_soon)
    rclpy.init()
    try:
        spin(make_node())
    except Exception:
        if rclpy.ok():  # otherwise ROS was shut down under the call that failed
            raise
    # One Ctrl-C arrives twice: from the terminal, and passed on by pixi or `ros2 launch`.
    for number in STOP_SIGNALS:
        signal.signal(number, signal.SIG_IGN)


def freeze_heap() -> None:
    """Exempt all present objects from garbage collection. Call it after the warm-up.

    Otherwise, each full collection would walk the compiler's objects and delay a plan or setpoint.
    """
    gc.collect()
    gc.freeze()


def spin_through_faults(node: Node) -> None:
    """Spin the node, and log any exception from a callback in place of exiting.

    rclpy's own services raise on a malformed request, and that must not end a flight.
    """
    executor = SingleThreadedExecutor()
    executor.add_node(node)
    while rclpy.ok():
        try:
            executor.spin_once()
        except Exception:
            if rclpy.ok():
                text = f"a callback failed\n{traceback.format_exc()}"
                node.get_logger().error(text, throttle_duration_sec=5.0)


def _exit_soon(*_: object) -> None:
    """A compilation can last a minute, and a KeyboardInterrupt cannot safely unwind LLVM."""
    deadline = threading.Timer(GRACE_S, os._exit, [0])
    deadline.daemon = True
    deadline.start()
