"""The values that a trajectory must stay within. Infinity means no limit."""

from typing import Annotated, Protocol

from mfrl_planner.arrays import Floats
from mfrl_planner.compiled.algebra import dot, vector
from mfrl_planner.compiled.jit import inlined
from mfrl_planner.compiled.records import Record, Triple
from mfrl_planner.compiled.vectors import Vec3

MAX_PLANES = 16


class Limits(Protocol):
    """The limits of the whole flight, as a record of floats from `registry.limits_of`.

    It has the fields below, which depend on the payload or the autopilot, and one for each entry
    in the `values` of a `Constraint`.
    """

    min_rotor_thrust_n: float
    tilt_versine: float  # 1 - cos(tilt_rad), which the checker would otherwise compute per sample
    load: float  # total thrust over weight
    tilt_recovery_per_s: float  # 1 / the lag with which spare thrust becomes tilt again
    demand_mps2: float  # the most horizontal acceleration that the autopilot will command

    def __getattr__(self, name: str) -> float: ...


class Agility(Record):
    """The working values that the methods plan with. They lie inside the checker's limits."""

    sluggishness: float  # how many times longer a manoeuvre takes than for the tuned body
    tilt_tangent: float
    load: float  # thrust over weight
    body_rate_rad_per_s: float
    acceleration_mps2: float
    yaw_rate_rad_per_s: float
    yaw_acceleration_rad_per_s2: float
    hover_w: float


class Leg(Record):
    """The limits from one point of a route to the next. A leg of zero length is a pause.

    The corridor surrounds the line that `start_m`, `direction` and `length_m` describe.
    """

    start_m: Triple
    direction: Triple
    length_m: float
    corridor_m: float
    floor_m: float
    speed_mps: float
    min_duration_s: float
    radius_m: float  # how far from the leg's first point the curve may begin it
    # A plane (n, d) allows the positions p with n . p <= d.
    ceiling: Annotated[Floats, (4,)]  # all zero if there is none
    plane_count: int
    planes: Annotated[Floats, (MAX_PLANES, 4)]  # they keep the clearance


@inlined
def offset_from(leg: Leg, position: Vec3) -> Vec3:
    """Return the vector in metres from the nearest point of the leg to `position`."""
    from_start, direction = position - vector(leg.start_m), vector(leg.direction)
    return from_start - min(max(dot(from_start, direction), 0.0), leg.length_m) * direction
