"""A route's limits for the aircraft, turned into limits for the plan.

The predicted tracking error comes out of each corridor, and so out of the distance to each fence,
and out of the floor. A leg with too little room for the error at full speed is flown more slowly.
Take-offs and landings become slow and vertical.
"""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from mfrl_planner.arrays import Bools, Floats, Ints
from mfrl_planner.autopilot.tracking_error import TrackingError
from mfrl_planner.errors import InfeasibleError
from mfrl_planner.mission.fence import leg_clearances_m
from mfrl_planner.mission.ground import is_below_ground
from mfrl_planner.mission.mission import MIN_CORRIDOR_M
from mfrl_planner.planning.problem.envelope import Envelope
from mfrl_planner.planning.problem.route import FENCE_SHARE, Route
from mfrl_planner.planning.problem.via_points import (
    VERTICAL_CORRIDOR_M,
    VERTICAL_HEIGHT_M,
    ViaPoint,
    ground_legs,
    make_vertical,
    split_legs,
    start_of_approach,
    top_of_vertical,
)

ERROR_SHARE = 0.7  # of a corridor, that the tracking error may take before the leg is slowed
START_ERROR_M = 1.5  # a measured start this near the first waypoint differs from it by noise
SLANTED_ERROR_SHARE = 0.35  # a slanted take-off or landing needs the rest for its vertical part
MIN_HEADROOM_M = 0.06  # between a floor and its leg's lower end


def with_clearances(
    route: Route, envelope: Envelope, via: Sequence[ViaPoint] | None = None
) -> Route:
    """Return the route with the tracking error subtracted, and with via points added.

    `via` are the via points of an earlier plan of the same mission, which are then reused.

    Raises:
        InfeasibleError: A leg has too little room for the tracking error.
    """
    tracking, points_m = envelope.tracking, route.points
    if tracking is None and not route.on_ground.any():
        return route
    take_offs, landings = ground_legs(points_m, route.on_ground)
    grounded = take_offs | landings
    room_m, speeds_mps = route.legs["corridor_m"], route.legs["speed_mps"]
    caps_mps = next_caps_mps = np.full(len(room_m), np.inf)
    if tracking is not None:
        caps_mps, next_caps_mps = _speed_caps_mps(route, tracking, grounded)
        speeds_mps = np.minimum(speeds_mps, caps_mps)
        least_clearance_m = (float(tracking.errors_m[0]) + MIN_CORRIDOR_M) / FENCE_SHARE
        route = replace(route, least_clearance_m=least_clearance_m)
        room_m = _room_for_plan_m(route, tracking, speeds_mps, caps_mps)
    if via is None:
        via = _via_points(points_m, grounded, landings, room_m, speeds_mps, next_caps_mps)

    legs, parents = route.legs.copy(), np.arange(len(room_m))
    new_points = np.arange(len(points_m))
    if via:
        points_m, parents, new_points = split_legs(points_m, via)
        legs = legs[parents]
    legs["corridor_m"], legs["speed_mps"] = room_m[parents], speeds_mps[parents]
    firsts, lasts = new_points[:-1], new_points[1:] - 1
    radii_m, legs["radius_m"] = route.legs["radius_m"], 0.0
    if tracking is not None:  # the aircraft, and not only the plan, must pass within the radius
        fastest_mps = np.maximum(speeds_mps, np.roll(speeds_mps, 1))
        radii_m = np.maximum(
            radii_m - np.maximum(tracking.at(fastest_mps), tracking.vertical_m), 0.0
        )
    legs["radius_m"][firsts] = radii_m
    legs["speed_mps"][lasts] = np.minimum(speeds_mps, next_caps_mps)
    lower_ends_m = np.minimum(points_m[1:, 2], points_m[:-1, 2])
    for leg in np.flatnonzero(grounded):
        # Above its vertical part, the leg keeps half of that part's height.
        parts = slice(firsts[leg], lasts[leg] + 1)
        legs["floor_m"][parts] = (lower_ends_m[parts] + lower_ends_m[parts].min()) / 2
        make_vertical(
            legs, points_m, (firsts if take_offs[leg] else lasts)[leg], envelope.landing_mps
        )
    if tracking is not None:
        _refuse_skimming(route, points_m, parents, tracking.vertical_m)
        raised_m = np.minimum(legs["floor_m"] + tracking.vertical_m, lower_ends_m - MIN_HEADROOM_M)
        legs["floor_m"] = np.maximum(legs["floor_m"], raised_m)
    yaw_rad = np.full(len(points_m), np.nan)
    yaw_rad[new_points] = route.yaw_rad
    waypoints = new_points[route.point_of_waypoint]
    return replace(
        route,
        points=points_m,
        legs=legs,
        yaw_rad=yaw_rad,
        point_of_waypoint=waypoints,
        via=via,
        point_of_guide=new_points[route.point_of_guide],
    )


def _speed_caps_mps(
    route: Route, tracking: TrackingError, grounded: Bools
) -> tuple[Floats, Floats]:
    """For each leg, the speed whose error fits its own corridor, and that of the next leg."""
    legs = route.legs
    slanted = grounded & (np.abs(legs["direction"][:, 2]) < 0.99)
    shares = np.where(slanted, SLANTED_ERROR_SHARE, ERROR_SHARE)
    caps_mps = tracking.speeds_within(shares * legs["corridor_m"])
    caps_mps[legs["length_m"] == 0] = np.inf
    next_caps_mps = np.append(tracking.speeds_within(ERROR_SHARE * legs["corridor_m"][1:]), np.inf)
    if route.begins_by_braking:  # its speed is given
        caps_mps[0] = next_caps_mps[0] = np.inf
    return caps_mps, next_caps_mps


def _room_for_plan_m(
    route: Route, tracking: TrackingError, speeds_mps: Floats, caps_mps: Floats
) -> Floats:
    """Each corridor less the error, which may have built up at the speed of the leg before."""
    room_m = route.legs["corridor_m"]
    entry_mps = np.minimum(np.append(0.0, speeds_mps[:-1]), caps_mps)
    left_m = room_m - tracking.at(np.maximum(speeds_mps, entry_mps))
    if route.begins_by_braking:
        left_m[0] = max(left_m[0], (1 - ERROR_SHARE) * room_m[0])
    min_m = float(tracking.errors_m[0])
    for leg in np.flatnonzero((room_m < min_m + MIN_CORRIDOR_M) & (route.legs["length_m"] > 0)):
        _refuse_narrow(route, int(leg), min_m)
    return np.maximum(left_m, np.minimum(room_m, MIN_CORRIDOR_M))


def _refuse_narrow(route: Route, leg: int, error_m: float) -> None:
    """An aircraft that is too near a fence already may still fly on, if it comes no nearer."""
    room_m, fences = route.legs[leg].corridor_m, route.mission.fences
    cause = f"has a corridor of {room_m:.2f} m"
    if fences:
        ends_m = route.points[[0, 0, leg, leg + 1]] + route.origin_m
        (start_m, _, clearance_m), nearest = leg_clearances_m(ends_m, fences)
        if room_m >= FENCE_SHARE * clearance_m - 1e-6:
            if len(route.lead_m) and clearance_m > start_m - 1e-6:
                return
            cause = f"passes {clearance_m:.2f} m from fence {nearest[2] + 1}"
    raise InfeasibleError(
        f"{route.describe(leg)} {cause}, but under its autopilot the aircraft may be "
        f"{error_m:.2f} m from the plan even in slow flight, gusts included. Give it more room; "
        "or, for an aircraft with RTK or motion capture, set autopilot.position_error_m in the "
        "vehicle file"
    )


def _refuse_skimming(route: Route, points_m: Floats, parents: Ints, error_m: float) -> None:
    """Refuse sideways flight so low that the aircraft may touch the ground.

    An aircraft that is already hovering that low may go on at its own height.
    """
    heights_m = points_m[:, 2] + route.origin_m[2]
    if route.over_terrain or heights_m.min() >= error_m:
        return
    lowest_m = np.minimum(heights_m[1:], heights_m[:-1])
    aside_m = np.linalg.norm(np.diff(points_m[:, :2], axis=0), axis=1)
    is_noise = (parents < len(route.lead_m)) & (aside_m < START_ERROR_M)
    skimming = (
        (aside_m > VERTICAL_CORRIDOR_M)
        & ~is_noise
        & ~is_below_ground(lowest_m)
        & (lowest_m < error_m)
    )
    if len(route.lead_m) and not route.on_ground[0]:
        skimming &= lowest_m < heights_m[len(route.lead_m) - 1] - 1e-6
        skimming[0] &= not route.begins_by_braking
    for leg in np.flatnonzero(skimming)[:1]:
        raise InfeasibleError(
            f"{route.describe(parents[leg])} moves sideways {max(lowest_m[leg], 0):.2f} m above "
            f"the ground, but under its autopilot the aircraft may be {error_m:.2f} m below the "
            "plan. Raise it, and take off and land vertically"
        )


def _via_points(
    points_m: Floats,
    grounded: Bools,
    landings: Bools,
    room_m: Floats,
    speeds_mps: Floats,
    next_caps_mps: Floats,
) -> list[ViaPoint]:
    slowing = (next_caps_mps < 0.9 * speeds_mps) & ~landings
    via = []
    for leg in np.flatnonzero(grounded | slowing).tolist():
        if grounded[leg]:
            via.append(top_of_vertical(points_m, leg, room_m[leg]))
        if slowing[leg] and math.dist(*points_m[leg : leg + 2]) > 2 * VERTICAL_HEIGHT_M:
            via.append(start_of_approach(points_m, leg, next_caps_mps[leg]))
    return [point for point in via if point is not None]
