"""The limits that a trajectory is held to. Infinity stands for no limit."""

from mfrl_planner.compiled.algebra import dot, vector
from mfrl_planner.compiled.jit import inlined
from mfrl_planner.compiled.records import Record, Triple
from mfrl_planner.compiled.vectors import Vec3

# Columns of the checker's table.
ROTOR_HIGH = 0
ROTOR_LOW = 1
SPEED = 2
CLIMB = 3
DESCENT = 4
TILT = 5
BODY_RATE = 6
YAW_RATE = 7
CORRIDOR = 8
FLOOR = 9
KINDS = 10
KIND_NAMES = (
    "highest rotor thrust",
    "lowest rotor thrust",
    "speed limit",
    "climb limit",
    "descent limit",
    "tilt limit",
    "body-rate limit",
    "yaw-rate limit",
    "corridor",
    "floor",
)


class Limits(Record):
    """What holds for the whole flight."""

    least_rotor_thrust_n: float
    climb_mps: float
    descent_mps: float
    tilt_rad: float
    body_rate_rad_per_s: float
    yaw_rate_rad_per_s: float


class Leg(Record):
    """What holds from one waypoint to the next. A leg of no length is a pause."""

    start_m: Triple
    direction: Triple
    length_m: float
    corridor_m: float
    floor_m: float
    speed_mps: float
    least_duration_s: float


@inlined
def offset_from(leg: Leg, position: Vec3) -> Vec3:
    """From the nearest point of the leg to `position`."""
    from_start, direction = position - vector(leg.start_m), vector(leg.direction)
    return from_start - min(max(dot(from_start, direction), 0.0), leg.length_m) * direction
