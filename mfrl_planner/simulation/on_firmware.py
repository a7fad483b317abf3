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
    """Stream the trajectory, with its feed-forward, to `program`, the autopilot's SITL build.

    `planned_for` is the vehicle whose feed-forward is sent, if that is another.
    The autopilot's own log goes to `log_path` plus `.ulg` or `.bin`. Raises `SimulatorError` if the
    firmware is missing, hangs or dies.
    """
    refuse_long_stream(trajectory)
    told = conditions.get("payload_kg", 0.0), conditions.get("wind_mps", (0.0, 0.0))
    setpoints = setpoint_stream(planned_for or vehicle, trajectory, *told)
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
    """Upload the mission, and let the firmware fly it by itself.

    `file` is the `.plan` or WPL file that it was read from, whose items are then uploaded as they
    are. `speed_mps` is commanded wherever the mission sets no speed.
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
