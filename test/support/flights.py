"""The pilot, a gauge and the built-in simulator in a loop, as fast as they will go."""

import math
from dataclasses import replace

import numpy as np

from mfrl_planner import Mission
from mfrl_planner.autopilot.stream_limits import controllers_of
from mfrl_planner.onboard.flying.errand import INLINE
from mfrl_planner.onboard.flying.pilot import Pilot
from mfrl_planner.onboard.gauge import Gauge, Reading
from mfrl_planner.onboard.keeper import Order
from mfrl_planner.onboard.odometry import Locator, fix_of
from mfrl_planner.onboard.settings import FlightSettings
from mfrl_planner.simulation.autopilot import Autopilot
from mfrl_planner.simulation.ground import GroundedFleet
from mfrl_planner.simulation.scenario import Scenario

BATTERY_PERIOD_S = 0.5


class Rig:
    """`truth` are the fields of a `Scenario`. Switch a sensor off to stop its topic."""

    def __init__(
        self, planner, step_s=0.04, seed=0, settings=None, slow=None, sensor=None, **truth
    ):
        self.sensor = sensor or (lambda reading: reading)  # what a faulty one makes of the truth
        self.vehicle, self.step_s = planner.vehicle, step_s
        self.truth = Scenario(vehicle=self.vehicle.name, **truth)
        settings = settings or FlightSettings()
        self.warnings = []
        workers = INLINE._replace(missions=slow or INLINE.missions)
        self.pilot = Pilot(planner, settings, workers, warn=self.warnings.append)
        place = [[self.truth.start_east_m, self.truth.start_north_m, self.truth.start_up_m, 0.0]]
        fleet = GroundedFleet(self.truth.setting(self.vehicle), place, soc=self.truth.soc)
        self.autopilot = Autopilot(fleet, *controllers_of(self.vehicle)[:1])
        self.aircraft = self.autopilot.aircraft
        self.odometry = self.battery = self.current_sensor = self.obeying = True
        self.false_charge = None
        self.clock_s, self.setpoint, self.setpoints, self.positions_m = 1000.0, None, [], []
        self.planned = []  # the setpoints without their feed-forward
        self._gauge = Gauge(
            self.vehicle.battery,
            settings.battery_timeout_s,
            voltage_tolerance=settings.battery_voltage_tolerance,
        )
        self._locator = Locator(settings.odom_timeout_s)
        self._random, self._read_s = np.random.default_rng(seed), -math.inf
        self.autopilot.advance(step_s)
        self.run(2.0)

    def fly(self, mission, **options):
        mission = mission if isinstance(mission, Mission) else Mission(mission)
        return self.pilot.fly(Order(mission, options))

    def blow(self, east_mps, north_mps, reported):
        wind = {"wind_east_mps": float(east_mps), "wind_north_mps": float(north_mps)}
        self.autopilot.backend.setting = self.truth.model_copy(update=wind).setting(self.vehicle)
        if reported:
            self.pilot.set_wind(tuple(self._random.normal((east_mps, north_mps), 0.2).tolist()))

    def run(self, duration_s, until=lambda: False):
        for _ in range(round(duration_s / self.step_s)):
            if until():
                return
            self._step()

    def finish(self, goal, most_s=3000.0):
        self.run(most_s, lambda: goal.ending)
        assert goal.ending, f"still {self.pilot.phase.name} after {most_s} s"
        return goal.ending.code.name

    def _step(self):
        aircraft, time_s = self.aircraft, self.autopilot.time_s
        position_m = tuple(aircraft.position_m.tolist())
        if self.odometry:
            attitude = aircraft.attitude_xyzw + self._random.normal(0, 0.003, 4) * [1, 1, 0, 0]
            fix = fix_of(self.clock_s, position_m, tuple(attitude.tolist()), (0.0, 0.0, 0.0))
            velocity_mps = tuple(aircraft.velocity_mps.tolist())
            self._locator.update(self.clock_s, replace(fix, velocity_mps=velocity_mps))
        if self.battery and time_s - self._read_s >= BATTERY_PERIOD_S:
            self._read_s = time_s
            self._gauge.update(self.sensor(self._reading()))
        charge = self.false_charge or self._gauge.charge(self.clock_s)
        self.setpoint = self.pilot.step(self.clock_s, self._locator.fix(self.clock_s), charge)
        if self.setpoint:
            self.setpoints.append(self.setpoint.derivatives())
            self.planned.append(
                self.pilot.helm.course.state_at(self.pilot.senses.time_s).derivatives()
            )
            self.positions_m.append(position_m)
            if self.obeying:
                self.autopilot.receive(self.setpoints[-1][:3], time_s)
        self.autopilot.advance(self.step_s)
        self.clock_s += self.step_s

    def _reading(self):
        voltage_v, current_a = self._random.normal(1, (0.001, 0.02)) * (
            self.aircraft.voltage_v,
            self.aircraft.current_a,
        )
        return Reading(
            time_s=self.clock_s,
            present=True,
            voltage_v=voltage_v,
            current_a=-current_a if self.current_sensor else math.nan,
            expected_power_w=self.pilot.lookout.expected_power_w,
        )
