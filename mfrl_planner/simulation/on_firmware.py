"""A plan or a mission flown by real firmware, with the same result as `simulate` gives."""

import math
from collections.abc import Callable
from functools import partial
from typing import TypedDict, Unpack

import numpy as np
from numpy.typing import ArrayLike

from mfrl_planner.arrays import Floats
from mfrl_planner.autopilot.feed_forward import setpoint_stream, stream_times_s
from mfrl_planner.energy.weather import weather_environment
from mfrl_planner.environment import Environment
from mfrl_planner.errors import MissionError, OptionError
from mfrl_planner.mission.mission import MIN_SPEED_MPS, Mission
from mfrl_planner.simulation.disturbances import Disturbances
from mfrl_planner.simulation.firmware.mission_items import (
    items_of,
    numbered_for,
    read_items,
    with_default_speed,
)
from mfrl_planner.simulation.firmware.mission_mode import fly_items
from mfrl_planner.simulation.firmware.procedures import FlightProcedures
from mfrl_planner.simulation.firmware.runner.program import PathLike, autopilot_of
from mfrl_planner.simulation.firmware.site import FlightSite, site_under
from mfrl_planner.simulation.firmware.sitl import FirmwareSimulation
from mfrl_planner.simulation.firmware.streaming import checked_setpoints, fly_stream
from mfrl_planner.simulation.result import FlightResult
from mfrl_planner.simulation.streamed import refuse_long_stream
from mfrl_planner.simulation.weather import in_weather, positions_along
from mfrl_planner.trajectory.polynomial import Trajectory
from mfrl_planner.vehicle.description import Vehicle


class FlightConditions(TypedDict, total=False):
    """The keywords of both flights, with their defaults."""

    soc: float  # 1.0, at the mission's start
    wind_mps: tuple[float, float]  # (0, 0), east and north
    environment: Environment | None  # none; it gives the wind at each height, and the air
    payload_kg: float  # 0.0
    battery_temperature_c: float | None  # the vehicle file's
    disturbances: Disturbances  # none, and seed 0
    simulator: str  # "builtin", or "gazebo"


def simulate_on_firmware(
    vehicle: Vehicle,
    trajectory: Trajectory,
    program: PathLike,
    *,
    planned_for: Vehicle | None = None,
    log_path: PathLike | None = None,
    **conditions: Unpack[FlightConditions],
) -> FlightResult:
    """Stream a trajectory, with its feed-forward, to real firmware.

    Args:
        vehicle: The aircraft that flies. Its autopilot must be PX4 or ArduPilot.
        trajectory: The trajectory to follow.
        program: The path of that autopilot's SITL build.
        planned_for: The vehicle whose feed-forward is sent, if it is not `vehicle`.
        log_path: Where to save the autopilot's own log; `.ulg` or `.bin` is appended.
        **conditions: The keywords of `FlightConditions`.

    Returns:
        The same result as `simulate` gives, over the trajectory alone.

    Raises:
        SimulatorError: If the firmware is missing, refuses to fly, hangs or dies.
        OptionError: If a condition is out of range, or the trajectory lasts over 12 hours.
    """
    refuse_long_stream(trajectory)
    weather = conditions.get("wind_mps", (0.0, 0.0)), conditions.get("environment")
    declared, wind_mps = in_weather(planned_for or vehicle, *weather, trajectory)
    setpoints = setpoint_stream(declared, trajectory, conditions.get("payload_kg", 0.0), wind_mps)
    planned_m = trajectory.sample(stream_times_s(trajectory))[:, :3]
    return stream_to_firmware(
        vehicle, program, setpoints, planned_m, log_path=log_path, **conditions
    )


def stream_to_firmware(
    vehicle: Vehicle,
    program: PathLike,
    setpoints: ArrayLike,
    planned_m: Floats | None = None,
    *,
    log_path: PathLike | None = None,
    **conditions: Unpack[FlightConditions],
) -> FlightResult:
    """Stream setpoints at 50 Hz to `program`, the SITL build of the vehicle's autopilot.

    `setpoints` has the shape [n, 3, 4]: position, velocity and acceleration of x, y, z and yaw.
    Row k of the history is the instant of setpoint k, and is compared with row k of `planned_m`.
    The rest is as in `simulate_on_firmware`.
    """
    rows = checked_setpoints(setpoints)
    site = site_under(rows[:, 0, :3], float(rows[0, 0, 3]))
    fly = partial(fly_stream, setpoints=rows, planned_m=planned_m)
    return _flight(vehicle, program, site, rows[:, 0, :3], fly, log_path, conditions)


def simulate_mission_mode(
    vehicle: Vehicle,
    mission: Mission,
    program: PathLike,
    *,
    file: PathLike | None = None,
    speed_mps: float | None = None,
    log_path: PathLike | None = None,
    **conditions: Unpack[FlightConditions],
) -> FlightResult:
    """Upload a mission to real firmware, and let it fly the mission by itself.

    Args:
        vehicle: The aircraft that flies. Its autopilot must be PX4 or ArduPilot.
        mission: The mission to fly.
        program: The path of that autopilot's SITL build.
        file: The `.plan` or WPL file of `mission`. If given, its items are uploaded unchanged.
        speed_mps: The speed to command wherever the mission sets none.
        log_path: Where to save the autopilot's own log; `.ulg` or `.bin` is appended.
        **conditions: The keywords of `FlightConditions`.

    Returns:
        The same result as `simulate` gives. With no trajectory, the tracking errors are NaN.

    Raises:
        SimulatorError: If the firmware is missing, rejects the mission, hangs or dies.
        MissionError: If the mission has under two waypoints, or `file` cannot be uploaded.
        OptionError: If the speed or a condition is out of range.
    """
    section = autopilot_of(vehicle)
    if len(mission) < 2:
        raise MissionError("a mission needs at least two waypoints")
    if speed_mps is not None and not MIN_SPEED_MPS <= speed_mps < math.inf:
        raise OptionError(f"speed_mps is {speed_mps!r}, but must be at least {MIN_SPEED_MPS:g}")
    if file is not None and mission.orders and mission.orders.above_ground.any():
        raise MissionError("the simulated firmware gets no terrain data to fly heights above it")
    yaw_rad, from_home = _first_yaw_rad(mission), file is not None
    site = site_under(mission.positions_m, yaw_rad, mission.home, from_home, mission.on_ground)
    if file is None:
        items = items_of(mission, section, site, speed_mps)
    else:
        items = read_items(file).items
        if speed_mps is not None:
            items = with_default_speed(items, speed_mps)
    fly = partial(
        fly_items, mission=mission, items=numbered_for(section.firmware, items, site.home)
    )
    conditions["environment"] = weather_environment(
        vehicle, conditions.get("environment"), mission.home, mission.positions_m
    )
    return _flight(vehicle, program, site, positions_along(mission), fly, log_path, conditions)


def _flight(
    vehicle: Vehicle,
    program: PathLike,
    site: FlightSite,
    positions_m: Floats,
    fly: Callable[..., FlightResult],
    log_path: PathLike | None,
    conditions: FlightConditions,
) -> FlightResult:
    disturbances, logging = conditions.get("disturbances", Disturbances()), log_path is not None
    if environment := conditions.get("environment"):
        uniform_mps = conditions.get("wind_mps", (0.0, 0.0))
        vehicle, _ = in_weather(vehicle, uniform_mps, environment, positions_m)
    with FirmwareSimulation(vehicle, program, site, logging=logging, **conditions) as simulation:
        flight = fly(FlightProcedures(simulation), disturbances=disturbances)
        if log_path is not None:
            simulation.save_log(log_path)
        return flight


def _first_yaw_rad(mission: Mission) -> float:
    """The mission's own, or else along its first leg, so that no time goes to a turn."""
    if math.isfinite(mission.yaw_rad[0]):
        return float(mission.yaw_rad[0])
    offsets_m = mission.positions_m[:, :2] - mission.positions_m[0, :2]
    east_m, north_m = offsets_m[(np.linalg.norm(offsets_m, axis=1) > 1.0).argmax()]
    return math.atan2(north_m, east_m)
