"""The executor node: the only one that moves the vehicle. See docs/flying.md."""

import gc
import math
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from typing import Any

from geometry_msgs.msg import Vector3Stamped
from rclpy.action import ActionServer, CancelResponse
from rclpy.action.server import ServerGoalHandle
from rclpy.clock import Clock, ClockType
from rclpy.node import Node
from rclpy.task import Future

from mfrl_planner.action import FlyMission
from mfrl_planner.errors import MfrlError, OptionError
from mfrl_planner.nodes import from_messages, topics
from mfrl_planner.nodes.diagnostics import publish_diagnostics
from mfrl_planner.nodes.faults import logging_errors
from mfrl_planner.nodes.flight_messages import feedback_message, result_message
from mfrl_planner.nodes.flight_outputs import Bulletin, Stream
from mfrl_planner.nodes.parameters import declare_settings
from mfrl_planner.nodes.sensors import BatteryListener, OdometryListener
from mfrl_planner.onboard.flying.errand import Workers
from mfrl_planner.onboard.flying.goal import Code, Ending, Goal, ending_of
from mfrl_planner.onboard.flying.pilot import Pilot
from mfrl_planner.onboard.flying.rehearsal import rehearse
from mfrl_planner.onboard.flying.report import flight_health
from mfrl_planner.onboard.health import Health, battery_health, odometry_health
from mfrl_planner.onboard.nanoseconds import NS_PER_S
from mfrl_planner.onboard.odometry import Fix
from mfrl_planner.onboard.settings import FlightSettings, checked
from mfrl_planner.planning.planner import Planner

SETPOINT_PERIOD_S = 0.02
TICKS_PER_REPORT = 10
# Each goal publishes the status of every result that is kept, so a flood must be forgotten soon.
RESULT_KEPT_S = 30
# A worker that holds the interpreter's lock delays a setpoint by this at each of its calls to C.
THREAD_SWITCH_S = 0.0005


class ExecutorNode(Node):
    def __init__(self) -> None:
        super().__init__("executor")
        declare_settings(self, FlightSettings, read_only=True)
        try:
            self._settings, planner = settings, _ = self._load()
        except MfrlError as error:
            self.get_logger().fatal(f"cannot start: {error}")
            sys.exit(2)
        self._vehicle, self._ticks = planner.vehicle, 0
        workers = Workers(*(ThreadPoolExecutor(1) for _ in Workers._fields))
        self._pilot = Pilot(planner, settings, workers, warn=self._warn)
        self._goals: dict[bytes, tuple[ServerGoalHandle, Goal, Future]] = {}

        self._stream = Stream(self, settings)
        self._bulletin = Bulletin(self, settings.frame_id, self._vehicle.battery.reserve_soc)
        self._battery, self._odometry = BatteryListener(self), OdometryListener(self)
        self._battery.configure(self._vehicle.battery, settings)
        self._odometry.configure(settings)
        self.create_subscription(*topics.WIND[:2], self._on_wind, topics.WIND.qos)
        gc.collect()
        gc.freeze()  # or each full collection walks the compiler's objects, in mid-flight
        sys.setswitchinterval(THREAD_SWITCH_S)

        simulated = self.get_parameter("use_sim_time").value
        self._pace = self.get_clock() if simulated else Clock(clock_type=ClockType.STEADY_TIME)
        self.create_timer(SETPOINT_PERIOD_S, self._tick, clock=self._pace)
        publish_diagnostics(self, self._examine)
        self._server = ActionServer(
            self,
            FlyMission,
            topics.FLY_ACTION,
            self._execute,
            cancel_callback=self._on_cancel,
            result_timeout=RESULT_KEPT_S,
        )
        self.get_logger().info(f"ready to fly {settings.vehicle} in frame {settings.frame_id}")

    def _load(self) -> tuple[FlightSettings, Planner]:
        values = {name: self.get_parameter(name).value for name in FlightSettings.model_fields}
        settings = checked(FlightSettings, values)
        if not settings.vehicle:
            raise OptionError("vehicle is not set; give a file or a preset's name")
        planner = Planner(settings.vehicle, settings.models or None)
        self.get_logger().info("warming up; the first start compiles for about a minute")
        rehearse(planner, settings)
        return settings, planner

    def _tick(self) -> None:
        pilot, fix, now = self._pilot, self._odometry.fix(), self.get_clock().now()
        pace_s = self._pace.now().nanoseconds / NS_PER_S
        if isinstance(fix, Fix):  # onto the clock that paces the flight, which nobody can set
            fix = replace(fix, time_s=pace_s + fix.time_s - now.nanoseconds / NS_PER_S)
        if setpoint := pilot.step(pace_s, fix, self._battery.charge()):
            self._stream.publish(setpoint, now)
        self._battery.expected_power_w = pilot.lookout.expected_power_w
        self._ticks += 1
        reporting = self._ticks % TICKS_PER_REPORT == 0
        with logging_errors(self, "cannot report"):
            for handle, goal, over in self._goals.values():
                if goal.ending and not over.done():
                    over.set_result(goal.ending)
                elif reporting and goal is pilot.goal:
                    handle.publish_feedback(feedback_message(pilot, goal))
            if reporting:
                self._bulletin.update(pilot)

    async def _execute(self, handle: ServerGoalHandle) -> Any:
        key, predicted_soc_end = bytes(handle.goal_id.uuid), math.nan
        try:
            order = from_messages.order_from_waypoints(handle.request.mission, self._settings)
        except Exception as error:
            ending = ending_of(error, Code.INVALID_MISSION)
        else:
            goal, over = self._pilot.fly(order), Future(executor=self.executor)
            if handle.is_cancel_requested:
                self._pilot.cancel(goal)
            self._goals[key] = handle, goal, over
            ending = goal.ending or await over
            del self._goals[key]
            predicted_soc_end = goal.predicted_soc_end
        handle.request.mission.waypoints = []  # the server keeps each request with its result
        self._conclude(handle, ending)
        return result_message(ending, predicted_soc_end, self._pilot.senses.charge)

    def _conclude(self, handle: ServerGoalHandle, ending: Ending) -> None:
        if ending.code is Code.NONE:
            self.get_logger().info("the mission is flown")
            handle.succeed()
        elif ending.code is Code.CANCELLED:
            handle.canceled()
        else:
            self.get_logger().warning(f"{ending.code.name}: {ending.reason}")
            handle.abort()

    def _on_cancel(self, handle: ServerGoalHandle) -> CancelResponse:
        known = self._goals.get(bytes(handle.goal_id.uuid))
        allowed = known is None or self._pilot.cancel(known[1])
        return CancelResponse.ACCEPT if allowed else CancelResponse.REJECT

    def _on_wind(self, message: Vector3Stamped) -> None:
        try:
            self._pilot.set_wind(from_messages.wind_from(message, self._settings.frame_id))
        except MfrlError as error:
            self.get_logger().error(f"wind ignored: {error}", throttle_duration_sec=5.0)

    def _warn(self, text: str) -> None:
        self.get_logger().warning(text)

    def _examine(self) -> dict[str, Health]:
        return {
            "flight": flight_health(self._pilot),
            "battery": battery_health(self._battery.charge(), self._vehicle.battery),
            "odometry": odometry_health(self._odometry.fix()),
        }
