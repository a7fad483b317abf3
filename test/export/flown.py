"""Running a mission's items as an autopilot does, apart from the project's own reader."""

import json
from pathlib import Path
from typing import Any, NamedTuple

from pymavlink import mavwp

NAVIGATION = (16, 17, 19, 20, 21, 22, 31, 82, 93)


class Row(NamedTuple):
    number: int
    frame: int
    command: int
    params: tuple[float | None, ...]


def rows_of(path: Path) -> list[Row]:
    """A WPL file is read by pymavlink."""
    if path.suffix == ".plan":
        return [
            Row(item["doJumpId"], item["frame"], item["command"], tuple(item["params"]))
            for item in simple_items(json.loads(path.read_text()))
        ]
    loader = mavwp.MAVWPLoader()
    loader.load(str(path))
    rows = []
    for at in loader.wpoints:
        params = at.param1, at.param2, at.param3, at.param4, at.x, at.y, at.z
        rows.append(Row(at.seq, at.frame, at.command, tuple(p if p == p else None for p in params)))
    return rows


def simple_items(plan: dict[str, Any]) -> list[dict[str, Any]]:
    return [
        item
        for entry in plan["mission"]["items"]
        for item in entry.get("TransectStyleComplexItem", {"Items": [entry]})["Items"]
    ]


def run(rows: list[Row], counts_restart: bool) -> list[tuple[Any, float | None]]:
    """Every item but jumps and speeds, as it runs, with the horizontal speed last set."""
    place = {row.number: index for index, row in enumerate(rows)}
    taken, done, index, speed_mps = dict.fromkeys(range(len(rows)), 0), [], 0, None
    while index < len(rows):
        row = rows[index]
        if row.command == 177 and taken[index] < row.params[1]:
            taken[index] += 1
            index = place[row.params[0]]
            continue
        if row.command == 177:
            taken[index] *= not counts_restart
        elif row.command == 178:
            speed_mps = row.params[1] if row.params[0] < 2 and row.params[1] > 0 else speed_mps
        else:
            done.append((row[1:], speed_mps))
        index += 1
    return done
