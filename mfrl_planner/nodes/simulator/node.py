"""The simulator node: it stands in for an aircraft and its autopilot. See docs/simulation.md."""

import sys
import time

import numpy as np
from builtin_interfaces.msg import Time
from rcl_interfaces.msg import SetParametersResult
from rclpy.node import Node
from rclpy.parameter import Parameter
from rosgraph_msgs import msg as rosgraph_msgs
from trajectory_msgs.msg import MultiDOFJointTrajectory

from mfrl_planner.errors import MfrlError, OptionError
from mfrl_planner.msg import RateCommand
from mfrl_planner.nodes import topics
from mfrl_planner.nodes.autopilot_topics import AutopilotTopics
from mfrl_planner.nodes.clock import steady_timer
from mfrl_planner.nodes.conversions.motion_messages import blank_odometry, setpoint_from
from mfrl_planner.nodes.faults import exiting_on_error
from mfrl_planner.nodes.from_messages import nanoseconds
from mfrl_planner.nodes.parameters import declare_settings, read_settings
from mfrl_planner.nodes.process import freeze_heap
from mfrl_planner.nodes.simulator.messages import battery_message, fill_aircraft
from mfrl_planner.onboard.nanoseconds import NS_PER_S
from mfrl_planner.onboard.onboard_link import OnboardLink
from mfrl_planner.onboard.scenario import Scenario
from mfrl_planner.onboard.settings import checked

TICK_S = 0.02  # of /clock too, which costs every Python node a callback
TICKS_PER_IDLE_REPORT = 5
MAX_TICKS_AT_ONCE = 25
MAX_PERIODS_BEHIND, MAX_WAIT_S = 2.5, 1.0
BRIDGE_LAG_TICKS = 2  # beyond the period at which the bridge node polls


class SimulatorNode(Node):
    """The `simulator` node. It exits with status 2 for a wrong parameter, and 1 for a failure."""

    def __init__(self) -> None:
        super().__init__("simulator")
        declare_settings(self, Scenario)
        with exiting_on_error(self):
            self._scenario = scenario = read_settings(self, Scenario)
            self.get_logger().info("warming up; the first start also compiles")
            self._vehicle, self._autopilot = scenario.start()
        freeze_heap()
        self.add_on_set_parameters_callback(self._on_parameters)

        self._ticks = self._reported_tick = 0
        self._next_battery_s = self._heard_at = 0.0
        self._origin_ns = 0 if scenario.publish_clock else time.time_ns()
        self._bridge_tick, self._bridge_heard_at = 0, 0.0
        self._link = OnboardLink(self._autopilot, scenario)
        self._odometry = blank_odometry(scenario.frame_id)
        self._odom = self._autopilot_topics = None
        if scenario.mavlink_port:
            self.create_subscription(*topics.ODOM[:2], self._on_bridge, topics.NEWEST, raw=True)
        else:  # reliable, which serves subscribers of either kind
            self._odom = self.create_publisher(*topics.ODOM[:2], topics.RELIABLE)
            if scenario.report_status:
                self._autopilot_topics = AutopilotTopics(self, self._link, scenario.frame_id)
        self._truth = self.create_publisher(*topics.GROUND_TRUTH)
        self._battery = self.create_publisher(*topics.BATTERY_STATE[:2], topics.RELIABLE)
        self.create_subscription(*topics.SETPOINT[:2], self._on_setpoint, topics.BEST_EFFORT)
        self.create_subscription(*topics.RATE_COMMAND[:2], self._on_rates, topics.RELIABLE)
        if scenario.publish_clock:
            self._clock_out = self.create_publisher(rosgraph_msgs.Clock, "/clock", 1)
        on_timer = self._step_own_clock if scenario.publish_clock else self._step_wall_clock
        self._timer = steady_timer(self, TICK_S / scenario.time_scale, on_timer)
        flown_by = f", flown by {scenario.firmware}" if scenario.firmware else ""
        self.get_logger().info(
            f"simulating {scenario.vehicle} in the {scenario.simulator} back end{flown_by}"
        )

    def _on_parameters(self, changes: list[Parameter]) -> SetParametersResult:
        before = self._scenario.model_dump()
        values = {change.name: change.value for change in changes if change.name in before}
        try:
            for name, value in values.items():
                if Scenario.model_fields[name].frozen and value != before[name]:
                    raise OptionError(f"{name} is read only at the start")
            self._scenario = checked(Scenario, before | values)
        except OptionError as error:
            return SetParametersResult(successful=False, reason=str(error))
        self._autopilot.change_wind(self._scenario.setting(self._vehicle))
        self._link.change(self._scenario)
        if values.get("pilot_mode"):
            self._link.switch_mode(self._scenario.pilot_mode)
        self._timer.timer_period_ns = round(TICK_S * NS_PER_S / self._scenario.time_scale)
        return SetParametersResult(successful=True)

    def _on_setpoint(self, message: MultiDOFJointTrajectory) -> None:
        stamp_s = (nanoseconds(message.header.stamp) - self._origin_ns) / NS_PER_S
        try:
            self._link.receive(setpoint_from(message, self._scenario.frame_id), stamp_s)
        except MfrlError as error:
            self.get_logger().error(f"setpoint ignored: {error}", throttle_duration_sec=5.0)
        else:
            self._heard_at = time.monotonic()

    def _on_rates(self, message: RateCommand) -> None:
        rates = message.rates_rad_per_s
        try:
            self._link.receive_rates(np.array([message.thrust_mps2, rates.x, rates.y, rates.z]))
        except MfrlError as error:
            self.get_logger().error(f"rate command ignored: {error}", throttle_duration_sec=5.0)
        else:
            self._heard_at = time.monotonic()

    def _on_bridge(self, _: bytes) -> None:
        self._bridge_tick, self._bridge_heard_at = self._ticks, time.monotonic()

    def _waits_for_bridge(self) -> bool:
        """Whether the bridge's odometry lags the simulated clock, which must then wait."""
        airborne = self._autopilot.motors_on and self._autopilot.aircraft.position_m[2] > 0.1
        allowed = BRIDGE_LAG_TICKS + (1 if airborne else 2 * TICKS_PER_IDLE_REPORT)
        heard = time.monotonic() < self._bridge_heard_at + MAX_WAIT_S
        return heard and self._scenario.link_up and self._ticks > self._bridge_tick + allowed

    def _step_own_clock(self) -> None:
        """Advance by a tick unless the setpoints lag, so a busy computer only slows the flight."""
        lagging = (
            self._autopilot.setpoints.periods_behind(self._autopilot.time_s) > MAX_PERIODS_BEHIND
        )
        lagging |= bool(self._autopilot.rates_age_s)  # each odometry message must get a command
        lagging &= self._scenario.link_up and time.monotonic() < self._heard_at + MAX_WAIT_S
        if not (lagging or self._waits_for_bridge()):
            self._tick()
            self._report()

    def _step_wall_clock(self) -> None:
        due = round((time.time_ns() - self._origin_ns) / NS_PER_S / TICK_S) - self._ticks
        if not 0 <= due <= MAX_TICKS_AT_ONCE:  # the wall clock jumped, or this process stalled
            self._origin_ns += round((due - 1) * TICK_S * NS_PER_S)
            due = 1
        for _ in range(due):
            self._tick()
        if due:
            self._report()

    def _tick(self) -> None:
        autopilot = self._autopilot
        was_streaming, were_on = autopilot.setpoints.streaming, autopilot.motors_on
        try:
            autopilot.advance(TICK_S)
        except MfrlError as error:
            self.get_logger().fatal(f"cannot go on: {error}")
            sys.exit(1)
        self._ticks += 1
        stopped = was_streaming and not autopilot.setpoints.streaming and autopilot.motors_on
        if stopped and not self._scenario.firmware:  # whose adapter says what it does
            self.get_logger().warning("the setpoints have stopped; holding position")
        if were_on != autopilot.motors_on:
            cause = "landed" if autopilot.aircraft.soc > 0 else "the pack is empty"
            self.get_logger().info("taking off" if autopilot.motors_on else f"{cause}; motors off")

    def _report(self) -> None:
        autopilot = self._autopilot
        idle = not (autopilot.motors_on or autopilot.setpoints.streaming)
        if idle and self._ticks < self._reported_tick + TICKS_PER_IDLE_REPORT:
            return
        aircraft, stamp, self._reported_tick = autopilot.aircraft, self._stamp(), self._ticks
        if self._scenario.publish_clock:
            self._clock_out.publish(rosgraph_msgs.Clock(clock=stamp))
        if self._autopilot_topics:
            self._autopilot_topics.publish(self._ticks * TICK_S, lambda: stamp)
        self._odometry.header.stamp = stamp
        if self._truth.get_subscription_count():
            fill_aircraft(self._odometry, self._link.truth())
            self._truth.publish(self._odometry)
        if not self._scenario.link_up:
            return
        if self._odom:
            fill_aircraft(self._odometry, self._link.estimate())
            self._odom.publish(self._odometry)
        if self._ticks * TICK_S >= self._next_battery_s:
            self._next_battery_s = (self._ticks - 0.5) * TICK_S + 1 / self._scenario.battery_rate_hz
            battery, given_c = self._vehicle.battery, self._scenario.battery_temperature_c
            temperature_c = battery.temperature_c if given_c is None else given_c
            reading = battery_message(aircraft, battery, temperature_c)
            reading.header.stamp = stamp
            self._battery.publish(reading)

    def _stamp(self) -> Time:
        now_ns = self._origin_ns + self._ticks * round(TICK_S * NS_PER_S)
        return Time(sec=now_ns // NS_PER_S, nanosec=now_ns % NS_PER_S)
