"""The vehicle's battery, odometry and wind topics, as the core's types."""

import math
from collections.abc import Callable
from functools import partial
from typing import Any

from nav_msgs.msg import Odometry
from rclpy.node import Node
from sensor_msgs.msg import BatteryState

from mfrl_planner.battery.description import Battery
from mfrl_planner.errors import OptionError
from mfrl_planner.nodes import from_messages, topics
from mfrl_planner.nodes.clock import now_s
from mfrl_planner.nodes.topic_reader import TopicReader
from mfrl_planner.onboard.nanoseconds import NS_PER_S
from mfrl_planner.onboard.odometry import LatestOdometry, OdometryMonitor
from mfrl_planner.onboard.plan_manager import Wind
from mfrl_planner.onboard.settings import SensorSettings
from mfrl_planner.onboard.soc_monitor import Charge, SocMonitor, Unknown


class BatteryListener:
    """Estimates the charge from `battery_state`, and calls `on_reading` after each message.

    Without that callback, messages wait until `charge` is called. Set `expected_power_w` for a
    driver that has no current sensor.
    """

    def __init__(self, node: Node, on_reading: Callable[[], None] | None = None) -> None:
        self.expected_power_w: float | None = None
        self._node, self._on_reading = node, on_reading
        self._soc_monitor: SocMonitor | None = None
        self._use_stamp = True
        self._reader = TopicReader(node, topics.BATTERY_STATE, self._receive, polled=not on_reading)

    def configure(self, battery: Battery, settings: SensorSettings) -> None:
        """Start afresh. Readings from before the first call are dropped."""
        self._use_stamp = settings.battery_use_stamp
        self._soc_monitor = SocMonitor(
            battery,
            settings.battery_timeout_s,
            settings.battery_scale,
            settings.battery_pack,
            settings.battery_voltage_tolerance,
        )

    def charge(self) -> Charge | Unknown:
        """Return the present estimate, or the reason why there is none."""
        if self._soc_monitor is None:
            return Unknown("the node is not configured")
        if not self._on_reading:
            self._reader.poll()
        return self._soc_monitor.charge(now_s(self._node))

    def _receive(self, message: BatteryState, at_s: float) -> None:
        if self._soc_monitor:
            power_w = self.expected_power_w
            reading = from_messages.reading_from(message, at_s, self._use_stamp, power_w)
            self._soc_monitor.update(reading)
            if self._on_reading:
                self._on_reading()


class OdometryListener:
    """Reads `odom`, and calls `on_sample` after each message. Without it, `latest` polls."""

    def __init__(self, node: Node, on_sample: Callable[[], None] | None = None) -> None:
        self._node, self._on_sample = node, on_sample
        self._settings, self._odometry_monitor = SensorSettings(), OdometryMonitor(math.inf)
        self._reader = TopicReader(node, topics.ODOM, self._receive, polled=not on_sample)

    def configure(self, settings: SensorSettings) -> None:
        """Apply the frame and the timeout, and drop the last sample."""
        self._settings, self._odometry_monitor = settings, OdometryMonitor(settings.odom_timeout_s)

    def latest(self) -> LatestOdometry:
        """Return the newest sample, `Unknown` if it is faulty, or None if it is too old."""
        if not self._on_sample:
            self._reader.poll()
        return self._odometry_monitor.latest(now_s(self._node))

    def _receive(self, message: Odometry, at_s: float) -> None:
        if self._on_sample and self._settings.odom_use_stamp:
            # Each sample is compared with the last, so a stamp just ahead of this clock is kept.
            at_s = from_messages.nanoseconds(message.header.stamp) / NS_PER_S or at_s
        time_s = from_messages.measured_s(message.header, at_s, self._settings.odom_use_stamp)
        try:
            sample = from_messages.odometry_from(message, time_s, self._settings.frame_id)
            self._odometry_monitor.update(time_s, sample)
        except OptionError as error:
            self._odometry_monitor.update(time_s, Unknown(str(error)))
        if self._on_sample:
            self._on_sample()


class WindListener:
    """Polls the `wind` and `wind_estimate` topics."""

    def __init__(self, node: Node) -> None:
        self._frame_id = SensorSettings().frame_id
        self._wind_mps: Wind | None = None
        self._readers = [
            TopicReader(node, topic, partial(self._receive, read), polled=True)
            for topic, read in (
                (topics.WIND_ESTIMATE, from_messages.wind_from_estimate),
                (topics.WIND, from_messages.wind_from),
            )
        ]

    def configure(self, settings: SensorSettings) -> None:
        """Set the frame that wind messages must be in."""
        self._frame_id = settings.frame_id

    def wind_mps(self) -> Wind | None:
        """Return the newest wind, east and north, or None before the first message."""
        for reader in self._readers:
            reader.poll()
        return self._wind_mps

    def _receive(self, read: Callable[[Any, str], Wind], message: Any, _: float) -> None:
        self._wind_mps = read(message, self._frame_id)
