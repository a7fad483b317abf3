"""The race driver flying the built-in simulator, and stops judged on the true state."""

import math
from typing import NamedTuple

import numpy as np
from scipy.spatial.transform import Rotation

from mfrl_planner.onboard.health import HealthLevel
from mfrl_planner.onboard.odometry import odometry_sample
from mfrl_planner.onboard.race_driver import RaceDriver, RaceSettings
from mfrl_planner.onboard.soc_monitor import Charge
from mfrl_planner.racing.geometry import geometry_of, initial_progress
from mfrl_planner.racing.progress import update_progress
from mfrl_planner.racing.track import load_track
from mfrl_planner.simulation import Fleet, setting_of
from mfrl_planner.simulation.live.builtin_autopilot import BuiltinAutopilot

STEP_S = 0.02


class Stop(NamedTuple):
    """From the end of a race until the autopilot has flown for a second."""

    lowest_m: float
    gate_clearance_m: float
    commanded_s: float
    speed_mps: float  # this and the next are at the last command
    tilt_deg: float


class RaceRig:
    """Its simulator has no ground, so a crash shows as a height under 0."""

    def __init__(self, late_steps=0, payload_kg=0.0, **settings):
        self.driver = RaceDriver(RaceSettings(vehicle="racer", track="split_s", **settings))
        self._late_steps, self._payload_kg = late_steps, payload_kg
        self._course = geometry_of(load_track("split_s"), self.driver.vehicle)
        self.put_at_start()

    def put_at_start(self):
        setting = setting_of(self.driver.vehicle, payload_kg=self._payload_kg)
        self.autopilot = BuiltinAutopilot(Fleet(setting, [-5, 4.5, 1.2, math.radians(-60)]))
        self._in_transit = [self.sample()] * self._late_steps

    def sample(self):
        aircraft = self.autopilot.aircraft
        place, turn = (tuple(aircraft[name].tolist()) for name in ("position_m", "attitude_xyzw"))
        in_body = Rotation.from_quat(turn).inv().apply(aircraft.velocity_mps.copy())
        return odometry_sample(100 + float(aircraft.time_s), place, turn, tuple(in_body))

    def fly(self, steps):
        """Return the last command."""
        command = None
        for _ in range(steps):
            self._in_transit.append(now := self.sample())
            if command := self.driver.step(self._in_transit.pop(0), now.time_s):
                self.autopilot.receive_rates(np.array([command[0], *command[1]]))
            self.autopilot.advance(STEP_S)
        return command

    def race(self, max_s=math.inf):
        self.put_at_start()
        self.driver.start(self.sample(), Charge(1.0))
        while self.driver.racing and self.autopilot.time_s < max_s:
            self.fly(1)

    def stop_after(self, race_s, level=HealthLevel.OK):
        self.race(race_s)
        self.driver.stop("stopped", level)
        return self.come_to_rest()

    def come_to_rest(self):
        fleet, aircraft = self.autopilot.backend.aircraft, self.autopilot.aircraft
        lowest_m = clearance_m = math.inf
        commands = idle_steps = 0
        last = self.sample()
        while idle_steps * STEP_S < 1.0:
            progress = initial_progress(fleet, 0.0, 0.0)
            if self.fly(1):
                commands, last = commands + 1, self.sample()
            else:
                idle_steps += 1
            update_progress(self._course, fleet, progress)
            lowest_m = min(lowest_m, float(aircraft.position_m[2]))
            clearance_m = min(clearance_m, float(progress["clearance_m"][0]))
        x, y, _, _ = last.orientation
        tilt_deg = math.degrees(2 * math.asin(math.hypot(x, y)))
        speed_mps = math.hypot(*last.velocity_mps)
        return Stop(lowest_m, clearance_m, commands * STEP_S, speed_mps, tilt_deg)
