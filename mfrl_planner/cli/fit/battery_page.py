"""The page for a battery fit: measured against predicted, on logs that were held out."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from mfrl_planner.cli.fit.battery_summary import (
    cautions,
    error_mv,
    notes,
    parameter_rows,
    verdict_line,
)
from mfrl_planner.cli.fit.parameters import parameter_section
from mfrl_planner.cli.report.page import (
    Block,
    Page,
    Plot,
    Section,
    Table,
    TableRow,
    Tile,
    Tone,
    Verdict,
)
from mfrl_planner.cli.report.style import BLUE, GREY, INK, axes, line
from mfrl_planner.identification.battery.fit import BatteryFit, VoltagePrediction

POOR_MV = 80.0


def battery_page(fit: BatteryFit, name: str) -> Page:
    """Return the report on the logs that were used."""
    sections = [
        Section("Held-out voltage" if fit.are_held_out else "Voltage", _voltage_plots(fit)),
        parameter_section(parameter_rows(fit), notes(fit), *_table_plots(fit)),
        Section("Logs", [_log_table(fit.predictions)]),
    ]
    return Page(name, "its battery, fitted to logs", _verdict(fit), sections)


def _verdict(fit: BatteryFit) -> Verdict:
    battery, mv = fit.vehicle.battery, error_mv(fit)
    tone: Tone = "good"
    headline = "The battery is fitted, and checked on held-out logs"
    if not fit.are_held_out:
        tone, headline = "caution", "The battery is fitted, but a second log is needed to check it"
    if cautions(fit):
        tone, headline = "caution", "The battery is fitted, but its capacity is not settled"
    if mv > POOR_MV:
        tone, headline = "bad", "The battery is fitted, but it predicts the voltage poorly"
    capacity = "the base's" if "capacity_ah" in fit.found.as_base else "fitted"
    tiles = [
        Tile("Voltage error", f"{mv:.0f} mV", f"base: {error_mv(fit, of_base=True):.0f} mV"),
        Tile("Capacity", f"{battery.capacity_ah:.3g} Ah", capacity),
        Tile("Cells in series", str(battery.cells)),
    ]
    return Verdict(tone, headline, [verdict_line(fit), *cautions(fit)], tiles)


def _voltage_plots(fit: BatteryFit) -> list[Block]:
    ranked = sorted(fit.predictions, key=VoltagePrediction.rms_v)
    kinds = {len(ranked) // 2: "median", 0: "best", len(ranked) - 1: "worst"}
    plots: list[Block] = []
    for place, kind in kinds.items():
        log = ranked[place]
        minutes = log.readings.time_s / 60
        traces = [
            line("Measured", minutes, log.readings.cell_v, INK),
            line("Predicted", minutes, log.cell_v, BLUE) | {"opacity": 0.75},
            line("By the base", minutes, log.base_cell_v, GREY) | {"visible": "legendonly"},
        ]
        caption = f"{Path(log.name).name}: {1000 * log.rms_v():.1f} mV rms, from its current."
        title = f"The {kind} log" if len(ranked) > 1 else "The log"
        plots.append(Plot(title, traces, axes("Time (min)", "Cell (V)"), caption))
    return plots


def _table_plots(fit: BatteryFit) -> list[Block]:
    voltage, resistance, cold = [], [], []
    for name, battery, colour in (("Base", fit.base, GREY), ("Fitted", fit.vehicle.battery, BLUE)):
        percent = 100 * np.array(battery.soc_points)
        voltage.append(line(name, percent, np.array(battery.cell_open_circuit_v), colour))
        resistance.append(line(name, percent, 1000 * np.array(battery.cell_resistance_ohm), colour))
        points_c, factors = np.array([battery.temperature_points_c, battery.resistance_factor])
        cold.append(line(name, points_c, factors, colour))
    return [
        Plot("Voltage at rest", voltage, axes("Charge left (%)", "Cell (V)")),
        Plot("Series resistance", resistance, axes("Charge left (%)", "Cell (mΩ)")),
        Plot("Resistance in the cold", cold, axes("Temperature (deg C)", "Factor")),
    ]


def _log_table(predictions: Sequence[VoltagePrediction]) -> Table:
    def row(log: VoltagePrediction) -> TableRow:
        readings, mv = log.readings, 1000 * log.rms_v()
        usual_c = np.median(readings.temperature_c)
        cells = (
            Path(log.name).name,
            "" if np.isnan(usual_c) else str(round(usual_c)),
            f"{readings.drawn_ah.max():.2f}",
            f"{readings.current_a.max():.1f}",
            f"{mv:.1f}",
            f"{1000 * log.rms_v(of_base=True):.1f}",
        )
        return TableRow(cells, "caution" if mv > POOR_MV else "plain")

    header = ("Log", "Deg C", "Charge (Ah)", "Most (A)", "Error (mV rms)", "The base's (mV rms)")
    return Table(header, [row(log) for log in predictions])
