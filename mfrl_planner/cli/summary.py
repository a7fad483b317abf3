"""A plan in plain words, with the verdict first."""

import math

import numpy as np

from mfrl_planner.energy.forecast import Forecast
from mfrl_planner.mission import Mission
from mfrl_planner.mission.ground import is_above_ground
from mfrl_planner.planning.plan import Plan
from mfrl_planner.planning.problem.segment import Outcome

MAX_TABLE_ROWS = 12
_OUTCOMES = {
    Outcome.OPTIMISED: "optimised within every limit",
    Outcome.SLOWED: "slowed down to keep a limit",
    Outcome.INTERRUPTED: "the best checked plan when the compute budget ran out",
    Outcome.STOP_AND_GO: "fell back to a straight line between stops on one leg or more",
}
_FORECAST_MODELS = {
    "flights": "the physics, corrected by this aircraft's real flights",
    "surrogate": "the physics, corrected by the surrogate",
    "physics": "the physics alone; the surrogate was not trained for this flight",
}
_SHORTFALLS = {
    "reserve": "the charge may fall to the reserve",
    "voltage": "the voltage under load may fall to the cut-off",
}


def summary_text(plan: Plan) -> str:
    """Return a plan's verdict, facts and waypoints as plain text with no final newline."""
    return "\n".join([_verdict(plan), *fact_lines(_facts(plan)), "", *_waypoint_table(plan)])


def fact_lines(facts: list[tuple[str, str]]) -> list[str]:
    """Format pairs of name and text as indented, aligned lines."""
    return [f"  {name:<10}{text}" for name, text in facts]


def _verdict(plan: Plan) -> str:
    forecast = plan.forecast
    if forecast.enough_charge:
        return "Enough charge: the flight ends above the reserve and stays above the cut-off."
    return f"NOT ENOUGH CHARGE: {shortfall_text(forecast, plan.mission)}."


def shortfall_text(forecast: Forecast, mission: Mission) -> str:
    """Say which battery limit a forecast reaches, at which waypoint, and when."""
    cause = _SHORTFALLS[str(forecast.shortfall)]
    waypoint = mission.describe(forecast.shortfall_waypoint or 0)
    return (
        f"{cause} by {waypoint}, {duration_text(forecast.shortfall_time_s or 0.0)} into the flight"
    )


def charge_text(forecast: Forecast) -> str:
    """Describe the charge at the start and at the end, with its 90 % interval."""
    return (
        f"{100 * forecast.soc_start:.1f} % at the start, {100 * forecast.soc_end:.1f} % at the end "
        f"(90 % interval {interval_text(forecast)})"
    )


def interval_text(forecast: Forecast) -> str:
    """Format the 90 % interval of the final charge, rounded outward."""
    low, high = forecast.soc_end_interval
    return f"{math.floor(1000 * low) / 10} to {math.ceil(1000 * high) / 10} %"


def _facts(plan: Plan) -> list[tuple[str, str]]:
    forecast = plan.forecast
    distance_m = np.linalg.norm(np.diff(plan.waypoints_m, axis=0), axis=1).sum()
    return [
        ("Charge", charge_text(forecast)),
        (
            "Energy",
            f"{energy_text(forecast.energy_wh)}, {100 * forecast.soc_needed:.1f} % of the pack",
        ),
        ("Forecast", _FORECAST_MODELS[forecast.forecast_model]),
        ("Voltage", f"as low as {forecast.lowest_voltage_v:.2f} V under load"),
        ("Duration", duration_text(plan.trajectory.duration_s)),
        ("Distance", f"{distance_m:,.1f} m from waypoint to waypoint"),
        ("Vehicle", _vehicle(plan)),
        ("Flown by", plan.autopilot),
        ("Method", f"{plan.options.method}: {outcome_text(plan)} ({plan.solve_ms:.1f} ms)"),
        *(("Note", note) for note in plan.mission.notes),
        *(("Note", note) for note in not_counted(plan) if plan.mission.home),
    ]


def not_counted(plan: Plan) -> list[str]:
    """Return warnings if the plan starts or ends in the air, without a take-off or landing."""
    warnings = []
    first_m, last_m = plan.waypoints_m[0], plan.waypoints_m[-1]
    orders = plan.mission.orders
    if is_above_ground(first_m[2]):
        warnings.append(f"It starts {distance_text(first_m[2])} up: no take-off is counted.")
    if is_above_ground(last_m[2]) and not (orders and orders.lands[-1]):
        away = distance_text(math.dist(first_m[:2], last_m[:2]))
        warnings.append(
            f"It ends {distance_text(last_m[2])} up and {away} from the start: "
            "no return or landing is counted."
        )
    return warnings


def _vehicle(plan: Plan) -> str:
    """Name the vehicle and the conditions, so that the user notices wrong ones."""
    east_mps, north_mps = plan.options.wind_mps
    payload_kg, temperature_c = plan.options.payload_kg, plan.options.battery_temperature_c
    conditions = [
        plan.vehicle_name,
        f"{payload_kg:g} kg of payload" if payload_kg else "no payload",
        f"air moving {east_mps:g} m/s east and {north_mps:g} m/s north"
        if east_mps or north_mps
        else "still air",
    ]
    if temperature_c is not None:
        conditions.append(f"battery at {temperature_c:g} deg C")
    return ", ".join(conditions)


def outcome_text(plan: Plan) -> str:
    """Describe how the planner arrived at the plan."""
    if not plan.options.unconstrained:
        return _OUTCOMES[plan.outcome]
    lifted = "UNCONSTRAINED, with no corridor, floor or tilt limit"
    return lifted if plan.outcome == Outcome.OPTIMISED else f"{_OUTCOMES[plan.outcome]}; {lifted}"


def _waypoint_table(plan: Plan) -> list[str]:
    """A long mission shows its two ends, and the waypoint that the charge does not last to."""
    count, shortfall = len(plan.mission), plan.forecast.shortfall_waypoint
    ahead, half = range(plan.passed, count), MAX_TABLE_ROWS // 2
    shown = {*ahead[:half], *ahead[-half:], *([] if shortfall is None else [shortfall])}
    lines = [f"  Waypoint {'East m':>10} {'North m':>10} {'Up m':>8} {'Arrival s':>10}"]
    for index in sorted(shown):
        if index > plan.passed and index - 1 not in shown:
            lines.append(f"  {'...':>8}")
        east_m, north_m, up_m = plan.mission.positions_m[index]
        time_s = plan.waypoint_times_s[index - plan.passed]
        label = plan.mission.labels[index] if plan.mission.labels else ""
        mark = "  <- not safely reached" if index == shortfall else ""
        row = f"  {index + 1:>8} {east_m:>z10.1f} {north_m:>z10.1f} {up_m:>z8.1f} {time_s:>10.1f}"
        lines.append(f"{row}  {label}".rstrip() + mark)
    return lines


def energy_text(energy_wh: float) -> str:
    """Format an energy in Wh."""
    return f"{energy_wh:,.2f} Wh" if energy_wh >= 1 else f"{energy_wh:.3g} Wh"


def distance_text(distance_m: float) -> str:
    """Format a distance in m or km."""
    if distance_m >= 1000:
        return f"{distance_m / 1000:,.2f} km"
    return f"{distance_m:.{int(distance_m < 100)}f} m"


def duration_text(time_s: float) -> str:
    """Format a duration in seconds, or in minutes and seconds."""
    if time_s < 120:
        return f"{time_s:.1f} s"
    minutes, seconds = divmod(round(time_s), 60)
    return f"{minutes} min {seconds} s"


def percent(soc: float) -> str:
    """Format a fraction as a percentage."""
    return f"{100 * soc:.1f} %"


def clock(time_s: float) -> str:
    """Format seconds as minutes:seconds."""
    minutes, seconds = divmod(round(time_s), 60)
    return f"{minutes}:{seconds:02}"
