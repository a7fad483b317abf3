"""What a fit learned about the autopilot, for the terminal and for the report."""

from pathlib import Path
from typing import Any

import numpy as np

from mfrl_planner.cli.fit.parameters import parameter_lines
from mfrl_planner.cli.fit.vehicle_page import dots
from mfrl_planner.cli.report.page import Block, Bullets, Plot, Section, Table, TableRow
from mfrl_planner.cli.report.style import BLUE, GREY, axes
from mfrl_planner.identification.autopilot.corrections import held_out_errors
from mfrl_planner.identification.autopilot.fit import AutopilotFit
from mfrl_planner.identification.editing import NOT_IDENTIFIED
from mfrl_planner.vehicle.description import LoggedMissions

COLUMNS = ("Parameter", "Stock", "Used", "Estimate")


def autopilot_fit_text(fit: AutopilotFit) -> str:
    """Return what the command prints about the autopilot."""
    table = ["", *parameter_lines(_rows(fit), COLUMNS)] if fit.estimates else []
    return "\n".join([*_sentences(fit), *table])


def autopilot_record(fit: AutopilotFit) -> dict[str, Any]:
    """Return the JSON object."""
    section = fit.section and fit.section.model_dump(include={"firmware", "assumed", "parameters"})
    return {"section": section, "missions": len(fit.missions), "notes": _sentences(fit)}


def autopilot_report(fit: AutopilotFit) -> Section:
    """Return the report's section."""
    blocks: list[Block] = [Bullets(_sentences(fit))]
    if missions := _learned_missions(fit):
        names = [Path(one.name).name for one in fit.missions]
        order = np.arange(1.0, len(names) + 1)
        traces = [
            dots("Parameters alone", order, 100 / np.array(missions.time_ratio) - 100, GREY, names),
            dots("Corrected", order, 100 * held_out_errors(missions), BLUE, names),
        ]
        blocks.append(
            Plot(
                "Error in the time of each mission",
                traces,
                axes("Mission, in the order of time", "Modelled over logged (%)"),
                "Each route is recovered from its log, and corrected by the other missions.",
            )
        )
    if fit.estimates:
        blocks.append(Table(COLUMNS, [TableRow(row) for row in _rows(fit)], worded=(0, 3)))
    return Section("Autopilot", blocks)


def _learned_missions(fit: AutopilotFit) -> LoggedMissions | None:
    return fit.section.missions if fit.section and fit.missions else None


def _sentences(fit: AutopilotFit) -> list[str]:
    sentences = [f"Autopilot: {fit.finding}"]
    if missions := _learned_missions(fit):
        before = np.abs(1 / np.array(missions.time_ratio) - 1).mean()
        after = np.abs(held_out_errors(missions)).mean()
        sentences.append(
            f"The model's time for {len(fit.missions)} missions is off by {100 * before:.1f} % on "
            f"average, and by {100 * after:.1f} % when the other missions correct it."
        )
        if missions.take_off_delay_s:
            sentences.append(
                f"A take-off lasts {missions.take_off_delay_s:g} s longer than modelled."
            )
        if missions.corner_wait_s:
            sentences.append(f"The aircraft waits {missions.corner_wait_s:g} s at every corner.")
    return [*sentences, *fit.notes]


def _rows(fit: AutopilotFit) -> list[tuple[str, ...]]:
    used = fit.section.parameters if fit.section else {}
    return [
        (
            name,
            f"{stock:g}",
            f"{used.get(name, stock):g}",
            f"{value:g}" if identified else NOT_IDENTIFIED,
        )
        for name, (stock, value, _, identified) in fit.estimates.items()
    ]
