"""The plan beside the file as its autopilot flies it, and beside the paper's MinSnap."""

from typing import NamedTuple

import numpy as np

from mfrl_planner.arrays import Floats
from mfrl_planner.cli.own_flight import own_speed_text
from mfrl_planner.cli.report.charts import CHARGE_AXIS
from mfrl_planner.cli.report.history import History, history_of
from mfrl_planner.cli.report.page import Block, Bullets, Plot, Section, Table, TableRow
from mfrl_planner.cli.report.style import BLUE, GREY, ORANGE, limit, line
from mfrl_planner.cli.summary import (
    distance_text,
    duration_text,
    energy_text,
    interval_text,
    percent,
)
from mfrl_planner.energy.forecast import EXPECTED, Forecast
from mfrl_planner.errors import InfeasibleError
from mfrl_planner.mission import Mission
from mfrl_planner.planning.autopilot import AutopilotFlight
from mfrl_planner.planning.plan import Plan
from mfrl_planner.planning.planner import Planner

_HEADER = (
    "Flight",
    "Enough charge",
    "Charge at the end",
    "90 % interval",
    "Energy",
    "The plan saves",
    "Duration",
)


class _Flight(NamedTuple):
    name: str
    colour: str
    forecast: Forecast
    history: History
    arrivals_s: Floats


def comparison_section(planner: Planner, plan: Plan, original: AutopilotFlight | None) -> Section:
    """Return the section that compares the plan with the autopilot's flight and with MinSnap."""

    def flight(name: str, colour: str, source: Plan | AutopilotFlight) -> _Flight:
        drawn = history_of(planner.vehicle, plan.options, source.power, source.forecast)
        return _Flight(name, colour, source.forecast, drawn, source.waypoint_times_s)

    flights = [flight("This plan", BLUE, plan)]
    notes = [
        "This plan needs a computer on board to steer the autopilot. Without one, --export writes "
        "your .plan or .waypoints file with the best speed for each leg, and forecasts that."
    ]
    if original:
        flights.append(flight("The file at its own speed", ORANGE, original))
        notes.append(
            f"The file is flown as by {original.firmware} with its default settings: straight legs "
            f"at {own_speed_text(original)}, slowing for each corner. Where the file sets no "
            "speed, the autopilot's is used."
        )
    try:
        baseline = _papers_baseline(planner, plan)
    except InfeasibleError as error:
        notes.append(f"MinSnap is left out: {error}.")
    else:
        flights.append(flight("MinSnap", GREY, baseline))
        notes.append(
            "MinSnap is the research baseline, and is not for flying: only the rotors and the top "
            f"speed limit it, and it deviates {distance_text(_furthest_m(baseline))} from the legs."
        )
    blocks: list[Block] = [
        Table(_HEADER, [_row(each, plan.forecast) for each in flights], worded=(0, 1)),
        Bullets(notes),
        _chart(flights, plan.waypoints_m, planner.vehicle.battery.reserve_soc),
    ]
    return Section("Comparison", blocks)


def _papers_baseline(planner: Planner, plan: Plan) -> Plan:
    """Without the fences, which would make it a slow search and no longer the paper's."""
    mission, options = plan.mission, plan.options
    return planner.plan(
        Mission(mission.positions_m, yaw_rad=mission.yaw_rad, hold_s=mission.hold_s),
        method="minsnap",
        unconstrained=True,
        soc=options.soc,
        wind_mps=options.wind_mps,
        payload_kg=options.payload_kg,
        battery_temperature_c=options.battery_temperature_c,
    )


def _furthest_m(plan: Plan) -> float:
    trajectory, legs = plan.trajectory, plan.route.legs[plan.leg_of_piece]
    times_s = trajectory.breaks_s[:-1] + np.outer(np.linspace(0, 1, 17), trajectory.durations_s)
    offsets_m = trajectory.sample(times_s)[..., :3] - plan.route.origin_m - legs["start_m"]
    along_m = (offsets_m * legs["direction"]).sum(axis=-1).clip(0, legs["length_m"])
    return float(np.linalg.norm(offsets_m - along_m[..., None] * legs["direction"], axis=-1).max())


def _row(flight: _Flight, planned: Forecast) -> TableRow:
    forecast = flight.forecast
    saving = f"{100 * (1 - planned.energy_wh / forecast.energy_wh):z.1f} %"
    cells = [
        flight.name,
        "Yes" if forecast.enough_charge else "No",
        percent(forecast.soc_end),
        interval_text(forecast),
        energy_text(forecast.energy_wh),
        "" if forecast is planned else saving,
        duration_text(flight.history.times_s[-1]),
    ]
    return TableRow(cells, "plain" if forecast.enough_charge else "bad")


def _chart(flights: list[_Flight], waypoints_m: Floats, reserve_soc: float) -> Plot:
    """By distance, because all three drain at much the same rate in time."""
    lengths_m = np.linalg.norm(np.diff(waypoints_m, axis=0), axis=1)
    unit_m, unit = (1000, "km") if lengths_m.sum() >= 2000 else (1, "m")
    along = np.append(0, lengths_m.cumsum()) / unit_m
    traces = [
        line(name, along, 100 * drawn.soc_at(arrivals_s, EXPECTED), colour)
        for name, colour, _, drawn, arrivals_s in flights
    ]
    x_axis = {"title": {"text": f"Along the legs ({unit})"}, "hoverformat": ".2f"}
    return Plot(
        "Expected charge at each waypoint",
        [*traces, limit("Reserve", along[-1], 100 * reserve_soc)],
        {"xaxis": x_axis, "yaxis": CHARGE_AXIS, "hovermode": "x unified"},
    )
