"""Whole flights on real firmware: a stream of setpoints, or a mission in mission mode."""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import TypedDict, Unpack

import numpy as np
from numpy.typing import ArrayLike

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
from mfrl_planner.simulation.firmware.recorder import FirmwareFlight
from mfrl_planner.simulation.firmware.runner.program import PathLike, autopilot_of
from mfrl_planner.simulation.firmware.site import FlightSite, site_under
from mfrl_planner.simulation.firmware.sitl import FirmwareSimulation
from mfrl_planner.simulation.firmware.streaming import checked_setpoints, fly_stream
from mfrl_planner.vehicle.description import Vehicle


class FlightConditions(TypedDict, total=False):
    """The keywords of both flights, with their defaults."""

    soc: float  # 1.0, at the mission's start
    wind_mps: tuple[float, float]  # (0, 0), east and north
    payload_kg: float  # 0.0
    battery_temperature_c: float | None  # the vehicle file's
    disturbances: Disturbances  # none, and seed 0
    simulator: str  # "builtin", or "gazebo"


def stream_to_firmware(
    vehicle: Vehicle,
    program: PathLike,
    setpoints: ArrayLike,
    *,
    log_path: PathLike | None = None,
    **conditions: Unpack[FlightConditions],
) -> FirmwareFlight:
    """Stream setpoints at 50 Hz to `program`, the SITL build of the vehicle's autopilot.

    `setpoints` has the shape [n, 3, 4]: position, velocity and acceleration of x, y, z and yaw.
    Row k of the history is the instant of setpoint k. The autopilot's log is written to
    `log_path` plus `.ulg` or `.bin`. Raises `SimulatorError` if the firmware cannot fly.
    """
    rows = checked_setpoints(setpoints)
    site = site_under(rows[:, 0, :3], float(rows[0, 0, 3]))
    fly = partial(fly_stream, setpoints=rows)
    return _flight(vehicle, program, site, fly, log_path, conditions)


def fly_mission_on_firmware(
    vehicle: Vehicle,
    program: PathLike,
    mission: Mission,
    *,
    file: PathLike | None = None,
    speed_mps: float | None = None,
    log_path: PathLike | None = None,
    **conditions: Unpack[FlightConditions],
) -> FirmwareFlight:
    """Upload a mission, and let the autopilot fly it. The rest is as in `stream_to_firmware`.

    With `file`, the `.plan` or WPL file that `mission` was read from, its items are uploaded.
    Otherwise they are made from `mission`. `speed_mps` is commanded wherever no speed is set.
    """
    section = autopilot_of(vehicle)
    if len(mission) < 2:
        raise MissionError("a mission needs at least two waypoints")
    if speed_mps is not None and not MIN_SPEED_MPS <= speed_mps < math.inf:
        raise OptionError(f"speed_mps is {speed_mps!r}, but must be at least {MIN_SPEED_MPS:g}")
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
    return _flight(vehicle, program, site, fly, log_path, conditions)


def _flight(
    vehicle: Vehicle,
    program: PathLike,
    site: FlightSite,
    fly: Callable[..., FirmwareFlight],
    log_path: PathLike | None,
    conditions: FlightConditions,
) -> FirmwareFlight:
    disturbances, logging = conditions.get("disturbances", Disturbances()), log_path is not None
    with FirmwareSimulation(vehicle, program, site, logging=logging, **conditions) as simulation:
        flight = fly(FlightProcedures(simulation), disturbances=disturbances)
        if log_path is None:
            return flight
        return replace(flight, log_file=simulation.save_log(log_path))


def _first_yaw_rad(mission: Mission) -> float:
    """The mission's own, or else along its first leg, so that no time goes to a turn."""
    if math.isfinite(mission.yaw_rad[0]):
        return float(mission.yaw_rad[0])
    offsets_m = mission.positions_m[:, :2] - mission.positions_m[0, :2]
    east_m, north_m = offsets_m[(np.linalg.norm(offsets_m, axis=1) > 1.0).argmax()]
    return math.atan2(north_m, east_m)
