"""Where to split a mission that one pack does not fly."""

import math
from typing import Any

from mfrl_planner.cli.formatting import duration_text, energy_text, percent
from mfrl_planner.cli.report.page import Block, Bullets, Section, Table, TableRow, Text
from mfrl_planner.cli.split import SplitRecord, detour_text, fits_text
from mfrl_planner.mission import Mission
from mfrl_planner.mission.text import listed

_HEADER = ("Flight", "From", "To", "Duration", "Energy", "Starts with", "Lands with", "Low end")


def split_section(mission: Mission, split: SplitRecord | None) -> Section | None:
    """Return the section on a split, or None where the charge lasts."""
    return Section("Where to split", _blocks(mission, split)) if split else None


def _blocks(mission: Mission, split: SplitRecord) -> list[Block]:
    if "error" in split:
        return [Text(f"The mission cannot be split: {split['error']}.")]
    blocks: list[Block] = []
    if unreachable := split["unreachable"]:
        runs = listed([f"waypoint {first + 1} to {last + 1}" for first, last in unreachable])
        cause = "with the way from home and back, each takes more than a full one"
        blocks.append(Text(f"No pack can fly the legs from {runs}: {cause}.", "bad"))
    if flights := split["flights"]:
        rows = [_row(mission, number, flight) for number, flight in enumerate(flights, 1)]
        blocks += [
            Text(f"{fits_text(split)}."),
            Table(_HEADER, rows, worded=(0, 1, 2), max_open_rows=10),
        ]
    detours = [
        f"Flight {number}: {detour_text(to, flight[f'bends_{to}'])}."
        for number, flight in enumerate(flights, 1)
        for to in ("out", "home")
        if flight[f"bends_{to}"]
    ]
    return [*blocks, Bullets(detours)] if detours else blocks


def _row(mission: Mission, number: int, flight: dict[str, Any]) -> TableRow:
    return TableRow(
        [
            str(number),
            mission.describe(flight["first_waypoint"]),
            mission.describe(flight["last_waypoint"]),
            duration_text(flight["duration_s"]),
            energy_text(flight["energy_wh"]),
            percent(flight["soc_start"]),
            percent(flight["soc_end"]),
            percent(math.floor(1000 * flight["soc_end_interval"][0]) / 1000),
        ]
    )
