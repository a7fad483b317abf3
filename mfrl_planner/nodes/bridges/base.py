"""What the two bridge nodes share: a `MavlinkAutopilot` on ROS topics."""

import math
import time

from builtin_interfaces.msg import Time
from geometry_msgs.msg import TwistWithCovarianceStamped
from nav_msgs.msg import Odometry
from pydantic import Field
from rclpy import time as ros_time
from rclpy.node import Node
from sensor_msgs.msg import BatteryState
from trajectory_msgs.msg import MultiDOFJointTrajectory

from mfrl_planner.autopilot.link.adapter import MavlinkAutopilot
from mfrl_planner.autopilot.link.connection import Transport
from mfrl_planner.autopilot.link.measurements import BatteryReport, EstimatedState, WindReport
from mfrl_planner.autopilot.link.settings import LinkSettings
from mfrl_planner.errors import MfrlError
from mfrl_planner.nodes import topics
from mfrl_planner.nodes.autopilot_topics import AutopilotTopics
from mfrl_planner.nodes.clock import now_s, steady_timer
from mfrl_planner.nodes.conversions.motion_messages import (
    blank_odometry,
    fill_odometry,
    setpoint_from,
)
from mfrl_planner.nodes.topic_reader import TopicReader
from mfrl_planner.onboard.nanoseconds import NS_PER_S

IDLE_PERIOD_S, MAX_ARMED_PERIOD_S = 0.1, 0.02


class BridgeSettings(LinkSettings):
    """The parameters that both bridge nodes have."""

    frame_id: str = Field("map", description="Names the estimator's frame", min_length=1)
    publish_battery: bool = Field(True, description="False if another node gives battery_state")


class AutopilotBridge:
    """Connects an autopilot to ROS topics. It polls at 10 Hz, and faster while armed."""

    def __init__(self, node: Node, transport: Transport, settings: BridgeSettings) -> None:
        self._node, self._settings = node, settings
        self._autopilot = MavlinkAutopilot(transport, settings)
        self._topics = AutopilotTopics(node, self._autopilot, settings.frame_id)
        self._simulated = bool(node.get_parameter("use_sim_time").value)
        self._now_s, self._period_s, self._clock_shift_s = 0.0, IDLE_PERIOD_S, 0.0
        self._to_ros_s = 0.0
        self._published: dict[type, object] = {}
        self._odometry = blank_odometry(settings.frame_id)
        # Reliable, which serves subscribers of either kind.
        self._odom_out = node.create_publisher(Odometry, topics.ODOM.name, topics.RELIABLE)
        self._wind_out = node.create_publisher(*topics.WIND_ESTIMATE[:2], topics.RELIABLE)
        self._battery_in = self._battery_out = None
        if settings.publish_battery:
            self._battery_out = node.create_publisher(*topics.BATTERY_STATE[:2], topics.RELIABLE)
        else:
            self._battery_in = TopicReader(
                node, topics.BATTERY_STATE, self._on_battery, polled=True
            )
        node.create_subscription(*topics.SETPOINT[:2], self._on_setpoint, topics.NEWEST)
        if self._simulated:
            self._timer = node.create_timer(IDLE_PERIOD_S, self._tick)
        else:
            self._timer = steady_timer(node, IDLE_PERIOD_S, self._tick)

    def _tick(self) -> None:
        # The wall clock may step, as when a computer without a battery first learns the time.
        clock_s = now_s(self._node) if self._simulated else time.monotonic()
        self._clock_shift_s = max(self._clock_shift_s, self._now_s - clock_s)
        self._now_s = clock_s + self._clock_shift_s
        ros_s = clock_s if self._simulated else now_s(self._node)
        self._to_ros_s = ros_s - self._now_s
        if self._battery_in:
            self._battery_in.poll()
        self._autopilot.poll(self._now_s)
        status = self._topics.publish(self._now_s, lambda: self._stamp(self._now_s))
        measured = self._autopilot.measurements
        if (odometry := measured.odometry) and self._is_new(odometry):
            self._publish_odometry(odometry)
        if (battery := measured.battery) and self._is_new(battery):
            self._publish_battery(battery)
        if (wind := measured.wind) and self._is_new(wind):
            self._publish_wind(wind)
        armed_s = min(1 / self._settings.odom_rate_hz, MAX_ARMED_PERIOD_S)
        if (period_s := armed_s if status.armed else IDLE_PERIOD_S) != self._period_s:
            self._period_s, self._timer.timer_period_ns = period_s, round(period_s * NS_PER_S)

    def _is_new(self, measurement: object) -> bool:
        last = self._published.get(type(measurement))
        self._published[type(measurement)] = measurement
        return measurement is not last

    def _stamp(self, time_s: float) -> Time:
        nanoseconds = max(round((time_s + self._to_ros_s) * NS_PER_S), 0)
        return ros_time.Time(nanoseconds=nanoseconds).to_msg()

    def _publish_odometry(self, odometry: EstimatedState) -> None:
        self._odometry.header.stamp = self._stamp(odometry.time_s)
        fill_odometry(self._odometry, *odometry[1:])
        self._odom_out.publish(self._odometry)

    def _publish_battery(self, battery: BatteryReport) -> None:
        if self._battery_out:
            message = BatteryState(
                voltage=battery.voltage_v,
                current=-battery.current_a,
                percentage=battery.soc,
                temperature=battery.temperature_c,
                charge=math.nan,
                capacity=math.nan,
                design_capacity=math.nan,
                power_supply_status=BatteryState.POWER_SUPPLY_STATUS_DISCHARGING,
                present=math.isfinite(battery.voltage_v),
            )
            message.header.stamp = self._stamp(battery.time_s)
            self._battery_out.publish(message)

    def _publish_wind(self, wind: WindReport) -> None:
        message = TwistWithCovarianceStamped()
        message.header.stamp = self._stamp(wind.time_s)
        message.header.frame_id = self._settings.frame_id
        linear = message.twist.twist.linear
        linear.x, linear.y = wind.east_mps, wind.north_mps
        message.twist.covariance[0] = wind.variance
        self._wind_out.publish(message)

    def _on_battery(self, message: BatteryState, _: float) -> None:
        known = 0 <= message.percentage <= 1
        self._autopilot.report_charge(message.percentage if known else math.nan)

    def _on_setpoint(self, message: MultiDOFJointTrajectory) -> None:
        try:
            self._autopilot.send_setpoint(setpoint_from(message, self._settings.frame_id))
        except MfrlError as error:
            self._node.get_logger().error(f"setpoint ignored: {error}", throttle_duration_sec=5.0)
