"""Writers of small mission files, and geodesy worked out apart from the library's."""

import json
import math
from pathlib import Path
from typing import Any

import numpy as np

from mfrl_planner.arrays import Floats
from mfrl_planner.mission import Mission, read_mission

HOME = (47.4, 8.5, 500.0)
PX4, ARDUPILOT = 12, 3
NAN = math.nan
EQUATOR_M = 6378137.0
ECCENTRICITY_SQUARED = 6.69437999014e-3

# Frame, command and the seven parameters.
Row = tuple[float, ...]


def tangent_plane_m(home: tuple[float, ...], latitude_deg: float, longitude_deg: float) -> Floats:
    """East and north in closed form, from each point's circle of latitude."""

    def from_axis_and_equator_m(latitude: float) -> tuple[float, float]:
        normal_m = EQUATOR_M / math.sqrt(1 - ECCENTRICITY_SQUARED * math.sin(latitude) ** 2)
        return (
            (normal_m + home[2]) * math.cos(latitude),
            (normal_m * (1 - ECCENTRICITY_SQUARED) + home[2]) * math.sin(latitude),
        )

    origin = math.radians(home[0])
    turn = math.radians(longitude_deg - home[1])
    radius_m, rise_m = from_axis_and_equator_m(math.radians(latitude_deg))
    home_radius_m, home_rise_m = from_axis_and_equator_m(origin)
    inward_m = home_radius_m - radius_m * math.cos(turn)
    north_m = inward_m * math.sin(origin) + (rise_m - home_rise_m) * math.cos(origin)
    return np.array([radius_m * math.sin(turn), north_m])


def at(east_m: float, north_m: float) -> tuple[float, float]:
    """The latitude and longitude of a point near `HOME`, by iteration."""
    guess = np.array(HOME[:2])
    for _ in range(8):
        miss_m = (east_m, north_m) - tangent_plane_m(HOME, *guess)
        guess += miss_m[::-1] / (111_190, 75_490)
    return float(guess[0]), float(guess[1])


def command(number: int, *params: float, frame: int = 2) -> Row:
    return (frame, number, *params, *[0.0] * (7 - len(params)))


def waypoint(
    x: float, y: float, z: float, hold: float = 0, heading: float = NAN, frame: int = 3
) -> Row:
    return command(16, hold, 0, 0, heading, *at(x, y), z, frame=frame)


def takeoff(z: float, position: tuple[float, float] = (0, 0), frame: int = 3) -> Row:
    return command(22, 15, 0, 0, NAN, *position, z, frame=frame)


def land(position: tuple[float, float] = (0, 0), z: float = 0) -> Row:
    return command(21, 0, 0, 0, NAN, *position, z, frame=3)


RETURN = command(20)


def plan_item(number: int, row: Row) -> dict[str, Any]:
    params = [None if math.isnan(value) else value for value in row[2:]]
    return {
        "type": "SimpleItem",
        "doJumpId": number,
        "frame": row[0],
        "command": row[1],
        "params": params,
        "autoContinue": True,
    }


def plan(rows: list[Row], firmware: int = PX4) -> dict[str, Any]:
    mission = {
        "firmwareType": firmware,
        "vehicleType": 2,
        "hoverSpeed": 5,
        "plannedHomePosition": list(HOME),
        "items": [plan_item(number, row) for number, row in enumerate(rows, 1)],
    }
    return {"fileType": "Plan", "mission": mission}


def wpl(rows: list[Row], home: tuple[float, ...] | None = HOME, version: int = 110) -> str:
    if home is not None:
        rows = [command(16, 0, 0, 0, 0, *home, frame=0), *rows]
    lines = ["\t".join(map(str, (index, 0, *row, 1))) for index, row in enumerate(rows)]
    return "\n".join([f"QGC WPL {version}", *lines, ""])


def read(folder: Path, content: str | bytes | dict[str, Any], **options: float) -> Mission:
    if isinstance(content, dict):
        content = json.dumps(content)
    path = folder / "mission.txt"
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_mission(path, **options)


def assert_route(mission: Mission, expected_m: Any) -> None:
    np.testing.assert_allclose(mission.positions_m, expected_m, rtol=0, atol=1e-3)
