"""The executor node: the only one that moves the vehicle. See docs/flying.md.

The setpoints have a thread of their own, which takes the sensors' messages when it wants them.
The node's thread serves everything that others can ask for, so no request can starve the stream.
"""

import gc
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from threading import Lock, Thread

import rclpy
from rcl_interfaces.msg import ParameterDescriptor, ParameterType
from rclpy.clock import Clock, ClockType
from rclpy.node import Node

from mfrl_planner.errors import MfrlError, OptionError
from mfrl_planner.nodes.diagnostics import publish_diagnostics
from mfrl_planner.nodes.flight_outputs import Bulletin, Stream
from mfrl_planner.nodes.flight_server import FlightServer
from mfrl_planner.nodes.parameters import declare_settings, parameter_values
from mfrl_planner.nodes.process import spin_through_faults
from mfrl_planner.nodes.sensors import BatteryListener, OdometryListener, WindListener
from mfrl_planner.onboard.flying.errand import Workers
from mfrl_planner.onboard.flying.pilot import Pilot
from mfrl_planner.onboard.flying.rehearsal import rehearse
from mfrl_planner.onboard.flying.report import flight_health
from mfrl_planner.onboard.health import Health, battery_health, odometry_health
from mfrl_planner.onboard.nanoseconds import NS_PER_S
from mfrl_planner.onboard.odometry import Fix
from mfrl_planner.onboard.settings import FlightSettings, checked, refuse_misspelt
from mfrl_planner.planning.planner import Planner

SETPOINT_PERIOD_S = 0.02
TICKS_PER_REPORT = 10
# A thread that holds the interpreter's lock delays a setpoint by this at each of its calls to C.
THREAD_SWITCH_S = 0.0005


class ExecutorNode(Node):
    def __init__(self) -> None:
        super().__init__("executor")
        declare_settings(self, FlightSettings, read_only=True)
        try:
            settings, planner = self._load()
        except MfrlError as error:
            self.get_logger().fatal(f"cannot start: {error}")
            sys.exit(2)
        self._vehicle, self._ticks, self._reported_tick = planner.vehicle, 0, 0
        workers = Workers(*(ThreadPoolExecutor(1) for _ in Workers._fields))
        self._pilot = Pilot(planner, settings, workers, warn=self._warn)
        self._turn = Lock()  # at the pilot and the sensors

        self._stream = Stream(self, settings)
        self._bulletin = Bulletin(self, settings.frame_id, self._vehicle.battery.reserve_soc)
        self._battery, self._odometry = BatteryListener(self), OdometryListener(self)
        self._wind = WindListener(self)
        self._battery.configure(self._vehicle.battery, settings)
        self._odometry.configure(settings)
        self._wind.configure(settings)
        gc.collect()
        gc.freeze()  # or each full collection walks the compiler's objects, in mid-flight
        sys.setswitchinterval(THREAD_SWITCH_S)

        publish_diagnostics(self, self._examine)
        self._news = self.create_guard_condition(self._report)
        self._server = FlightServer(self, settings, self._pilot, self._turn)
        self._start_ticking()
        self.get_logger().info(f"ready to fly {settings.vehicle} in frame {settings.frame_id}")

    def _load(self) -> tuple[FlightSettings, Planner]:
        refuse_misspelt(self._parameter_overrides, FlightSettings)
        settings = checked(FlightSettings, parameter_values(self, FlightSettings))
        if not settings.vehicle:
            raise OptionError("vehicle is not set; give a file or a preset's name")
        planner = Planner(settings.loaded_vehicle(), settings.models or None)
        self.get_logger().info("warming up; the first start compiles for about a minute")
        rehearse(planner, settings)
        return settings, planner

    def _start_ticking(self) -> None:
        """rclpy spins whole nodes, so the timer gets a hidden one."""
        fixed = ParameterDescriptor(type=ParameterType.PARAMETER_BOOL, read_only=True)
        self.set_descriptor("use_sim_time", fixed)
        simulated = self.get_parameter("use_sim_time").value
        self._pace = self.get_clock() if simulated else Clock(clock_type=ClockType.STEADY_TIME)
        ticker = rclpy.create_node(
            f"_{self.get_name()}_setpoints",
            namespace=self.get_namespace(),
            use_global_arguments=False,
            start_parameter_services=False,
        )
        ticker.create_timer(SETPOINT_PERIOD_S, self._tick, clock=self._pace)
        Thread(target=spin_through_faults, args=[ticker], name="setpoints").start()

    def _tick(self) -> None:
        with self._turn:
            pilot, fix, charge = self._pilot, self._odometry.fix(), self._battery.charge()
            now, pace_s = self.get_clock().now(), self._pace.now().nanoseconds / NS_PER_S
            if isinstance(fix, Fix):  # onto the clock that paces the flight, which nobody can set
                fix = replace(fix, time_s=pace_s + fix.time_s - now.nanoseconds / NS_PER_S)
            if wind_mps := self._wind.wind_mps():
                pilot.set_wind(wind_mps)
            if setpoint := pilot.step(pace_s, fix, charge):
                self._stream.publish(setpoint, now)
            self._battery.expected_power_w = pilot.lookout.expected_power_w
            self._ticks += 1
            if self._ticks % TICKS_PER_REPORT == 0 or self._server.has_news():
                self._news.trigger()

    def _report(self) -> None:
        with self._turn:
            due = self._ticks // TICKS_PER_REPORT > self._reported_tick // TICKS_PER_REPORT
            self._reported_tick = self._ticks
            self._server.report(feedback=due)
            if due:
                self._bulletin.update(self._pilot)

    def _warn(self, text: str) -> None:
        self.get_logger().warning(text)

    def _examine(self) -> dict[str, Health]:
        with self._turn:
            return {
                "flight": flight_health(self._pilot),
                "battery": battery_health(self._battery.charge(), self._vehicle.battery),
                "odometry": odometry_health(self._odometry.fix()),
            }
