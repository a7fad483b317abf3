"""A plan's waypoints, fences and verdict, for RViz."""

import math

import numpy as np
from geometry_msgs.msg import Point
from std_msgs.msg import ColorRGBA, Header
from visualization_msgs.msg import Marker, MarkerArray

from mfrl_planner.arrays import Floats
from mfrl_planner.energy.forecast import Forecast
from mfrl_planner.mission import CircleFence, Fence
from mfrl_planner.onboard.health import HealthLevel, forecast_health
from mfrl_planner.onboard.soc_monitor import Unknown
from mfrl_planner.planning.plan import Plan

GREEN, AMBER = ColorRGBA(g=0.7, b=0.3, a=1.0), ColorRGBA(r=1.0, g=0.7, a=1.0)
RED, GREY = ColorRGBA(r=0.9, g=0.1, b=0.1, a=1.0), ColorRGBA(r=0.6, g=0.6, b=0.6, a=1.0)
COLOURS = {HealthLevel.OK: GREEN, HealthLevel.WARN: AMBER, HealthLevel.ERROR: RED}
SIZE_SHARE = 0.015  # of the mission's extent, so that a room and a field both read well
CIRCLE_SIDES = 72


def markers_message(plan: Plan, forecast: Forecast | Unknown, header: Header) -> MarkerArray:
    """Return the markers. Waypoints are green while the charge lasts, then red; grey if unknown."""
    points_m = plan.waypoints_m
    size_m = max(SIZE_SHARE * float(np.ptp(points_m, axis=0).max()), 0.1)

    def marker(name: str, kind: int, colour: ColorRGBA, scale_m: float, number: int = 0) -> Marker:
        made = Marker(header=header, ns=name, id=number, type=kind, color=colour)
        made.scale.x = made.scale.y = made.scale.z = scale_m
        return made

    dots = marker("waypoints", Marker.SPHERE_LIST, GREY, size_m)
    dots.points = _points(points_m)
    if isinstance(forecast, Forecast):
        first_lost = forecast.shortfall_waypoint
        reached = len(points_m) if first_lost is None else first_lost - plan.passed
        dots.colors = [GREEN] * reached + [RED] * (len(points_m) - reached)

    health = forecast_health(plan, forecast)
    verdict = marker("verdict", Marker.TEXT_VIEW_FACING, COLOURS[health.level], 2 * size_m)
    verdict.text = health.summary
    verdict.pose.position = _points(np.add(points_m[-1:], (0, 0, 3 * size_m)))[0]

    markers = [Marker(header=header, ns="old", action=Marker.DELETEALL), dots, verdict]
    for number, fence in enumerate(plan.mission.fences):
        colour = GREEN if fence.inclusion else RED
        markers.append(marker("fences", Marker.LINE_STRIP, colour, size_m / 3, number))
        markers[-1].points = _points(_outline_m(fence))
    return MarkerArray(markers=markers)


def _points(rows_m: Floats) -> list[Point]:
    return [Point(x=x, y=y, z=z) for x, y, z in rows_m.tolist()]


def _outline_m(fence: Fence) -> Floats:
    """A closed line on the ground."""
    if isinstance(fence, CircleFence):
        angles = np.arange(CIRCLE_SIDES) * 2 * math.pi / CIRCLE_SIDES
        corners_m = fence.centre_m + fence.radius_m * np.c_[np.cos(angles), np.sin(angles)]
    else:
        corners_m = fence.vertices_m
    return np.pad(np.vstack([corners_m, corners_m[:1]]), ((0, 0), (0, 1)))
