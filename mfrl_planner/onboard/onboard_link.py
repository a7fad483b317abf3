"""A simulated aircraft as the onboard computer sees it: through a link, in the odometry's frame."""

from dataclasses import replace
from typing import TYPE_CHECKING, cast

import numpy as np

from mfrl_planner.arrays import Floats
from mfrl_planner.autopilot.interface import (
    AutopilotCommand,
    AutopilotConfiguration,
    AutopilotStatus,
    CommandKind,
)
from mfrl_planner.autopilot.link.modes import FlightMode
from mfrl_planner.onboard.scenario import Scenario
from mfrl_planner.simulation.live.autopilot_interface import SimulatedAutopilot
from mfrl_planner.simulation.physics.state import Aircraft

if TYPE_CHECKING:
    from mfrl_planner.simulation.firmware.autopilot import FirmwareAutopilot


class OnboardLink:
    """Applies the scenario's ground height and faults. With firmware, it injects real faults."""

    def __init__(self, autopilot: SimulatedAutopilot, scenario: Scenario) -> None:
        self._autopilot, self._scenario = autopilot, scenario
        self._firmware = cast("FirmwareAutopilot", autopilot) if scenario.firmware else None
        self._shift_m = np.array([0.0, 0.0, scenario.ground_up_m])
        if self._firmware and not scenario.mavlink_port:
            self._shift_m += self._firmware.shift_m
        self._error_m, self._resets = np.zeros(3), 0  # of the built-in model's estimate
        self._last_heard = autopilot.status()
        self.change(scenario)

    def change(self, scenario: Scenario) -> None:
        """Take `link_up` and `gnss_offset_east_m` from a changed scenario."""
        self._scenario, east_m = scenario, scenario.gnss_offset_east_m
        if self._firmware:
            self._firmware.relay.up = scenario.link_up
            self._firmware.simulation.receiver.offset_m[0] = east_m
        elif east_m != self._error_m[0]:
            self._error_m[0], self._resets = east_m, self._resets + 1

    def switch_mode(self, name: str) -> None:
        """Change the mode as a pilot's switch does, which works while the link is down."""
        if self._firmware:
            self._firmware.simulation.link.set_mode(FlightMode[name.upper()])
        else:
            self._autopilot.command(AutopilotCommand(CommandKind[name.upper()]))

    def status(self) -> AutopilotStatus:
        """Return the status in the odometry's frame; while the link is down, the last one."""
        if self._scenario.link_up:
            self._last_heard = self._autopilot.status()
        status, origin = self._last_heard, self._scenario.origin
        altitude_m = status.origin.altitude_m if status.origin else origin.altitude_m
        home_m = None
        if status.home_m is not None:
            east_m, north_m, up_m = (self._shift_m + status.home_m).tolist()
            home_m = east_m, north_m, up_m
        return replace(
            status,
            connected=status.connected and self._scenario.link_up,
            home_m=home_m,
            origin=origin._replace(altitude_m=altitude_m - float(self._shift_m[2])),
            reset_count=status.reset_count + self._resets,
        )

    def configuration(self) -> AutopilotConfiguration | None:
        """Return the autopilot's configuration, with its fences in the odometry's frame."""
        if (configuration := self._autopilot.configuration()) is None:
            return None
        fences = tuple(fence.shifted(self._shift_m[:2]) for fence in configuration.fences)
        return replace(configuration, fences=fences)

    def estimate(self) -> Aircraft:
        """The state that the odometry shows."""
        estimate = np.array([self._autopilot.estimate()])[0]
        estimate.position_m[:] += self._shift_m + self._error_m
        return estimate

    def truth(self) -> Aircraft:
        """The true state, in the frame that the odometry had before any reset."""
        truth = np.array([self._autopilot.aircraft])[0]
        position_m = self._firmware.true_position_m() if self._firmware else truth.position_m
        truth.position_m[:] = position_m + self._shift_m
        return truth

    def command(self, command: AutopilotCommand) -> None:
        """Pass a command to the autopilot, unless the link is down."""
        if self._scenario.link_up:
            self._autopilot.command(command)

    def receive(self, setpoint: Floats, stamp_s: float) -> None:
        """Pass on a setpoint given in the odometry's frame, unless the link is down."""
        if self._scenario.link_up:
            setpoint = setpoint.copy()
            setpoint[0, :3] -= self._shift_m + self._error_m
            self._autopilot.receive(setpoint, stamp_s)

    def receive_rates(self, command: Floats) -> None:
        """Pass on a command of thrust over mass and body rates, unless the link is down."""
        if self._scenario.link_up:
            self._autopilot.receive_rates(command)
