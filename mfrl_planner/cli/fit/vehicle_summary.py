"""A fit's scores and numbers in words, for the terminal and the report."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from mfrl_planner.cli.fit.parameters import parameter_lines
from mfrl_planner.identification.editing import NOT_IDENTIFIED
from mfrl_planner.identification.vehicle.aerodynamics import HeldOutLoads, pooled_rms
from mfrl_planner.identification.vehicle.fit import VehicleFit
from mfrl_planner.identification.vehicle.held_out import BaseComparison, HeldOutEnergy

LOAD_MODELS = {"quadratic": "Quadratic", "with_drag": "With drag", "with_residual": "With residual"}
WORST_LOGS = 3


class EnergyScores(NamedTuple):
    """The mean absolute error, and the coverage and width of the 90 % interval."""

    mape_pct: float
    coverage_pct: float
    width_pct: float  # of the 90 % interval, over the forecast


def scores_of(energies: Sequence[HeldOutEnergy]) -> EnergyScores:
    """Return the means over the held-out logs."""
    rows = [
        (
            abs(held.error),
            held.is_covered,
            np.ptp(prediction.energy_wh_interval) / prediction.energy_wh,
        )
        for held in energies
        for prediction in [held.prediction]
    ]
    return EnergyScores(*(100 * np.mean(rows, axis=0)).tolist())


def parameter_rows(fit: VehicleFit) -> list[tuple[str, ...]]:
    """Return each stored parameter's key, base value, fitted value and standard deviation."""
    return [
        (key, f"{prior:.4g}", f"{value:.4g}", f"{std:.2g}" if identified else NOT_IDENTIFIED)
        for key, (prior, value, std, identified) in fit.estimates.items()
        if "." in key
    ]


def verdict_lines(fit: VehicleFit) -> list[str]:
    """Return sentences on the held-out errors of energy and force."""
    lines = []
    if fit.energies:
        mape_pct, coverage_pct, width_pct = scores_of(fit.energies)
        lines.append(
            f"The energy of {len(fit.energies)} held-out logs is off by {mape_pct:.1f} % on "
            f"average. The 90 % interval is {width_pct:.1f} % wide and holds {coverage_pct:.0f} %."
        )
        worst = sorted(fit.energies, key=lambda held: -abs(held.error))[:WORST_LOGS]
        named = (f"{Path(held.log.name).name} ({100 * held.error:+.1f} %)" for held in worst)
        lines.append(f"The forecast is furthest off for {', '.join(named)}.")
    elif fit.powered:
        lines.append("With one log, none can be held out: the forecast's interval is a prior.")
    if fit.loads:
        quadratic_n, drag_n, residual_n = load_errors(fit.loads, "force_n")
        lines.append(
            f"The force on held-out flight is off by {residual_n:.3g} N rms with a residual, "
            f"{drag_n:.3g} N with drag alone and {quadratic_n:.3g} N by the quadratic model."
        )
    return lines


def load_errors(held_out: Sequence[HeldOutLoads], load: str) -> list[float]:
    """Return each model's rms error in `load`, which is "force_n" or "torque_n_m"."""
    return [pooled_rms(held_out, model, load) for model in LOAD_MODELS]


def worse_text(comparison: BaseComparison, base: str) -> str:
    """Return why a fit that is worse than its base was not written."""
    return (
        f"the fit is worse than its base, so nothing was written: on held-out logs its energy is "
        f"off by {100 * comparison.fit_error:.1f} % on average, and that of {base} by "
        f"{100 * comparison.base_error:.1f} %. Keep the base, or fit more logs of the same "
        "aircraft, and check their payloads and --mass"
    )


def fit_record(fit: VehicleFit, comparison: BaseComparison | None) -> dict[str, Any]:
    """Return the summary for `--json`. The std of a parameter that is not identified is None."""
    held_out = None
    if comparison:
        held_out = scores_of(fit.energies)._asdict()
        held_out |= {"logs": len(fit.energies), "base_mape_pct": 100 * comparison.base_error}
    parameters = {
        key: {"base": prior, "value": value, "std": std if identified else None}
        for key, (prior, value, std, identified) in fit.estimates.items()
        if "." in key
    }
    messages = {"notes": fit.messages.notes, "cautions": fit.messages.cautions}
    return {"held_out": held_out, "parameters": parameters, **messages}


def summary_text(fit: VehicleFit) -> str:
    """Return what the command prints: the errors, the parameters and the messages."""
    table = parameter_lines(parameter_rows(fit))
    return "\n".join(
        [*verdict_lines(fit), "", *table, "", *fit.messages.notes, *fit.messages.cautions]
    ).rstrip()
