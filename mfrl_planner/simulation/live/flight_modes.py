"""Arming and the flight modes of the built-in autopilot. It is a simple model of a firmware's."""

import math

import numpy as np

from mfrl_planner.arrays import Floats
from mfrl_planner.autopilot.interface import AutopilotStatus, CommandKind
from mfrl_planner.autopilot.link.modes import FlightMode
from mfrl_planner.simulation.fleet import JERK
from mfrl_planner.simulation.ground import heading_of
from mfrl_planner.simulation.physics.state import Aircraft
from mfrl_planner.trajectory.polynomial import AXES, YAW

TOUCHING_M, AIRBORNE_M = 0.01, 0.05
LIFT_OFF_MPS, LANDING_MPS, DESCENT_MPS, RETURN_MPS = 0.3, 0.7, 1.5, 4.0
SLOW_BELOW_M, ACCELERATION_MPS2, OVER_HOME_M = 10.0, 2.0, 0.1
_MODE_OF = {
    CommandKind.OFFBOARD: FlightMode.OFFBOARD,
    CommandKind.HOLD: FlightMode.HOLD,
    CommandKind.LAND: FlightMode.LAND,
    CommandKind.RETURN: FlightMode.RETURN,
}


class FlightModes:
    """Arming and modes. It starts in offboard mode, and armed unless it is on the ground."""

    def __init__(self, aircraft: Aircraft, self_arming: bool) -> None:
        self._aircraft, self._self_arming = aircraft, self_arming
        self._armed, self._mode = not self._landed, FlightMode.OFFBOARD
        self._home_m = self._ground_below_m()
        self._setpoint = np.zeros((JERK + 1, AXES))

    @property
    def follows_setpoints(self) -> bool:
        """Whether it is in offboard mode."""
        return self._mode is FlightMode.OFFBOARD

    @property
    def may_run_motors(self) -> bool:
        """Whether it is armed, or needs no arming."""
        return self._armed or self._self_arming

    def status(self, motors_on: bool) -> AutopilotStatus:
        """Return the status. A self-arming aircraft counts as armed while its motors run."""
        return AutopilotStatus(
            connected=True,
            uptime_s=float(self._aircraft.time_s),
            armed=motors_on if self._self_arming else self._armed,
            self_arming=self._self_arming,
            mode=self._mode,
            landed=self._landed,
            home_m=self._home_m,
            ready=True,
        )

    def command(self, request: CommandKind) -> None:
        """Carry out a command, unless a real autopilot would refuse it."""
        if request in _MODE_OF:
            self.switch(_MODE_OF[request])
        elif request in (CommandKind.ARM, CommandKind.DISARM) and self._landed:
            self._armed = request is CommandKind.ARM
            self.switch(FlightMode.HOLD)
        elif request is CommandKind.TAKE_OFF and self._landed and self.may_run_motors:
            self._home_m = self._ground_below_m()
            self.switch(FlightMode.TAKEOFF)

    def switch(self, mode: FlightMode) -> None:
        """Change the mode, as a command or a pilot does. In a manual mode, it holds position."""
        if mode is not self._mode:
            self._mode, self._setpoint[:] = mode, 0.0
            self._setpoint[0] = *self._aircraft.position_m, heading_of(self._aircraft)
            self._setpoint[1, :YAW] = self._aircraft.velocity_mps

    def own_setpoint(self, step_s: float) -> Floats | None:
        """The setpoint for the next `step_s`, or None in offboard mode."""
        if self.follows_setpoints:
            return None
        position_m, velocity_mps, acceleration_mps2 = self._setpoint[:JERK, :YAW]
        position_m += step_s * (velocity_mps + step_s * acceleration_mps2 / 2)
        velocity_mps += step_s * acceleration_mps2
        change_mps = self._wanted_velocity_mps(position_m) - velocity_mps
        acceleration_mps2[:] = change_mps / max(
            math.hypot(*change_mps) / ACCELERATION_MPS2, 0.2, step_s
        )
        setpoint = self._setpoint.copy()
        setpoint[1, 2] += 1e-6 * (self._mode is FlightMode.TAKEOFF)  # or it would stay parked
        if self._mode is FlightMode.TAKEOFF and self._aircraft.position_m[2] > AIRBORNE_M:
            self._mode = FlightMode.OFFBOARD
        elif self._mode in (FlightMode.LAND, FlightMode.RETURN) and self._landed:
            self._armed = False
            self.switch(FlightMode.OFFBOARD if self._self_arming else FlightMode.HOLD)
        return setpoint

    @property
    def _landed(self) -> bool:
        return bool(self._aircraft.position_m[2] <= TOUCHING_M)

    def _ground_below_m(self) -> tuple[float, float, float]:
        return float(self._aircraft.position_m[0]), float(self._aircraft.position_m[1]), 0.0

    def _wanted_velocity_mps(self, position_m: Floats) -> Floats:
        velocity_mps, to_home_m = np.zeros(3), self._home_m[:2] - position_m[:2]
        distance_m = math.hypot(*to_home_m)
        if self._mode is FlightMode.TAKEOFF:
            velocity_mps[2] = LIFT_OFF_MPS
        elif self._mode is FlightMode.RETURN and distance_m > OVER_HOME_M:
            velocity_mps[:2] = to_home_m * min(RETURN_MPS / distance_m, 0.5)
        elif self._mode in (FlightMode.LAND, FlightMode.RETURN):
            velocity_mps[2] = -DESCENT_MPS if position_m[2] > SLOW_BELOW_M else -LANDING_MPS
        return velocity_mps
