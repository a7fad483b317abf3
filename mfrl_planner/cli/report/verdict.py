"""What a pilot reads first: the verdict, as the top of a page."""

import numpy as np

from mfrl_planner.battery.description import Battery
from mfrl_planner.cli.flights import ForecastFlight
from mfrl_planner.cli.formatting import (
    distance_text,
    duration_text,
    energy_interval_text,
    energy_text,
    interval_text,
    percent,
)
from mfrl_planner.cli.report.page import Tile, Tone, Verdict
from mfrl_planner.cli.verdict import Assessment, not_counted


def verdict_of(assessment: Assessment, battery: Battery) -> Verdict:
    """Return the terminal's verdict, with the judged flight's figures."""
    judged, reason = assessment.judged, assessment.reason
    tone: Tone = "bad" if assessment.status else "caution" if assessment.caution else "good"
    lines = [f"{reason[0].upper()}{reason[1:]}.", *assessment.remarks]
    warnings = [f"It is flown by {judged.flown_by}.", *not_counted(assessment.plan)]
    if judged.is_plan and judged.options.unconstrained:
        warnings.append("This plan keeps no corridor, floor or tilt limit.")
    return Verdict(tone, assessment.headline, [*lines, " ".join(warnings)], _tiles(judged, battery))


def _tiles(flight: ForecastFlight, battery: Battery) -> list[Tile]:
    forecast, mission = flight.forecast, flight.mission
    distance_m = np.linalg.norm(np.diff(mission.positions_m, axis=0), axis=1).sum()
    return [
        Tile(
            "Charge at the end",
            percent(forecast.soc_end),
            f"90 % interval {interval_text(forecast)}; from {percent(forecast.soc_start)}, "
            f"with a reserve of {100 * battery.reserve_soc:g} %",
        ),
        Tile(
            "Energy",
            energy_text(forecast.energy_wh),
            f"90 % interval {energy_interval_text(forecast)}; "
            f"{percent(forecast.soc_needed)} of a pack",
        ),
        Tile(
            "Lowest voltage",
            f"{forecast.lowest_voltage_v:.2f} V",
            f"low end; cut-off {battery.cells * battery.cell_cutoff_v:.4g} V",
        ),
        Tile("Duration", duration_text(flight.duration_s)),
        Tile("Distance", distance_text(distance_m), f"{len(mission):,} waypoints"),
    ]
