"""`mfrl simulate`: a plan's flight, beside its forecast."""

import time
from functools import partial

from mfrl_planner.cli.answer import Answer, Simulated
from mfrl_planner.cli.summary import duration_text, energy_text, fact_lines, summary_text
from mfrl_planner.errors import OptionError
from mfrl_planner.planning.plan import Plan
from mfrl_planner.planning.planner import Planner
from mfrl_planner.simulation import STEP_S, FlightResult, simulate
from mfrl_planner.simulation.gazebo.flight import simulate_in_gazebo
from mfrl_planner.simulation.gazebo.server import bindings
from mfrl_planner.trajectory.polynomial import Trajectory

SIMULATORS = ("builtin", "gazebo")
_FAILURES = {
    "empty_pack": "the pack ran empty",
    "crash": "the aircraft hit the ground",
    "lost_tracking": "the aircraft could not follow the plan",
}


def check_simulator(name: str) -> None:
    if name not in SIMULATORS:
        raise OptionError(f"--simulator is {name!r}, but must be one of {', '.join(SIMULATORS)}")
    if name == "gazebo":
        bindings()


def flown_answer(simulator: str, planner: Planner, plan: Plan) -> Answer:
    options, trajectory = plan.options, plan.trajectory
    fly = partial(
        simulate_in_gazebo if simulator == "gazebo" else simulate,
        planner.vehicle,
        soc=options.soc,
        wind_mps=options.wind_mps,
        payload_kg=options.payload_kg,
        battery_temperature_c=options.battery_temperature_c,
    )
    # One step loads or compiles the code, which `simulate_ms` leaves out.
    fly(Trajectory(trajectory.durations_s[:1].clip(max=STEP_S), trajectory.coefficients[:1]))
    began_at = time.perf_counter()
    flight = fly(trajectory)
    simulate_ms = 1000 * (time.perf_counter() - began_at)
    record = plan.to_dict() | {
        "completed": flight.completed,
        "failure": flight.cause,
        "failure_time_s": flight.failure_time_s,
        "flown_energy_wh": flight.energy_wh,
        "flown_soc_end": flight.soc_end,
        "flown_lowest_voltage_v": flight.lowest_voltage_v,
        "tracking_rms_m": flight.tracking_rms_m,
        "tracking_max_m": flight.tracking_max_m,
        "steps": flight.steps,
        "simulate_ms": simulate_ms,
    }
    simulated = Simulated(flight.completed, _verdict(flight), _facts(plan, flight, simulate_ms))
    lines = [simulated.verdict, *fact_lines(simulated.facts), "", summary_text(plan)]
    return Answer(record, "\n".join(lines), not flight.completed, simulated)


def _verdict(flight: FlightResult) -> str:
    if flight.cause is None:
        return "The simulated flight reached the last waypoint."
    when = duration_text(flight.failure_time_s or 0.0)
    return f"THE SIMULATED FLIGHT FAILED: {_FAILURES[flight.cause]}, {when} into the flight."


def _facts(plan: Plan, flight: FlightResult, simulate_ms: float) -> list[tuple[str, str]]:
    forecast = plan.forecast
    energy = energy_text(flight.energy_wh)
    if flight.completed:  # part of a flight cannot be compared with the forecast of all of it
        energy += f", {100 * (flight.energy_wh / forecast.energy_wh - 1):+z.2f} % from the forecast"
    charge = f"{100 * flight.soc_end:.1f} % at the end; forecast {100 * forecast.soc_end:.1f} %"
    return [
        ("Charge", charge),
        ("Energy", energy),
        ("Voltage", f"as low as {flight.lowest_voltage_v:.2f} V under load"),
        ("Tracking", f"{flight.tracking_rms_m:.3f} m rms, {flight.tracking_max_m:.3f} m at most"),
        ("Steps", f"{flight.steps:,} ({simulate_ms:.1f} ms)"),
    ]
