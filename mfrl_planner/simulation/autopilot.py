"""What an autopilot does with a stream of setpoints: take off, follow, hold and land."""

import math

import numpy as np

from mfrl_planner.arrays import Floats
from mfrl_planner.autopilot.controller import ControllerParameters
from mfrl_planner.errors import OptionError
from mfrl_planner.simulation.controller_model import ControllerModel, settled_model
from mfrl_planner.simulation.fleet import ACCELERATION, JERK, LONGEST_STREAM_GAP_S, Fleet
from mfrl_planner.simulation.ground import heading_of
from mfrl_planner.trajectory.polynomial import AXES, YAW

SETPOINT_TIMEOUT_S = 0.6  # a stream at 2 Hz, the least that PX4 takes, still counts
RATES_TIMEOUT_S = 0.1  # held for longer, a turn would tumble the aircraft
TOUCHING_M = 0.01
LEAST_CLIMB_MPS, LEAST_SKIM_MPS = 1e-3, 0.05


class Autopilot:
    """It flies a fleet of one, which has ground. Times are seconds since that was made."""

    _setpoint: Floats
    _stamp_s: float | None
    _period_s: float

    def __init__(self, backend: Fleet, parameters: ControllerParameters | None = None) -> None:
        """`parameters` are of the firmware's model. Without them the controller is ideal."""
        self.backend = backend
        self.aircraft = backend.aircraft[0]
        self._parameters = parameters
        self._model: ControllerModel | None = None  # made anew whenever it takes over
        self.motors_on = bool(self.aircraft.position_m[2] > TOUCHING_M)
        self._rates: tuple[float, Floats] | None = None  # with the time that they came
        self._hold()

    @property
    def time_s(self) -> float:
        return float(self.aircraft.time_s)

    @property
    def streaming(self) -> bool:
        return self._stamp_s is not None

    @property
    def periods_behind(self) -> float:
        """The last setpoint's age, in the stream's shortest gap; 0 until that is known."""
        return 0.0 if self._stamp_s is None else (self.time_s - self._stamp_s) / self._period_s

    def receive(self, setpoint: Floats, stamp_s: float) -> None:
        """Rows of x, y, z, yaw, from position to acceleration, as they were at the stamp.

        A stamp that is far from now is on some other clock, and the time of arrival stands for it.
        """
        _check_finite(setpoint)
        if not abs(stamp_s - self.time_s) < SETPOINT_TIMEOUT_S:
            stamp_s = self.time_s
        rows = np.vstack([setpoint, np.zeros(AXES)])
        gap_s = 0.0 if self._stamp_s is None else stamp_s - self._stamp_s
        if gap_s > 1e-3:
            self._period_s = min(self._period_s, gap_s)
            if gap_s <= LONGEST_STREAM_GAP_S:  # a slow aircraft must start to tilt on time
                rows[JERK, :YAW] = (rows - self._setpoint)[ACCELERATION, :YAW] / gap_s
        self._setpoint, self._stamp_s = rows, stamp_s

    def receive_rates(self, command: Floats) -> None:
        """Thrust over mass, and body rates. While these come, they go before any setpoint."""
        _check_finite(command)
        self._rates = self.time_s, command

    @property
    def rates_age_s(self) -> float | None:
        return None if self._rates is None else self.time_s - self._rates[0]

    def advance(self, duration_s: float) -> None:
        if self._rates is not None:
            came_s, command = self._rates
            airborne = self.aircraft.position_m[2] > TOUCHING_M and self.aircraft.soc > 0
            if airborne and self.time_s - came_s < RATES_TIMEOUT_S:
                self.backend.hold_rates(command[0], command[1:], duration_s)
                self._model = None
                return
            self._rates = None
            self._hold()
        target = self._target()
        touching = self.aircraft.position_m[2] <= TOUCHING_M
        # By the setpoint as it was sent: moved on, the end of a landing would rise again.
        parked = touching and _is_grounded(self._setpoint)
        self.motors_on = bool(self.aircraft.soc > 0 and not parked)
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
        if touching:  # the ground's push is no lift to count on
            missed_mps2[2] = min(missed_mps2[2], 0.0)
        self.backend.follow(target, duration_s)

    def warm_up(self) -> None:
        """Load or compile the code. No time passes."""
        self.backend.warm_up()
        if self._parameters is not None:
            model = settled_model(self._parameters, self.aircraft)
            self.backend.follow_model(model, self._setpoint[:JERK], 0.0)

    def _target(self) -> Floats:
        """The last setpoint, moved on to now by its own derivatives."""
        if self._stamp_s is None:
            return self._setpoint
        age_s = self.time_s - self._stamp_s
        if age_s > SETPOINT_TIMEOUT_S:
            self._hold()
            return self._setpoint
        if age_s > LONGEST_STREAM_GAP_S:
            self._setpoint[JERK] = 0.0
        first, second, third = age_s, age_s**2 / 2, age_s**3 / 6
        shift = [[1, first, second, third], [0, 1, first, second], [0, 0, 1, first], [0, 0, 0, 1]]
        return np.array(shift) @ self._setpoint

    def _hold(self) -> None:
        self._setpoint = np.zeros((JERK + 1, AXES))
        self._setpoint[0] = *self.aircraft.position_m, heading_of(self.aircraft)
        self._stamp_s = None
        self._period_s = math.inf


def _check_finite(values: Floats) -> None:
    if not np.isfinite(values).all():
        raise OptionError("it holds a value that is not a finite number")


def _is_grounded(setpoint: Floats) -> bool:
    east_mps, north_mps, up_mps, _ = setpoint[1]
    still = up_mps < LEAST_CLIMB_MPS and math.hypot(east_mps, north_mps) < LEAST_SKIM_MPS
    return bool(still and setpoint[0, 2] <= TOUCHING_M)
