"""One flight of a split mission: out from home, a run of the mission's legs, and home again."""

import math
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from mfrl_planner.mission.mission import Mission, Orders
from mfrl_planner.planning.forecast import Forecast
from mfrl_planner.planning.way_home import WaysHome


@dataclass(frozen=True)
class Sortie:
    """Waypoints are those of the whole mission, counted from 0."""

    first_waypoint: int
    last_waypoint: int
    via_out: list[int]  # passed over on the way from home, to keep the fences
    via_home: list[int]
    mission: Mission = field(repr=False)  # from take-off to landing, ready to plan
    forecast: Forecast
    duration_s: float


def sortie_mission(
    whole: Mission, ways: WaysHome, first: int, last: int
) -> tuple[Mission, list[int], list[int]]:
    """With the waypoints passed over on the way out, and on the way home."""
    lands = whole.orders.lands[-1] if whole.orders else whole.positions_m[-1, 2] == 0
    has_landed = last == len(whole) - 1 and bool(lands)
    out_m, home_m = ways.points_m(first)[::-1], ways.points_m(last)[: 0 if has_landed else None]

    def padded(column: Any, unset: Any, keeps_first: bool = False) -> Any:
        """What is asked of the leg to the first waypoint was for the flight before."""
        part = column[first + (not keeps_first) : last + 1]
        before = np.full(len(out_m) + (not keeps_first), unset)
        return np.concatenate([before, part, np.full(len(home_m), unset)])

    orders = None
    if whole.orders is not None:
        firmware, level_mps, climb_mps, descent_mps, landings = whole.orders
        orders = Orders(
            firmware,
            padded(level_mps, math.inf),
            padded(climb_mps, math.inf),
            padded(descent_mps, math.inf),
            padded(landings, False),
        )
        orders.lands[-1] = True
    labels = whole.labels[first : last + 1] or [f"no. {n + 1}" for n in range(first, last + 1)]
    mission = Mission(
        np.vstack([out_m, whole.positions_m[first : last + 1], home_m]),
        yaw_rad=padded(whole.yaw_rad, math.nan, keeps_first=True),
        hold_s=padded(whole.hold_s, 0.0, keeps_first=first == 0),
        speed_mps=padded(whole.speed_mps, math.nan),
        corridor_m=padded(whole.corridor_m, math.nan),
        fences=whole.fences,
        labels=[*["the way out"] * len(out_m), *labels, *["the way home"] * len(home_m)],
        home=whole.home,
        autopilot_speed_mps=whole.autopilot_speed_mps,
        orders=orders,
    )
    return mission, ways.via(first)[::-1], [] if has_landed else ways.via(last)
