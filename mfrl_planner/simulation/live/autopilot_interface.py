"""What the simulator node needs of an aircraft with its autopilot, modelled or real."""

from typing import Protocol

from mfrl_planner.arrays import Floats
from mfrl_planner.autopilot.interface import AutopilotInterface
from mfrl_planner.simulation.live.setpoint_buffer import SetpointBuffer
from mfrl_planner.simulation.physics.state import Aircraft
from mfrl_planner.simulation.setting import Setting


class SimulatedAutopilot(AutopilotInterface, Protocol):
    """An aircraft and its autopilot. Its time is the sum of the durations given to `advance`."""

    aircraft: Aircraft  # the true state and the pack
    setpoints: SetpointBuffer

    @property
    def time_s(self) -> float:
        """The simulated time."""

    @property
    def motors_on(self) -> bool:
        """Whether the motors are running."""

    @property
    def rates_age_s(self) -> float | None:
        """The age of the rate command in force, if there is one."""

    def estimate(self) -> Aircraft:
        """Return the position, velocity, attitude and body rates that the autopilot reports."""

    def receive(self, setpoint: Floats, stamp_s: float) -> None:
        """Take a setpoint for `stamp_s`: rows of x, y, z, yaw, from position to acceleration."""

    def receive_rates(self, command: Floats) -> None:
        """Take a command of thrust over mass (m/s2) and three body rates (rad/s)."""

    def change_wind(self, setting: Setting) -> None:
        """Take the wind of a setting that is otherwise unchanged."""

    def advance(self, duration_s: float) -> None:
        """Let time pass. Raises `SimulatorError` if the simulation cannot go on."""
