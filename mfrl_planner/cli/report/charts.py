"""Charge, voltage, power and speed over time."""

from typing import Any

import numpy as np

from mfrl_planner.battery.description import Battery
from mfrl_planner.cli.flights import ForecastFlight
from mfrl_planner.cli.report.history import History
from mfrl_planner.cli.report.page import Plot, Section
from mfrl_planner.cli.report.style import (
    BLUE,
    GREY,
    ORANGE,
    RED,
    Trace,
    band,
    limit,
    line,
    vertical_line,
)
from mfrl_planner.energy.forecast import EXPECTED, HEAVY, LIGHT
from mfrl_planner.planning.plan import Plan

CHARGE_AXIS = {"title": {"text": "Charge left (%)"}, "range": [-2, 102], "hoverformat": ".1f"}


def _time_axis(duration_s: float) -> tuple[float, dict[str, Any]]:
    """Seconds in the axis's unit, and the axis."""
    unit_s, unit = (60.0, "min") if duration_s >= 120 else (1.0, "s")
    title = {"text": f"Time ({unit})"}
    return unit_s, {"title": title, "range": [0, duration_s / unit_s], "hoverformat": ".2f"}


def over_time(flight: ForecastFlight, history: History, battery: Battery) -> Section:
    """Return the section with the plots of charge, voltage, speed and power."""
    unit_s, x_axis = _time_axis(flight.duration_s)
    times, middles = history.times_s / unit_s, history.middles_s / unit_s
    shortfall_s = flight.forecast.shortfall_time_s
    marks = [] if shortfall_s is None else [vertical_line(shortfall_s / unit_s, RED, 1.5)]

    def chart(title: str, traces: list[Trace], y_axis: dict[str, Any], caption: str) -> Plot:
        layout = {"xaxis": x_axis, "yaxis": y_axis, "hovermode": "x unified", "shapes": marks}
        return Plot(title, traces, layout, caption, group="time")

    percent, volts = 100 * history.soc.clip(0, 1), history.voltage_v
    charge = [
        band("90 % interval", times, percent[:, HEAVY], percent[:, LIGHT]),
        line("Expected", times, percent[:, EXPECTED], BLUE),
        limit("Reserve", times[-1], 100 * battery.reserve_soc),
    ]
    # An empty pack has no voltage to show.
    some, usual = (history.soc[:-1, column] >= 0 for column in (LIGHT, EXPECTED))
    voltage = [
        band("90 % interval", middles[some], volts[some, HEAVY], volts[some, LIGHT]),
        line("Expected", middles[usual], volts[usual, EXPECTED], BLUE),
        limit("Cut-off", times[-1], battery.cells * battery.cell_cutoff_v),
    ]
    power = [line("Expected", middles, history.power_w, BLUE)]
    verdict_rule = "The verdict uses the band's lower edge."
    if marks:
        verdict_rule += " The dotted line is where it first meets a limit."
    return Section(
        "Over time",
        [
            chart("Charge", charge, CHARGE_AXIS, verdict_rule),
            chart(
                "Voltage",
                voltage,
                _axis("Pack (V)", "normal"),
                "Under load, until the pack is empty.",
            ),
            chart("Speed", _speeds(flight, history, unit_s), _axis("Speed (m/s)"), ""),
            chart("Power", power, _axis("Power (W)"), "At the battery's terminals."),
        ],
    )


def _speeds(flight: ForecastFlight, history: History, unit_s: float) -> list[Trace]:
    plan = flight.source
    if not isinstance(plan, Plan):
        return [line("Over the ground", history.middles_s / unit_s, plan.step_speeds_mps, BLUE)]
    times_s = np.union1d(history.times_s, plan.waypoint_times_s)
    velocity_mps, times = plan.trajectory.sample(times_s, 1)[:, :3], times_s / unit_s
    speeds = [("Over the ground", np.linalg.norm(velocity_mps, axis=1), BLUE)]
    wind_mps = np.array([*plan.options.wind_mps, 0])
    if plan.environment:
        wind_mps = wind_mps + plan.environment.wind_mps(plan.trajectory.sample(times_s)[:, :3])
    if wind_mps.any():
        airflow_mps = velocity_mps - wind_mps
        speeds.insert(0, ("Through the air", np.linalg.norm(airflow_mps, axis=1), GREY))
    speeds.append(("Climb", velocity_mps[:, 2], ORANGE))
    return [line(name, times, speed_mps, colour) for name, speed_mps, colour in speeds]


def _axis(title: str, range_mode: str = "tozero") -> dict[str, Any]:
    return {"title": {"text": title}, "rangemode": range_mode, "hoverformat": ".2f"}
