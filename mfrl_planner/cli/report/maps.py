"""The route from above and in three dimensions."""

from typing import Any

import numpy as np
from markupsafe import Markup

from mfrl_planner.arrays import Floats
from mfrl_planner.cli.flights import ForecastFlight
from mfrl_planner.cli.formatting import clock
from mfrl_planner.cli.report import geometry
from mfrl_planner.cli.report.history import History
from mfrl_planner.cli.report.page import Plot, Section
from mfrl_planner.cli.report.style import (
    BLUE,
    GREEN,
    GREY,
    INK,
    ORANGE,
    PALE_BLUE,
    PALE_RED,
    RED,
    Trace,
    map_axes,
)
from mfrl_planner.cli.report.surroundings import Surroundings, surroundings_of
from mfrl_planner.cli.split import SplitRecord
from mfrl_planner.mission.fence import Fence
from mfrl_planner.planning.plan import Plan

MAX_NUMBERED_WAYPOINTS = 30
MIN_SIDE = 0.3  # of the longest side of the box that the 3D view shows
_AXIS_TITLES = ("East (m)", "North (m)", "Up (m)")
_HOVER = Markup("%{hovertext}<br>%{x:,.1f} m east, %{y:,.1f} m north<extra></extra>")


def route_section(flight: ForecastFlight, history: History, split: SplitRecord | None) -> Section:
    """Return the section with the route from above and in 3D."""
    times_s, path_m = geometry.flight_path(flight, history.times_s)
    name = "Planned path" if flight.is_plan else "The autopilot's path"
    paths = [(name, path_m, BLUE)]
    if (shortfall_s := flight.forecast.shortfall_time_s) is not None:
        paths = [
            (name, path_m[times_s <= shortfall_s], BLUE),
            ("Charge not assured", path_m[times_s >= shortfall_s], RED),
        ]
    if flight.options.reroute:
        paths.insert(0, ("Straight legs", flight.mission.positions_m, GREY))
    around = surroundings_of(flight.options.environment_with_limits, path_m)
    plots = [_from_above(flight, paths, split, around), _in_3d(flight, paths, path_m, around)]
    return Section("Route", plots)


def _from_above(
    flight: ForecastFlight,
    paths: list[tuple[str, Floats, str]],
    split: SplitRecord | None,
    around: Surroundings,
) -> Plot:
    traces, plan = around.contours(), flight.source
    traces += [_fence_from_above(fence) for fence in flight.mission.fences]
    if isinstance(plan, Plan) and len(outline_m := geometry.corridor_outline_m(plan)):
        filled = {"mode": "none", "fill": "toself", "fillcolor": PALE_BLUE}
        traces.append(_path("Corridor", outline_m, PALE_BLUE) | filled)
    traces += around.obstacles_from_above()
    traces += [_path(name, points_m[:, :2], colour) for name, points_m, colour in paths]
    traces += _waypoints(flight, 2)
    if ends := [part["last_waypoint"] for part in (split or {}).get("flights", [])[:-1]]:
        marker = {"symbol": "diamond", "color": ORANGE, "size": 12}
        look = {"mode": "markers", "marker": marker, "hoverinfo": "skip"}
        traces.append({"name": "Split here", **_at(flight.mission.positions_m[ends, :2]), **look})
    caption = "Drag to zoom in, and double-click to zoom out."
    if around.environment.obstacles:
        caption = f"Obstacles are thinned, and only those at the flight's heights show. {caption}"
    if home := flight.mission.home:
        caption = f"Home, at 0, 0, is {home.latitude_deg:.6f}, {home.longitude_deg:.6f}. {caption}"
    return Plot("From above", _named_once(traces), map_axes(), caption, tall=True)


def _in_3d(
    flight: ForecastFlight,
    paths: list[tuple[str, Floats, str]],
    path_m: Floats,
    around: Surroundings,
) -> Plot:
    vertices_m, triangles = np.empty((0, 3)), np.empty((0, 3), np.int64)
    if isinstance(flight.source, Plan):  # an autopilot keeps no corridor by itself
        vertices_m, triangles = geometry.corridor_tubes(flight.source)
    traces, around_m = around.in_3d()
    shown_m = np.vstack([path_m, vertices_m, around_m])
    ground_m, top_m = min(np.nanmin(shown_m[:, 2]), 0.0), np.nanmax(shown_m[:, 2])
    cages_m = [geometry.fence_cage_m(fence, ground_m, top_m) for fence in flight.mission.fences]
    traces += [
        _path(_fence_name(fence), cage_m, GREEN if fence.inclusion else RED, 2)
        for fence, cage_m in zip(flight.mission.fences, cages_m, strict=True)
    ]
    if len(triangles):
        corners = dict(zip("ijk", triangles.T, strict=True))
        look = {"color": BLUE, "opacity": 0.15, "hoverinfo": "skip", "showlegend": True}
        traces.append({"name": "Corridor", **_at(vertices_m), "type": "mesh3d", **corners, **look})
    shadow_m = np.insert(flight.mission.positions_m[:, :2], 2, ground_m, axis=1)
    if around.ground_m is None:
        traces.append(_path("Ground track", shadow_m, GREY, 1))
    traces += [_path(name, points_m, colour, 4) for name, points_m, colour in paths]
    traces += _waypoints(flight, 3)
    scene, exaggeration = _scene(np.vstack([shown_m, shadow_m, *cages_m]))
    caption = "Drag to turn."
    if exaggeration > 1.05:
        caption = f"Heights are drawn {exaggeration:.1f} times too large. {caption}"
    return Plot("In 3D", _named_once(traces), {"scene": scene}, caption, tall=True)


def _scene(points_m: Floats) -> tuple[dict[str, Any], float]:
    """Return a 3D scene that holds the points, and the factor by which it exaggerates heights."""
    low_m, high_m = np.nanmin(points_m, axis=0), np.nanmax(points_m, axis=0)
    longest_m = max((high_m - low_m).max(), 1.0)
    sides_m = 1.04 * np.maximum(high_m - low_m, longest_m * np.array([MIN_SIDE] * 2 + [0.01]))
    shares = np.maximum(sides_m / longest_m, MIN_SIDE)
    ranges_m = (low_m + high_m)[:, None] / 2 + np.outer(sides_m, [-0.5, 0.5])
    axes = {
        f"{axis}axis": {"title": {"text": title}, "range": ends_m, "nticks": ticks}
        for axis, title, ends_m, ticks in zip(
            "xyz", _AXIS_TITLES, ranges_m.tolist(), (5, 4, 3), strict=True
        )
    }
    view = {
        "aspectmode": "manual",
        "aspectratio": dict(zip("xyz", shares.tolist(), strict=True)),
        "camera": {"eye": {"x": 0.85, "y": -1.6, "z": 0.95}, "center": {"x": 0, "y": 0, "z": -0.1}},
    }
    return axes | view, float(shares[2] * longest_m / sides_m[2])


def _at(points_m: Floats) -> Trace:
    kind = "scatter" if points_m.shape[1] == 2 else "scatter3d"
    return {"type": kind, **dict(zip("xyz", points_m.T, strict=False))}


def _path(name: str, points_m: Floats, colour: str, width: float = 1.6) -> Trace:
    look = {"mode": "lines", "line": {"color": colour, "width": width}, "hoverinfo": "skip"}
    return {"name": name, **_at(points_m), **look}


def _fence_name(fence: Fence) -> str:
    return "Fence: stay inside" if fence.inclusion else "Fence: keep out"


def _fence_from_above(fence: Fence) -> Trace:
    colour = GREEN if fence.inclusion else RED
    trace = _path(_fence_name(fence), geometry.fence_outline_m(fence), colour)
    trace["line"]["dash"] = "dash"
    return trace if fence.inclusion else trace | {"fill": "toself", "fillcolor": PALE_RED}


def _waypoints(flight: ForecastFlight, dimensions: int) -> list[Trace]:
    points_m, few = (
        flight.mission.positions_m[:, :dimensions],
        len(flight.mission) <= MAX_NUMBERED_WAYPOINTS,
    )
    names = [
        f"{flight.mission.describe(index)} at {clock(time_s)}, {height_m:.1f} m up"
        for index, (time_s, height_m) in enumerate(
            zip(
                flight.waypoint_times_s.tolist(),
                flight.mission.positions_m[:, 2].tolist(),
                strict=True,
            )
        )
    ]
    scale = 1.0 if dimensions == 2 else 0.5  # the same size is drawn larger in 3D

    def marked(name: str, part: slice, symbol: str, colour: str, size: float) -> Trace:
        marker = {"symbol": symbol, "color": colour, "size": scale * size}
        hover = {"hovertext": names[part], "hovertemplate": _HOVER}
        return {"name": name, **_at(points_m[part]), "mode": "markers", "marker": marker, **hover}

    every = marked("Waypoints", slice(None), "circle", INK, 6 if few else 3)
    if few and dimensions == 2:
        every |= {
            "mode": "markers+text",
            "text": _numbers(points_m),
            "textposition": "top right",
            "cliponaxis": False,
        }
    return [
        every,
        marked("Start", slice(1), "circle", GREEN, 11),
        marked("End", slice(-1, None), "square-open", INK, 13),
    ]


def _numbers(points_m: Floats) -> list[str]:
    """Waypoints that would be drawn on one spot share the first one's label."""
    near_m = 0.02 * np.ptp(points_m, axis=0).max()
    first = (np.linalg.norm(points_m[:, None] - points_m, axis=2) <= near_m).argmax(axis=1)
    return [", ".join(map(str, 1 + np.flatnonzero(first == spot))) for spot in range(len(first))]


def _named_once(traces: list[Trace]) -> list[Trace]:
    """Fences of one kind share an entry in the legend."""
    names = [trace["name"] for trace in traces]
    return [
        trace | {"legendgroup": name, "showlegend": names.index(name) == index and name != "Ground"}
        for index, (name, trace) in enumerate(zip(names, traces, strict=True))
    ]
