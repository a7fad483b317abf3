"""The vehicle's battery and odometry topics, as the core's types."""

import math
from collections.abc import Callable
from typing import Any

from nav_msgs.msg import Odometry
from rclpy.callback_groups import CallbackGroup
from rclpy.node import Node
from sensor_msgs.msg import BatteryState

from mfrl_planner.errors import OptionError
from mfrl_planner.nodes import topics
from mfrl_planner.nodes.clock import now_s, received_s
from mfrl_planner.nodes.from_messages import fix_from, measured_s, reading_from
from mfrl_planner.onboard.gauge import Charge, Gauge, Unknown
from mfrl_planner.onboard.odometry import Located, Locator
from mfrl_planner.onboard.settings import SensorSettings
from mfrl_planner.vehicle.description import Battery


class BatteryListener:
    """Calls `on_reading` after each. Set `expected_power_w` for a driver with no current sensor."""

    def __init__(self, node: Node, on_reading: Callable[[], None] = lambda: None) -> None:
        self.expected_power_w: float | None = None
        self._node, self._on_reading = node, on_reading
        self._gauge: Gauge | None = None
        self._use_stamp = True
        kind, name, qos = topics.BATTERY_STATE
        on_message: Callable[..., None] = self._on_message  # rclpy's types omit the second argument
        node.create_subscription(kind, name, on_message, qos)

    def configure(self, battery: Battery, settings: SensorSettings) -> None:
        """Start afresh. Readings from before the first call are dropped."""
        self._use_stamp = settings.battery_use_stamp
        self._gauge = Gauge(
            battery, settings.battery_timeout_s, settings.battery_scale, settings.battery_pack
        )

    def charge(self) -> Charge | Unknown:
        if self._gauge is None:
            return Unknown("the node is not configured")
        return self._gauge.charge(now_s(self._node))

    def _on_message(self, message: BatteryState, info: dict[str, Any]) -> None:
        if self._gauge:
            at_s = received_s(self._node, info)
            self._gauge.update(reading_from(message, at_s, self._use_stamp, self.expected_power_w))
            self._on_reading()


class _NeverExecuted(CallbackGroup):
    def can_execute(self, entity: object) -> bool:
        return False


class OdometryListener:
    """Takes the newest message on demand: waking Python for each would cost a tenth of a core."""

    def __init__(self, node: Node) -> None:
        self._node = node
        self._settings, self._locator = SensorSettings(), Locator(math.inf)
        kind, name, qos = topics.ODOM
        self._subscription = node.create_subscription(
            kind, name, lambda _: None, qos, callback_group=_NeverExecuted()
        )

    def configure(self, settings: SensorSettings) -> None:
        self._settings, self._locator = settings, Locator(settings.odom_timeout_s)

    def fix(self) -> Located:
        with self._subscription.handle:
            taken = self._subscription.handle.take_message(Odometry, False)
        if taken:
            message, info = taken
            at_s = received_s(self._node, info)
            time_s = measured_s(message.header, at_s, self._settings.odom_use_stamp)
            try:
                self._locator.update(time_s, fix_from(message, time_s, self._settings.frame_id))
            except OptionError as error:
                self._locator.update(time_s, Unknown(str(error)))
        return self._locator.fix(now_s(self._node))
