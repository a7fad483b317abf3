"""Error handling for callbacks.

rclpy ends the process if a callback raises, and logs nothing if a lifecycle transition does.
"""

import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from rclpy.node import Node

from mfrl_planner.errors import MfrlError


@dataclass
class ErrorCapture:
    """Holds the exception that `logging_errors` caught, or None."""

    error: Exception | None = None


@contextmanager
def logging_errors(node: Node, prefix: str) -> Iterator[ErrorCapture]:
    """Log any exception from the block after `prefix`, and continue after the block."""
    caught = ErrorCapture()
    try:
        yield caught
    except MfrlError as error:
        caught.error = error
        node.get_logger().error(f"{prefix}: {error}")
    except Exception as error:
        if not node.context.ok():
            raise
        caught.error = error
        node.get_logger().error(f"{prefix}: internal error\n{traceback.format_exc()}")


@contextmanager
def exiting_on_error(node: Node) -> Iterator[None]:
    """Log an `MfrlError` that is raised while the node starts, and exit with status 2."""
    try:
        yield
    except MfrlError as error:
        node.get_logger().fatal(f"cannot start: {error}")
        sys.exit(2)
