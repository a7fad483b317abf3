"""A battery fit's scores and numbers in words, for the terminal and the report."""

import numpy as np

from mfrl_planner.battery.description import Battery
from mfrl_planner.cli.fit.parameters import parameter_lines
from mfrl_planner.identification.battery.fit import BatteryFit
from mfrl_planner.identification.battery.section import spreads
from mfrl_planner.identification.editing import NOT_IDENTIFIED

COLD_C = 0.0


def error_mv(fit: BatteryFit, *, of_base: bool = False) -> float:
    """Return the median of the logs' rms errors, of the fit or of the base."""
    return 1000 * float(np.median([log.rms_v(of_base=of_base) for log in fit.predictions]))


def verdict_line(fit: BatteryFit) -> str:
    """Return a sentence that compares the fit's voltage error with the base's."""
    errors = (
        f"off by {error_mv(fit):.0f} mV rms a cell, "
        f"where the base's is off by {error_mv(fit, of_base=True):.0f} mV"
    )
    if fit.are_held_out:
        return f"In the median of {len(fit.log_names)} held-out logs, the voltage is {errors}."
    return f"No log could be held out. Where it was fitted, the voltage is {errors}."


def parameter_rows(fit: BatteryFit) -> list[tuple[str, ...]]:
    """Return a row for each key. A table is shown by its value at half charge, or at 0 deg C."""
    return [
        (key, _shown(fit.base, key), _shown(fit.vehicle.battery, key), _briefly(spread))
        for key, spread in spreads(fit.found).items()
    ]


def _briefly(spread: str | None) -> str:
    return (spread or NOT_IDENTIFIED).replace("with a standard deviation of ", "")


def _shown(battery: Battery, key: str) -> str:
    value = getattr(battery, key) or 0
    if key == "resistance_factor":
        value = np.interp(COLD_C, battery.temperature_points_c, value)
    elif isinstance(value, tuple):
        value = np.interp(0.5, battery.soc_points, value)
    return f"{value:.4g}"


def notes(fit: BatteryFit) -> list[str]:
    """Return the sentences that explain the table."""
    battery, found = fit.vehicle.battery, fit.found
    lines = [f"Tables are shown at half charge, and the factor at {COLD_C:g} deg C."]
    if battery.tested_cells:
        lines.append(
            f"The logs are of one cell. The pack is {battery.cells} of them in series, as the "
            "base has; --cells 1 gives a pack of one."
        )
    if "capacity_ah" in found.as_base and (std := found.std["capacity_ah"][0]) < 0.3:
        lines.append(
            f"The logs suggest {found.best_fit_ah:.2g} Ah, but only to {100 * std:.0f} %. "
            "A discharge from full to nearly empty would settle it."
        )
    if abs((full_v := battery.cell_open_circuit_v[-1]) - fit.base.cell_open_circuit_v[-1]) > 1e-5:
        lines.append(f"Full now means {full_v:.3f} V a cell, as the logs show.")
    if np.isnan(found.temperature_range_c[0]):
        lines.append(
            "The logs hold no temperature, so the resistances are those of the usual log, "
            f"entered as at {battery.temperature_c:g} deg C."
        )
    return lines


def summary_text(fit: BatteryFit) -> str:
    """Return what the command prints: the error, the parameters and the notes."""
    table = parameter_lines(parameter_rows(fit))
    return "\n".join([verdict_line(fit), "", *table, "", *notes(fit)])
