"""The values that a trajectory is held to. Infinity stands for no limit."""

import math

from mfrl_planner.compiled.algebra import dot, vector
from mfrl_planner.compiled.jit import inlined
from mfrl_planner.compiled.records import Record, Triple
from mfrl_planner.compiled.vectors import Vec3


class Limits(Record):
    """What holds for the whole flight."""

    min_rotor_thrust_n: float
    climb_mps: float
    descent_mps: float
    tilt_rad: float
    tilt_versine: float  # 1 - cos(tilt_rad), which the checker would otherwise compute per sample
    body_rate_rad_per_s: float
    yaw_rate_rad_per_s: float
    acceleration_mps2: float  # horizontal
    upward_mps2: float
    downward_mps2: float
    jerk_mps3: float
    vertical_jerk_mps3: float
    load: float  # total thrust over weight
    tilt_recovery_per_s: float  # 1 / the lag with which spare thrust becomes tilt again
    demand_mps2: float  # the most horizontal acceleration that the autopilot will command


def limits_of(**given: float) -> Limits:
    """`Limits` from values by field name. A limit that is not given is infinite."""
    values = dict.fromkeys(Limits.__annotations__, math.inf) | given
    if values["tilt_rad"] < math.pi:
        values["tilt_versine"] = 1 - math.cos(values["tilt_rad"])
    return Limits.of(**values)


class Agility(Record):
    """The scales that planners aim for. They lie inside the limits, which the checker holds."""

    sluggishness: float  # how many times longer a manoeuvre takes than for the tuned body
    tilt_tangent: float
    load: float  # thrust over weight
    body_rate_rad_per_s: float
    acceleration_mps2: float
    yaw_rate_rad_per_s: float
    yaw_acceleration_rad_per_s2: float
    hover_w: float


class Leg(Record):
    """What holds from one point of a route to the next. A leg of no length is a pause.

    The corridor lies around the segment that `start_m`, `direction` and `length_m` describe.
    """

    start_m: Triple
    direction: Triple
    length_m: float
    corridor_m: float
    floor_m: float
    speed_mps: float
    min_duration_s: float


@inlined
def offset_from(leg: Leg, position: Vec3) -> Vec3:
    """From the nearest point of the leg to `position`."""
    from_start, direction = position - vector(leg.start_m), vector(leg.direction)
    return from_start - min(max(dot(from_start, direction), 0.0), leg.length_m) * direction
