"""The terrain and the obstacles around a flight, thinned so that the page stays small."""

import math
from typing import NamedTuple

import numpy as np

from mfrl_planner.arrays import Floats
from mfrl_planner.cli.report.style import Trace
from mfrl_planner.environment import Environment

MAX_POINTS_2D, MAX_POINTS_3D, MAX_POINTS_THINNED = 6000, 15_000, 400_000
GROUND_NODES = 90  # along each side
BORDER_SHARE, MIN_BORDER_M = 0.15, 10.0
GROUND, OBSTACLE = "#d9cdb4", "#a3957b"
_HEIGHT_SCALE = [[0, "#e2dccd"], [1, "#5a4c34"]]
_GROUND_SCALE = [[0, "#f4f6ec"], [0.5, "#ddd5b5"], [1, "#b39b76"]]


class Surroundings(NamedTuple):
    """What lies in a box around a path."""

    environment: Environment
    ground_m: Floats | None  # x, y, z on a grid, by rows from south to north
    obstacles_m: Floats
    band_m: tuple[float, float]  # the heights over the ground at which an obstacle is in the way

    def contours(self) -> list[Trace]:
        """Return the trace of the ground from above, if it has relief."""
        if self.ground_m is None:
            return []
        bar = {"title": {"text": "Ground (m)", "side": "right"}, "thickness": 10}
        look = {"line": {"color": "#b5a888", "width": 0.5}, "colorbar": bar, "connectgaps": False}
        return [self._ground("contour", self.ground_m) | look]

    def obstacles_from_above(self) -> list[Trace]:
        """Return the trace of the obstacles at the heights that are flown, if there are any."""
        if not len(self.obstacles_m):
            return []
        heights_m = self.obstacles_m[:, 2] - self.environment.ground_m(self.obstacles_m)
        in_band = ~((heights_m < self.band_m[0]) | (heights_m > self.band_m[1]))
        return [dots(thinned(self.obstacles_m[in_band, :2], MAX_POINTS_2D))]

    def in_3d(self) -> tuple[list[Trace], Floats]:
        """Return the traces, and the points that they show."""
        points_m = thinned(self.obstacles_m, MAX_POINTS_3D)
        shaded = {"size": 1.2, "color": points_m[:, 2], "colorscale": _HEIGHT_SCALE, "opacity": 0.6}
        traces = [dots(points_m) | {"marker": shaded}] if len(points_m) else []
        if self.ground_m is None:
            return traces, points_m
        surface = self._ground("surface", self.ground_m) | {"showscale": False}
        return [surface, *traces], np.vstack([points_m, self.ground_m.reshape(-1, 3)])

    @staticmethod
    def _ground(kind: str, grid_m: Floats) -> Trace:
        place = {"x": grid_m[0, :, 0], "y": grid_m[:, 0, 1], "z": grid_m[..., 2]}
        look = {"colorscale": _GROUND_SCALE, "hoverinfo": "skip"}
        return {"name": "Ground", "type": kind, **place, **look}


def surroundings_of(environment: Environment | None, path_m: Floats) -> Surroundings:
    """Return what is near a path. With no environment, that is nothing."""
    environment = environment or Environment()
    clearance_m = environment.obstacle_clearance_m
    border_m = max(BORDER_SHARE * np.ptp(path_m, axis=0).max(), MIN_BORDER_M, 2 * clearance_m)
    low_m, high_m = path_m.min(axis=0) - border_m, path_m.max(axis=0) + border_m
    ground_m, obstacles_m, band_m = None, np.empty((0, 3)), (0.0, 0.0)
    if environment.has_relief:
        axes_m = np.linspace(low_m[:2], high_m[:2], GROUND_NODES).T
        ground_m = np.stack([*np.meshgrid(*axes_m), np.zeros((GROUND_NODES,) * 2)], axis=-1)
        ground_m[..., 2] = environment.ground_m(ground_m).reshape(GROUND_NODES, -1)
    if environment.obstacles:
        points_m = environment.obstacles.points_m
        near = np.flatnonzero(((points_m >= low_m) & (points_m <= high_m))[:, :2].all(axis=1))
        obstacles_m = points_m[near[:: len(near) // MAX_POINTS_THINNED + 1]]
        heights_m = path_m[:, 2] - environment.ground_m(path_m)
        lowest_m = max(np.nanmin(heights_m) - clearance_m, clearance_m / 2)  # not the ground itself
        band_m = (lowest_m, np.nanmax(heights_m) + clearance_m)
    return Surroundings(environment, ground_m, obstacles_m, band_m)


def thinned(points_m: Floats, most: int) -> Floats:
    """Keep one point in each cell of a grid that is coarse enough, so that thin things stay."""
    cell_m = float(np.ptp(points_m, axis=0).max()) / 1000 + 1e-3 if len(points_m) else 0.0
    while len(points_m) > most:
        cells = ((points_m - points_m.min(axis=0)) / cell_m).astype(np.int64)
        keys = cells @ 2048 ** np.arange(cells.shape[1])
        points_m = points_m[np.unique(keys, return_index=True)[1]]
        cell_m *= max(math.cbrt(len(points_m) / most), 1.2)
    return points_m


def dots(points_m: Floats) -> Trace:
    """Return a trace of obstacle points in two or three dimensions."""
    kind = "scatter" if points_m.shape[1] == 2 else "scatter3d"
    look = {"mode": "markers", "marker": {"color": OBSTACLE, "size": 3}, "hoverinfo": "skip"}
    return {"name": "Obstacles", "type": kind, **dict(zip("xyz", points_m.T, strict=False)), **look}
