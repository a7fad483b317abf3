"""The page for a fit: measured against predicted, on logs that were held out."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from mfrl_planner.arrays import Floats
from mfrl_planner.cli.fit.parameters import parameter_section
from mfrl_planner.cli.fit.vehicle_summary import (
    LOAD_MODELS,
    load_errors,
    parameter_rows,
    scores_of,
    verdict_lines,
)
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
from mfrl_planner.cli.report.style import BLUE, GREY, INK, ORANGE, RED, Trace, axes, band, line
from mfrl_planner.identification.vehicle.aerodynamics import HeldOutLoads, pooled_rms
from mfrl_planner.identification.vehicle.fit import VehicleFit
from mfrl_planner.identification.vehicle.held_out import HeldOutEnergy
from mfrl_planner.identification.vehicle.power import PowerWindows, window_means

FEW_LOGS = 5
POOR_MAPE_PCT = 5.0
LEVEL_MPS = 0.5
MIN_WINDOWS = 3


def fit_page(fit: VehicleFit, name: str, autopilot: Section) -> Page:
    """Return the report on the logs that were used."""
    sections = [autopilot, parameter_section(parameter_rows(fit), fit.messages.notes)]
    if fit.loads:
        sections.insert(0, _loads(fit.loads))
    if fit.powered:
        sections.insert(0, Section("Power", _power_plots(fit)))
    if fit.energies:
        sections.insert(0, Section("Held-out energy", _energy_plots(fit.energies)))
        sections.append(Section("Logs", [_energy_table(fit.energies)]))
    return Page(name, "fitted to its flight logs", _verdict(fit), sections)


def _verdict(fit: VehicleFit) -> Verdict:
    tiles, headline = [], "Fitted, and checked on held-out logs"
    tone: Tone = "good"
    if fit.powered and len(fit.powered) < FEW_LOGS:
        tone, headline = "caution", "Fitted, but to too few logs to check it well"
    if fit.messages.cautions:
        tone, headline = "caution", "Fitted, but the base needs correcting"
    if fit.energies:
        mape_pct, coverage_pct, width_pct = scores_of(fit.energies)
        tiles.append(Tile("Energy error", f"{mape_pct:.1f} %", "mean, held out"))
        width = f"{width_pct:.1f} % wide"
        tiles.append(Tile("90 % interval holds", f"{coverage_pct:.0f} %", width))
        if mape_pct > POOR_MAPE_PCT:
            tone, headline = "bad", "Fitted, but it predicts held-out logs poorly"
    if fit.loads:
        quadratic_n, _, residual_n = load_errors(fit.loads, "force_n")
        tiles.append(Tile("Force error", f"{residual_n:.2g} N", f"quadratic: {quadratic_n:.2g} N"))
    return Verdict(tone, headline, [*verdict_lines(fit), *fit.messages.cautions], tiles)


def dots(name: str, x: Floats, y: Floats, colour: str, labels: Sequence[str] = ()) -> Trace:
    """Return a series of dots, each with an optional label."""
    marker = {"color": colour, "size": 7}
    return {"name": name, "x": x, "y": y, "mode": "markers", "marker": marker, "text": list(labels)}


def _energy_plots(energies: Sequence[HeldOutEnergy]) -> list[Block]:
    names = np.array([Path(held.log.name).name for held in energies])
    measured_wh = np.array([held.log.power.energy_wh for held in energies])
    predicted_wh = np.array([held.prediction.energy_wh for held in energies])
    intervals_wh = np.array([held.prediction.energy_wh_interval for held in energies])
    ends = 100 * (predicted_wh / intervals_wh.T[::-1] - 1)
    inside = np.array([held.is_covered for held in energies])
    order = np.arange(1, len(names) + 1, dtype=np.float64)

    def by_coverage(x: Floats, y: Floats) -> list[Trace]:
        kinds = ("Inside the interval", inside, BLUE), ("Outside it", ~inside, RED)
        return [
            dots(name, x[some], y[some], hue, names[some].tolist()) for name, some, hue in kinds
        ]

    span_wh = np.array([measured_wh.min(), measured_wh.max()])
    return [
        Plot(
            "Measured against predicted",
            [
                line("Equal", span_wh, span_wh, GREY, "dash"),
                *by_coverage(predicted_wh, measured_wh),
            ],
            axes("Predicted (Wh)", "Measured (Wh)"),
            "Each log is predicted from its motion, by a fit made without it.",
        ),
        Plot(
            "Error of each log",
            [
                band("90 % interval", order, *ends),
                *by_coverage(order, 100 * (predicted_wh / measured_wh - 1)),
            ],
            axes("Log, in the order of time", "Error (%)"),
            "Below zero, the flight took more than its forecast.",
        ),
    ]


def _energy_table(energies: Sequence[HeldOutEnergy]) -> Table:
    rows = [
        TableRow(
            (
                Path(held.log.name).name,
                f"{prediction.airborne_s:.0f}",
                "unknown" if prediction.wind_mps is None else f"{prediction.wind_mps:.1f}",
                f"{held.log.power.energy_wh:.2f}",
                f"{prediction.energy_wh:.2f}",
                f"{100 * held.error:+.1f}",
            ),
            "plain" if held.is_covered else "caution",
        )
        for held in energies
        for prediction in [held.prediction]
    ]
    header = "Log", "In the air (s)", "Wind (m/s)", "Measured (Wh)", "Predicted (Wh)", "Error (%)"
    return Table(header, rows)


def _power_plots(fit: VehicleFit) -> list[Block]:
    windows = PowerWindows(fit.powered)
    velocity_mps, modelled_w = windows.samples.velocity_mps, windows.modelled_w(fit.vehicle)
    speed_mps = window_means(np.hypot(velocity_mps[:, 0], velocity_mps[:, 1]))
    climb_mps = window_means(velocity_mps[:, 2])

    def plot(title: str, x_title: str, x_mps: Floats, chosen: Any, bin_mps: float) -> Plot:
        bins = np.round(x_mps / bin_mps)
        groups = [chosen & (bins == value) for value in np.unique(bins[chosen])]
        columns = np.column_stack([x_mps, windows.measured_w, modelled_w])
        means = [columns[rows].mean(axis=0) for rows in groups if rows.sum() >= MIN_WINDOWS]
        x, measured, modelled = np.reshape(means, (-1, 3)).T
        model = dots("Model", x, modelled, BLUE) | {"mode": "lines"}
        caption = "Means over the fitted logs, with their own payloads, winds and accelerations."
        traces = [model, dots("Measured", x, measured, INK)]
        return Plot(title, traces, axes(x_title, "Power (W)"), caption)

    is_level = np.abs(climb_mps) < LEVEL_MPS
    return [
        plot("Level flight", "Speed over the ground (m/s)", speed_mps, is_level, 1.0),
        plot("Climb and descent", "Climb (m/s)", climb_mps, np.full(len(climb_mps), True), 0.5),
    ]


def _loads(held_out: Sequence[HeldOutLoads]) -> Section:
    worst = max(held_out, key=lambda log: pooled_rms([log], "quadratic", "force_n"))
    measured_n = worst.quadratic.force_n
    curves = (
        ("Measured", measured_n, INK),
        ("Drag", measured_n - worst.with_drag.force_n, ORANGE),
        ("Drag and residual", measured_n - worst.with_residual.force_n, BLUE),
    )
    blocks: list[Block] = [
        Plot(
            f"Force along the body's {name}",
            [line(label, worst.time_s, force_n[:, axis], hue) for label, force_n, hue in curves],
            axes("Time (s)", "Beyond rotor thrust (N)"),
            f"{Path(worst.name).name}, the hardest of the held-out logs.",
            group="time",
        )
        for axis, name in enumerate("xyz")
    ]
    for load, title in ("force_n", "Force error, N rms"), ("torque_n_m", "Torque error, N m rms"):
        rows = [
            TableRow((Path(log.name).name, *(f"{rms:.3g}" for rms in load_errors([log], load))))
            for log in held_out
        ]
        blocks.append(Table((title, *LOAD_MODELS.values()), rows))
    return Section("Held-out forces", blocks)
