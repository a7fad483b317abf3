"""Keeping a route within its environment, with room for the tracking error."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from mfrl_planner.arrays import Bools, Floats, Ints
from mfrl_planner.environment import Environment
from mfrl_planner.environment.environment import OBSTACLE, TERRAIN
from mfrl_planner.environment.free_space import margins_of
from mfrl_planner.environment.ground_points import leg_margins_m
from mfrl_planner.errors import InfeasibleError
from mfrl_planner.mission.mission import MIN_CORRIDOR_M
from mfrl_planner.planning.problem.clearance import START_ERROR_M
from mfrl_planner.planning.problem.envelope import Envelope
from mfrl_planner.planning.problem.near_ground import (
    narrow_on_slopes,
    slope_caps_mps,
    slope_errors_m,
)
from mfrl_planner.planning.problem.route import Route
from mfrl_planner.planning.problem.via_points import ViaPoint
from mfrl_planner.routing.corridors import bound_legs
from mfrl_planner.routing.search import MARGIN_GROWTH

ERROR_SHARE = 0.9  # of the margin to an obstacle, that the tracking error may take
ROUNDING_M = 1e-9


def least_errors_m(envelope: Envelope) -> Floats:
    """Return the tracking error in slow flight, towards obstacles, terrain and ceiling."""
    tracking = envelope.tracking
    if tracking is None:
        return np.zeros(3)
    level_m, vertical_m = float(tracking.errors_m[0]), tracking.vertical_m
    return np.array([max(level_m, vertical_m), vertical_m, vertical_m])


def vertical_on_ground(points_m: Floats, on_ground: Bools) -> Bools:
    """Return which legs are vertical and touch the ground, which is then no limit for them."""
    aside_m = np.linalg.norm(np.diff(points_m[:, :2], axis=0), axis=1)
    return (on_ground[:-1] | on_ground[1:]) & (aside_m < START_ERROR_M)


def slowed_near_obstacles(
    route: Route,
    environment: Environment,
    envelope: Envelope,
    via: Sequence[ViaPoint] = (),
    passed: int = 0,
) -> Route:
    """Return the route with each leg slow enough that its tracking error fits its margin.

    In a replan, the first `passed` legs, counted with the `via` points, are behind.

    Raises:
        InfeasibleError: A leg breaks a limit of the environment.
    """
    points_m, tracking = route.points + route.origin_m, envelope.tracking
    pairwise_m = points_m[:-1], points_m[1:]
    grounded, least_m = vertical_on_ground(points_m, route.on_ground), least_errors_m(envelope)
    reach_m = 2 * float(tracking.errors_m[-1] if tracking else 0.0) + least_m[OBSTACLE] + 1
    margins_m = leg_margins_m(environment.free_space, *pairwise_m, grounded, reach_m)
    margins_m[: _parents(route, via)[passed]] = reach_m
    needed_m = least_m - _shortfalls_m(route, environment, least_m, points_m[:-1]) - ROUNDING_M
    if not route.guides.follow_curve:
        needed_m += slope_errors_m(route, environment, tracking, slowest=True)
        for leg in np.flatnonzero(~(margins_m >= needed_m).all(axis=1))[:1]:
            fault = environment.fault(margins_m[leg], needed_m[leg])
            slanted = (route.on_ground[leg] or route.on_ground[leg + 1]) and not grounded[leg]
            advice = "take off and land vertically" if slanted else "move it, or reroute"
            raise InfeasibleError(f"a part of {route.describe(leg)} {fault}; {advice}")
    if tracking is not None:
        caps_mps = tracking.speeds_within(ERROR_SHARE * margins_m[:, OBSTACLE])
        caps_mps = np.minimum(caps_mps, slope_caps_mps(route, environment, tracking, grounded))
        caps_mps[:-1] = np.minimum(caps_mps[:-1], caps_mps[1:])  # the error takes time to decay
        if len(route.lead_m):  # the speed at the start is given
            caps_mps[0] = np.inf
        route.legs["speed_mps"] = np.minimum(route.legs["speed_mps"], caps_mps)
    return route


def within_free_space(
    route: Route,
    drawn: Route,
    environment: Environment,
    envelope: Envelope,
    shaped: bool,
    passed: int = 0,
) -> Route:
    """Return the route with the half-spaces of each leg. `drawn` is it before any via point.

    Only the `shaped` method can use half-spaces, so the others also get narrower corridors.

    Raises:
        InfeasibleError: A leg has no room.
    """
    legs, tracking, space = route.legs.copy(), envelope.tracking, environment.free_space
    grounded = vertical_on_ground(drawn.points, drawn.on_ground)[_parents(drawn, route.via)]
    starts_m = legs["start_m"] + route.origin_m
    least_m = least_errors_m(envelope)
    errors_m = least_m - _shortfalls_m(route, environment, least_m, starts_m)
    errors_m += slope_errors_m(route, environment, tracking)
    narrow_on_slopes(route, legs, environment, grounded, errors_m - ROUNDING_M)
    if tracking is not None or not shaped:
        ends_m = starts_m + legs["direction"] * legs["length_m"][:, None]
        margins_m = margins_of(space, starts_m, ends_m, grounded, 10.0)
        if tracking is not None:
            level_m = tracking.at(legs["speed_mps"] * (legs["length_m"] > 0))
            if len(route.lead_m):  # an aircraft that is fast already gets all the room there is
                level_m[0] = min(level_m[0], ERROR_SHARE * margins_m[0, OBSTACLE])
            errors_m[:, OBSTACLE] += np.maximum(level_m - least_m[OBSTACLE], 0.0)
        if not shaped:
            room_m = np.maximum((margins_m - errors_m).min(axis=1) / 2, MIN_CORRIDOR_M)
            legs["corridor_m"] = np.minimum(legs["corridor_m"], room_m)
    ahead = legs[passed:], grounded[passed:], errors_m[passed:] - ROUNDING_M
    if (leg := bound_legs(space, route.origin_m, *ahead)) >= 0:
        where = route.describe(passed + leg)
        raise InfeasibleError(
            f"{where} has no room between obstacles, or beside missing terrain data"
        )
    return replace(route, legs=legs)


def _parents(drawn: Route, via: Sequence[ViaPoint]) -> Ints:
    """For each leg once the via points are added, the leg that it is a part of."""
    return np.sort(np.array([*range(len(drawn.legs)), *(point.leg for point in via)], np.int64))


def _shortfalls_m(
    route: Route, environment: Environment, least_m: Floats, from_m: Floats
) -> Floats:
    """How far each leg may be inside each margin. That lets an aircraft in flight leave one."""
    if not len(route.lead_m):
        return np.zeros((len(from_m), 3))
    start_m = route.lead_m[0]
    inside_m = np.nan_to_num(least_m - environment.margins_m(start_m, start_m)[0], neginf=0.0)
    if route.on_ground[0]:
        return np.zeros((len(from_m), 3))
    away_m = np.linalg.norm(from_m - start_m, axis=1)
    away_m[: len(route.lead_m)] = 0.0
    inside_m = np.where(inside_m > 0, inside_m + MIN_CORRIDOR_M, 0.0)
    shortfalls_m = np.maximum(inside_m - MARGIN_GROWTH * away_m[:, None], 0.0)
    if shortfalls_m[:, TERRAIN:].any():  # a leg that begins at a legal height must keep it
        shortfalls_m[:, TERRAIN:] *= (
            environment.margins_m(from_m, from_m)[:, TERRAIN:] < least_m[1:]
        )
    return shortfalls_m
