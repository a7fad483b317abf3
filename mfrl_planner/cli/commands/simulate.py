"""`mfrl simulate`: a plan's flight, beside its forecast."""

import time
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from mfrl_planner.autopilot.parameters import FIRMWARE_NAMES, autopilots_of
from mfrl_planner.cli.clearance import clearances_of
from mfrl_planner.cli.destinations import refuse_overwriting
from mfrl_planner.cli.flags import SimulationFlags
from mfrl_planner.cli.flights import ForecastFlight, is_ground_station_file
from mfrl_planner.cli.formatting import duration_text, energy_text
from mfrl_planner.cli.verdict import Simulated
from mfrl_planner.errors import OptionError
from mfrl_planner.files import replacing
from mfrl_planner.planning.plan import Plan
from mfrl_planner.simulation import STEP_S, Disturbances, FlightResult, simulate
from mfrl_planner.simulation.gazebo.flight import simulate_in_gazebo
from mfrl_planner.simulation.gazebo.server import bindings
from mfrl_planner.simulation.result import POSITION, TIME, TRACK_COLUMNS
from mfrl_planner.trajectory.polynomial import Trajectory
from mfrl_planner.vehicle import Vehicle

SIMULATORS = ("builtin", "gazebo")
_FAILURES = {
    "empty_pack": "the pack ran empty",
    "crash": "the aircraft hit the ground",
    "lost_tracking": "the aircraft could not follow the plan",
    "failsafe": "the autopilot's failsafe took over",
}
_DISTURBANCE_OF_FLAG = {
    "gusts": "gust_mps",
    "mass_factor": "mass_factor",
    "drag_factor": "drag_factor",
    "delay": "delay_s",
    "seed": "seed",
}


def check_flags(flags: SimulationFlags, missions: Sequence[str], vehicle: Vehicle) -> None:
    """Raise `MfrlError` for flags that would fail for every mission."""
    check_simulator(flags.simulator)
    if flags.parsed(Disturbances, _DISTURBANCE_OF_FLAG).delay_s and flags.as_file:
        raise OptionError("--delay is for a stream of setpoints, and --as-file sends none")
    if flags.as_file and flags.firmware is None:
        raise OptionError("--as-file needs --firmware: the built-in models have no mission mode")
    if flags.firmware is not None and len(autopilots_of(vehicle)) != 1:
        raise OptionError("--firmware needs to know which it is; add --autopilot px4 or ardupilot")
    if flags.keep is not None:
        if Path(flags.keep).exists() and not Path(flags.keep).is_dir():
            raise OptionError(f"--keep is {flags.keep!r}, but must name a folder")
        owners: dict[str, str] = {}
        for mission in missions:
            if (other := owners.setdefault(Path(mission).stem.casefold(), mission)) != mission:
                raise OptionError(
                    f"--keep would give {other} and {mission} the same name; give them one at "
                    "a time"
                )
        endings = (".truth.csv", ".ulg", ".bin")
        kept = [f"{_kept_stem(flags, path)}{end}" for path in missions for end in endings]
        refuse_overwriting("--keep", kept, [*missions, *flags.files()])


def _kept_stem(flags: SimulationFlags, mission: str) -> Path | None:
    """Return the path, less its extension, of a mission's `--keep` files, or `None`."""
    return None if flags.keep is None else Path(flags.keep, Path(mission).stem)


def check_simulator(name: str) -> None:
    """Raise `OptionError` for an unknown simulator, or `SimulatorError` if Gazebo is missing."""
    if name not in SIMULATORS:
        raise OptionError(f"--simulator is {name!r}, but must be one of {', '.join(SIMULATORS)}")
    if name == "gazebo":
        bindings()


def simulate_mission(
    flags: SimulationFlags, path: str, vehicle: Vehicle, plan: Plan, expected: ForecastFlight
) -> Simulated:
    """Simulate the mission at `path`. `expected` is the forecast of the flight that is flown."""
    flight, simulate_ms = _timed_flight(flags, path, vehicle, plan)
    off_route_m = flight.off_route_max_m(plan.waypoints_m)
    miss_m = flight.waypoint_miss_max_m(plan.waypoints_m)
    flown_by = _flown_by(flags, vehicle)
    record = {
        "flown_by": flown_by,
        "completed": flight.completed,
        "failure": flight.cause,
        "failure_time_s": flight.failure_time_s,
        "flown_duration_s": flight.duration_s,
        "flown_energy_wh": flight.energy_wh,
        "flown_soc_end": flight.soc_end,
        "flown_lowest_voltage_v": flight.lowest_voltage_v,
        "tracking_rms_m": None if flags.as_file else flight.tracking_rms_m,
        "tracking_max_m": None if flags.as_file else flight.tracking_max_m,
        "off_route_max_m": off_route_m,
        "waypoint_miss_max_m": miss_m,
        "disarmed": flight.disarmed,
        "steps": flight.steps,
        "simulate_ms": simulate_ms,
    }
    facts = [
        ("Flown by", flown_by),
        *_facts(expected, flight),
        (
            "Route",
            f"{off_route_m:.2f} m from the legs, and {miss_m:.2f} m from a waypoint, at most",
        ),
        ("Steps", f"{flight.steps:,} ({simulate_ms:.1f} ms)"),
    ]
    failure = _failure(flight)
    if environment := plan.options.environment_with_limits:
        flown = clearances_of(environment, plan.mission, flight.track[:, POSITION])
        record |= {
            "flown_clearance_m": flown.least_m,
            "flown_obstacle_clearance_m": flown.obstacle_m,
            "flown_terrain_clearance_m": flown.terrain_m,
            "flown_highest_m": flown.highest_m,
        }
        facts.insert(-1, ("Clearance", flown.text))
        if flown.fault and not failure:
            time_s = float(flight.track[flown.fault_row, TIME])
            record |= {"failure": "clearance", "failure_time_s": time_s}
            failure = f"{duration_text(time_s)} into the flight, the aircraft {flown.fault}"
    if stem := _kept_stem(flags, path):
        _write_truth(flight, Path(f"{stem}.truth.csv"))
        facts.append(("Kept", f"{stem}.*"))
    return Simulated(failure, facts, record, expected)


def _timed_flight(
    flags: SimulationFlags, path: str, vehicle: Vehicle, plan: Plan
) -> tuple[FlightResult, float]:
    options, trajectory = plan.options, plan.trajectory
    # The ideal controller takes no gusts, so a forecast's are left out for it.
    wind = plan.environment.wind if plan.environment and autopilots_of(vehicle) else None
    gust_mps = wind.gust_std_mps if wind else None
    conditions: dict[str, Any] = {
        "soc": options.soc,
        "wind_mps": options.wind_mps,
        "environment": plan.environment,
        "payload_kg": options.payload_kg,
        "battery_temperature_c": options.battery_temperature_c,
        "disturbances": flags.parsed(Disturbances, _DISTURBANCE_OF_FLAG, gust_mps=gust_mps),
    }
    if flags.firmware is None:
        in_simulator = simulate_in_gazebo if flags.simulator == "gazebo" else simulate
        # One step loads or compiles the code, which `simulate_ms` leaves out.
        step = Trajectory(trajectory.durations_s[:1].clip(max=STEP_S), trajectory.coefficients[:1])
        in_simulator(vehicle, step, **conditions)
        fly = partial(in_simulator, vehicle, trajectory)
    else:
        from mfrl_planner.simulation.on_firmware import simulate_mission_mode, simulate_on_firmware

        conditions |= {"simulator": flags.simulator, "log_path": _kept_stem(flags, path)}
        fly = partial(simulate_on_firmware, vehicle, trajectory, flags.firmware)
        if flags.as_file:
            file = path if is_ground_station_file(plan.mission) else None
            fly = partial(
                simulate_mission_mode,
                vehicle,
                plan.mission,
                flags.firmware,
                file=file,
                speed_mps=options.speed_mps,
            )
    began_at = time.perf_counter()
    flight = fly(**conditions)
    return flight, 1000 * (time.perf_counter() - began_at)


def _flown_by(flags: SimulationFlags, vehicle: Vehicle) -> str:
    names = [FIRMWARE_NAMES[section.firmware] for section in autopilots_of(vehicle)]
    if flags.firmware is not None:
        mode = "in mission mode" if flags.as_file else "on the streamed plan"
        return f"{names[0]}'s firmware, {mode}"
    if len(names) > 1:
        return f"the models of {' and '.join(names)}; this is the worse flight"
    return f"the model of {names[0]}" if names else "an ideal controller"


def _write_truth(flight: FlightResult, path: Path) -> None:
    try:
        with replacing(path) as scratch:
            np.savetxt(
                scratch, flight.track, "%.4f", ",", header=",".join(TRACK_COLUMNS), comments=""
            )
    except OSError as error:
        raise OptionError(f"{path}: cannot write it: {error.strerror or error}") from error


def _failure(flight: FlightResult) -> str | None:
    if flight.cause is None:
        return None
    when = duration_text(flight.failure_time_s or 0.0)
    return f"{_FAILURES[flight.cause]}, {when} into the flight"


def _facts(expected: ForecastFlight, flight: FlightResult) -> list[tuple[str, str]]:
    """Only a whole flight can be compared with its forecast."""
    forecast, energy = expected.forecast, energy_text(flight.energy_wh)
    charge = f"{100 * flight.soc_end:.1f} % at the end"
    if flight.completed:
        error = 100 * (flight.energy_wh / forecast.energy_wh - 1)
        energy += f", {error:+z.2f} % from the forecast for {expected.name.lower()}"
        charge += f"; forecast {100 * forecast.soc_end:.1f} %"
    tracking = f"{flight.tracking_rms_m:.3f} m rms, {flight.tracking_max_m:.3f} m at most"
    return [
        ("Charge", charge),
        ("Energy", energy),
        ("Voltage", f"as low as {flight.lowest_voltage_v:.2f} V under load"),
        ("Duration", duration_text(flight.duration_s)),
        *[("Tracking", tracking)] * expected.is_plan,
    ]
