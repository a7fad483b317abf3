"""Flying a whole trajectory in Gazebo."""

import math
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from mfrl_planner.arrays import Floats
from mfrl_planner.autopilot.controller import ControllerParameters
from mfrl_planner.autopilot.feed_forward import STREAM_PERIOD_S
from mfrl_planner.autopilot.stream_limits import controllers_of
from mfrl_planner.environment import Environment
from mfrl_planner.simulation.closed_loop import (
    NO_DISTURBANCES,
    failure_code,
    pieces_of,
    refuse_disturbances_if_ideal,
    worst_of,
)
from mfrl_planner.simulation.control.controller_model import settled_model
from mfrl_planner.simulation.disturbances import Disturbances
from mfrl_planner.simulation.gazebo.fleet import GAZEBO_STEP_S, GazeboFleet
from mfrl_planner.simulation.physics.plant import whole_steps
from mfrl_planner.simulation.result import (
    CAUSES,
    EMPTY_PACK,
    FLYING,
    FlightResult,
    result_of,
    track_of,
)
from mfrl_planner.simulation.setting import setting_of
from mfrl_planner.simulation.streamed import (
    StreamInputs,
    stream_failure_code,
    stream_inputs,
    with_known_wind,
    with_wind,
)
from mfrl_planner.simulation.weather import in_weather, winds_along
from mfrl_planner.trajectory.polynomial import Trajectory
from mfrl_planner.vehicle.description import Vehicle

# At each setpoint: the planned position, and the failure code.
Samples = Iterator[tuple[Floats, int]]


def simulate_in_gazebo(
    vehicle: Vehicle,
    trajectory: Trajectory,
    *,
    soc: float = 1.0,
    step_s: float = GAZEBO_STEP_S,
    record: bool = False,
    disturbances: Disturbances = NO_DISTURBANCES,
    wind_mps: tuple[float, float] = (0.0, 0.0),
    environment: Environment | None = None,
    **conditions: Any,
) -> FlightResult:
    """Do as `simulate`, with Gazebo's physics, and a setpoint and a sample every 20 ms.

    `conditions` are the keywords of `setting_of`. The other arguments are those of `simulate`.

    Raises:
        SimulatorError: If Gazebo is not installed, or fails.
        OptionError: If an argument is out of range, or the trajectory is malformed.
    """
    pieces_of(trajectory)  # refuses a malformed one
    vehicle, wind_mps = in_weather(vehicle, wind_mps, environment, trajectory)
    setting = setting_of(vehicle, wind_mps, **conditions, disturbances=disturbances)
    start = trajectory.states(np.zeros(1))[0]
    first_mps = winds_along(environment, start[0, :3])
    at_start = setting if first_mps is None else with_known_wind(setting, first_mps[0])

    def fly(follow: Callable[..., Samples], *arguments: Any) -> FlightResult:
        with GazeboFleet(at_start, start, soc=soc, step_s=step_s) as fleet:
            return _result(fleet, follow(fleet, *arguments), record)

    if controllers := controllers_of(vehicle):
        inputs = stream_inputs(vehicle, setting, trajectory, disturbances, None, environment)
        return worst_of(fly(_follow_model, parameters, inputs) for parameters in controllers)
    refuse_disturbances_if_ideal(disturbances)
    return fly(_follow_exactly, trajectory, environment)


def _follow_exactly(
    fleet: GazeboFleet, trajectory: Trajectory, environment: Environment | None
) -> Samples:
    aircraft, step_s = fleet.aircraft[0], fleet.step_s
    steps, _ = whole_steps(trajectory.duration_s, step_s)
    marks = np.append(np.arange(0, steps, round(STREAM_PERIOD_S / step_s)), steps)
    setpoints = trajectory.states(step_s * marks)
    winds_mps = winds_along(environment, setpoints[:, 0, :3])
    for row, setpoint in enumerate(setpoints):
        if row:
            if winds_mps is not None:
                fleet.setting = with_known_wind(fleet.setting, winds_mps[row - 1])
            fleet.follow(setpoints[row - 1], step_s * (marks[row] - marks[row - 1]))
        error_m = aircraft.position_m - setpoint[0, :3]
        yield setpoint[0, :3], failure_code(aircraft, setpoint[0, 2], error_m @ error_m)


def _follow_model(
    fleet: GazeboFleet, parameters: ControllerParameters, inputs: StreamInputs
) -> Samples:
    aircraft, lost_s = fleet.aircraft[0], 0.0
    model = settled_model(parameters, aircraft)
    for row, planned_m in enumerate(inputs.planned_m):
        error_m = math.dist(aircraft.position_m, planned_m)
        code, lost_s = stream_failure_code(aircraft, error_m, inputs.ground_m, lost_s)
        yield planned_m, code
        if (inputs.winds_mps[row] != fleet.setting.plant.physics.wind_mps).any():
            fleet.setting = with_wind(fleet.setting, inputs.winds_mps[row])
        fleet.follow_model(model, inputs.setpoints[row], STREAM_PERIOD_S, inputs.errors[row])


def _result(fleet: GazeboFleet, progress: Samples, record: bool) -> FlightResult:
    soc, cause, failure_time_s = float(fleet.aircraft[0].soc), FLYING, 0.0
    rows, planned_m = [], []
    for position_m, code in progress:
        rows.append(fleet.aircraft.copy())
        planned_m.append(position_m)
        if cause == FLYING:
            cause, failure_time_s = code, float(rows[-1][0].time_s)
        if code > EMPTY_PACK:
            break
    history = np.concatenate(rows)
    steps = round(history["time_s"][-1] / fleet.step_s)
    failure = CAUSES[cause], failure_time_s
    track, recorded = track_of(history), history if record else None
    return result_of(history[-1], soc, track, np.array(planned_m), steps, failure, recorded)
