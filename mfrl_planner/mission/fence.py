"""Geofences: horizontal areas to stay inside or outside of, at every height.

Every fence must be satisfied, so several inclusion fences allow only their intersection. PX4 does
the same, and so does ArduPilot by default.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from mfrl_planner.arrays import Floats, Ints
from mfrl_planner.errors import MissionError

MAX_FENCES = 500
MAX_FENCE_VERTICES = 10_000
MAX_FENCE_COORDINATE_M = 1e8


class PolygonFence:
    """A geofence in the shape of a simple polygon.

    Args:
        vertices_m: Rows of x, y, clockwise or counter-clockwise.
        inclusion: Whether the aircraft must stay inside. Otherwise it must stay outside.

    Raises:
        MissionError: The polygon has too few or too many vertices, has no area, or crosses itself.
    """

    def __init__(self, vertices_m: ArrayLike, inclusion: bool) -> None:
        import shapely  # here, so that a mission with no polygon does not wait for the import

        self.vertices_m = _coordinates(vertices_m, "a fence's vertices")
        self.inclusion = bool(inclusion)
        if self.vertices_m.ndim != 2 or self.vertices_m.shape[1] != 2 or len(self.vertices_m) < 3:
            raise MissionError("a polygon fence needs at least 3 vertices, as rows of x, y")
        if len(self.vertices_m) > MAX_FENCE_VERTICES:
            raise MissionError(
                f"a fence of {len(self.vertices_m):,} vertices is past the limit of "
                f"{MAX_FENCE_VERTICES:,}"
            )
        self._polygon = shapely.Polygon(self.vertices_m)
        if not self._polygon.is_valid:
            raise MissionError("a polygon fence must enclose an area and not cross itself")

    def shifted(self, shift_m: Floats) -> "PolygonFence":
        """Return a copy of the fence, moved by x, y in metres."""
        return PolygonFence(self.vertices_m + shift_m, self.inclusion)

    def clearances_m(self, starts_m: Floats, ends_m: Floats) -> Floats:
        """Return each leg's distance to the forbidden side, or 0. Its ends are rows of x, y."""
        import shapely

        legs = shapely.linestrings(np.stack([starts_m, ends_m], axis=1))
        # A line of no length is not a valid geometry.
        vertical = (starts_m == ends_m).all(axis=1)
        legs[vertical] = shapely.points(starts_m[vertical])
        shapely.prepare(self._polygon)
        # A leg that keeps off the outline lies wholly on the side where it starts.
        starts_inside = shapely.contains_xy(self._polygon, starts_m[:, 0], starts_m[:, 1])
        to_outline_m = shapely.distance(self._polygon.exterior, legs)
        return np.where(starts_inside == self.inclusion, to_outline_m, 0.0)


class CircleFence:
    """A geofence in the shape of a circle.

    Args:
        centre_m: The centre, as x, y.
        radius_m: The radius, above 0.
        inclusion: Whether the aircraft must stay inside. Otherwise it must stay outside.

    Raises:
        MissionError: The centre or the radius is not valid.
    """

    def __init__(self, centre_m: ArrayLike, radius_m: float, inclusion: bool) -> None:
        self.centre_m = _coordinates(centre_m, "a fence's centre")
        radius = _coordinates(radius_m, "a fence's radius")
        if self.centre_m.shape != (2,):
            raise MissionError("a circle fence's centre must be one x, y")
        if radius.ndim != 0 or radius <= 0:
            raise MissionError(f"a circle fence's radius must be above 0 m, not {radius_m}")
        self.radius_m = float(radius)
        self.inclusion = bool(inclusion)

    def shifted(self, shift_m: Floats) -> "CircleFence":
        """Return a copy of the fence, moved by x, y in metres."""
        return CircleFence(self.centre_m + shift_m, self.radius_m, self.inclusion)

    def clearances_m(self, starts_m: Floats, ends_m: Floats) -> Floats:
        """Return each leg's distance to the forbidden side, negative where the leg enters it."""
        starts, ends = starts_m - self.centre_m, ends_m - self.centre_m
        if self.inclusion:
            return self.radius_m - np.maximum(np.hypot(*starts.T), np.hypot(*ends.T))
        steps = ends - starts
        squared_lengths = np.maximum((steps**2).sum(axis=1), 1e-30)
        nearest_fraction = np.clip(-(starts * steps).sum(axis=1) / squared_lengths, 0, 1)
        return np.hypot(*(starts + nearest_fraction[:, None] * steps).T) - self.radius_m


Fence = PolygonFence | CircleFence


def leg_clearances_m(points_m: Floats, fences: Sequence[Fence]) -> tuple[Floats, Ints]:
    """Measure how far each straight leg stays from the areas that fences forbid.

    Args:
        points_m: The waypoints, as rows of x, y or of x, y, z.
        fences: The fences to measure against.

    Returns:
        For each leg, the horizontal distance in metres, and the index of the nearest fence. The
        distance is 0 or less if the leg touches a forbidden area. With no fences it is infinite,
        and the index is -1.
    """
    ground_m = np.asarray(points_m, dtype=np.float64)[:, :2]
    starts_m, ends_m = ground_m[:-1], ground_m[1:]
    min_m = np.full(len(starts_m), np.inf)
    nearest = np.full(len(starts_m), -1, dtype=np.int64)
    for index, fence in enumerate(fences):
        clearances_m = fence.clearances_m(starts_m, ends_m)
        nearest[clearances_m < min_m] = index
        min_m = np.minimum(min_m, clearances_m)
    return min_m, nearest


def float_array(given: ArrayLike, name: str) -> Floats:
    """Return a copy as floats. Raise `MissionError`, which cites `name`, if it is not numbers."""
    try:
        return np.array(given, dtype=np.float64, order="C")
    except (TypeError, ValueError, OverflowError) as error:
        raise MissionError(f"{name} must be numbers: {error}") from error


def _coordinates(given: ArrayLike, name: str) -> Floats:
    values = float_array(given, name)
    if not (np.abs(values) <= MAX_FENCE_COORDINATE_M).all():
        raise MissionError(f"{name} must be finite and within {MAX_FENCE_COORDINATE_M:g} m")
    return values
