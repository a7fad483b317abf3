"""The built-in autopilot: it follows setpoints or rates, in the modes of `FlightModes`."""

from mfrl_planner.arrays import Floats
from mfrl_planner.autopilot.controller import ControllerParameters
from mfrl_planner.autopilot.interface import AutopilotCommand, AutopilotStatus
from mfrl_planner.simulation.control.controller_model import ControllerModel, settled_model
from mfrl_planner.simulation.fleet import JERK, Fleet, checked_finite
from mfrl_planner.simulation.ground import heading_of
from mfrl_planner.simulation.live.flight_modes import TOUCHING_M, FlightModes
from mfrl_planner.simulation.live.setpoint_buffer import SetpointBuffer
from mfrl_planner.simulation.physics.state import Aircraft
from mfrl_planner.simulation.setting import Setting

RATES_TIMEOUT_S = 0.1  # held for longer, a turn would tumble the aircraft


class BuiltinAutopilot:
    """The built-in `SimulatedAutopilot`. It flies a fleet of one, which has ground."""

    def __init__(
        self,
        backend: Fleet,
        parameters: ControllerParameters | None = None,
        self_arming: bool = True,
    ) -> None:
        """`parameters` are of the firmware's model. Without them the controller is ideal.

        If it is `self_arming`, any setpoint that rises from the ground starts the motors.
        """
        self.backend = backend
        self.aircraft = backend.aircraft[0]
        self._parameters = parameters
        self._model: ControllerModel | None = None  # made anew whenever it takes over
        self.motors_on = bool(self.aircraft.position_m[2] > TOUCHING_M)
        self.modes = FlightModes(self.aircraft, self_arming)
        self._rates: tuple[float, Floats] | None = None  # with the time that they came
        self._hold()

    @property
    def time_s(self) -> float:
        """The simulated time."""
        return float(self.aircraft.time_s)

    def estimate(self) -> Aircraft:
        """Return the true state, because the built-in autopilot has no estimator."""
        return self.aircraft

    def status(self) -> AutopilotStatus:
        """Return the arming state, the mode, whether it has landed, and its home."""
        return self.modes.status(self.motors_on)

    def configuration(self) -> None:
        """Return None: its parameters are those of the vehicle file, and it has no fences."""

    def command(self, command: AutopilotCommand) -> None:
        """Arm, disarm, take off or change mode. Payload commands do nothing."""
        self.modes.command(command.request)

    def change_wind(self, setting: Setting) -> None:
        """Take the wind of a setting that is otherwise unchanged."""
        self.backend.setting = setting

    def receive(self, setpoint: Floats, stamp_s: float) -> None:
        """Take a setpoint, if in offboard mode. Raises `OptionError` if it is not finite."""
        checked_finite("it", setpoint)
        if self.modes.follows_setpoints:
            self.setpoints.receive(setpoint, stamp_s, self.time_s)

    def receive_rates(self, command: Floats) -> None:
        """Take thrust over mass (m/s2) and body rates (rad/s), which override setpoints."""
        checked_finite("it", command)
        self._rates = self.time_s, command

    @property
    def rates_age_s(self) -> float | None:
        """The age of the rate command in force, or None if there is none."""
        return None if self._rates is None else self.time_s - self._rates[0]

    def advance(self, duration_s: float) -> None:
        """Fly for `duration_s` on the rate command, the mode's own setpoint, or the stream."""
        if self._rates is not None:
            came_s, command = self._rates
            airborne = self.aircraft.position_m[2] > TOUCHING_M and self.aircraft.soc > 0
            if airborne and self.modes.follows_setpoints and self.time_s - came_s < RATES_TIMEOUT_S:
                self.backend.hold_rates(command[0], command[1:], duration_s)
                self._model = None
                return
            self._rates = None
            self._hold()
        if self.setpoints.timed_out(self.time_s):
            self._hold()
        touching = self.aircraft.position_m[2] <= TOUCHING_M
        if (target := self.modes.own_setpoint(duration_s)) is not None:
            self._hold()
            parked = touching and target[1, 2] <= 0
        else:
            target = self.setpoints.extrapolated(self.time_s)
            parked = touching and self.setpoints.rests_below(TOUCHING_M)
        self.motors_on = bool(self.aircraft.soc > 0 and self.modes.may_run_motors and not parked)
        missed_mps2 = self.aircraft.observer.missed_mps2
        if not self.motors_on:
            missed_mps2[:] = self.aircraft.observer.missed_rad_per_s2[:] = 0.0
            self.backend.drive(0.0, duration_s)
            self._model = None
            return
        if self._parameters is not None:
            self._model = self._model or settled_model(self._parameters, self.aircraft)
            self.backend.follow_model(self._model, target[:JERK], duration_s)
            return
        if touching:  # the observer must not take the ground's reaction for lift
            missed_mps2[2] = min(missed_mps2[2], 0.0)
        self.backend.follow(target, duration_s)

    def warm_up(self) -> None:
        """Load or compile the code. No time passes."""
        self.backend.warm_up()
        if self._parameters is not None:
            model = settled_model(self._parameters, self.aircraft)
            self.backend.follow_model(model, self.setpoints.latest[:JERK], 0.0)

    def _hold(self) -> None:
        self.setpoints = SetpointBuffer(self.aircraft.position_m, heading_of(self.aircraft))
