"""A mission as the methods see it: distinct points, pauses, and each leg's own limits."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from mfrl_planner.arrays import Bools, Floats, Ints
from mfrl_planner.compiled.algebra import norm, put
from mfrl_planner.compiled.jit import inlined, inner, kernel
from mfrl_planner.compiled.records import Table
from mfrl_planner.compiled.vectors import Vec3, load, store, vec
from mfrl_planner.constraints.bounds import Leg
from mfrl_planner.errors import InfeasibleError, MissionError
from mfrl_planner.mission.fence import leg_clearances_m
from mfrl_planner.mission.ground import is_on_ground
from mfrl_planner.mission.mission import MAX_EXTENT_M, MIN_CORRIDOR_M, Mission
from mfrl_planner.planning.options import Options
from mfrl_planner.planning.problem.via_points import ViaPoint

SAME_PLACE_M = 0.0018  # waypoints closer than this share one point, under 1 mm from each
SAME_YAW_RAD = 1e-3
MIN_LEG_S = 0.03
DETOUR_CLEARANCES = 3.0  # a detour's corridor is at least this many obstacle clearances
FENCE_SHARE = 0.95  # of the distance to a fence, that a plan may use


class GuidePoints(NamedTuple):
    """Points that the planner adds to lead legs through the environment, in flying order.

    A leg is counted by the rows of the start in flight, if any, and then of the waypoints.
    """

    legs: Ints
    positions_m: Floats
    detoured: Bools  # for each leg, whether it has left its corridor
    follow_curve: bool = False  # the lines between them may then cut a corner of the free space


NO_GUIDES = GuidePoints(np.zeros(0, np.int64), np.zeros((0, 3)), np.zeros(0, bool))


@dataclass(frozen=True, eq=False)
class Route:
    """The points and legs of a mission. Points are relative to `origin_m`, to keep precision."""

    mission: Mission
    origin_m: Floats
    points: Floats
    legs: Table
    yaw_rad: Floats  # at each point; NaN where the planner chooses
    point_of_waypoint: Ints  # negative for a waypoint that is already behind
    lead_m: Sequence[Floats]
    on_ground: Bools  # for each point, before any via point is added
    drawn_legs: Table  # between those points, with the corridors that the aircraft keeps
    via: Sequence[ViaPoint] = ()
    least_clearance_m: float = MIN_CORRIDOR_M  # from a fence; a leg with less is refused
    over_terrain: bool = False  # the ground is not the plane z = 0
    guides: GuidePoints = NO_GUIDES
    point_of_guide: Ints = field(default_factory=lambda: NO_GUIDES.legs)

    @property
    def begins_by_braking(self) -> bool:
        """Whether the first leg is a stop that the planner added before the mission."""
        return len(self.lead_m) > 1

    def describe(self, leg: int) -> str:
        """Name a leg by the waypoint that it leads to, or that it pauses at."""
        waypoint = int(np.searchsorted(self.point_of_waypoint, leg + 1))
        if self.legs[leg].length_m == 0:
            return f"the pause at {self.mission.describe(max(waypoint - 1, 0))}"
        return f"the leg to {self.mission.describe(waypoint)}"

    def resumed(self, leg: int, position_m: Floats, yaw_rad: float) -> "Route":
        """Return the rest of the route from a position on a leg, which keeps its corridor."""
        points, yaws = self.points[leg:].copy(), self.yaw_rad[leg:].copy()
        points[0], yaws[0] = position_m - self.origin_m, yaw_rad
        ahead = np.where(self.point_of_waypoint > leg, self.point_of_waypoint - leg, -1)
        legs = self.legs[leg:].copy()
        legs[0].radius_m = 0.0
        return replace(self, points=points, legs=legs, yaw_rad=yaws, point_of_waypoint=ahead)


def route_of(
    mission: Mission,
    options: Options,
    corridor_m: float,
    speed_mps: float,
    lead_m: Sequence[Floats] = (),
    guides: GuidePoints = NO_GUIDES,
) -> Route:
    """Return the route for a mission.

    `corridor_m` and `speed_mps` are the vehicle's. `lead_m` are points to fly through first.

    Raises:
        MissionError: There are not two distinct points, or the start is too far away.
        InfeasibleError: A leg touches a fence.
    """
    columns = [mission.yaw_rad, mission.hold_s, mission.corridor_m, mission.speed_mps]
    positions_m = mission.positions_m
    if options.start is not None:
        _refuse_distant_start(mission, lead_m[0])
        positions_m = np.vstack([*lead_m, positions_m])
        columns = [np.append(np.full(len(lead_m), np.nan), column) for column in columns]
        columns[0][0] = options.start.yaw_rad
    if len(guides.legs):
        positions_m = np.insert(positions_m, guides.legs + 1, guides.positions_m, axis=0)
        columns = _with_guides(columns, guides, _detour_corridor_m(options, corridor_m))
    given_yaw, hold_s, own_corridor_m, own_speed_mps = columns

    origin_m, room = positions_m[0], 2 * len(positions_m)
    points, legs, yaw_rad = np.zeros((room, 3)), np.zeros(room, Leg.dtype), np.empty(room)
    point_of_row = np.empty(len(positions_m), np.int64)
    exact_start = options.start is not None
    count = _lay_out(
        positions_m - origin_m, given_yaw, hold_s, exact_start, points, legs, yaw_rad, point_of_row
    )
    if len(positions_m) < 2 or count < 2:
        raise MissionError("a mission needs at least two waypoints that are apart")
    legs = legs[: count - 1]
    if options.unconstrained:
        legs["corridor_m"], legs["floor_m"], legs["speed_mps"] = math.inf, -math.inf, speed_mps
    else:
        if len(lead_m) > 1:  # the user did not draw the braking leg, so their limits start after it
            own_corridor_m[1] = max(corridor_m, options.corridor_m or 0.0)
        corridor_m = float(options.corridor_m or corridor_m)
        own = (own_corridor_m, np.fmin(own_speed_mps, options.speed_mps or math.inf))
        own[1][: len(lead_m)] = np.nan
        _set_limits(legs, point_of_row, float(origin_m[2]), *own, corridor_m, speed_mps)
    point_of_guide = guides.legs
    if len(guides.legs):
        guide_rows = guides.legs + 1 + np.arange(len(guides.legs))
        point_of_guide, point_of_row = point_of_row[guide_rows], np.delete(point_of_row, guide_rows)
    waypoints, points = point_of_row[len(lead_m) :], points[:count]
    on_ground = _points_on_ground(mission, options, points, waypoints, len(lead_m))
    route = Route(
        *(mission, origin_m, points, legs, yaw_rad[:count], waypoints, lead_m, on_ground, legs),
        over_terrain=options.environment is not None and options.environment.has_relief,
        guides=guides,
        point_of_guide=point_of_guide,
    )
    if len(guides.legs) or not np.isnan(mission.radius_m).all():
        _set_radii(route, point_of_row)
    if len(guides.legs):
        _keep_whole_floors(route, point_of_row)
    if route.over_terrain:
        legs["floor_m"] = -math.inf
    if mission.fences:
        _keep_clear_of_fences(route)
    return route


def _detour_corridor_m(options: Options, corridor_m: float) -> float:
    environment = options.environment
    clearance_m = environment.obstacle_clearance_m if environment and environment.obstacles else 0.0
    return max(options.corridor_m or corridor_m, DETOUR_CLEARANCES * clearance_m)


def _with_guides(columns: list[Floats], guides: GuidePoints, detour_m: float) -> list[Floats]:
    """Add a row for each guide point, with the corridor and speed of its leg."""
    yaw_rad, hold_s, corridor_m, speed_mps = columns
    ends = guides.legs + 1
    corridor_m = np.where(np.append(False, guides.detoured), detour_m, corridor_m)
    added: list[Floats | float] = [math.nan, 0.0, corridor_m[ends], speed_mps[ends]]
    whole = yaw_rad, hold_s, corridor_m, speed_mps
    return [np.insert(column, ends, new) for column, new in zip(whole, added, strict=True)]


def _set_radii(route: Route, point_of_row: Ints) -> None:
    """A point is met exactly where the aircraft stops, and at the top of a take-off or landing."""
    radii_m, lengths_m = np.full(len(route.points), math.inf), route.legs["length_m"]
    own_m = np.append(np.zeros(len(route.lead_m)), np.nan_to_num(route.mission.radius_m))
    np.minimum.at(radii_m, point_of_row, own_m)
    fixed = (lengths_m == 0) | route.on_ground[:-1] | route.on_ground[1:]
    radii_m[:-1][fixed] = radii_m[1:][fixed] = radii_m[0] = 0.0
    route.legs["radius_m"] = radii_m[:-1]


def _keep_whole_floors(route: Route, point_of_row: Ints) -> None:
    """Give every part of a leg the floor of the whole leg."""
    legs, heights_m = route.legs, route.points[point_of_row, 2]
    lower_m = np.minimum(heights_m[:-1], heights_m[1:])
    floors_m = lower_m - np.maximum(lower_m + route.origin_m[2], 0.0) / 2
    whole = np.minimum(point_of_row.searchsorted(np.arange(len(legs)), "right"), len(floors_m)) - 1
    from_ground = route.on_ground[point_of_row[:-1]] | route.on_ground[point_of_row[1:]]
    used = (legs["length_m"] > 0) & ~from_ground[whole]
    legs["floor_m"][used] = floors_m[whole][used]


def _points_on_ground(
    mission: Mission, options: Options, points: Floats, point_of_waypoint: Ints, leads: int
) -> Bools:
    """Return which points are on the ground. A start counts only if it is at rest."""
    on_ground, start = np.zeros(len(points), bool), options.start
    if start is not None and not start.derivatives()[1:].any():
        start_m, environment = start.derivatives()[0, :3], options.environment
        on_ground[0] = (
            environment.is_on_ground(start_m)[0] if environment else is_on_ground(start_m[2])
        )
    if options.unconstrained or not (on_ground[0] or mission.on_ground.any()):
        return np.zeros(len(points), bool)
    on_ground[point_of_waypoint[mission.on_ground]] = True
    places = np.append(0, (points[1:] != points[:-1]).any(axis=1).cumsum())  # a hold repeats one
    on_ground = np.isin(places, places[on_ground])
    on_ground[: leads if leads > 1 else 0] = False
    return on_ground


def _refuse_distant_start(mission: Mission, start_m: Floats) -> None:
    distance_m = math.dist(start_m, mission.positions_m[0])
    if distance_m > MAX_EXTENT_M:
        raise MissionError(
            f"{mission.describe(0)} is {distance_m / 1000:,.0f} km from the start, past the limit "
            f"of {MAX_EXTENT_M / 1000:.0f} km; check that the two are in the same frame"
        )


def _keep_clear_of_fences(route: Route) -> None:
    """Narrow each corridor until it touches no fence, so that the checker enforces both."""
    fences = route.mission.fences
    clearance_m, nearest = leg_clearances_m(route.points + route.origin_m, fences)
    for leg in np.flatnonzero(clearance_m < MIN_CORRIDOR_M)[:1]:
        fault = "leaves inclusion" if fences[nearest[leg]].inclusion else "enters exclusion"
        raise InfeasibleError(f"{route.describe(leg)} touches or {fault} fence {nearest[leg] + 1}")
    route.legs["corridor_m"] = np.minimum(route.legs["corridor_m"], FENCE_SHARE * clearance_m)


@inner
def _same_place(positions: Floats, first: int, exact: bool) -> tuple[int, Vec3]:
    """Where the run of waypoints that share the first one's place stops, and that place."""
    anchor = low = high = load(positions, first)
    stop = first + 1
    while stop < len(positions):
        at = load(positions, stop)
        lower = vec(min(low.x, at.x), min(low.y, at.y), min(low.z, at.z))
        higher = vec(max(high.x, at.x), max(high.y, at.y), max(high.z, at.z))
        if (2 * norm(at - anchor) if exact else norm(higher - lower)) > SAME_PLACE_M:
            break
        low, high, stop = lower, higher, stop + 1
    return stop, anchor if exact else (low + high) * 0.5


@inlined
def _append(points: Floats, legs: Table, count: int, place: Vec3, min_s: float) -> int:
    store(points, count, place)
    if count > 0:
        set_line(legs[count - 1], load(points, count - 1), place)
        legs[count - 1].min_duration_s = max(min_s, MIN_LEG_S)
    return count + 1


@inlined
def set_line(leg: Leg, start: Vec3, end: Vec3) -> None:
    """Set a leg's start, direction and length from its two ends."""
    leg.length_m = norm(end - start)
    put(leg.start_m, start)
    put(leg.direction, (end - start) * (1 / max(leg.length_m, 1e-12)))


@kernel
def _lay_out(
    positions: Floats,
    given_yaw: Floats,
    hold_s: Floats,
    exact_start: bool,
    points: Floats,
    legs: Table,
    yaw_rad: Floats,
    point_of_waypoint: Ints,
) -> int:
    """Fill the last four arrays. A hold, or a turn on the spot, repeats its point."""
    count = first = 0
    while first < len(positions):
        stop, place = _same_place(positions, first, exact_start and first == 0)
        for waypoint in range(first, stop):
            yaw = given_yaw[waypoint]
            if (
                waypoint == first
                or abs(math.sin((yaw - yaw_rad[count - 1]) / 2)) > SAME_YAW_RAD / 2
            ):
                count = _append(points, legs, count, place, 0.0)
                yaw_rad[count - 1] = yaw
            elif math.isnan(yaw_rad[count - 1]):
                yaw_rad[count - 1] = yaw
            point_of_waypoint[waypoint] = count - 1
            if hold_s[waypoint] > 0:
                count = _append(points, legs, count, place, hold_s[waypoint])
                yaw_rad[count - 1] = yaw_rad[count - 2]
        first = stop
    return count


@kernel
def _set_limits(
    legs: Table,
    point_of_waypoint: Ints,
    origin_height_m: float,
    own_corridor_m: Floats,
    own_speed_mps: Floats,
    corridor_m: float,
    speed_mps: float,
) -> None:
    for leg in legs:  # the defaults, which remain on pauses
        leg.corridor_m, leg.speed_mps, leg.floor_m = corridor_m, speed_mps, -math.inf
    for waypoint in range(1, len(point_of_waypoint)):
        end = point_of_waypoint[waypoint]
        if end == point_of_waypoint[waypoint - 1] or legs[end - 1].length_m == 0:
            continue
        leg = legs[end - 1]
        if not math.isnan(own_corridor_m[waypoint]):
            leg.corridor_m = own_corridor_m[waypoint]
        leg.corridor_m -= SAME_PLACE_M / 2  # its ends may have moved by this much
        if own_speed_mps[waypoint] < speed_mps:
            leg.speed_mps = own_speed_mps[waypoint]
        lower_m = leg.start_m[2] + min(leg.direction[2] * leg.length_m, 0.0)
        leg.floor_m = lower_m - max(lower_m + origin_height_m, 0.0) / 2
