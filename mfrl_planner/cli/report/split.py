"""Where to split a mission that one pack does not fly."""

import math
from typing import Any

from mfrl_planner.cli.report.page import Block, Bullets, Section, Table, TableRow, Text
from mfrl_planner.cli.split import detour_text
from mfrl_planner.cli.summary import duration_text, energy_text, percent
from mfrl_planner.mission import Mission
from mfrl_planner.mission.text import listed

_HEADER = ("Flight", "From", "To", "Duration", "Energy", "Starts with", "Lands with", "Low end")

SplitRecord = dict[str, Any]  # the `split` of a plan's JSON


def split_section(mission: Mission, splits: dict[str, SplitRecord | None]) -> Section | None:
    """`splits` are by the way of flying, with `None` where the charge lasts."""
    blocks = [
        block for way, split in splits.items() if split for block in _blocks(mission, way, split)
    ]
    return Section("Where to split", blocks) if blocks else None


def _blocks(mission: Mission, way: str, split: SplitRecord) -> list[Block]:
    if "error" in split:
        return [Text(f"{way}, it cannot be split: {split['error']}.")]
    blocks: list[Block] = []
    if unreachable := split["unreachable"]:
        runs = listed([f"waypoint {first + 1} to {last + 1}" for first, last in unreachable])
        cause = "with the way from home and back, each takes more than a full one"
        blocks.append(Text(f"{way}, no pack can fly the legs from {runs}: {cause}.", "bad"))
    if flights := split["flights"]:
        count = f"{len(flights):,} flights" if len(flights) > 1 else "one flight"
        what = "the rest" if blocks else "it"
        rows = [_row(mission, number, flight) for number, flight in enumerate(flights, 1)]
        blocks += [
            Text(f"{way}, {what} fits in {count}, with the way from home and back counted."),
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
