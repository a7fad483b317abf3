"""One mission in plain words, with the verdict first."""

import numpy as np

from mfrl_planner.cli.clearance import environment_facts
from mfrl_planner.cli.flights import ForecastFlight
from mfrl_planner.cli.formatting import (
    charge_text,
    duration_text,
    energy_interval_text,
    energy_text,
    fact_lines,
    percent,
)
from mfrl_planner.cli.split import split_text
from mfrl_planner.cli.verdict import Assessment, not_counted
from mfrl_planner.cli.weather.words import air_facts, wind_words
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


def summary_text(assessment: Assessment) -> str:
    """Return the verdict, the judged flight, and the other flights, with no final newline."""
    judged, simulated, exported = assessment.judged, assessment.simulated, assessment.exported
    headline = assessment.headline
    if assessment.status:
        lead, joint, rest = headline.partition(" for ")
        headline = lead.upper() + joint + rest
    paragraphs = [
        [f"{headline}: {assessment.reason}.", *assessment.remarks, *fact_lines(_facts(assessment))],
        _waypoint_table(judged),
        split_text(judged.mission, assessment.split),
        [simulated.summary, *fact_lines(simulated.facts)] if simulated else [],
        [exported.summary, *fact_lines(exported.facts)] if exported else [],
        _other_flights(assessment),
    ]
    return "\n\n".join("\n".join(lines) for lines in paragraphs if lines)


def _facts(assessment: Assessment) -> list[tuple[str, str]]:
    judged, plan = assessment.judged, assessment.plan
    forecast = judged.forecast
    distance_m = np.linalg.norm(np.diff(plan.waypoints_m, axis=0), axis=1).sum()
    return [
        ("Charge", charge_text(forecast)),
        (
            "Energy",
            f"{energy_text(forecast.energy_wh)} (90 % interval {energy_interval_text(forecast)}), "
            f"{percent(forecast.soc_needed)} of the pack",
        ),
        ("Forecast", _FORECAST_MODELS[forecast.forecast_model]),
        ("Voltage", f"as low as {forecast.lowest_voltage_v:.2f} V under load"),
        ("Duration", duration_text(judged.duration_s)),
        ("Distance", f"{distance_m:,.1f} m from waypoint to waypoint"),
        ("Vehicle", _vehicle(plan)),
        *air_facts(plan),
        *environment_facts(plan),
        ("Flown by", judged.flown_by),
        *[("Method", _method(plan))] * judged.is_plan,
        *(("Note", note) for note in plan.mission.notes),
        *(("Note", note) for note in not_counted(plan) if plan.mission.home),
    ]


def _other_flights(assessment: Assessment) -> list[str]:
    lines = []
    for flight in assessment.flights:
        if flight is assessment.judged:
            continue
        forecast = flight.forecast
        lasts = "the charge lasts" if forecast.enough_charge else "THE CHARGE DOES NOT LAST"
        lines += [
            f"  {flight.name}: {lasts}",
            f"    {energy_text(forecast.energy_wh)} in {duration_text(flight.duration_s)}, "
            f"{percent(forecast.soc_end)} at the end; flown by {flight.flown_by}",
            *[f"    {_method(assessment.plan)}"] * flight.is_plan,
        ]
    return ["The verdict is not about these other flights:", *lines] if lines else []


def _method(plan: Plan) -> str:
    return f"{plan.options.method}: {outcome_text(plan)} ({plan.solve_ms:.1f} ms)"


def _vehicle(plan: Plan) -> str:
    """Name the vehicle and the conditions, so that the user notices wrong ones."""
    east_mps, north_mps = plan.options.wind_mps
    payload_kg, temperature_c = plan.options.payload_kg, plan.options.battery_temperature_c
    conditions = [
        plan.vehicle_name,
        f"{payload_kg:g} kg of payload" if payload_kg else "no payload",
        f"air moving {east_mps:g} m/s east and {north_mps:g} m/s north"
        if east_mps or north_mps
        else wind_words(plan),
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


def _waypoint_table(flight: ForecastFlight) -> list[str]:
    """A long mission shows its two ends, and the waypoint that the charge does not last to."""
    mission, shortfall = flight.mission, flight.forecast.shortfall_waypoint
    ahead, half = range(len(mission)), MAX_TABLE_ROWS // 2
    shown = {*ahead[:half], *ahead[-half:], *([] if shortfall is None else [shortfall])}
    lines = [f"  Waypoint {'East m':>10} {'North m':>10} {'Up m':>8} {'Arrival s':>10}"]
    for index in sorted(shown):
        if index and index - 1 not in shown:
            lines.append(f"  {'...':>8}")
        east_m, north_m, up_m = mission.positions_m[index]
        time_s = flight.waypoint_times_s[index]
        label = mission.labels[index] if mission.labels else ""
        mark = "  <- not safely reached" if index == shortfall else ""
        row = f"  {index + 1:>8} {east_m:>z10.1f} {north_m:>z10.1f} {up_m:>z8.1f} {time_s:>10.1f}"
        lines.append(f"{row}  {label}".rstrip() + mark)
    return lines
