"""What a pilot reads first."""

import numpy as np

from mfrl_planner.battery.description import Battery
from mfrl_planner.cli.own_flight import CANNOT_FLY_ALONE, own_speed_text
from mfrl_planner.cli.plan_output import PlanOutput
from mfrl_planner.cli.report.page import Tile, Tone, Verdict
from mfrl_planner.cli.summary import (
    distance_text,
    duration_text,
    energy_text,
    interval_text,
    not_counted,
    percent,
    shortfall_text,
)
from mfrl_planner.mission.mavlink.heights import CHECK_THE_HEIGHTS
from mfrl_planner.planning.autopilot import AutopilotFlight
from mfrl_planner.planning.plan import Plan


def verdict_of(
    plan: Plan, original: AutopilotFlight | None, battery: Battery, answer: PlanOutput
) -> Verdict:
    """Return the verdict on the plan, and on the file as its autopilot flies it alone."""
    forecast, lines = plan.forecast, _height_notes(plan)
    if answer.simulated:
        lines.append(answer.simulated.verdict)
    if forecast.enough_charge:
        lines.append(
            f"Flown as planned, it ends with {percent(forecast.soc_end)} of the charge. "
            f"The 90 % interval, {interval_text(forecast)}, "
            f"is above the reserve of {100 * battery.reserve_soc:g} %."
        )
    else:
        lines.append(f"Flown as planned, {shortfall_text(forecast, plan.mission)}.")
    lines.append(_own_flight(plan, original))
    return Verdict(
        *_headline(plan, original, answer), lines + _warnings(plan), _tiles(plan, battery)
    )


def _own_flight(plan: Plan, original: AutopilotFlight | None) -> str:
    if original is None:
        return CANNOT_FLY_ALONE
    forecast = original.forecast
    flown = f"Flown by the autopilot alone, at the file's own speed ({own_speed_text(original)})"
    if not forecast.enough_charge:
        return f"{flown}, {shortfall_text(forecast, plan.mission)}."
    return (
        f"{flown}, the charge is enough: it ends with {percent(forecast.soc_end)} "
        f"({interval_text(forecast)})."
    )


def _headline(plan: Plan, original: AutopilotFlight | None, answer: PlanOutput) -> tuple[Tone, str]:
    if not plan.forecast.enough_charge:
        return "bad", "Not enough charge"
    if answer.simulated and not answer.simulated.completed:
        return "bad", "The simulated flight failed"
    if original and not original.forecast.enough_charge:
        return "caution", "Enough charge as planned, but not at the file's own speed"
    if answer.failed:  # the simulation did not fail, so the export did
        return "caution", "Enough charge as planned, but not for the exported file"
    if _height_notes(plan):
        return "caution", "Enough charge, but check the heights"
    if plan.options.unconstrained:
        return "caution", "Enough charge, but the plan is unconstrained"
    return "good", "Enough charge"


def _height_notes(plan: Plan) -> list[str]:
    return [note for note in plan.mission.notes if note.startswith(CHECK_THE_HEIGHTS)]


def _warnings(plan: Plan) -> list[str]:
    warnings = []
    if plan.options.unconstrained:
        warnings.append("This plan keeps no corridor, floor or tilt limit.")
    warnings += not_counted(plan)
    return [" ".join(warnings)] if warnings else []


def _tiles(plan: Plan, battery: Battery) -> list[Tile]:
    forecast = plan.forecast
    distance_m = np.linalg.norm(np.diff(plan.waypoints_m, axis=0), axis=1).sum()
    return [
        Tile("Charge at the end", percent(forecast.soc_end), f"from {percent(forecast.soc_start)}"),
        Tile(
            "Energy", energy_text(forecast.energy_wh), f"{percent(forecast.soc_needed)} of a pack"
        ),
        Tile(
            "Lowest voltage",
            f"{forecast.lowest_voltage_v:.2f} V",
            f"low end; cut-off {battery.cells * battery.cell_cutoff_v:.4g} V",
        ),
        Tile("Duration", duration_text(plan.trajectory.duration_s), "as planned"),
        Tile("Distance", distance_text(distance_m), f"{len(plan.mission):,} waypoints"),
    ]
