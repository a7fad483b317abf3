"""The route, its corridor and its fences as points to draw. A row of NaN breaks a line."""

import math

import numpy as np

from mfrl_planner.arrays import Floats, Ints
from mfrl_planner.cli.flights import ForecastFlight
from mfrl_planner.mission.fence import Fence, PolygonFence
from mfrl_planner.planning.plan import Plan

CHORD_ERROR_M = 0.01
MAX_PATH_POINTS = 25_000
TUBE_SIDES = 6


def flight_path(flight: ForecastFlight, times_s: Floats) -> tuple[Floats, Floats]:
    """Return times, which include that of any shortfall, and the flight's position at each."""
    if isinstance(flight.source, Plan):
        times_s = _path_times_s(flight.source, times_s)
        return times_s, flight.source.trajectory.sample(times_s)[:, :3]
    known_s, known_m = flight.source.track.times_s, flight.source.track.positions_m
    times_s = np.union1d(known_s, [flight.forecast.shortfall_time_s or 0.0])
    return times_s, np.column_stack([np.interp(times_s, known_s, axis) for axis in known_m.T])


def _path_times_s(plan: Plan, times_s: Floats) -> Floats:
    """Return times between which the path is within `CHORD_ERROR_M` of a straight line.

    A chord's error is acceleration * dt^2 / 8. `times_s` must be dense enough to resolve the turns.
    """
    acceleration_mps2 = np.linalg.norm(plan.trajectory.sample(times_s, 2)[:, :3], axis=1)
    per_s = np.sqrt(np.maximum(acceleration_mps2[1:], acceleration_mps2[:-1]) / 8 / CHORD_ERROR_M)
    chords = np.append(0, (per_s * np.diff(times_s)).cumsum())
    marks = np.linspace(0, chords[-1], min(math.ceil(chords[-1]) + 1, MAX_PATH_POINTS))
    ends_s = [0.0, plan.trajectory.duration_s, plan.forecast.shortfall_time_s or 0.0]
    return np.unique(
        np.concatenate([np.interp(marks, chords, times_s), plan.waypoint_times_s, ends_s])
    )


def corridor_outline_m(plan: Plan) -> Floats:
    """Seen from above: each leg with a half circle on either end."""
    starts_m, ends_m, radii_m = _corridors(plan)
    east_m, north_m, _ = (ends_m - starts_m).T
    half_turn = np.linspace(-math.pi / 2, math.pi / 2, 9 if len(radii_m) < 1000 else 4)
    angles = np.arctan2(north_m, east_m)[:, None] + half_turn
    cap_m = radii_m[:, None, None] * np.stack([np.cos(angles), np.sin(angles)], axis=-1)
    parts = [ends_m[:, None, :2] + cap_m, starts_m[:, None, :2] - cap_m, np.nan * cap_m[:, :1]]
    return np.concatenate(parts, axis=1).reshape(-1, 2)


def corridor_tubes(plan: Plan) -> tuple[Floats, Ints]:
    """The vertices and triangles of a tube about each leg."""
    starts_m, ends_m, radii_m = _corridors(plan)
    along = (ends_m - starts_m) / np.linalg.norm(ends_m - starts_m, axis=1, keepdims=True)
    bearing = np.arctan2(along[:, 1], along[:, 0])
    left = np.column_stack([-np.sin(bearing), np.cos(bearing), 0 * bearing])
    side = np.arange(TUBE_SIDES)
    angles = (math.tau / TUBE_SIDES * side)[:, None]
    ring = left[:, None] * np.cos(angles) + np.cross(along, left)[:, None] * np.sin(angles)
    ring_m = radii_m[:, None, None] * ring
    vertices_m = np.concatenate([starts_m[:, None] + ring_m, ends_m[:, None] + ring_m], axis=1)
    beside = (side + 1) % TUBE_SIDES
    across, diagonal = side + TUBE_SIDES, beside + TUBE_SIDES
    one_tube = np.hstack([[side, beside, across], [beside, diagonal, across]]).T
    triangles = one_tube + 2 * TUBE_SIDES * np.arange(len(radii_m))[:, None, None]
    return vertices_m.reshape(-1, 3), triangles.reshape(-1, 3)


def fence_outline_m(fence: Fence) -> Floats:
    """Return a fence's closed outline as rows of x, y."""
    if isinstance(fence, PolygonFence):
        return np.vstack([fence.vertices_m, fence.vertices_m[:1]])
    angles = np.linspace(0, math.tau, 181)
    return fence.centre_m + fence.radius_m * np.column_stack([np.cos(angles), np.sin(angles)])


def fence_cage_m(fence: Fence, low_m: float, high_m: float) -> Floats:
    """The outline at two heights, with some posts between them."""
    outline_m, gap = fence_outline_m(fence), np.full(3, np.nan)
    bottom_m, top_m = (np.insert(outline_m, 2, z_m, axis=1) for z_m in (low_m, high_m))
    posts = range(0, len(outline_m) - 1, len(outline_m) // 16 + 1)
    return np.vstack([bottom_m, gap, top_m, *([gap, bottom_m[i], top_m[i]] for i in posts)])


def _corridors(plan: Plan) -> tuple[Floats, Floats, Floats]:
    """The two ends and the radius of each leg that has a length and a corridor."""
    legs = plan.route.drawn_legs
    has_detours = plan.route.guides.detoured.any()  # which keep to the free space, and no tube
    legs = legs[(legs["length_m"] > 0) & np.isfinite(legs["corridor_m"]) & ~has_detours]
    starts_m = legs["start_m"] + plan.route.origin_m
    return starts_m, starts_m + legs["direction"] * legs["length_m"][:, None], legs["corridor_m"]
