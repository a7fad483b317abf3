"""Flying whole trajectories: the energy paper's high-fidelity model."""

from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from typing import Any

import numpy as np

from mfrl_planner.arrays import Floats
from mfrl_planner.autopilot.stream_limits import controllers_of
from mfrl_planner.compiled.algebra import dot, put, vector, zero
from mfrl_planner.compiled.jit import inlined, kernel
from mfrl_planner.compiled.records import Table
from mfrl_planner.compiled.vectors import load, scratch, store
from mfrl_planner.environment import Environment
from mfrl_planner.errors import OptionError
from mfrl_planner.simulation.control.controller import Controller, outer_stride
from mfrl_planner.simulation.control.rotor_control import steer
from mfrl_planner.simulation.control.tracking import target_at, track
from mfrl_planner.simulation.disturbances import Disturbances
from mfrl_planner.simulation.physics.dynamics import advance, step_of
from mfrl_planner.simulation.physics.plant import STEP_S, whole_steps
from mfrl_planner.simulation.physics.state import Aircraft
from mfrl_planner.simulation.result import (
    CAUSES,
    CRASH,
    EMPTY_PACK,
    FLYING,
    LOST_M,
    LOST_TRACKING,
    TRACK_COLUMNS,
    FlightResult,
    result_of,
    write_track,
)
from mfrl_planner.simulation.setting import Setting, setting_of
from mfrl_planner.simulation.streamed import fly_model, stream_inputs, with_known_wind
from mfrl_planner.simulation.weather import in_weather, winds_along
from mfrl_planner.trajectory.polynomial import AXES, TERMS, Trajectory, load_piece
from mfrl_planner.vehicle.description import Vehicle

CRASH_DEPTH_M = 0.25  # a plan may skim the ground, which is not modelled
NO_DISTURBANCES = Disturbances()


def simulate(
    vehicle: Vehicle,
    trajectory: Trajectory,
    *,
    soc: float = 1.0,
    wind_mps: tuple[float, float] = (0.0, 0.0),
    environment: Environment | None = None,
    payload_kg: float = 0.0,
    battery_temperature_c: float | None = None,
    controller: Controller | None = None,
    disturbances: Disturbances = NO_DISTURBANCES,
    planned_for: Vehicle | None = None,
    step_s: float = STEP_S,
    record: bool = False,
) -> FlightResult:
    """Fly a trajectory in closed loop, under the model of the vehicle's autopilot.

    A vehicle that names no autopilot is flown by both models, and the worse flight is returned.

    Args:
        vehicle: The aircraft that flies.
        trajectory: The trajectory to follow. The aircraft starts in trim on it.
        soc: The state of charge at the start, from 0 to 1.
        wind_mps: The true velocity of the air, east and north.
        environment: A plan's `environment`, for its wind at each height and its mean air density.
        payload_kg: The true mass carried.
        battery_temperature_c: The pack's temperature, or None for the vehicle file's.
        controller: From `controller_of`. By default the controller knows the true conditions.
        disturbances: Gusts, model errors and delay, which the controller never knows.
        planned_for: The vehicle whose feed-forward is sent, if it is not `vehicle`.
        step_s: The longest integration step, at most 0.01.
        record: Whether to keep the full state in the result's `history`.

    Returns:
        The energy, the tracking errors, and the first failure if there was one.

    Raises:
        OptionError: If an argument is out of range, or the trajectory is malformed.
    """
    if environment is not None:
        pieces_of(trajectory)  # refuses a malformed one before it is sampled
        vehicle, wind_mps = in_weather(vehicle, wind_mps, environment, trajectory)
    setting = setting_of(
        vehicle, wind_mps, payload_kg, battery_temperature_c, controller, disturbances
    )
    return _flight(
        vehicle, setting, disturbances, soc, step_s, record, trajectory, planned_for, environment
    )


def simulate_many(
    vehicle: Vehicle,
    trajectories: Iterable[Trajectory],
    *,
    soc: float = 1.0,
    disturbances: Disturbances = NO_DISTURBANCES,
    step_s: float = STEP_S,
    threads: int = 1,
    **conditions: Any,
) -> list[FlightResult]:
    """Run `simulate` on each trajectory, in the same conditions.

    Args:
        vehicle: The aircraft that flies. The keywords not listed here are those of `simulate`.
        trajectories: The trajectories to follow.
        threads: How many flights run at once. The results do not depend on it.
        **conditions: The keywords of `setting_of`, such as `wind_mps` and `payload_kg`.

    Returns:
        A result for each trajectory, in order. To save memory, `track` keeps only its two ends.

    Raises:
        OptionError: If an argument is out of range, or a trajectory is malformed.
    """
    if threads < 1:
        raise OptionError(f"threads is {threads}, but must be at least 1")
    setting = setting_of(vehicle, **conditions, disturbances=disturbances)

    def fly(trajectory: Trajectory) -> FlightResult:
        flight = _flight(vehicle, setting, disturbances, soc, step_s, False, trajectory)
        return replace(flight, track=flight.track[[0, -1]])

    with ThreadPoolExecutor(threads) as pool:  # kernels release the interpreter's lock
        return list(pool.map(fly, trajectories))


def worst_of(flights: Iterable[FlightResult]) -> FlightResult:
    """Return the flight with the largest tracking error, among the failed ones if any failed."""
    return max(flights, key=lambda flight: (not flight.completed, flight.tracking_max_m))


def refuse_disturbances_if_ideal(disturbances: Disturbances) -> None:
    """Raise `OptionError` for gusts or link delay, which need the model of an autopilot."""
    if disturbances.gust_mps or disturbances.delay_s:
        raise OptionError("gusts and link delay need an autopilot: px4 or ardupilot, not ideal")


def _flight(
    vehicle: Vehicle,
    setting: Setting,
    disturbances: Disturbances,
    soc: float,
    step_s: float,
    record: bool,
    trajectory: Trajectory,
    planned_for: Vehicle | None = None,
    environment: Environment | None = None,
) -> FlightResult:
    pieces = pieces_of(trajectory)
    steps, length_s = whole_steps(trajectory.duration_s, step_s)
    first_mps = winds_along(environment, pieces[0, :3, 0])
    at_start = setting if first_mps is None else with_known_wind(setting, first_mps[0])
    if controllers := controllers_of(vehicle):
        inputs = stream_inputs(vehicle, setting, trajectory, disturbances, planned_for, environment)
        return worst_of(
            fly_model(
                parameters, setting, inputs, at_start.launch(pieces[:1], soc)[0], step_s, record
            )
            for parameters in controllers
        )
    refuse_disturbances_if_ideal(disturbances)
    rows = steps // outer_stride(length_s) + 2
    history = np.zeros(rows if record else 0, Aircraft.dtype)
    samples = np.empty((rows, len(TRACK_COLUMNS)))
    winds_mps = np.zeros((0, 3))
    if environment and environment.wind:
        times_s = np.arange(rows) * outer_stride(length_s) * length_s
        winds_mps = environment.wind_mps(trajectory.sample(times_s)[:, :3])
    aircraft, planned_m = at_start.launch(pieces[:1], soc)[0], np.empty((rows, 3))
    rows, done, lowest_v, cause, time_s = _fly(
        at_start,
        aircraft,
        trajectory.breaks_s,
        pieces,
        winds_mps,
        steps,
        length_s,
        samples,
        planned_m,
        history,
    )
    failure, recorded = (CAUSES[cause], time_s), history[:rows] if record else None
    result = result_of(aircraft, soc, samples[:rows], planned_m, done, failure, recorded)
    return replace(result, lowest_voltage_v=lowest_v, duration_s=done * length_s)


def pieces_of(trajectory: Trajectory) -> Floats:
    """Return a trajectory's coefficients, or raise `OptionError` if they are malformed.

    Kernels check no bounds, and users can build their own `Trajectory`.
    """
    pieces = np.ascontiguousarray(trajectory.coefficients, np.float64)
    if pieces.shape != (len(trajectory.durations_s), AXES, TERMS):
        raise OptionError(f"trajectory needs {AXES} x {TERMS} coefficients for each duration")
    if not (np.isfinite(pieces).all() and (trajectory.durations_s >= 0).all()):
        raise OptionError("trajectory needs finite coefficients, and no duration below 0")
    return pieces


@inlined
def failure_code(aircraft: Aircraft, target_height_m: float, squared_m2: float) -> int:
    """Return the failure code for this state and squared tracking error, or `FLYING`.

    The ground is at z = 0, or at the trajectory where that is lower. NaN counts as lost tracking.
    """
    if aircraft.position_m[2] < min(target_height_m, 0.0) - CRASH_DEPTH_M:
        return CRASH
    if not squared_m2 <= LOST_M * LOST_M:
        return LOST_TRACKING
    return EMPTY_PACK if aircraft.soc <= 0 else FLYING


@kernel
def _fly(
    setting: Setting,
    aircraft: Aircraft,
    breaks_s: Floats,
    pieces: Floats,
    winds_mps: Floats,
    steps: int,
    step_s: float,
    samples: Floats,
    planned_m: Floats,
    history: Table,
) -> tuple[int, int, float, int, float]:
    """Return the rows written, the steps, the lowest voltage, the first failure and its time.

    An empty pack is noted but does not end the flight, so that the charge needed is known.
    `winds_mps` is empty, or has a wind for each row, which is written into `setting`.
    """
    plant, pack, controller = setting
    position, yaw = scratch(TERMS, zero()), scratch(TERMS, 0.0)
    step, stride, piece, done, rows = step_of(plant, step_s), outer_stride(step_s), -1, 0, 0
    lowest_v, cause, failure_time_s = aircraft.voltage_v, FLYING, 0.0
    while True:
        time_s = done * step_s
        while piece + 1 < len(pieces) and time_s >= breaks_s[piece + 1]:
            piece += 1
            load_piece(pieces, piece, position, yaw)
        if len(winds_mps):
            put(plant.physics.wind_mps, load(winds_mps, rows))
            put(controller.model.physics.wind_mps, load(winds_mps, rows))
        target = target_at(controller.model.physics, position, yaw, time_s - breaks_s[piece])
        error = target.flight.position - vector(aircraft.position_m)
        code = failure_code(aircraft, target.flight.position.z, dot(error, error))
        if cause == FLYING:
            cause, failure_time_s = code, time_s
        write_track(samples, rows, aircraft)
        store(planned_m, rows, target.flight.position)
        if len(history):
            history[rows] = aircraft
        rows += 1
        if done == steps or code > EMPTY_PACK:
            return rows, done, lowest_v, cause, failure_time_s
        track(controller, aircraft, target)
        for _ in range(min(stride, steps - done)):
            steer(controller, step_s, aircraft)
            advance(plant, pack, step, aircraft)
            lowest_v, done = min(lowest_v, aircraft.voltage_v), done + 1
