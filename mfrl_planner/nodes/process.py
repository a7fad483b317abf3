"""Running one node as a process that Ctrl-C ends cleanly."""

import os
import signal
import sys
from collections.abc import Callable
from contextlib import suppress

import rclpy
from rclpy.node import Node

_STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM)


def run_node(make_node: Callable[[], Node]) -> None:
    # rclpy's handler wakes the executor and then calls this one, which breaks into a long compile.
    for number in _STOP_SIGNALS:
        signal.signal(number, _interrupt_once)
    sys.unraisablehook = _exit_if_interrupted
    rclpy.init()
    with suppress(KeyboardInterrupt):
        try:
            rclpy.spin(make_node())
        except Exception:
            if rclpy.ok():  # otherwise a signal shut ROS down under the call that failed
                raise
        finally:
            _ignore_signals()
    rclpy.try_shutdown()


def _interrupt_once(*_: object) -> None:
    _ignore_signals()
    raise KeyboardInterrupt


def _exit_if_interrupted(unraisable: "sys.UnraisableHookArgs") -> None:
    """An interrupt in one of the compiler's C callbacks cannot unwind, and would be dropped."""
    if unraisable.exc_type is KeyboardInterrupt:
        os._exit(0)
    sys.__unraisablehook__(unraisable)


def _ignore_signals() -> None:
    """One Ctrl-C arrives twice: from the terminal, and passed on by pixi or `ros2 launch`."""
    for number in _STOP_SIGNALS:
        signal.signal(number, signal.SIG_IGN)
