"""LOITER_TURNS as ArduPilot flies it: to the circle's nearest point, then round, facing inward."""

import math
from collections.abc import Callable
from dataclasses import replace

from mfrl_planner.mission.mavlink.items import FirmwareKind, Item
from mfrl_planner.mission.mavlink.route import SAME_PLACE_M, RouteBuilder

RATE_DEG_PER_S = 20.0  # the default of CIRCLE_RATE, which no mission file records
CHORDS_PER_TURN = 24
MAX_TURNS = 255  # ArduPilot stores the count in a byte
CIRCLE_NOTE = (
    f"A circle is planned as {CHORDS_PER_TURN} chords a turn, "
    f"at no more than ArduPilot's usual {RATE_DEG_PER_S:g} degrees a second"
)


def fly_circle(
    route: RouteBuilder,
    item: Item,
    centre_m: tuple[float, float],
    z_at: Callable[[tuple[float, float]], float],
    autopilot: FirmwareKind,
) -> list[str]:
    """Add a LOITER_TURNS circle to `route`, and return notes on it. Raises `MissionError`."""
    turns, radius_m, notes = item.param1, abs(item.param3), [CIRCLE_NOTE]
    if autopilot is FirmwareKind.PX4:
        raise item.refusal("PX4 does not fly LOITER_TURNS on a multirotor; use waypoints")
    if not radius_m >= 1:
        raise item.refusal("LOITER_TURNS has no radius, which leaves it to the autopilot; give one")
    if not 0 <= turns <= MAX_TURNS:
        raise item.refusal(f"LOITER_TURNS has {turns:g} turns, but must have 0 to {MAX_TURNS}")
    stored = _as_stored(turns, radius_m)
    if not (math.isclose(stored[0], turns, abs_tol=0.01) and stored[1] == radius_m):
        notes.append("ArduPilot rounds a circle's turns and radius down, and so does the plan")
    turns, radius_m = stored
    x_m, y_m = centre_m
    east_m, north_m = (route.here_m[0] - x_m, route.here_m[1] - y_m) if route.waypoints else (0, 0)
    if math.hypot(east_m, north_m) > SAME_PLACE_M:
        first_rad = math.atan2(north_m, east_m)
    else:  # from the centre it backs out to the edge
        first_rad = 0.0 if math.isnan(route.facing_rad) else route.facing_rad + math.pi
    chords = math.ceil(turns * CHORDS_PER_TURN)
    step_rad = -math.copysign(math.tau * turns / max(chords, 1), item.param3)
    caps, top_mps = route.caps, math.radians(RATE_DEG_PER_S) * radius_m
    circling = replace(caps, cruise_mps=min(caps.cruise_mps, top_mps))
    for chord in range(chords + 1):
        angle_rad = first_rad + chord * step_rad
        edge_m = x_m + radius_m * math.cos(angle_rad), y_m + radius_m * math.sin(angle_rad)
        route.next_yaw_rad = math.remainder(angle_rad + math.pi, math.tau)
        route.fly_to((*edge_m, z_at(edge_m)), item.label)
        route.caps, route.radius_m = circling, radius_m
    route.caps = caps
    return notes


def _as_stored(turns: float, radius_m: float) -> tuple[float, float]:
    """ArduPilot keeps each in a byte: less than a turn in 1/256, and a large radius in 10 m."""
    stored_turns = math.floor(turns) if turns >= 1 else math.floor(256 * turns) / 256
    return stored_turns, radius_m // 1 if radius_m <= 255 else min(radius_m, 2550) // 10 * 10
