"""A node's time, which may be simulated, stand still or jump back."""

import time
from collections.abc import Callable
from typing import Any

from rclpy.clock import Clock, ClockType
from rclpy.node import Node
from rclpy.timer import Timer
from std_msgs.msg import Header

from mfrl_planner.onboard.nanoseconds import NS_PER_S


def now_s(node: Node) -> float:
    """Return the time on the node's clock, in seconds."""
    return node.get_clock().now().nanoseconds / NS_PER_S


def header_now(node: Node, frame_id: str) -> Header:
    """Return a header for that frame, stamped with the node's present time."""
    return Header(stamp=node.get_clock().now().to_msg(), frame_id=frame_id)


def received_s(node: Node, info: dict[str, Any]) -> float:
    """Return when a message arrived, on the node's clock. It may have waited in a queue since."""
    arrived_ns = info["received_timestamp"]  # 0 where the middleware does not say
    return now_s(node) - (max(time.time_ns() - arrived_ns, 0) / NS_PER_S if arrived_ns else 0.0)


def steady_clock() -> Clock:
    """Return a monotonic clock, which ignores simulated time and steps of the system time."""
    return Clock(clock_type=ClockType.STEADY_TIME)


def steady_timer(node: Node, period_s: float, callback: Callable[[], None]) -> Timer:
    """Return a timer that runs on the steady clock, even while simulated time stands still."""
    return node.create_timer(period_s, callback, clock=steady_clock())
