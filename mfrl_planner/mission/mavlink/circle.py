"""LOITER_TURNS as ArduPilot flies it: to the circle's nearest point, then round, facing inward."""

import math
from dataclasses import replace

from mfrl_planner.mission.mavlink.items import FirmwareKind, Item, is_stated
from mfrl_planner.mission.mavlink.route import SAME_PLACE_M, Point, RouteBuilder

RATE_DEG_PER_S = 20.0  # the default of CIRCLE_RATE, which no mission file records
CHORDS_PER_TURN = 24
MAX_TURNS = 255  # ArduPilot stores the count in a byte
CIRCLE_NOTE = (
    f"A circle is planned as {CHORDS_PER_TURN} chords a turn, "
    f"at no more than ArduPilot's usual {RATE_DEG_PER_S:g} degrees a second"
)


def fly_circle(route: RouteBuilder, item: Item, centre_m: Point, autopilot: FirmwareKind) -> None:
    """Add a LOITER_TURNS circle to `route`. Raise `MissionError` if it cannot be flown."""
    turns, radius_m = item.param1, abs(item.param3)
    if autopilot is FirmwareKind.PX4:
        raise item.refusal("PX4 does not fly LOITER_TURNS on a multirotor; use waypoints")
    if not is_stated(radius_m):
        raise item.refusal("LOITER_TURNS has no radius, which leaves it to the autopilot; give one")
    if not 0 <= turns <= MAX_TURNS:
        raise item.refusal(f"LOITER_TURNS has {turns:g} turns, but must have 0 to {MAX_TURNS}")
    x_m, y_m, z_m = centre_m
    east_m, north_m = (route.here_m[0] - x_m, route.here_m[1] - y_m) if route.waypoints else (0, 0)
    if math.hypot(east_m, north_m) > SAME_PLACE_M:
        first_rad = math.atan2(north_m, east_m)
    else:  # from the centre it backs out to the edge
        first_rad = 0.0 if math.isnan(route.facing_rad) else route.facing_rad + math.pi
    chords = math.ceil(turns * CHORDS_PER_TURN)
    step_rad = -math.copysign(math.tau * turns / max(chords, 1), item.param3)
    caps, top_mps = route.caps, math.radians(RATE_DEG_PER_S) * radius_m
    circling = replace(
        caps,
        cruise_mps=min(caps.cruise_mps, top_mps),
        commanded_mps=min(caps.commanded_mps, top_mps),
    )
    for chord in range(chords + 1):
        angle_rad = first_rad + chord * step_rad
        edge_m = x_m + radius_m * math.cos(angle_rad), y_m + radius_m * math.sin(angle_rad), z_m
        route.next_yaw_rad = math.remainder(angle_rad + math.pi, math.tau)
        route.fly_to(edge_m, item.label)
        route.caps = circling
    route.caps = caps
