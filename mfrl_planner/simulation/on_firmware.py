"""A plan or a mission flown by real firmware, with the same result as `simulate` gives."""

from dataclasses import replace
from typing import Unpack

from mfrl_planner.arrays import Floats
from mfrl_planner.autopilot.feed_forward import setpoint_stream, stream_times_s
from mfrl_planner.mission.mission import Mission
from mfrl_planner.simulation.firmware.recorder import FirmwareFlight
from mfrl_planner.simulation.firmware.runner.program import PathLike
from mfrl_planner.simulation.firmware.runs import (
    FlightConditions,
    fly_mission_on_firmware,
    stream_to_firmware,
)
from mfrl_planner.simulation.result import FlightResult, result_of, track_of
from mfrl_planner.simulation.streamed import refuse_long_stream
from mfrl_planner.trajectory.polynomial import Trajectory
from mfrl_planner.vehicle.description import Vehicle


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
    payload_and_wind = conditions.get("payload_kg", 0.0), conditions.get("wind_mps", (0.0, 0.0))
    setpoints = setpoint_stream(planned_for or vehicle, trajectory, *payload_and_wind)
    flight = stream_to_firmware(vehicle, program, setpoints, log_path=log_path, **conditions)
    return _result(flight, trajectory.sample(stream_times_s(trajectory))[:, :3])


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
    flight = fly_mission_on_firmware(
        vehicle, program, mission, file=file, speed_mps=speed_mps, log_path=log_path, **conditions
    )
    return _result(flight, None)


def _result(flight: FirmwareFlight, planned_m: Floats | None) -> FlightResult:
    history, failure = flight.history, (flight.cause, flight.failure_time_s)
    soc = float(history[0].soc)
    result = result_of(
        history[-1], soc, track_of(history), planned_m, flight.steps, failure, history
    )
    return replace(result, disarmed=flight.disarmed)
