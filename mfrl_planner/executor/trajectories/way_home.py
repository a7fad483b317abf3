"""A return's waypoints, moved clear of the map. The planner finds the way between them."""

import numpy as np

from mfrl_planner.arrays import Floats
from mfrl_planner.environment import Environment
from mfrl_planner.environment.environment import OBSTACLE
from mfrl_planner.environment.free_space import margins_of
from mfrl_planner.errors import InfeasibleError
from mfrl_planner.executor.geofence import Geofence

SPARE_M = 0.5  # beyond the tracking error, so that a few new points do not block a waypoint
ASIDE_CLEARANCES = np.array([0.5, 1.0, 1.5, 2.0, 3.0, 4.0])  # where to land if home is taken
BEARINGS = np.exp(2j * np.pi * np.arange(12) / 12)
HEIGHT_STEPS = 40


def clear_waypoints_m(
    waypoints_m: Floats, environment: Environment, geofence: Geofence, errors_m: Floats
) -> Floats:
    """Drop the waypoints that are blocked, and end with a vertical descent that is clear.

    The last two waypoints are over home and at home. `errors_m` are the least tracking errors.

    Raises:
        InfeasibleError: No place near home has room for a landing.
    """
    turns_m, level_m, home_m = waypoints_m[:-2], waypoints_m[-2, 2], waypoints_m[-1]
    turns_m = turns_m[(environment.margins_m(turns_m, turns_m) >= errors_m + SPARE_M).all(axis=1)]
    aside_m = np.append(0, np.outer(environment.obstacle_clearance_m * ASIDE_CLEARANCES, BEARINGS))
    places_m = home_m + np.column_stack([aside_m.real, aside_m.imag, 0 * aside_m.real])
    grounds_m = environment.ground_m(places_m)
    places_m[1:, 2] += grounds_m[1:] - grounds_m[0]
    for index, place_m in enumerate(places_m):
        spare_m = SPARE_M if index else 0.0
        top_m = _top_of_descent_m(environment, place_m, level_m, errors_m + spare_m)
        if top_m is not None and not (index and geofence.violation(np.array([top_m, place_m]))):
            return np.vstack([turns_m, top_m, place_m])
    raise InfeasibleError("home is blocked, and no place near it has room for a landing")


def _top_of_descent_m(
    environment: Environment, place_m: Floats, level_m: float, errors_m: Floats
) -> Floats | None:
    """The free point over a place that is nearest to `level_m`, and has a clear way down."""
    if not np.isfinite(place_m).all():
        return None
    space = environment.free_space
    lowest_m = max(space.lowest_m, space.clearance_m if environment.obstacles else 0.0)
    highest_m = min(
        max(level_m - place_m[2], 2 * (lowest_m + errors_m.max() + SPARE_M)), space.highest_m
    )
    heights_m = np.append(level_m, place_m[2] + np.linspace(0, highest_m, HEIGHT_STEPS)[1:])
    places_m = np.tile(place_m, (len(heights_m), 1))
    tops_m = np.column_stack([places_m[:, :2], heights_m])
    down_m = margins_of(space, tops_m, places_m, np.ones(len(tops_m), bool), errors_m[OBSTACLE] + 1)
    at_top_m = environment.margins_m(tops_m, tops_m, errors_m[OBSTACLE] + 1) - errors_m
    for spare_m in (SPARE_M, 0.0):
        is_clear = (down_m >= errors_m).all(axis=1) & (at_top_m >= spare_m).all(axis=1)
        if is_clear.any():
            return tops_m[np.where(is_clear, np.abs(heights_m - level_m), np.inf).argmin()]
    return None
