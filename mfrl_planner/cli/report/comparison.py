"""The judged flight beside the other ways to fly the mission, and beside the paper's MinSnap."""

import numpy as np

from mfrl_planner.cli.flights import ForecastFlight, own_flight, planned_flight
from mfrl_planner.cli.formatting import (
    distance_text,
    duration_text,
    energy_interval_text,
    energy_text,
    interval_text,
    percent,
)
from mfrl_planner.cli.report.charts import CHARGE_AXIS
from mfrl_planner.cli.report.history import history_of
from mfrl_planner.cli.report.page import Block, Bullets, Plot, Section, Table, TableRow, Text
from mfrl_planner.cli.report.style import BLUE, GREEN, GREY, ORANGE, limit, line
from mfrl_planner.cli.savings import minsnap_saving, plan_saving
from mfrl_planner.cli.verdict import Assessment
from mfrl_planner.energy.forecast import EXPECTED
from mfrl_planner.environment import Environment
from mfrl_planner.errors import InfeasibleError
from mfrl_planner.mission import Mission
from mfrl_planner.planning.plan import Plan
from mfrl_planner.planning.planner import Planner
from mfrl_planner.vehicle import Vehicle

_HEADER = (
    "Flight",
    "Enough charge",
    "Charge at the end",
    "90 % interval",
    "Energy",
    "Its 90 % interval",
    "Duration",
)
_COLOURS = (BLUE, ORANGE, GREEN)


def comparison_section(planner: Planner, assessment: Assessment) -> Section:
    """Return the section with a row for each flight, and the savings that are like for like."""
    plan, vehicle, flights = assessment.plan, planner.vehicle, assessment.flights
    left_out = "Within the vehicle's limits, the autopilot alone cannot fly it in this wind."
    if assessment.own is None:
        try:
            flights.append(own_flight(vehicle, plan.mission, plan.options))
        except InfeasibleError as error:
            if plan.options.environment_with_limits or plan.options.reroute:
                left_out = f"The autopilot alone cannot fly it: {error}."
    rows = [(each.name, colour, each) for each, colour in zip(flights, _COLOURS, strict=False)]
    notes = [f"{each.name} is flown by {each.flown_by}." for each in flights]
    if len(flights) == 1:
        notes.append(left_out)
    savings = [plan_saving(vehicle, plan)]
    try:
        baseline = _papers_baseline(planner, plan)
    except InfeasibleError as error:
        notes.append(f"MinSnap is left out: {error}.")
    else:
        rows.append(("MinSnap", GREY, planned_flight(baseline)))
        notes.append(
            "MinSnap is the research baseline, and is not for flying: only the rotors and the top "
            f"speed limit it, and it deviates {distance_text(_furthest_m(baseline))} from the legs."
            + " It ignores the terrain and the obstacles."
            * bool(plan.options.environment_with_limits)
        )
        savings.append(minsnap_saving(plan, baseline))
    blocks: list[Block] = [
        Text(
            "The verdict is about the first row. The flights differ in their speeds and limits, "
            "so a difference between two rows is not a saving."
        ),
        Table(_HEADER, [_row(name, flight) for name, _, flight in rows], worded=(0, 1)),
        Bullets(notes),
        *(Text(f"Like for like: {saving}") for saving in savings if saving),
        _chart(rows, vehicle),
    ]
    return Section("Comparison", blocks)


def _papers_baseline(planner: Planner, plan: Plan) -> Plan:
    """Without the fences, which would make it a slow search and no longer the paper's."""
    mission, options, weather = plan.mission, plan.options, plan.environment
    return planner.plan(
        Mission(mission.positions_m, yaw_rad=mission.yaw_rad, hold_s=mission.hold_s),
        method="minsnap",
        unconstrained=True,
        yaw=options.yaw,
        soc=options.soc,
        wind_mps=options.wind_mps,
        environment=weather and Environment(wind=weather.wind, air=weather.air),
        payload_kg=options.payload_kg,
        battery_temperature_c=options.battery_temperature_c,
    )


def _furthest_m(plan: Plan) -> float:
    trajectory, legs = plan.trajectory, plan.route.legs[plan.leg_of_piece]
    times_s = trajectory.breaks_s[:-1] + np.outer(np.linspace(0, 1, 17), trajectory.durations_s)
    offsets_m = trajectory.sample(times_s)[..., :3] - plan.route.origin_m - legs["start_m"]
    along_m = (offsets_m * legs["direction"]).sum(axis=-1).clip(0, legs["length_m"])
    return float(np.linalg.norm(offsets_m - along_m[..., None] * legs["direction"], axis=-1).max())


def _row(name: str, flight: ForecastFlight) -> TableRow:
    forecast = flight.forecast
    cells = [
        name,
        "Yes" if forecast.enough_charge else "No",
        percent(forecast.soc_end),
        interval_text(forecast),
        energy_text(forecast.energy_wh),
        energy_interval_text(forecast),
        duration_text(flight.duration_s),
    ]
    return TableRow(cells, "plain" if forecast.enough_charge else "bad")


def _chart(rows: list[tuple[str, str, ForecastFlight]], vehicle: Vehicle) -> Plot:
    """By distance, because all the flights drain at much the same rate in time."""
    lengths_m = [
        np.linalg.norm(np.diff(flight.mission.positions_m, axis=0), axis=1) for *_, flight in rows
    ]
    longest_m = max(map(np.sum, lengths_m))
    unit_m, unit = (1000, "km") if longest_m >= 2000 else (1, "m")
    traces = []
    for (name, colour, flight), legs_m in zip(rows, lengths_m, strict=True):
        socs = history_of(vehicle, flight).soc_at(flight.waypoint_times_s, EXPECTED)
        traces.append(line(name, np.append(0, legs_m.cumsum()) / unit_m, 100 * socs, colour))
    x_axis = {"title": {"text": f"Along the legs ({unit})"}, "hoverformat": ".2f"}
    return Plot(
        "Expected charge at each waypoint",
        [*traces, limit("Reserve", longest_m / unit_m, 100 * vehicle.battery.reserve_soc)],
        {"xaxis": x_axis, "yaxis": CHARGE_AXIS, "hovermode": "x unified"},
    )
