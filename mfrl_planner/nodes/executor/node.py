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

from mfrl_planner import msg
from mfrl_planner.autopilot.interface import AutopilotConfiguration
from mfrl_planner.errors import MfrlError, OptionError
from mfrl_planner.executor.health import autopilot_health, flight_health
from mfrl_planner.executor.mission_executor import MissionExecutor
from mfrl_planner.executor.trajectories.async_plan import Workers
from mfrl_planner.executor.warm_up import configured_planner, warm_up
from mfrl_planner.nodes.diagnostics import publish_diagnostics
from mfrl_planner.nodes.executor.action_server import FlightServer
from mfrl_planner.nodes.executor.autopilot_client import AutopilotClient
from mfrl_planner.nodes.executor.flight_record_file import FlightRecordFile
from mfrl_planner.nodes.executor.frames import FrameConverter
from mfrl_planner.nodes.executor.outputs import FlightPublisher, SetpointPublisher
from mfrl_planner.nodes.executor.services import FlightServices
from mfrl_planner.nodes.executor.single_instance import InstanceClaim
from mfrl_planner.nodes.parameters import declare_settings, parameter_values
from mfrl_planner.nodes.process import spin_through_faults
from mfrl_planner.nodes.sensors import BatteryListener, OdometryListener, WindListener
from mfrl_planner.onboard.health import Health, battery_health, odometry_health
from mfrl_planner.onboard.nanoseconds import NS_PER_S
from mfrl_planner.onboard.odometry import OdometrySample
from mfrl_planner.onboard.settings import FlightSettings, checked, refuse_misspelt
from mfrl_planner.planning.planner import Planner

SETPOINT_PERIOD_S = 0.02
TICKS_PER_REPORT = 10
# A thread that holds the interpreter's lock delays a setpoint by this at each of its calls to C.
THREAD_SWITCH_S = 0.0005


class ExecutorNode(Node):
    """It exits with status 2 if its parameters are wrong, or if another one is running."""

    def __init__(self) -> None:
        super().__init__("executor")
        declare_settings(self, FlightSettings, read_only=True)
        claim = InstanceClaim(self)
        try:
            settings, planner = self._settings, self._planner = self._load()
            claim.confirm()
        except MfrlError as error:
            self.get_logger().fatal(f"cannot start: {error}")
            sys.exit(2)
        self._pack, self._ticks, self._reported_tick = planner.vehicle.battery, 0, 0
        workers = Workers(*(ThreadPoolExecutor(1) for _ in Workers._fields))
        self._flight = MissionExecutor(planner, settings, workers)
        self._lock = Lock()  # of the executor and the sensors

        self._setpoints = SetpointPublisher(self, settings)
        self._outputs = FlightPublisher(self, settings.frame_id, self._pack.reserve_soc)
        self._battery, self._odometry = BatteryListener(self), OdometryListener(self)
        self._wind, self._autopilot = WindListener(self), AutopilotClient(self, self._configure)
        self._battery.configure(self._pack, settings)
        self._odometry.configure(settings)
        self._wind.configure(settings)
        self._frames = FrameConverter(self, settings.frame_id)
        self._record = FlightRecordFile(self, self._flight)
        gc.collect()
        gc.freeze()  # or each full collection walks the compiler's objects, in mid-flight
        sys.setswitchinterval(THREAD_SWITCH_S)

        publish_diagnostics(self, self._examine)
        self._news = self.create_guard_condition(self._report)
        clients = self, settings, self._flight, self._lock, self._in_odometry_frame
        self._services_of_flight, self._server = FlightServices(*clients), FlightServer(*clients)
        self._start_ticking()
        self.get_logger().info(f"ready to fly {settings.vehicle} in frame {settings.frame_id}")

    def _load(self) -> tuple[FlightSettings, Planner]:
        refuse_misspelt(self._parameter_overrides, FlightSettings)
        settings = checked(FlightSettings, parameter_values(self, FlightSettings))
        if not settings.vehicle:
            raise OptionError("vehicle is not set; give a file or a preset's name")
        planner = Planner(settings.loaded_vehicle(), settings.models or None)
        self.get_logger().info("warming up; the first start compiles for about a minute")
        warm_up(planner, settings)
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
        with self._lock:
            flight, fix, charge = self._flight, self._odometry.fix(), self._battery.charge()
            now, pace_s = self.get_clock().now(), self._pace.now().nanoseconds / NS_PER_S
            if isinstance(
                fix, OdometrySample
            ):  # onto the clock that paces the flight, which nobody can set
                fix = replace(fix, time_s=pace_s + fix.time_s - now.nanoseconds / NS_PER_S)
            if wind_mps := self._wind.wind_mps():
                flight.set_wind(wind_mps)
            status = self._autopilot.status(pace_s)
            if setpoint := flight.step(pace_s, fix, charge, status):
                self._setpoints.publish(setpoint, now, bridged=status is not None)
            while flight.outbox.commands:
                self._autopilot.command(flight.outbox.commands.popleft())
            self._record.update()
            self._battery.expected_power_w = flight.flight.battery.expected_power_w
            self._ticks += 1
            due = self._ticks % TICKS_PER_REPORT == 0
            if due or flight.outbox.events or self._server.has_news():
                self._news.trigger()

    def _report(self) -> None:
        with self._lock:
            due = self._ticks // TICKS_PER_REPORT > self._reported_tick // TICKS_PER_REPORT
            self._reported_tick = self._ticks
            self._outputs.publish_events(self._flight.outbox)
            self._server.report(feedback=due)
            self._services_of_flight.report()
            if due:
                self._outputs.update(self._flight)

    def _configure(self, configuration: AutopilotConfiguration) -> None:
        try:
            self._planner, fault = (
                configured_planner(self._planner, self._settings, configuration),
                "",
            )
        except MfrlError as error:
            fault = f"the autopilot's parameters cannot be used: {error}"
            self.get_logger().error(fault)
        with self._lock:
            self._flight.configure(configuration, self._planner, fault)

    def _in_odometry_frame(self, message: msg.Waypoints) -> msg.Waypoints:
        with self._lock:
            area = self._flight.area
            known = self._flight.inputs.status, area.ground_at_home_m, area.vehicle_m
        return self._frames.to_odometry(message, *known)

    def _examine(self) -> dict[str, Health]:
        with self._lock:
            return {
                "flight": flight_health(self._flight),
                "autopilot": autopilot_health(self._flight),
                "battery": battery_health(self._battery.charge(), self._pack),
                "odometry": odometry_health(self._odometry.fix()),
            }
