"""A plan streamed to the model of an autopilot, as the executor would stream it."""

import math
from typing import NamedTuple

import numpy as np

from mfrl_planner.arrays import Floats
from mfrl_planner.autopilot.controller import ControllerParameters
from mfrl_planner.autopilot.feed_forward import STREAM_PERIOD_S, FeedForward, stream_times_s
from mfrl_planner.autopilot.tracking_error import position_error_m
from mfrl_planner.compiled.algebra import norm, put, vector, zero
from mfrl_planner.compiled.jit import inlined, kernel
from mfrl_planner.compiled.records import Table
from mfrl_planner.compiled.vectors import load
from mfrl_planner.environment import Environment
from mfrl_planner.errors import OptionError
from mfrl_planner.mission.ground import is_below_ground
from mfrl_planner.simulation.control.controller import OUTER_PERIOD_S, Controller
from mfrl_planner.simulation.control.controller_model import (
    ControllerModel,
    estimator_errors,
    fly_setpoint,
    settled_model,
)
from mfrl_planner.simulation.disturbances import Disturbances
from mfrl_planner.simulation.physics.plant import Plant, whole_steps
from mfrl_planner.simulation.physics.state import Aircraft
from mfrl_planner.simulation.result import (
    CAUSES,
    CRASH,
    EMPTY_PACK,
    FLYING,
    LOST_M,
    LOST_S,
    LOST_TRACKING,
    TRACK_COLUMNS,
    FlightResult,
    result_of,
    write_track,
)
from mfrl_planner.simulation.setting import Setting
from mfrl_planner.simulation.weather import winds_along
from mfrl_planner.trajectory.polynomial import Trajectory
from mfrl_planner.vehicle.description import Vehicle

MAX_STREAM_S = 12 * 3600.0
CRASH_SPEED_MPS = 2.5


class StreamInputs(NamedTuple):
    """The inputs of a streamed flight. Each array has a row for each setpoint."""

    setpoints: Floats  # as the autopilot gets them, after the link's delay
    planned_m: Floats
    winds_mps: Floats
    errors: Floats  # of the estimator
    ground_m: float  # no ground is known for a plan that goes below z = 0


def stream_inputs(
    vehicle: Vehicle,
    setting: Setting,
    trajectory: Trajectory,
    disturbances: Disturbances,
    planned_for: Vehicle | None = None,
    environment: Environment | None = None,
) -> StreamInputs:
    """Return the setpoints, winds and estimator errors of a flight along this trajectory.

    The feed-forward is for the aircraft and wind in the controller's model.
    """
    refuse_long_stream(trajectory)
    times_s = stream_times_s(trajectory)
    feed_forward = FeedForward(planned_for or vehicle, setting.controller.model.physics)
    setpoints = feed_forward.setpoints(
        trajectory.states(times_s - disturbances.delay_s), STREAM_PERIOD_S
    )
    planned_m, count = trajectory.sample(times_s)[:, :3].copy(), len(times_s)
    lowest_m = min(float(planned_m[:, 2].min()), 0.0)
    winds_mps = winds_along(environment, planned_m)
    winds_mps = setting.plant.physics.wind_mps if winds_mps is None else winds_mps
    return StreamInputs(
        setpoints,
        planned_m,
        winds_mps + disturbances.gusts_mps(count, STREAM_PERIOD_S),
        estimator_errors(position_error_m(vehicle), count, STREAM_PERIOD_S, disturbances.seed),
        -math.inf if is_below_ground(lowest_m) else lowest_m,
    )


def refuse_long_stream(trajectory: Trajectory) -> None:
    """Raise `OptionError` if the trajectory lasts longer than `MAX_STREAM_S`."""
    if trajectory.duration_s > MAX_STREAM_S:
        raise OptionError(
            f"the plan lasts {trajectory.duration_s / 3600:.1f} h, past the limit of "
            f"{MAX_STREAM_S / 3600:g} h for a flight under an autopilot"
        )


def with_wind(setting: Setting, wind_mps: Floats) -> Setting:
    """Return a copy of the setting with another wind: east, north and up."""
    plant = np.array([setting.plant], Plant.dtype)[0]
    plant.physics.wind_mps = wind_mps
    return setting._replace(plant=plant)


def with_known_wind(setting: Setting, wind_mps: Floats) -> Setting:
    """Like `with_wind`, but the ideal controller knows the wind too."""
    controller = np.array([setting.controller], Controller.dtype)[0]
    controller.model.physics.wind_mps = wind_mps
    return with_wind(setting, wind_mps)._replace(controller=controller)


def fly_model(
    parameters: ControllerParameters,
    setting: Setting,
    inputs: StreamInputs,
    aircraft: Aircraft,
    step_s: float,
    record: bool,
) -> FlightResult:
    """Fly the stream under one autopilot model in the built-in physics, starting at `aircraft`."""
    count, soc = len(inputs.setpoints), float(aircraft.soc)
    track = np.empty((count, len(TRACK_COLUMNS)))
    history = np.zeros(count if record else 0, Aircraft.dtype)
    steps, length_s = whole_steps(OUTER_PERIOD_S, step_s)
    steps *= round(STREAM_PERIOD_S / OUTER_PERIOD_S)
    model = settled_model(parameters, aircraft)
    setting = with_wind(setting, inputs.winds_mps[0])  # a copy, since the kernel writes the gusts
    rows, cause, time_s = _fly(model, setting, aircraft, inputs, steps, length_s, track, history)
    failure, recorded = (CAUSES[cause], time_s), history[:rows] if record else None
    return result_of(
        aircraft, soc, track[:rows], inputs.planned_m, (rows - 1) * steps, failure, recorded
    )


@inlined
def stream_failure_code(
    aircraft: Aircraft, error_m: float, ground_m: float, lost_s: float
) -> tuple[int, float]:
    """Return the failure code at this setpoint, and the seconds since tracking was lost."""
    lost_s = 0.0 if error_m <= LOST_M else lost_s + STREAM_PERIOD_S
    velocity = aircraft.velocity_mps
    fast = velocity[0] ** 2 + velocity[1] ** 2 + velocity[2] ** 2 > CRASH_SPEED_MPS**2
    if aircraft.position_m[2] < ground_m and fast:
        return CRASH, lost_s
    if lost_s > LOST_S:
        return LOST_TRACKING, lost_s
    return EMPTY_PACK if aircraft.soc <= 0 else FLYING, lost_s


@kernel
def _fly(
    model: ControllerModel,
    setting: Setting,
    aircraft: Aircraft,
    inputs: StreamInputs,
    steps: int,
    step_s: float,
    track: Floats,
    history: Table,
) -> tuple[int, int, float]:
    """Return the number of rows written, the first failure's code, and its time."""
    cause, failure_time_s, lost_s, row = FLYING, 0.0, 0.0, 0
    while True:
        error_m = norm(vector(aircraft.position_m) - load(inputs.planned_m, row))
        code, lost_s = stream_failure_code(aircraft, error_m, inputs.ground_m, lost_s)
        if aircraft.position_m[2] < inputs.ground_m and aircraft.velocity_mps[2] < 0:
            aircraft.position_m[2] = inputs.ground_m
            put(aircraft.velocity_mps, zero())
        write_track(track, row, aircraft)
        if len(history):
            history[row] = aircraft
        if cause == FLYING:
            cause, failure_time_s = code, aircraft.time_s
        if row == len(track) - 1 or code > EMPTY_PACK:
            return row + 1, cause, failure_time_s
        put(setting.plant.physics.wind_mps, load(inputs.winds_mps, row))
        fly_setpoint(
            model, setting, aircraft, inputs.setpoints[row], inputs.errors[row], steps, step_s
        )
        row += 1
