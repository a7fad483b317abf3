"""What sloping terrain takes from the room of a leg."""

import math

import numpy as np

from mfrl_planner.arrays import Bools, Floats
from mfrl_planner.autopilot.tracking_error import TrackingError
from mfrl_planner.compiled.records import Table
from mfrl_planner.environment import Environment
from mfrl_planner.environment.environment import TERRAIN
from mfrl_planner.environment.free_space import FreeSpace, margins_of
from mfrl_planner.mission.mission import MAX_EXTENT_M, MIN_CORRIDOR_M
from mfrl_planner.planning.problem.route import Route
from mfrl_planner.routing.corridors import bound_legs

SLOPE_ERROR_SHARE = 0.9  # of a margin in height, that the horizontal error on a slope may take
WIDEST_CELLS = 32  # of the terrain; the time to bound a leg grows with the square of its corridor
# No shift, and then the corners of an octagon round the unit circle.
_TURNS_RAD = np.arange(8) * math.tau / 8
_SHIFTS = np.zeros((9, 1, 3))
_SHIFTS[1:, 0, :2] = np.transpose([np.cos(_TURNS_RAD), np.sin(_TURNS_RAD)]) / math.cos(
    math.tau / 16
)


def slope_errors_m(
    route: Route, environment: Environment, tracking: TrackingError | None, slowest: bool = False
) -> Floats:
    """Return the height that each leg may lose to the terrain and the ceiling by flying aside.

    The error is that at the leg's speed, or else at the `slowest`.
    On its way to the first waypoint, an aircraft in flight needs no more room than there is.
    """
    if tracking is None or not environment.has_relief:
        return np.zeros((len(route.legs), 3))
    legs = route.legs
    starts_m, ends_m = _ends_m(route, legs)
    level_m = tracking.at(legs["speed_mps"] * (legs["length_m"] > 0) * (not slowest))
    margins_m, losses_m = _shifted_m(environment, starts_m, ends_m, level_m)
    first = slice(route.point_of_waypoint[0] if len(route.lead_m) else 0)
    room_m = SLOPE_ERROR_SHARE * np.fmax(margins_m[first] - tracking.vertical_m, 0.0)
    losses_m[first] = np.minimum(losses_m[first], room_m)
    return losses_m


def slope_caps_mps(
    route: Route, environment: Environment, tracking: TrackingError, grounded: Bools
) -> Floats:
    """Return the speed for each leg at which its horizontal error fits its margins in height."""
    caps_mps, tight = np.full(len(route.legs), np.inf), np.flatnonzero(~grounded)
    if not environment.has_relief:
        return caps_mps
    starts_m, ends_m = _ends_m(route, route.legs)
    for row in range(len(tracking.errors_m) - 1, 0, -1):
        level_m = np.full(len(tight), tracking.errors_m[row])
        margins_m, losses_m = _shifted_m(environment, starts_m[tight], ends_m[tight], level_m)
        room_m = SLOPE_ERROR_SHARE * np.maximum(margins_m - tracking.vertical_m, 0.0)
        tight = tight[(losses_m > room_m).any(axis=1)]
        if not len(tight):
            break
        caps_mps[tight] = tracking.speeds_mps[row - 1]
    return caps_mps


def narrow_on_slopes(
    route: Route, legs: Table, environment: Environment, grounded: Bools, errors_m: Floats
) -> None:
    """Halve each corridor, in place, until the planes for the terrain leave room for its leg.

    A wide corridor may reach steeper ground than the leg does, or missing data.
    """
    space = environment.free_space
    widest_m = min(WIDEST_CELLS * space.terrain.step_m, MAX_EXTENT_M)
    legs["corridor_m"] = np.minimum(legs["corridor_m"], widest_m)
    if not environment.has_relief:
        return
    space, tried = _without_obstacles(environment), np.arange(len(legs))
    while len(tried):
        trial = legs[tried]
        if bound_legs(space, route.origin_m, trial, grounded[tried], errors_m[tried]) >= 0:
            return
        planes = np.stack([trial["planes"][:, 0], trial["ceiling"]])
        ends_m = np.stack(_ends_m(route, trial))[:, None] - route.origin_m
        shut = ((planes[..., :3] * ends_m).sum(axis=-1) > planes[..., 3]).any(axis=(0, 1))
        shut &= trial["corridor_m"] > 2 * MIN_CORRIDOR_M
        tried = tried[shut]
        legs["corridor_m"][tried] = trial["corridor_m"][shut] / 2


def _ends_m(route: Route, legs: Table) -> tuple[Floats, Floats]:
    starts_m = legs["start_m"] + route.origin_m
    return starts_m, starts_m + legs["direction"] * legs["length_m"][:, None]


def _without_obstacles(environment: Environment) -> FreeSpace:
    return environment.free_space._replace(cloud=Environment().free_space.cloud)


def _shifted_m(
    environment: Environment, starts_m: Floats, ends_m: Floats, level_m: Floats
) -> tuple[Floats, Floats]:
    """The margins of lines, and how much less they are when the lines move sideways."""
    shifts_m = _SHIFTS * level_m[:, None]
    lines_m = (starts_m + shifts_m).reshape(-1, 3), (ends_m + shifts_m).reshape(-1, 3)
    aloft = np.zeros(len(lines_m[0]), bool)
    margins_m = margins_of(_without_obstacles(environment), *lines_m, aloft, 1.0)
    margins_m = margins_m.reshape(len(_SHIFTS), -1, 3)
    losses_m, known = np.zeros_like(starts_m), np.isfinite(margins_m[0])
    known[:, :TERRAIN] = False
    losses_m[known] = margins_m[0][known] - np.fmin.reduce(margins_m)[known]
    return margins_m[0], losses_m
