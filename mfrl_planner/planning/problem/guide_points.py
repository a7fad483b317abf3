"""Points that lead a leg through its environment. The curve need not pass through them.

They are the corners of a detour, and points that cut a leg short where it is near an obstacle, so
that one convex region of free space fits each part.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from mfrl_planner.arrays import Bools, Floats, Ints
from mfrl_planner.constraints.bounds import Leg
from mfrl_planner.environment import Environment
from mfrl_planner.environment.environment import OBSTACLE, TERRAIN
from mfrl_planner.environment.free_space import margins_of
from mfrl_planner.errors import InfeasibleError
from mfrl_planner.mission.fence import leg_clearances_m
from mfrl_planner.mission.mission import MIN_CORRIDOR_M, Mission
from mfrl_planner.planning.options import Options
from mfrl_planner.planning.problem.clearance import START_ERROR_M
from mfrl_planner.planning.problem.envelope import Envelope, cruise_speeds
from mfrl_planner.planning.problem.free_space import least_errors_m, vertical_on_ground
from mfrl_planner.planning.problem.route import FENCE_SHARE, GuidePoints
from mfrl_planner.planning.problem.via_points import VERTICAL_HEIGHT_M
from mfrl_planner.routing.detour import DetourMargins, TravelCosts, find_detour
from mfrl_planner.routing.terrain_following import following_path_m
from mfrl_planner.vehicle.power import steady_powers

SHORTEST_PART_S = 0.6  # at the cruise speed, for a body of sluggishness 1
PART_MARGINS = 4.0  # a part is cut while it is longer than this many times its margin
WANTED_SHARE = 0.1  # of the clearance, that a detour first tries to keep in addition
WANTED_FENCE_M, WANTED_HEIGHT_M = 2.0, 0.15
TURN_SHARE = 0.5  # of the distance v^2 / a, that a right-angle turn costs
RUN_ON_S = 0.6  # a detour begins this far ahead of an aircraft of sluggishness 1
RUN_ON_SHARES = np.array([1.0, 0.7, 0.4])
CLIMB_RAD = math.radians(15)  # the slope at which the cost of climbing and descending is fitted


class _Rows(NamedTuple):
    """The start in flight and the mission's waypoints, as one list."""

    positions_m: Floats
    on_ground: Bools
    leads: int


def guide_points(
    mission: Mission, options: Options, envelope: Envelope, lead_m: Sequence[Floats]
) -> GuidePoints:
    """Return the guide points of a mission, with a detour for each blocked leg if one is asked.

    Raises:
        InfeasibleError: A waypoint is outside the limits, or a leg has no detour.
    """
    environment = options.environment or Environment()
    positions_m = np.vstack([*lead_m, mission.positions_m])
    on_ground = np.append(np.zeros(len(lead_m), bool), mission.on_ground)
    if lead_m and options.start is not None and not options.start.derivatives()[1:].any():
        on_ground[0] = environment.is_on_ground(positions_m[:1])[0]
    rows = _Rows(positions_m, on_ground, len(lead_m))
    _refuse_waypoints(mission, environment, least_errors_m(envelope), rows)

    first = len(lead_m) - 1
    rise_m = _rise_to_limits_m(environment, envelope, rows) if lead_m else 0.0
    positions_m[first, 2] += rise_m

    detoured = np.zeros(len(positions_m) - 1, bool)
    paths_m = list(np.stack([positions_m[:-1], positions_m[1:]], axis=1))
    if mission.orders and environment.has_relief:
        for leg in (np.flatnonzero(mission.orders.above_ground[1:]) + len(lead_m)).tolist():
            paths_m[leg] = following_path_m(environment, paths_m[leg])
    if options.reroute:
        margins = _detour_margins(environment, envelope)
        detoured = _blocked(mission, environment, margins, rows)
        for leg, path_m in enumerate(paths_m):
            if len(path_m) > 2:  # it follows the terrain
                parts = _Rows(path_m, np.zeros(len(path_m), bool), 0)
                detoured[leg] = _blocked(mission, environment, margins, parts).any()
        costs = _travel_costs(envelope) if detoured.any() else TravelCosts()
        for leg in np.flatnonzero(detoured).tolist():
            heading, ends_m = np.zeros(3), _ends_aloft(environment, margins, rows, leg)
            floor_m = min(ends_m[:, 2]) - max(min(ends_m[:, 2]), 0.0) / 2
            if leg == 0 and options.start is not None:
                velocity_mps = options.start.derivatives()[1, :3]
                heading = velocity_mps / min(_cruise_mps(envelope), options.speed_mps or math.inf)
                ahead_m = velocity_mps * RUN_ON_S * envelope.agility.sluggishness
                ends_m[0] = _run_on_m(mission, environment, margins, ends_m, ahead_m, floor_m)
            try:
                path_m = find_detour(
                    environment, mission.fences, ends_m, margins, costs, floor_m, heading
                )
            except InfeasibleError as error:
                waypoint = mission.describe(leg + 1 - len(lead_m))
                raise InfeasibleError(f"the leg to {waypoint} is blocked, and {error}") from None
            path_m = np.vstack([positions_m[leg], path_m, positions_m[leg + 1]])
            paths_m[leg] = path_m[np.append(True, np.diff(path_m, axis=0).any(axis=1))]

    points_m = np.vstack([positions_m[:1], *(path_m[1:] for path_m in paths_m)])
    legs = np.arange(len(paths_m)).repeat([len(path_m) - 1 for path_m in paths_m])
    if environment.obstacles is not None:
        shortest_m = SHORTEST_PART_S * envelope.agility.sluggishness * _cruise_mps(envelope)
        whole = vertical_on_ground(positions_m, on_ground)
        whole[: max(len(lead_m) - 1, 0)] = True  # a stop is one leg
        points_m, legs = _cut_near_obstacles(environment, points_m, legs, whole, shortest_m)
    inner = np.flatnonzero(legs[:-1] == legs[1:])
    legs, points_m = legs[inner], points_m[inner + 1]
    if rise_m:
        legs, points_m = np.append(first, legs), np.vstack([positions_m[first], points_m])
    return GuidePoints(legs, points_m, detoured)


def _rise_to_limits_m(environment: Environment, envelope: Envelope, rows: _Rows) -> float:
    """How far an aircraft under the clearance, or over the ceiling, rises before it moves on."""
    start_m, next_m = rows.positions_m[rows.leads - 1 : rows.leads + 1]
    if rows.on_ground[rows.leads - 1] or math.dist(start_m[:2], next_m[:2]) < START_ERROR_M:
        return 0.0
    _, over_m, under_m = environment.margins_m(start_m, start_m)[0]
    least_m = least_errors_m(envelope)[TERRAIN]
    wanted_m = _detour_margins(environment, envelope).wanted_m[1]
    if over_m < least_m:
        return float(wanted_m - over_m)
    return float(under_m - wanted_m) if under_m < least_m else 0.0


def _refuse_waypoints(
    mission: Mission, environment: Environment, errors_m: Floats, rows: _Rows
) -> None:
    positions_m = mission.positions_m
    margins_m = margins_of(
        environment.free_space, positions_m, positions_m, mission.on_ground, 10.0
    )
    for waypoint in np.flatnonzero(~(margins_m >= errors_m).all(axis=1)).tolist():
        if not (
            rows.leads and math.dist(positions_m[waypoint], rows.positions_m[0]) < MIN_CORRIDOR_M
        ):
            fault = environment.fault(margins_m[waypoint], errors_m)
            raise InfeasibleError(f"{mission.describe(waypoint)} {fault}")


def _detour_margins(environment: Environment, envelope: Envelope) -> DetourMargins:
    """A detour first tries to leave room for the tracking error at the top speed."""
    least_m, tracking = least_errors_m(envelope), envelope.tracking
    fast_m = float(tracking.errors_m[-1]) * 1.15 if tracking else 0.0
    obstacle_m = WANTED_SHARE * environment.obstacle_clearance_m
    height_m = WANTED_HEIGHT_M
    if environment.has_relief:
        space = environment.free_space
        height_m = min(
            WANTED_SHARE * space.lowest_m + 2 + fast_m, (space.highest_m - space.lowest_m) / 4
        )
    fence_m = (least_m[OBSTACLE] + 2 * MIN_CORRIDOR_M) / FENCE_SHARE
    least = least_m[OBSTACLE] + obstacle_m / 10, least_m[TERRAIN] + height_m / 4, fence_m
    wanted = max(obstacle_m, fast_m), least_m[TERRAIN] + height_m, WANTED_FENCE_M + fast_m
    return DetourMargins(wanted, least)


def _blocked(
    mission: Mission, environment: Environment, margins: DetourMargins, rows: _Rows
) -> Bools:
    """The legs that come nearer to a limit than both their ends do, and than is wanted."""
    positions_m, wanted_m = rows.positions_m, np.array(margins.wanted_m)[[0, 1, 1, 2]]
    vertical = vertical_on_ground(positions_m, rows.on_ground)
    space, reach_m = environment.free_space, wanted_m[OBSTACLE] + 1

    def all_margins_m(starts_m: Floats, ends_m: Floats, grounded: Bools) -> Floats:
        pairs_m = np.stack([starts_m, ends_m], axis=1).reshape(-1, 3)
        to_fences_m = leg_clearances_m(pairs_m, mission.fences)[0][::2]
        return np.column_stack(
            [margins_of(space, starts_m, ends_m, grounded, reach_m), to_fences_m]
        )

    along_m = all_margins_m(positions_m[:-1], positions_m[1:], vertical)
    at_m = all_margins_m(positions_m, positions_m, rows.on_ground)
    needed_m = np.minimum(np.minimum(at_m[:-1], at_m[1:]) - 1e-6, wanted_m)
    blocked = ~(along_m >= needed_m).all(axis=1) & ~vertical
    blocked &= np.minimum(at_m[:-1], at_m[1:])[:, -1] > 0  # the fence's own refusal names these
    blocked[: max(rows.leads - 1, 0)] = False
    return blocked


def _ends_aloft(environment: Environment, margins: DetourMargins, rows: _Rows, leg: int) -> Floats:
    """A leg's ends. One on the ground is raised, since a take-off or landing is vertical."""
    ends_m, space = rows.positions_m[leg : leg + 2].copy(), environment.free_space
    clear_m = space.clearance_m + margins.wanted_m[0] if environment.obstacles else 0.0
    height_m = max(VERTICAL_HEIGHT_M, max(space.lowest_m, clear_m) + margins.wanted_m[1])
    ends_m[rows.on_ground[leg : leg + 2], 2] += min(height_m, space.highest_m - margins.wanted_m[1])
    return ends_m


def _run_on_m(
    mission: Mission,
    environment: Environment,
    margins: DetourMargins,
    ends_m: Floats,
    ahead_m: Floats,
    floor_m: float,
) -> Floats:
    """Where a moving aircraft can begin to turn: as much of `ahead_m` from its start as is free."""
    if not START_ERROR_M < math.hypot(*ahead_m) < math.dist(*ends_m) / 2:
        return ends_m[0]
    wanted_m, least_m = (np.array(one)[[0, 1, 1]] for one in margins)
    for point_m in ends_m[0] + np.outer(RUN_ON_SHARES, ahead_m):
        along_m, at_m = environment.margins_m([ends_m[0], point_m], [point_m, point_m])
        to_fence_m = leg_clearances_m(np.array([ends_m[0], point_m]), mission.fences)[0][0]
        is_free = (along_m >= least_m).all() and (at_m >= wanted_m).all()
        if is_free and to_fence_m >= margins.wanted_m[2] and point_m[2] > floor_m + wanted_m[1]:
            return point_m
    return ends_m[0]


def _cut_near_obstacles(
    environment: Environment, points_m: Floats, legs: Ints, whole: Bools, shortest_m: float
) -> tuple[Floats, Ints]:
    """Halve each line until it is short, or far from the obstacles for its length."""
    tried = ~whole[legs]
    while True:
        lengths_m = np.linalg.norm(np.diff(points_m, axis=0), axis=1)
        lines = np.flatnonzero(tried & (lengths_m > math.sqrt(2) * shortest_m))
        if not len(lines):
            return points_m, legs
        reach_m = min(lengths_m.max() / PART_MARGINS, PART_MARGINS * shortest_m)
        margins_m = environment.margins_m(points_m[lines], points_m[lines + 1], reach_m)[
            :, OBSTACLE
        ]
        lines = lines[margins_m < np.minimum(lengths_m[lines] / PART_MARGINS, 0.99 * reach_m)]
        parts = np.ones(len(legs), np.int64)
        parts[lines] = 2
        points_m = np.insert(
            points_m, lines + 1, (points_m[lines] + points_m[lines + 1]) / 2, axis=0
        )
        legs, tried = legs.repeat(parts), (parts == 2).repeat(parts)


def _steady_flight(envelope: Envelope, directions: Floats) -> tuple[Floats, Floats]:
    """The best speed along each unit vector, and the energy of a metre at that speed."""
    physics, limits, agility, top_mps, *_ = envelope
    legs = np.zeros(len(directions), Leg.dtype)
    legs["speed_mps"] = top_mps
    points_m = np.vstack([np.zeros(3), directions.cumsum(axis=0)])
    speeds_mps = cruise_speeds(physics, limits, agility, points_m, legs, 0.0)
    return speeds_mps, steady_powers(physics, directions * speeds_mps[:, None]) / speeds_mps


def _cruise_mps(envelope: Envelope) -> float:
    return float(_steady_flight(envelope, np.array([[1.0, 0, 0], [-1.0, 0, 0]]))[0].mean())


def _travel_costs(envelope: Envelope) -> TravelCosts:
    """Fit the search's costs to the energy of flying each of a few lines there and back."""
    run, rise, half = math.cos(CLIMB_RAD), math.sin(CLIMB_RAD), math.sqrt(0.5)
    lines = np.array([(1, 0, 0), (0, 1, 0), (half, half, 0), (run, 0, rise), (run, 0, -rise)])
    speeds_mps, costs = _steady_flight(envelope, np.vstack([lines, -lines]))
    squares = costs.reshape(2, -1).mean(axis=0) ** 2
    xx, yy, diagonal, up, down = squares / squares[:2].mean()
    xy = np.clip(diagonal - (xx + yy) / 2, -0.9 * math.sqrt(xx * yy), 0.9 * math.sqrt(xx * yy))
    zz = max(((up + down) / 2 - xx * run**2) / rise**2, 1.0)
    turning_m = speeds_mps[[0, 1, 5, 6]].mean() ** 2 / envelope.agility.acceleration_mps2
    return TravelCosts(xx, xy, yy, zz, TURN_SHARE * turning_m)
