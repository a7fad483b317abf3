"""rclpy ends the process if a callback raises, and says nothing if a transition does."""

import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from rclpy.node import Node

from mfrl_planner.errors import MfrlError


@dataclass
class Caught:
    error: Exception | None = None


@contextmanager
def logging_errors(node: Node, prefix: str) -> Iterator[Caught]:
    """Log what the block raises, and go on after it."""
    caught = Caught()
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
