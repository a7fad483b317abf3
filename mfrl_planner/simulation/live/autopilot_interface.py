"""What the simulator node needs of an aircraft with its autopilot, modelled or real."""

from typing import Protocol

from mfrl_planner.arrays import Floats
from mfrl_planner.autopilot.interface import AutopilotInterface
from mfrl_planner.simulation.physics.state import Aircraft
from mfrl_planner.simulation.setting import Setting


class SimulatedAutopilot(AutopilotInterface, Protocol):
    """Times are the sum of all that `advance` was given."""

    aircraft: Aircraft  # the true state and the pack

    @property
    def motors_on(self) -> bool: ...

    @property
    def streaming(self) -> bool:
        """Whether setpoints are arriving."""

    @property
    def periods_behind(self) -> float:
        """The last setpoint's age, in periods of its stream."""

    @property
    def rates_age_s(self) -> float | None:
        """The age of the rate command in force, if there is one."""

    def estimate(self) -> Aircraft:
        """Position, velocity, attitude and body rates, as the autopilot reports them."""

    def receive(self, setpoint: Floats, stamp_s: float) -> None:
        """Rows of x, y, z, yaw, from position to acceleration, as they were at the stamp."""

    def receive_rates(self, command: Floats) -> None:
        """Thrust over mass, and body rates."""

    def change_wind(self, setting: Setting) -> None:
        """Take the wind of a setting that is otherwise unchanged."""

    def advance(self, duration_s: float) -> None:
        """Let time pass. Raises `SimulatorError` if the simulation cannot go on."""
