"""A battery fit's scores and numbers in words, for the terminal and the report."""

import numpy as np

from mfrl_planner.battery.description import Battery
from mfrl_planner.cli.fit.parameters import parameter_lines
from mfrl_planner.errors import LogError
from mfrl_planner.identification.battery.fit import BatteryFit
from mfrl_planner.identification.battery.section import spreads
from mfrl_planner.identification.editing import NOT_IDENTIFIED

COLD_C = 0.0
LOOSE_CAPACITY_STD = 0.08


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


def refuse_if_worse(fit: BatteryFit) -> None:
    """Raise `LogError` if the fit predicts the voltage worse than its base, in whole millivolts."""
    if round(error_mv(fit)) > round(error_mv(fit, of_base=True)):
        raise LogError(
            f"the fit is worse than its base, so nothing was written. {verdict_line(fit)} "
            "Keep the base, or give more logs, all of one kind of pack."
        )


def cautions(fit: BatteryFit) -> list[str]:
    """Return a sentence if the logs leave the capacity loose, since every forecast rests on it."""
    battery = fit.vehicle.battery
    advice = "Add a log of a discharge from full to nearly empty, or enter the pack's capacity."
    if "capacity_ah" in fit.found.as_base:
        cause = (
            f"The logs do not settle the capacity, so it is the base's {battery.capacity_ah:.3g} Ah"
        )
    elif battery.capacity_relative_std >= LOOSE_CAPACITY_STD:
        cause = f"The capacity of {battery.capacity_ah:.3g} Ah is only loosely known"
    else:
        return []
    percent = 100 * battery.capacity_relative_std
    return [f"{cause}, with a standard deviation of {percent:.0f} %. {advice}"]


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
        lines.append(f"The logs suggest {found.best_fit_ah:.2g} Ah, but only to {100 * std:.0f} %.")
    if (empty_v := fit.prior.cell_open_circuit_v[0]) != fit.base.cell_open_circuit_v[0]:
        lines.append(
            f"The logs are of another chemistry than the base's, and empty now means {empty_v:g} V "
            f"a cell. Check cell_cutoff_v, which is still {battery.cell_cutoff_v:g} V."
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
    warned = [f"Caution: {line}" for line in cautions(fit)]
    return "\n".join([verdict_line(fit), *warned, "", *table, "", *notes(fit)])
