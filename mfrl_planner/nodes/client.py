"""A blocking client of the nodes' services, for the demo."""

import time
from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import Any, TypeVar

import rclpy
from lifecycle_msgs.srv import GetState
from rclpy.executors import SingleThreadedExecutor

Found = TypeVar("Found")

START_TIMEOUT_S = 600.0  # a first start compiles the planner, perhaps on a small, busy computer
ANSWER_TIMEOUT_S = 120.0
POLL_S = 0.05


class NodeClient(AbstractContextManager["NodeClient"]):
    """Talks to the nodes of one namespace. A wait raises an error once `alive` returns False."""

    def __init__(self, namespace: str = "", alive: Callable[[], bool] = lambda: True) -> None:
        self._alive = alive
        self._context = rclpy.Context()
        rclpy.init(args=[], context=self._context)
        self.node = rclpy.create_node("planner_client", namespace=namespace, context=self._context)
        self._executor = SingleThreadedExecutor(context=self._context)
        self._executor.add_node(self.node)
        self._services: dict[str, Any] = {}

    def __exit__(self, *_: object) -> None:
        self._executor.shutdown()
        self.node.destroy_node()
        self._context.try_shutdown()

    def wait_for(
        self, find: Callable[[], Found | None], timeout_s: float = ANSWER_TIMEOUT_S
    ) -> Found:
        """Receive messages until `find` returns a true value, and return that value.

        Raises `TimeoutError` after `timeout_s`, and `ChildProcessError` if a node has exited.
        """
        give_up_at = time.monotonic() + timeout_s
        while not (found := find()):
            if not self._alive():
                raise ChildProcessError("a node has exited; its log says why")
            if time.monotonic() > give_up_at:
                raise TimeoutError(f"the planner node gave no answer in {timeout_s:g} s")
            self._executor.spin_once(POLL_S)
        return found

    def request(self, kind: Any, name: str, **fields: Any) -> Any:
        """Call any service of the namespace with those request fields, and return the response."""
        if name not in self._services:
            self._services[name] = self.node.create_client(kind, name)
        self.wait_for(self._services[name].service_is_ready, START_TIMEOUT_S)
        future = self._services[name].call_async(kind.Request(**fields))
        return self.wait_for(future.result, START_TIMEOUT_S)

    def state(self) -> str:
        """Return the planner node's lifecycle state, such as "active"."""
        return self.request(GetState, "planner/get_state").current_state.label
