"""The executor node: the only one that moves the vehicle. See docs/flying.md.

The setpoints have a thread of their own, which takes the sensors' messages when it wants them.
The node's thread serves everything that others can ask for, so no request can starve the stream.
"""

import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from threading import Lock, Thread

import rclpy
from rcl_interfaces.msg import ParameterDescriptor, ParameterType
from rclpy.node import Node

from mfrl_planner import msg
from mfrl_planner.arrays import Floats
from mfrl_planner.autopilot.interface import AutopilotConfiguration
from mfrl_planner.errors import MfrlError, OptionError
from mfrl_planner.executor.health import autopilot_health, avoidance_health, flight_health
from mfrl_planner.executor.mission_executor import MissionExecutor
from mfrl_planner.executor.trajectories.async_plan import Workers
from mfrl_planner.executor.warm_up import configured_planner, warm_up
from mfrl_planner.nodes.clock import steady_clock
from mfrl_planner.nodes.diagnostics import publish_diagnostics
from mfrl_planner.nodes.executor.action_server import FlightServer
from mfrl_planner.nodes.executor.autopilot_client import AutopilotClient
from mfrl_planner.nodes.executor.flight_record_file import FlightRecordFile
from mfrl_planner.nodes.executor.frames import FrameConverter
from mfrl_planner.nodes.executor.outputs import FlightPublisher, SetpointPublisher
from mfrl_planner.nodes.executor.services import FlightServices
from mfrl_planner.nodes.executor.single_instance import InstanceClaim
from mfrl_planner.nodes.faults import exiting_on_error
from mfrl_planner.nodes.obstacles import ObstacleListener, unheard_obstacles
from mfrl_planner.nodes.parameters import declare_settings, read_settings
from mfrl_planner.nodes.process import freeze_heap, spin_through_faults
from mfrl_planner.nodes.rclpy_internals import parameter_override_names
from mfrl_planner.nodes.sensors import BatteryListener, OdometryListener, WindListener
from mfrl_planner.onboard.health import Health, battery_health, odometry_health
from mfrl_planner.onboard.nanoseconds import NS_PER_S
from mfrl_planner.onboard.odometry import OdometrySample
from mfrl_planner.onboard.settings import FlightSettings, refuse_misspelt
from mfrl_planner.planning.planner import Planner

SETPOINT_PERIOD_S = 0.02
TICKS_PER_REPORT = 10
# A thread that holds the interpreter's lock delays a setpoint by this at each of its calls to C.
THREAD_SWITCH_S = 0.0005


class ExecutorNode(Node):
    """The `executor` node. It exits with status 2 for a wrong parameter or a second instance."""

    def __init__(self) -> None:
        super().__init__("executor")
        declare_settings(self, FlightSettings, read_only=True)
        claim = InstanceClaim(self)
        with exiting_on_error(self):
            settings, planner = self._settings, self._planner = self._load()
            claim.confirm()
        self._pack, self._ticks, self._reported_tick = planner.vehicle.battery, 0, 0
        workers = Workers(*(ThreadPoolExecutor(1) for _ in Workers._fields))
        self._mission_executor = MissionExecutor(planner, settings, workers)
        self._lock = Lock()  # guards the executor and the sensors

        self._setpoints = SetpointPublisher(self, settings)
        self._outputs = FlightPublisher(self, settings.frame_id, self._pack.reserve_soc)
        self._battery, self._odometry = BatteryListener(self), OdometryListener(self)
        self._wind, self._autopilot = WindListener(self), AutopilotClient(self, self._configure)
        self._battery.configure(self._pack, settings)
        self._odometry.configure(settings)
        self._wind.configure(settings)
        self._frames = FrameConverter(self, settings.frame_id)
        self._obstacles = None
        if settings.uses_map:
            self._obstacles = ObstacleListener(self, settings, self._on_cloud)
        self._record = FlightRecordFile(self, self._mission_executor)
        freeze_heap()
        sys.setswitchinterval(THREAD_SWITCH_S)

        publish_diagnostics(self, self._diagnose)
        self._report_due = self.create_guard_condition(self._report)
        clients = self, self._mission_executor, self._lock, self._in_odometry_frame
        self._flight_services, self._server = FlightServices(*clients), FlightServer(*clients)
        self._start_ticking()
        self.get_logger().info(f"ready to fly {settings.vehicle} in frame {settings.frame_id}")

    def _load(self) -> tuple[FlightSettings, Planner]:
        refuse_misspelt(parameter_override_names(self), FlightSettings)
        settings = read_settings(self, FlightSettings)
        if not settings.vehicle:
            raise OptionError("vehicle is not set; give a file or a preset's name")
        planner = Planner(settings.loaded_vehicle(), settings.models or None)
        self.get_logger().info("warming up; the first start compiles for about a minute")
        warm_up(planner, settings)
        return settings, planner

    def _start_ticking(self) -> None:
        """Start the setpoint thread. Its timer has a hidden node, since rclpy spins whole nodes."""
        fixed = ParameterDescriptor(type=ParameterType.PARAMETER_BOOL, read_only=True)
        self.set_descriptor("use_sim_time", fixed)
        simulated = self.get_parameter("use_sim_time").value
        self._tick_clock = self.get_clock() if simulated else steady_clock()
        ticker = rclpy.create_node(
            f"_{self.get_name()}_setpoints",
            namespace=self.get_namespace(),
            use_global_arguments=False,
            start_parameter_services=False,
        )
        ticker.create_timer(SETPOINT_PERIOD_S, self._tick, clock=self._tick_clock)
        Thread(target=spin_through_faults, args=[ticker], name="setpoints").start()

    def _tick(self) -> None:
        with self._lock:
            executor = self._mission_executor
            sample, charge = self._odometry.latest(), self._battery.charge()
            now, tick_s = self.get_clock().now(), self._tick_clock.now().nanoseconds / NS_PER_S
            # The flight runs on a steady clock, so that a step of the system time cannot move it.
            if isinstance(sample, OdometrySample):
                sample = replace(sample, time_s=tick_s + sample.time_s - now.nanoseconds / NS_PER_S)
            if wind_mps := self._wind.wind_mps():
                executor.set_wind(wind_mps)
            status = self._autopilot.status(tick_s)
            if setpoint := executor.step(tick_s, sample, charge, status):
                self._setpoints.publish(setpoint, now, bridged=status is not None)
            while executor.outbox.commands:
                self._autopilot.command(executor.outbox.commands.popleft())
            self._record.update()
            self._battery.expected_power_w = executor.controller.battery.expected_power_w
            self._ticks += 1
            due = self._ticks % TICKS_PER_REPORT == 0
            if due or executor.outbox.events or self._server.has_results():
                self._report_due.trigger()

    def _report(self) -> None:
        with self._lock:
            due = self._ticks // TICKS_PER_REPORT > self._reported_tick // TICKS_PER_REPORT
            self._reported_tick = self._ticks
            self._outputs.publish_events(self._mission_executor.outbox)
            self._server.report(feedback=due)
            self._flight_services.report()
            if due:
                self._outputs.update(self._mission_executor)

    def _configure(self, configuration: AutopilotConfiguration) -> None:
        fault = ""
        try:
            self._planner = configured_planner(self._planner, self._settings, configuration)
        except MfrlError as error:
            fault = f"the autopilot's parameters cannot be used: {error}"
            self.get_logger().error(fault)
        with self._lock:
            self._mission_executor.configure(configuration, self._planner, fault)

    def _on_cloud(self, points_m: Floats, age_s: float) -> None:
        with self._lock:
            self._mission_executor.add_cloud(points_m, age_s)

    def _in_odometry_frame(self, message: msg.Waypoints) -> msg.Waypoints:
        with self._lock:
            area = self._mission_executor.area
            known = self._mission_executor.inputs.status, area.ground_at_home_m, area.vehicle_m
        return self._frames.to_odometry(message, *known)

    def _diagnose(self) -> dict[str, Health]:
        of_map = {} if self._obstacles else unheard_obstacles(self)
        with self._lock:
            if self._obstacles:
                of_map["map"] = self._obstacles.health(avoidance_health(self._mission_executor))
            return {
                "flight": flight_health(self._mission_executor),
                "autopilot": autopilot_health(self._mission_executor),
                "battery": battery_health(self._battery.charge(), self._pack),
                "odometry": odometry_health(self._odometry.latest()),
                **of_map,
            }
