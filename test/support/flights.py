"""The executor, a gauge and the built-in simulator in a loop, as fast as they will go."""

import math
from collections import deque
from dataclasses import replace

import numpy as np

from mfrl_planner import Mission
from mfrl_planner.autopilot.stream_limits import controllers_of
from mfrl_planner.executor.goals.goal import FlightRequest
from mfrl_planner.executor.mission_executor import MissionExecutor
from mfrl_planner.executor.outbox import EventKind
from mfrl_planner.executor.trajectories.async_plan import INLINE
from mfrl_planner.onboard.odometry import OdometryMonitor, odometry_sample
from mfrl_planner.onboard.scenario import Scenario
from mfrl_planner.onboard.settings import FlightSettings
from mfrl_planner.onboard.soc_monitor import BatteryReading, SocMonitor
from mfrl_planner.simulation.ground import GroundedFleet
from mfrl_planner.simulation.live.builtin_autopilot import BuiltinAutopilot

BATTERY_PERIOD_S = 0.5
CALIBRATED = FlightSettings(battery_voltage_tolerance=0.0)  # so that a low pack may be flown
OF_THE_REQUEST = ("commands", "arm", "land", "below_home")


class Rig:
    """`truth` are the fields of a `Scenario`. Switch a sensor off to stop its topic.

    The odometry reads `error_m` more than the truth, whose ground is at z = 0. With `plain`, the
    executor hears no status. Setpoints arrive `delay_s` late, and are not moved on for it.
    """

    def __init__(
        self,
        planner,
        step_s=0.04,
        seed=0,
        settings=None,
        slow=None,
        sensor=None,
        *,
        plain=False,
        error_m=(0.0, 0.0, 0.0),
        self_arming=True,
        fuel_gauge=False,
        workers=INLINE,
        **truth,
    ):
        self.fuel_gauge = fuel_gauge  # as the simulator node has
        self.sensor = sensor or (lambda reading: reading)  # what a faulty one makes of the truth
        self.planner, self.vehicle, self.step_s = planner, planner.vehicle, step_s
        self.truth = Scenario(vehicle=self.vehicle.name, **truth)
        self.settings = settings or FlightSettings()
        self._workers = workers._replace(missions=slow or workers.missions)
        self.autopilot = self._start_autopilot(self_arming)
        self.aircraft = self.autopilot.aircraft
        self.odometry = self.battery = self.current_sensor = self.obeying = self.link = True
        self.plain, self.error_m, self.reset_count = plain, np.array(error_m, float), 0
        self.false_charge, self.delay_s, self._under_way = None, 0.0, deque()
        self.clock_s, self.setpoint, self.setpoints, self.positions_m = 1000.0, None, [], []
        self.planned = []  # the reference, at the steps when it was followed
        self.events, self.commands = [], []  # each with the true position at the time
        self._random, self._read_s = np.random.default_rng(seed), -math.inf
        self.autopilot.advance(step_s)
        self.restart()
        self.run(2.0)

    def restart(self):
        """A new executor process, which knows nothing."""
        settings, tolerance = self.settings, self.settings.battery_voltage_tolerance
        self.executor = MissionExecutor(self.planner, settings, self._workers)
        self._soc_monitor = SocMonitor(
            self.vehicle.battery, settings.battery_timeout_s, voltage_tolerance=tolerance
        )
        self._odometry_monitor, self._read_s = OdometryMonitor(settings.odom_timeout_s), -math.inf

    @property
    def phase(self):
        return self.executor.phase.name

    @property
    def reference(self):
        return self.executor.controller.trajectories.reference

    @property
    def warnings(self):
        return [event.text for event, _ in self.events if event.kind is EventKind.WARNING]

    @property
    def is_down(self):
        """On the ground with the motors off, and told nothing."""
        parked = self.aircraft.position_m[2] < 0.02 and not self.autopilot.motors_on
        return parked and self.phase == "IDLE" and self.setpoint is None

    def fly(self, mission, **options):
        mission = mission if isinstance(mission, Mission) else Mission(mission)
        fields = {name: options.pop(name) for name in OF_THE_REQUEST if name in options}
        return self.executor.fly(FlightRequest(mission, options, **fields))

    def blow(self, east_mps, north_mps, reported):
        wind = {"wind_east_mps": float(east_mps), "wind_north_mps": float(north_mps)}
        self.autopilot.backend.setting = self.truth.model_copy(update=wind).setting(self.vehicle)
        if reported:
            self.executor.set_wind(tuple(self._random.normal((east_mps, north_mps), 0.2).tolist()))

    def carry(self, position_m, speed_mps=4.0):
        """Someone else flies the aircraft there, with no change of mode."""
        self.obeying, at_m = False, self.aircraft.position_m.copy()
        steps = math.ceil(math.dist(at_m, position_m) / speed_mps / self.step_s)
        for place_m in [
            *np.linspace(at_m, position_m, steps + 1),
            *round(2 / self.step_s) * [position_m],
        ]:
            self.autopilot.receive(
                np.array([[*place_m, 0.0], [0.0] * 4, [0.0] * 4]), self.autopilot.time_s
            )
            self._step()

    def run(self, duration_s, until=lambda: False):
        for _ in range(round(duration_s / self.step_s)):
            if until():
                return
            self._step()

    def finish(self, goal, max_s=3000.0):
        self.run(max_s, lambda: goal.result)
        assert goal.result, f"still {self.phase} after {max_s} s"
        return goal.result.code.name

    def _start_autopilot(self, self_arming):
        place = [[self.truth.start_east_m, self.truth.start_north_m, self.truth.start_up_m, 0.0]]
        fleet = GroundedFleet(self.truth.setting(self.vehicle), place, soc=self.truth.soc)
        return BuiltinAutopilot(fleet, next(iter(controllers_of(self.vehicle)), None), self_arming)

    def _sample(self):
        aircraft = self.aircraft
        attitude = aircraft.attitude_xyzw + self._random.normal(0, 0.003, 4) * [1, 1, 0, 0]
        seen_m = tuple((self.error_m + aircraft.position_m).tolist())
        sample = odometry_sample(self.clock_s, seen_m, tuple(attitude.tolist()), (0.0, 0.0, 0.0))
        return replace(sample, velocity_mps=tuple(aircraft.velocity_mps.tolist()))

    def _step(self):
        aircraft, time_s, executor = self.aircraft, self.autopilot.time_s, self.executor
        position_m = tuple(aircraft.position_m.tolist())
        if self.odometry and self.link:
            self._odometry_monitor.update(self.clock_s, self._sample())
        if self.battery and self.link and time_s - self._read_s >= BATTERY_PERIOD_S:
            self._read_s = time_s
            self._soc_monitor.update(self.sensor(self._reading()))
        charge = self.false_charge or self._soc_monitor.charge(self.clock_s)
        self.setpoint = executor.step(
            self.clock_s, self._odometry_monitor.latest(self.clock_s), charge, self._status()
        )
        if executor.controller.follows_reference:
            self.planned.append(self.reference.state_at(executor.inputs.time_s).derivatives())
        if self.setpoint:
            self.setpoints.append(self.setpoint.derivatives())
            self.positions_m.append(position_m)
            rows = self.setpoints[-1][:3].copy()
            rows[0, :3] -= self.error_m
            self._under_way.append((time_s + self.delay_s, rows))
        while self._under_way and self._under_way[0][0] <= time_s + 1e-9:
            rows = self._under_way.popleft()[1]
            if self.obeying and self.link:
                self.autopilot.receive(rows, time_s)
        while executor.outbox.events:
            self.events.append((executor.outbox.events.popleft(), position_m))
        while executor.outbox.commands:
            self.commands.append((executor.outbox.commands.popleft(), position_m))
            if self.link and not self.plain:
                self.autopilot.command(self.commands[-1][0])
        self.autopilot.advance(self.step_s)
        self.clock_s += self.step_s

    def _status(self):
        if self.plain:
            return None
        status = self.autopilot.status()
        home_m = tuple((self.error_m + status.home_m).tolist())
        return replace(status, connected=self.link, home_m=home_m, reset_count=self.reset_count)

    def _reading(self):
        voltage_v, current_a = self._random.normal(1, (0.001, 0.02)) * (
            self.aircraft.voltage_v,
            self.aircraft.current_a,
        )
        return BatteryReading(
            time_s=self.clock_s,
            present=True,
            percentage=float(self.aircraft.soc) if self.fuel_gauge else math.nan,
            gauged=self.fuel_gauge,
            voltage_v=voltage_v,
            current_a=-current_a if self.current_sensor else math.nan,
            expected_power_w=self.executor.controller.battery.expected_power_w,
        )
