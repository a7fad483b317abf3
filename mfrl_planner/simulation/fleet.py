"""Aircraft that are stepped from outside: by setpoints, by thrust and rates, or by rotor speeds."""

import numpy as np
from numpy.typing import ArrayLike

from mfrl_planner.arrays import Floats
from mfrl_planner.compiled.algebra import zero
from mfrl_planner.compiled.jit import inner, kernel
from mfrl_planner.compiled.records import Table
from mfrl_planner.compiled.vectors import load, scratch
from mfrl_planner.errors import OptionError
from mfrl_planner.simulation.control.controller import OUTER_PERIOD_S, outer_stride
from mfrl_planner.simulation.control.controller_model import ControllerModel, fly_setpoint
from mfrl_planner.simulation.control.rotor_control import steer
from mfrl_planner.simulation.control.tracking import hold_rates, target_at, track
from mfrl_planner.simulation.physics.dynamics import IntegrationStep, advance, step_of
from mfrl_planner.simulation.physics.plant import STEP_S, whole_steps
from mfrl_planner.simulation.setting import Setting
from mfrl_planner.trajectory.polynomial import (
    AXES,
    STATE_ORDERS,
    TERMS,
    YAW,
    load_piece,
    taylor_pieces,
)

ACCELERATION, JERK = 2, 3
MAX_STREAM_GAP_S = 0.1
NO_ERRORS = np.zeros((2, 3))


class Fleet:
    """Any number of aircraft of one type, advanced together by the caller.

    A setpoint is as `State.derivatives` gives it: rows of x, y, z, yaw, from position to snap.
    Missing rows are zero, except that jerk is inferred in a stream that ends at acceleration.
    Each method takes one command for each aircraft, or one for all. It raises `OptionError` if
    the command has the wrong shape or is not finite, or if the duration is not above 0.

    Attributes:
        aircraft: An `Aircraft` record for each, to read or to change.
        setting: Replace it to change the wind or the payload in flight.
    """

    def __init__(
        self, setting: Setting, setpoints: ArrayLike, *, soc: float = 1.0, step_s: float = STEP_S
    ) -> None:
        """Start one aircraft in trim on each setpoint, with the state of charge `soc`."""
        self.setting = setting
        self.step_s = step_s
        self.aircraft: Table = setting.launch(_as_pieces(setpoints), soc)
        self._last_times_s = np.full(len(self.aircraft), np.inf)
        self._last_halves_mps2 = np.zeros((len(self.aircraft), YAW))

    def follow(self, setpoints: ArrayLike, duration_s: float) -> None:
        """Track the setpoints for `duration_s`, extrapolating each by its own derivatives."""
        pieces = self._for_each("setpoints", _as_pieces(setpoints), AXES, TERMS)
        steps = whole_steps(duration_s, self.step_s)
        if np.shape(setpoints)[-2:] == (ACCELERATION + 1, AXES):
            self._infer_jerk(pieces)
        self._fly_pieces(pieces, *steps)
        self._meet_ground()

    def hold_rates(
        self, thrusts_mps2: ArrayLike, rates_rad_per_s: ArrayLike, duration_s: float
    ) -> None:
        """Hold a collective thrust over mass and three body rates for `duration_s`."""
        thrusts = self._for_each("thrusts_mps2", thrusts_mps2)
        rates = self._for_each("rates_rad_per_s", rates_rad_per_s, 3)
        steps = whole_steps(duration_s, self.step_s)
        self._fly_rates(thrusts, rates, *steps)

    def follow_model(
        self,
        model: ControllerModel,
        setpoint: Floats,
        duration_s: float,
        errors: Floats = NO_ERRORS,
    ) -> None:
        """Fly the first aircraft under the model of an autopilot, for a multiple of 10 ms.

        The setpoint ends at acceleration. `errors` has the estimator's error of position (m) and
        of velocity (m/s).
        """
        steps, step_s = whole_steps(OUTER_PERIOD_S, self.step_s)
        steps *= round(duration_s / OUTER_PERIOD_S)
        self._fly_model(model, checked_finite("setpoint", setpoint), errors, steps, step_s)
        self._meet_ground()

    def drive(self, rotor_speeds_rad_per_s: ArrayLike, duration_s: float) -> None:
        """Command the rotor speeds directly for `duration_s`, with no controller."""
        count, steps = self.setting.plant.physics.rotor_count, whole_steps(duration_s, self.step_s)
        commands = self._for_each("rotor_speeds_rad_per_s", rotor_speeds_rad_per_s, count)
        self.aircraft["rotor_commands_rad_per_s"][:, :count] = commands
        self._fly_motors(*steps)

    def warm_up(self) -> None:
        """Load or compile the code of `follow` and `drive`. No time passes."""
        self._fly_pieces(np.zeros((len(self.aircraft), AXES, TERMS)), 0, self.step_s)
        self._fly_motors(0, self.step_s)

    def _meet_ground(self) -> None:
        """Apply the ground after following a setpoint. A plain fleet has none."""

    # GazeboFleet overrides the four _fly methods.
    def _fly_pieces(self, pieces: Floats, steps: int, step_s: float) -> None:
        _follow(self.setting, self.aircraft, pieces, steps, step_s)

    def _fly_rates(self, thrusts_mps2: Floats, rates: Floats, steps: int, step_s: float) -> None:
        _hold_rates(self.setting, self.aircraft, thrusts_mps2, rates, steps, step_s)

    def _fly_model(
        self, model: ControllerModel, setpoint: Floats, errors: Floats, steps: int, step_s: float
    ) -> None:
        fly_setpoint(model, self.setting, self.aircraft[0], setpoint, errors, steps, step_s)

    def _fly_motors(self, steps: int, step_s: float) -> None:
        _drive(self.setting, self.aircraft, steps, step_s)

    def _infer_jerk(self, pieces: Floats) -> None:
        """Differentiate the stream's acceleration, so that the aircraft starts to tilt on time."""
        times_s, halves_mps2 = self.aircraft["time_s"].copy(), pieces[:, :YAW, ACCELERATION]
        gaps_s = (times_s - self._last_times_s)[:, None]
        gaps_s[(gaps_s <= 0) | (gaps_s > MAX_STREAM_GAP_S)] = np.inf
        pieces[:, :YAW, JERK] = (halves_mps2 - self._last_halves_mps2) / (JERK * gaps_s)
        self._last_times_s, self._last_halves_mps2 = times_s, halves_mps2

    def _for_each(self, name: str, given: ArrayLike, *shape: int) -> Floats:
        values = np.empty((len(self.aircraft), *shape))
        try:
            values[:] = given
        except ValueError:
            raise OptionError(f"{name} does not fit {len(values)} aircraft") from None
        return checked_finite(name, values)


def checked_finite(name: str, values: Floats) -> Floats:
    """Return the values, or raise an `OptionError` that cites `name` unless all are finite."""
    if not np.isfinite(values).all():
        raise OptionError(f"{name} holds a value that is not a finite number")
    return values


def _as_pieces(setpoints: ArrayLike) -> Floats:
    """Return each setpoint's Taylor coefficients."""
    rows = np.array(setpoints, np.float64, ndmin=3)
    if rows.ndim > 3 or not 0 < rows.shape[1] <= STATE_ORDERS or rows.shape[2] != AXES:
        raise OptionError(f"setpoints must each be 1 to {STATE_ORDERS} rows of x, y, z, yaw")
    return taylor_pieces(checked_finite("setpoints", rows))


@inner
def _fly_demands(setting: Setting, fleet: Table, steps: int, step: IntegrationStep) -> None:
    """Step the aircraft in turn, because the processor can overlap independent steps."""
    for _ in range(steps):
        for index in range(len(fleet)):
            steer(setting.controller, step.length_s, fleet[index])
        for index in range(len(fleet)):
            advance(setting.plant, setting.pack, step, fleet[index])


@kernel
def _follow(setting: Setting, fleet: Table, pieces: Floats, steps: int, step_s: float) -> None:
    plant, _, controller = setting
    position, yaw, step = scratch(TERMS, zero()), scratch(TERMS, 0.0), step_of(plant, step_s)
    stride = outer_stride(step_s)
    for done in range(0, steps, stride):
        for index in range(len(fleet)):
            load_piece(pieces, index, position, yaw)
            target = target_at(controller.model.physics, position, yaw, done * step_s)
            track(controller, fleet[index], target)
        _fly_demands(setting, fleet, min(stride, steps - done), step)


@kernel
def _hold_rates(
    setting: Setting, fleet: Table, thrusts_mps2: Floats, rates: Floats, steps: int, step_s: float
) -> None:
    plant, _, controller = setting
    step, stride = step_of(plant, step_s), outer_stride(step_s)
    for done in range(0, steps, stride):
        for index in range(len(fleet)):
            hold_rates(controller, fleet[index], thrusts_mps2[index], load(rates, index))
        _fly_demands(setting, fleet, min(stride, steps - done), step)


@kernel
def _drive(setting: Setting, fleet: Table, steps: int, step_s: float) -> None:
    step = step_of(setting.plant, step_s)
    for _ in range(steps):
        for index in range(len(fleet)):
            advance(setting.plant, setting.pack, step, fleet[index])
