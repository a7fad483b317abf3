"""Real firmware as a `SimulatedAutopilot`, commanded through `MavlinkAutopilot`."""

import math

import numpy as np

from mfrl_planner.arrays import Floats
from mfrl_planner.autopilot.interface import (
    AutopilotCommand,
    AutopilotConfiguration,
    AutopilotStatus,
)
from mfrl_planner.autopilot.link.adapter import MavlinkAutopilot
from mfrl_planner.autopilot.link.local_frame import projected_m
from mfrl_planner.autopilot.link.modes import FlightMode
from mfrl_planner.errors import OptionError
from mfrl_planner.mission.ground import is_above_ground
from mfrl_planner.simulation.firmware.bridges.base import PERIOD_S
from mfrl_planner.simulation.firmware.bridges.relay import MavlinkRelay
from mfrl_planner.simulation.firmware.procedures import READY_TIMEOUT_S, FlightProcedures
from mfrl_planner.simulation.firmware.sitl import FirmwareSimulation
from mfrl_planner.simulation.fleet import JERK
from mfrl_planner.simulation.live.setpoint_buffer import SetpointBuffer
from mfrl_planner.simulation.physics.state import Aircraft
from mfrl_planner.simulation.setting import Setting


class FirmwareAutopilot:
    """Boots the firmware until it has a position, over level ground.

    Positions are in the estimator's own frame. `shift_m` moves them to where the site's home is
    the origin and the ground is at z = 0. With a `mavlink_port`, a bridge node commands the
    firmware, and the adapter here stays idle.
    """

    rates_age_s: float | None = None

    def __init__(
        self,
        simulation: FirmwareSimulation,
        start_up_m: float = 0.0,
        self_arming: bool = True,
        mavlink_port: int = 0,
    ) -> None:
        self.simulation, self.aircraft, self.time_s = simulation, simulation.aircraft, 0.0
        self._procedures = procedures = FlightProcedures(simulation)
        self._state, self._served = simulation.link.state, bool(mavlink_port)
        self._reset_setpoints()
        procedures.prepare()
        firmware, home, origin, _ = procedures.frame
        east_m, north_m = projected_m(firmware, home, *np.array(origin[:2]))
        self.shift_m = np.array([east_m, north_m, -self._state.position_m[2]])
        if is_above_ground(start_up_m):
            self._climb(start_up_m)
        self.relay = MavlinkRelay(simulation.transport, mavlink_port)
        self._adapter = MavlinkAutopilot(self.relay, self_arming=self_arming)
        if not mavlink_port:
            procedures.wait(self._is_ready, "give its parameters and fences", READY_TIMEOUT_S)
        procedures.held_soc = None

    @property
    def motors_on(self) -> bool:
        """Whether the firmware is armed and the pack has charge."""
        return bool(self._state.armed and self.aircraft.soc > 0)

    def status(self) -> AutopilotStatus:
        """Return the status that the firmware reports over MAVLink."""
        return self._adapter.status()

    def configuration(self) -> AutopilotConfiguration | None:
        """Return the firmware's parameters and fences, or None until they are read."""
        return self._adapter.configuration()

    def command(self, command: AutopilotCommand) -> None:
        """Send a command to the firmware."""
        self._adapter.command(command)

    def estimate(self) -> Aircraft:
        """Return the firmware's state estimate, with its position extrapolated to now."""
        odometry, estimate = self._adapter.measurements.odometry, np.zeros(1, Aircraft.dtype)[0]
        assert odometry is not None
        estimate.velocity_mps[:] = odometry.velocity_mps
        age_s = min(self.simulation.time_s - odometry.time_s, 5 * PERIOD_S)
        estimate.position_m[:] = odometry.position_m + age_s * estimate.velocity_mps
        estimate.attitude_xyzw[:] = odometry.attitude_xyzw
        estimate.rates_rad_per_s[:] = odometry.rates_rad_per_s
        return estimate

    def true_position_m(self) -> Floats:
        """Where an estimator without error would put the aircraft."""
        frame = self._procedures.frame._replace(origin_height_m=float(self.shift_m[2]))
        return frame.from_mission(self.aircraft.position_m)

    def receive(self, setpoint: Floats, stamp_s: float) -> None:
        """Take a setpoint and send it on. Raises `OptionError` if it is not finite."""
        self.setpoints.receive(setpoint, stamp_s, self.time_s)
        if not self._served:
            self._adapter.send_setpoint(self.setpoints.extrapolated(self.time_s)[:JERK])

    def receive_rates(self, command: Floats) -> None:
        """Raise `OptionError`, because real firmware is not sent rate commands."""
        raise OptionError("real firmware is sent only setpoints")

    def change_wind(self, setting: Setting) -> None:
        """Take the wind of a setting that is otherwise unchanged."""
        self.simulation.physics.set_wind(setting.plant.physics.wind_mps)

    def advance(self, duration_s: float) -> None:
        """Simulate `duration_s`. Raises `SimulatorError` on a crash or a firmware failure."""
        for _ in range(round(duration_s / PERIOD_S)):
            if self.setpoints.timed_out(self.time_s):
                self._reset_setpoints()
            self.relay.serve()
            self._procedures.advance()
            self.time_s += PERIOD_S
            if self._served:
                self.relay.serve()
            else:
                self._adapter.report_charge(float(self.aircraft.soc))
                self._adapter.poll(self.simulation.time_s)
            if self.simulation.crashed and self.aircraft.soc > 0:
                raise self._procedures.refusal("crashed the aircraft", 0.0)

    def close(self) -> None:
        """End the firmware, and free the port."""
        self.relay.close()
        self.simulation.close()

    def _is_ready(self) -> bool:
        self._adapter.poll(self.simulation.time_s)
        status, odometry = self._adapter.status(), self._adapter.measurements.odometry
        return bool(status.ready and status.home_m and status.origin and odometry)

    def _climb(self, height_m: float) -> None:
        """An operator takes off, and leaves the aircraft in its hold mode."""
        procedures, site, hover = self._procedures, self.simulation.site, np.zeros((JERK, 4))
        place_m = np.add(site.start_m, (0.0, 0.0, height_m))
        hover[0] = *procedures.frame.from_mission(place_m), math.remainder(site.yaw_rad, math.tau)
        hover[0, 2] = place_m[2] - self.shift_m[2]
        procedures.lift_off()
        procedures.fly_to(hover)
        procedures.retry_until_accepted(
            lambda: self.simulation.link.set_mode(FlightMode.HOLD), "hold"
        )
        procedures.setpoint = None

    def _reset_setpoints(self) -> None:
        self.setpoints = SetpointBuffer(np.zeros(3), 0.0)
