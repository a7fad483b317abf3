"""Every use of rclpy's private interface, each with its reason. Check these after a ROS upgrade."""

from collections.abc import Callable
from typing import Any

from rclpy.action import ActionServer
from rclpy.lifecycle import LifecycleNode
from rclpy.node import Node
from rclpy.subscription import Subscription


def parameter_override_names(node: Node) -> list[str]:
    """Return the names of all parameters that were given at the start, declared or not.

    rclpy silently drops an undeclared one, so there is no public way to find a misspelt name.
    """
    return list(node._parameter_overrides)


def lifecycle_state(node: LifecycleNode) -> str:
    """Return the label of the node's state, such as "unconfigured".

    rclpy offers the state only through a service, which a node cannot wait for in a callback.
    """
    return node._state_machine.current_state[1]


def refuse_impossible_transitions(node: LifecycleNode) -> None:
    """Make `change_state` answer with a failure to a transition id that the state does not have.

    rclpy's own callback raises in that case, which ends the process and leaves the caller waiting.
    """
    service = node._service_change_state
    change = service.callback

    def change_if_possible(request: Any, response: Any) -> Any:
        possible = (number for number, *_ in node._state_machine.available_transitions)
        named = request.transition.label or request.transition.id in possible
        return change(request, response) if named else response

    service.callback = change_if_possible


def take_serialized(subscription: Subscription) -> tuple[bytes, dict[str, Any]] | None:
    """Return the oldest queued message as bytes, with its info, or None if there is none.

    rclpy has no public way to read a subscription without an executor's callback.
    """
    with subscription.handle:
        return subscription.handle.take_message(subscription.msg_type, True)


class BoundedActionServer(ActionServer):
    """An action server whose owner can limit the goals and result requests that it stores.

    rclpy stores both without limit, and has no callback for a result request. So `take_data` is
    overridden, and drops each request for which `accepts_result_request` returns False.
    """

    def __init__(
        self, *arguments: Any, accepts_result_request: Callable[[Any], bool], **options: Any
    ) -> None:
        self._accepts_result_request = accepts_result_request
        super().__init__(*arguments, **options)

    @property
    def goal_count(self) -> int:
        """The number of goals that are active, or whose results are still stored."""
        return len(self._goal_handles)

    def take_data(self) -> Any:
        """Return what rclpy has received, without a result request that is refused."""
        data = super().take_data()
        if "result" in data and not self._accepts_result_request(data["result"][1]):
            del data["result"]
        return data
